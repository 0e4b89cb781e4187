package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"firn/internal/testenv"
)

func TestBuildOnTheHostAndSSH(t *testing.T) {
	c := newNixCheckout(t, testenv.Tool(t, "tofu"), map[string]string{
		"system.nix": testenv.NixOSSystem, "web.nix": `{ specialArgs }: { config.system.build.toplevel = import ./system.nix specialArgs; }`,
	})
	first := strings.TrimSpace(c.must("nix-build", "--no-out-link", "system.nix", "--argstr", "name", "first"))
	host, jump := testenv.NixOS(t, c.store, first), testenv.NixOS(t, c.store, "")
	jump.Write("client_key", jump.PrivateKey)
	c.env = append(c.env, "HOME="+testenv.SSHHome(t, "Host bastion\nHostName 127.0.0.1\nIdentityFile "+jump.Dir+"/client_key"))
	c.write("key", host.PrivateKey)
	c.write("infra.nix", fmt.Sprintf(`{ resource, nix, ... }: {
  resource.terraform_data.name.input = "second";
  module.site.source.resource.firn_nixos.web = {
    host = "127.0.0.1"; port = %d; user = "deploy"; jump_host = "root@bastion:%d"; private_key = builtins.readFile ./key;
    system = (nix.nixos { file = ./web.nix; specialArgs.name = resource.terraform_data.name.output; }).derivation;
  };
}`, host.Port, jump.Port))
	wantText(t, c.try("ssh", "web").stderr, "the state has no host web", "firn apply")
	c.firn("apply", "-auto-approve")
	c.firn("plan", "-detailed-exitcode")
	if active, _ := host.Systems(); !strings.HasSuffix(active, "-second") {
		t.Errorf("the host runs %s", active)
	} else if _, err := os.Stat(active); err == nil {
		t.Errorf("%s was built here, not on the host", active)
	}

	// The way to the host is the state's, and the flags after the command are the command's.
	c.write("key", "lost")
	before := jump.Logins()
	if o := c.try("ssh", "module.site.firn_nixos.web", "-no-color", "echo", "$USER", "-env=x", "-help", "&& exit 7"); o.code != 7 || o.String() != "deploy -env=x -help\n" {
		t.Errorf("exit code %d:\n%s", o.code, o)
	}
	if jump.Logins() != before+1 {
		t.Error("the jump host was not used")
	}
	c.stdin = strings.NewReader("echo from a shell")
	wantText(t, c.firn("ssh", "-chdir", c.dir, "site--web", "--"), "from a shell")
	wantText(t, c.try("ssh", "wbe").stderr, "It has: module.site.firn_nixos.web")
	wantText(t, c.firn("ssh", "-help"), "ADDRESS [COMMAND]")

	host.ChangeHostKey()
	if o := c.try("ssh", "module.site", "echo in"); o.code != 255 || o.stdout != "" {
		t.Errorf("with another host key, exit code %d:\n%s", o.code, o)
	}
}
