package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/testenv"
)

const plantedSecret = "hunter2-correct-horse"

// The secret is in a variable, in resources natively and through callbacks, and in a provider's configuration.
const secretProject = `{ resource, var, lib, tf, ... }:
let
  d = resource.terraform_data;
  cases = {
    none = null;
    shape = null;
    throw = throw "bad ${var.password}";
    late = if d.seed.id != "" then throw "bad ${d.native.triggers_replace}" else null;
    missing = { a = 1; }.${var.password};
    json = builtins.fromJSON var.password;
    trace = builtins.trace var.password (abort var.password);
    file = builtins.readFile (/absent + "/${var.password}");
    engine = tf.call "tonumber" [ var.password ];
  };
in
{
  variable.password = { type = "string"; sensitive = true; };
  variable.pin = { type = "number"; sensitive = true; default = 1; };
  variable.fail.default = "none";
  provider.tls.proxy = { url = "http://127.0.0.1:1"; username = "user"; password = lib.toUpper var.password; };
  resource.tls_private_key.key.algorithm = "ED25519";
  resource.terraform_data = {
    seed.input = "a,b";
    native.triggers_replace = "is ${var.password}";
    callback.triggers_replace = lib.toUpper var.password;
    echo.input = { inherit (var) password; };
    failing.triggers_replace = cases.${var.fail};
    # While the engine runs, nothing on the disk but its state holds the secret in clear.
    spy.provisioner.local-exec.command = ''! grep -rli "$(echo retnuh | rev)" . "$TMPDIR" --exclude='*.tfstate*' '';
    later = tf.forEach (if var.fail == "shape" then [ var.password ] else lib.splitString "," d.seed.output)
      (name: _: { triggers_replace = "${name}${lib.toUpper var.password}"; });
  };
  output.password = { value = var.password; sensitive = true; };
  output.key = { value = resource.tls_private_key.key.private_key_pem; sensitive = true; };
}`

func holdsSecret(text []byte) bool {
	return bytes.Contains(bytes.ToLower(text), []byte("hunter2")) || bytes.Contains(text, []byte("BEGIN PRIVATE KEY"))
}

func TestSecretsStaySecret(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "tls")
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		t.Parallel()
		scratch := t.TempDir()
		temporary, err := os.MkdirTemp(home, "") // a short path, for sockets
		if err != nil {
			t.Fatal(err)
		}
		c := newCheckout(t, engine, map[string]string{"infra.nix": secretProject})
		logging := filepath.Join(scratch, "engine")
		if err := os.WriteFile(logging, fmt.Appendf(nil, "#!/bin/sh\necho \"$@\" >>%q\nexec %q \"$@\"\n", filepath.Join(scratch, "arguments"), engine), 0o755); err != nil {
			t.Fatal(err)
		}
		c.env = append(c.env, "FIRN_ENGINE="+logging, "TMPDIR="+temporary, "XDG_CACHE_HOME="+scratch, "TF_VAR_password="+plantedSecret)

		run := func(wantCode int, line string) {
			t.Helper()
			c.stdin = strings.NewReader("var.password\nlib.toUpper var.password\nresource.terraform_data.native\nresource.tls_private_key.key\n")
			o := c.try(strings.Fields(line)...)
			if holdsSecret([]byte(o.String())) || wantCode >= 0 && o.code != wantCode {
				t.Errorf("firn %s: exit code %d, want %d and no secret\n%s", line, o.code, wantCode, o)
			}
			for _, dir := range []string{c.dir, scratch, temporary} {
				searchForSecrets(t, dir, "firn "+line)
			}
		}
		const eitherWay = -1
		for _, line := range []string{
			"init", "check", "plan -json", "plan -out=saved.plan", "show saved.plan", "show -json saved.plan", "show -markdown saved.plan",
			"apply -continue saved.plan", "output", "show", "show -json", "explain", "explain terraform_data.callback", "graph", "env",
			"state list", "state show terraform_data.callback", "tofu plan", "plan -json -var=password=hunter2-again",
			"apply -auto-approve -json -var=password=hunter2-again", "apply -auto-approve",
		} {
			run(0, line)
		}
		run(eitherWay, "console")
		run(eitherWay, "export")
		for _, failure := range []string{"throw", "late", "missing", "json", "trace", "file", "engine", "shape"} {
			run(1, "apply -auto-approve -var=fail="+failure)
		}
		run(1, "plan -var=pin=hunter2")
		run(1, "plan -var=hunter2")

		// The search can fail, and whoever asks gets the secret.
		for _, asked := range []string{"output -raw password", "output -json", "show -json -show-sensitive"} {
			wantText(t, c.firn(strings.Fields(asked)...), plantedSecret)
		}
		run(0, "destroy -auto-approve")
	})
}

// searchForSecrets reads every file but the state and the saved plan, which must be private instead.
func searchForSecrets(t *testing.T, dir, after string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		name, _ := filepath.Rel(dir, path)
		content, err := os.ReadFile(path)
		switch info, _ := entry.Info(); {
		case slices.Contains([]string{"terraform.tfstate", "terraform.tfstate.backup"}, name):
		case name == "saved.plan":
			if info.Mode().Perm() != 0o600 {
				t.Errorf("after %s, the saved plan has mode %v", after, info.Mode())
			}
		case holdsSecret(content):
			t.Errorf("after %s, %s holds a secret", after, path)
		case bytes.HasPrefix(content, []byte("PK")) && bytes.Contains(content, []byte("tfplan")):
			t.Errorf("after %s, the plan %s is left over", after, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAConnectionsKeyStaysOutOfFiles(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		host := testenv.NixOS(t, t.TempDir(), "") // it is used only as an sshd, so any folder will do for a store
		keyFile := filepath.Join(host.Dir, "client_key")
		host.Write("client_key", host.PrivateKey)
		c := newCheckout(t, engine, map[string]string{"infra.nix": fmt.Sprintf(`{ tf, ... }:
let
  connection = { host = "127.0.0.1"; port = %d; agent = false; timeout = "20s"; private_key = builtins.readFile %s; };
  note = name: [ "echo done > /run/${name}" ];
in {
  resource.terraform_data.shared = { inherit connection; provisioner.remote-exec.inline = note "shared"; };
  resource.terraform_data.own = tf.forEach [ "a" "b" ] (name: _: { provisioner.remote-exec = { inherit connection; inline = note name; }; });
}`, host.Port, keyFile)})
		c.firn("plan", "-out=saved")
		c.firn("apply", "saved")
		for _, name := range []string{"shared", "a", "b"} {
			wantText(t, host.Read("run/"+name), "done")
		}
		wantNotBelow(t, c.dir, strings.Split(host.PrivateKey, "\n")[2])
		c.firn("apply", "-auto-approve", "-replace=terraform_data.shared")
		c.firn("destroy", "-auto-approve")
	})
}
