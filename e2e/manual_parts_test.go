package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// These tests give the manual's examples the surroundings that an empty folder lacks.

func nixExamples(t *testing.T, page string) []example {
	examples := slices.DeleteFunc(examplesOf(repositoryFile(t, page)), func(e example) bool { return e.language != "nix" })
	if len(examples) == 0 {
		t.Fatalf("%s has no examples in Nix", page)
	}
	return examples
}

var hostPages = []string{"docs/guides/from-special-args.md", "docs/nix-builds.md", "docs/nixos-plans.md", "docs/nixos.md"}

// withoutACloud has a pet in place of each object that an example reads, and an output in place of each that it declares.
var withoutACloud = strings.NewReplacer(
	"resource.hcloud_server", "resource.random_pet", "ipv4_address", "id", "resource.aws_lb.api.dns_name", "resource.random_pet.web.id",
	"resource.aws_s3_object.index =", "output.index.value =", "resource.hcloud_firewall.web =", "output.firewall.value =",
)

const oneHostFlake = `{
  outputs = _:
    let
      package = derivation { name = "web"; system = "x86_64-linux"; builder = "/bin/sh"; };
      web.extendModules = _: web;
      web.config = { system.build = { toplevel = package; diskoScript = package; }; networking.firewall.allowedTCPPorts = [ 443 ]; };
    in { nixosConfigurations = { inherit web; }; };
}`

// asHostModule puts bindings where they belong: in nix.nixos, in the module, or in firn_nixos.
func asHostModule(e example) string {
	var ofSystem, body string
	switch {
	case !e.isFragment():
		return e.text
	case strings.HasPrefix(e.text, "specialArgs"):
		ofSystem, body = e.text, "output.system.value = web.toplevel;"
	case strings.HasPrefix(e.text, "resource"):
		body = e.text
	default:
		body = "resource.firn_nixos.web = { host = ip; system = web.toplevel;\n" + e.text + "};"
	}
	return `{ resource, data, var, lib, nix, ... }:
		let ip = resource.random_pet.web.id; web = nix.nixos { flake = ./.; name = "web"; ` + ofSystem + ` }; in { ` + body + ` }`
}

func TestManualOnHosts(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random")
	c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{
		"flake.nix": oneHostFlake,
		"infra.nix": `{ imports = [ ./example.nix ]; resource = { random_pet = { web = { }; db = { }; }; random_password.db.length = 20; }; }`,
	})
	for _, page := range hostPages {
		for _, e := range nixExamples(t, page) {
			if e.notRun {
				continue
			}
			c.write("example.nix", withoutACloud.Replace(asHostModule(e)))
			if o := c.try("check"); o.code != 0 {
				t.Errorf("%s:%d:\n%s", page, e.line, o)
			}
		}
	}
}

func TestManualFetchesSecrets(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "tofu", map[string]string{"secrets/secrets.nix": "{ }"})
	var stores int
	for _, e := range nixExamples(t, "docs/secrets.md") {
		if !strings.Contains(e.text, "fetchSecrets") {
			continue
		}
		stores++
		c.write("settings.nix", "with { }; {\n"+e.text+"}")
		// As the flake's apps run it.
		app := "set -euo pipefail; PATH=$PWD/bin:$PATH\n" + c.firn("eval", "settings.nix", "-A", "fetchSecrets", "-raw") + "\nprintenv TF_VAR_password"
		for store, want := range map[string]string{"echo 'two  words'": "two  words\n", "echo half; exit 1": ""} {
			for _, program := range []string{"bin/agenix", "bin/vault"} {
				c.write(program, "#!/bin/sh\n"+store+"\n")
				if err := os.Chmod(filepath.Join(c.dir, program), 0o755); err != nil {
					t.Fatal(err)
				}
			}
			if o := c.start("bash", "-c", app).wait(); o.stdout != want {
				t.Errorf("docs/secrets.md:%d with %q gave:\n%s", e.line, store, o)
			}
		}
	}
	if stores != 2 {
		t.Errorf("the page shows %d stores", stores)
	}
}
