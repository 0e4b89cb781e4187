package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// exampleFlake takes the place of the example's flake. Its systems show the addresses they were given.
const exampleFlake = `{ outputs = _: let
  system = name: { extendModules = { specialArgs }: {
    config.system.build = rec {
      toplevel = import ./system.nix { inherit name; onTest = "echo '${builtins.toJSON specialArgs.cloud}' >/run/cloud"; };
      diskoScript = toplevel;
    };
  }; };
in { nixosConfigurations = { web = system "web"; db = system "db"; }; }; }`

// The mock makes the provider wait for a minute, so the apply runs only with FIRN_TEST_NIXOS_EXAMPLE=1.
func TestNixOSExample(t *testing.T) {
	testenv.Providers(t, "aws", "tls", "random")
	infra, err := os.ReadFile("../examples/nixos/infra.nix")
	if err != nil {
		t.Fatal(err)
	}
	c := newNixCheckout(t, testenv.Tool(t, "tofu"), map[string]string{
		"infra.nix": string(infra), "flake.nix": exampleFlake, "system.nix": testenv.NixOSSystem,
	})
	c.firn("check")
	if os.Getenv("FIRN_TEST_NIXOS_EXAMPLE") == "" {
		return
	}

	first := strings.TrimSpace(c.must("nix-build", "--no-out-link", "system.nix", "--argstr", "name", "first"))
	a, b := testenv.NixOS(t, c.store, first), testenv.NixOS(t, c.store, first)
	a.Write("local/nixos-anywhere", "#!/bin/sh\necho installed")
	// Every address leads to loopback: the first one that is used to host a, and the other to host b.
	home := testenv.SSHHome(t, fmt.Sprintf(`HostName 127.0.0.1
IdentityFile %[1]s/client_key
IdentityFile %[2]s/client_key
Match exec "ln -s %%n %[1]s/address 2>/dev/null; readlink %[1]s/address | grep -qxF %%n"
Port %[3]d
Match all
Port %[4]d`, a.Dir, b.Dir, a.Port, b.Port))
	moto := testenv.Moto(t)
	zone := c.must("curl", "-sf", moto.URL()+"/2013-04-01/hostedzone", "-H", "Content-Type: text/xml",
		"-H", "Authorization: AWS4-HMAC-SHA256 Credential="+testenv.AccessKey+"/20260101/us-east-1/route53/aws4_request", "--data",
		`<CreateHostedZoneRequest xmlns="https://route53.amazonaws.com/doc/2013-04-01/"><Name>example.com</Name><CallerReference>1</CallerReference></CreateHostedZoneRequest>`)
	_, zone, _ = strings.Cut(zone, "/hostedzone/")
	zone, _, _ = strings.Cut(zone, "<")
	c.env = append(append(c.env, moto.AWSEnv()...), "HOME="+home, "PATH="+filepath.Join(a.Dir, "local")+":"+os.Getenv("PATH"),
		"TF_VAR_zone_id="+zone, "TF_VAR_domain=www.example.com", "TF_VAR_image=ami-12c6146b", "TF_VAR_image_user=deploy")

	wantText(t, c.firn("apply", "-auto-approve"), "erases the disks", "http://www.example.com")
	for _, name := range []string{"web", "db"} {
		shown := c.firn("state", "show", fmt.Sprintf("aws_instance.server[%q]", name))
		address := regexp.MustCompile(`private_ip += (".*")`).FindStringSubmatch(shown)[1]
		wantText(t, a.Read("run/cloud"), fmt.Sprintf("%q:%s", name, address))
		wantText(t, b.Read("run/cloud"), fmt.Sprintf("%q:%s", name, address))
		wantText(t, a.Read("run/actions")+b.Read("run/actions"), name+" boot")
	}
	c.firn("destroy", "-auto-approve")
}
