package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// flakes holds a copy of firn's flake whose nixpkgs is the stand-in of testdata/flake, and a store.
type flakes struct {
	*checkout
	machine map[string]string
}

var nixpkgsURL = regexp.MustCompile(`github:NixOS/nixpkgs/[^"]+`)

func newFlakes(t *testing.T) *flakes {
	testenv.Providers(t, "random")
	f := &flakes{checkout: newCheckout(t, testenv.Tool(t, "tofu"), nil)}
	f.env = append(f.env, testenv.NixStoreEnv(testenv.NixDir(t))...)
	for to, from := range map[string]string{
		".": "testdata/flake", "nixpkgs/lib": "../internal/nix/lib/nix", "firn/nix": "../nix", "firn/templates": "../templates",
	} {
		if err := os.CopyFS(filepath.Join(f.dir, to), os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	own, _ := filepath.Glob("../templates/*/flake.nix")
	for _, path := range append(own, "../flake.nix") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		f.write(filepath.Join("firn", strings.TrimPrefix(path, "../")), nixpkgsURL.ReplaceAllLiteralString(string(text), f.url("nixpkgs")))
	}
	installed, _ := filepath.Glob(filepath.Join(testenv.Mirror(), "registry.opentofu.org/hashicorp/random/*/*"))
	f.machine = map[string]string{
		"system": f.must(testenv.Tool(t, "nix"), "eval", "--impure", "--raw", "--expr", "builtins.currentSystem"),
		"mirror": testenv.Mirror(), "provider": strings.TrimPrefix(installed[0], testenv.Mirror()+"/"),
	}
	for _, name := range []string{"bash", "firn", "git", "nickel", "sops", "ssh", "tofu"} {
		f.machine[name] = testenv.Tool(t, name)
	}
	f.rebuildProviders("first")
	return f
}

func (f *flakes) url(name string) string { return "path:" + filepath.Join(f.dir, name) }

func (f *flakes) rebuildProviders(build string) {
	f.machine["build"] = build
	text, _ := json.Marshal(f.machine)
	f.write("nixpkgs/machine.json", string(text))
}

// project is an empty repository on a machine that has Nix and git, but neither firn nor an engine.
func (f *flakes) project(t *testing.T) *checkout {
	c := newCheckout(t, "", nil)
	c.env = append(f.env[:len(f.env):len(f.env)], "FIRN_ENGINE=", "PATH=/usr/bin:/bin")
	c.must("git", "init", "--quiet")
	return c
}

// startFrom runs the commands with which docs/flakes.md starts a project.
func (f *flakes) startFrom(t *testing.T, template string) (c *checkout, applied string) {
	c = f.project(t)
	c.must("nix", "flake", "init", "-t", f.url("firn")+"#"+template)
	return c, c.must("nix", "run", "--override-flake", "firn", f.url("firn"), ".#apply", "--", "-auto-approve")
}

func (c *checkout) replace(name, old, with string) {
	c.t.Helper()
	text := c.read(name)
	if !strings.Contains(text, old) {
		c.t.Fatalf("%s lacks %q", name, old)
	}
	c.write(name, strings.Replace(text, old, with, 1))
}

func (c *checkout) mustFail(program string, args ...string) string {
	c.t.Helper()
	o := c.start(program, args...).wait()
	if o.code == 0 {
		c.t.Fatalf("%s %s succeeded:\n%s", program, strings.Join(args, " "), o)
	}
	return o.String()
}

func TestTheFlakesOutputs(t *testing.T) {
	t.Parallel()
	f := newFlakes(t)

	for template, want := range map[string]string{"nickel": "Hello, world!", "nixos": "hosts = {}"} {
		t.Run(template, func(t *testing.T) {
			c, applied := f.startFrom(t, template)
			wantText(t, applied, "Apply complete!", want)
			c.must("nix", "flake", "check")
		})
	}

	t.Run("flake-parts", func(t *testing.T) {
		c := f.project(t)
		c.write("flake.nix", `{
			inputs = { nixpkgs.url = "`+f.url("nixpkgs")+`"; flake-parts.url = "`+f.url("flake-parts")+`"; firn.url = "`+f.url("firn")+`"; };
			outputs = inputs: inputs.flake-parts.lib.mkFlake { inherit inputs; } {
			  imports = [ inputs.firn.flakeModules.default ];
			  systems = [ "`+f.machine["system"]+`" ];
			  perSystem.firn.projects = {
			    default = { dir = "the site's"; providers = p: [ p.hashicorp_random ]; fetchSecrets = "export TF_VAR_token=fetched"; };
			    locked = { dir = "locked"; fetchSecrets = "false"; };
			  };
			};
		}`)
		c.write("the site's/infra.nix", `{ var, inputs, ... }: {
			variable.token = { };
			resource.random_pet.a = { };
			output.token.value = "${var.token} ${inputs.nixpkgs.lib.toUpper "input"}";
		}`)
		c.write("locked/infra.nix", "{ }")
		c.must("git", "add", "--all")
		wantText(t, c.must("nix", "run", ".#apply", "--", "-auto-approve"), `token = "fetched INPUT"`)
		wantText(t, c.must("sh", "-c", "cd locked && "+testenv.Tool(t, "nix")+" run ..#firn -- state list"), "random_pet.a")
		if ran := c.mustFail("nix", "run", ".#locked-plan"); strings.Contains(ran, "No changes") {
			t.Errorf("the plan ran without its secrets:\n%s", ran)
		}
		c.must("nix", "flake", "check")
		wantText(t, f.project(t).mustFail("nix", "run", c.dir+"#plan"), "only inside a checkout of its own flake")
	})

	t.Run("manual", func(t *testing.T) {
		examples := nixExamples(t, "docs/flakes.md")
		if len(examples) != 3 {
			t.Fatalf("the page has %d examples, and this test knows three", len(examples))
		}
		providers, ownFlake, partsModule := examples[0].text, examples[1].text, examples[2].text
		c := f.project(t)
		c.write("flake.nix", strings.NewReplacer("URL", f.url("firn"), "x86_64-linux", f.machine["system"]).
			Replace(nixpkgsURL.ReplaceAllLiteralString(ownFlake, f.url("nixpkgs"))))
		c.write("infra/infra.nix", "{ resource.random_pet.a = { }; }")
		c.write("module.nix", partsModule)
		c.must("git", "add", "--all")
		wantText(t, ownFlake, providers)
		wantText(t, c.must("nix", "develop", "--command", "firn", "-chdir=infra", "plan"), "1 to add")

		c.write("flake.nix", `{
			inputs = { nixpkgs.url = "`+f.url("nixpkgs")+`"; flake-parts.url = "`+f.url("flake-parts")+`"; firn.url = "`+f.url("firn")+`"; };
			outputs = inputs: inputs.flake-parts.lib.mkFlake { inherit inputs; } {
			  imports = [ (import ./module.nix { inherit inputs; }) ];
			  systems = [ "`+f.machine["system"]+`" ];
			};
		}`)
		wantText(t, c.must("nix", "run", ".#plan"), "1 to add")
		wantText(t, c.must("nix", "eval", ".#apps."+f.machine["system"], "--apply", "builtins.attrNames"), `"dns-apply" "dns-destroy" "dns-firn" "dns-plan"`)
	})

	t.Run("default", func(t *testing.T) {
		c, applied := f.startFrom(t, "default")
		wantText(t, applied, "Apply complete! Resources: 1 added")
		if untracked := c.must("git", "ls-files", "--others", "--exclude-standard"); untracked != "" {
			t.Errorf("git does not ignore:\n%s", untracked)
		}

		c.replace("infra.nix", "  output.greeting", "  resource.random_pet.a = { };\n  output.greeting")
		wantText(t, c.mustFail("nix", "run", ".#plan"), "Add this one to `providers`")
		c.replace("flake.nix", "p: [ ];", "p: [ p.hashicorp_random ];")
		wantText(t, c.must("nix", "develop", "--command", "firn", "apply", "-auto-approve"), "1 added")

		before := c.read(".terraform.lock.hcl")
		f.rebuildProviders("second")
		c.must("nix", "flake", "update", "nixpkgs")
		c.must("nix-store", "--gc")
		c.must("nix", "run", ".#plan", "--", "-detailed-exitcode")
		if c.read(".terraform.lock.hcl") == before {
			t.Error("the provider was not built anew")
		}

		c.must("nix", "flake", "check")
		c.replace("infra.nix", "Hello,", "Goodbye,")
		wantText(t, c.mustFail("nix", "flake", "check", "--print-build-logs"), "greets-by-name", "Goodbye, Ada!")
		c.replace("infra.nix", "random_pet.a = { }", "random_pet.a.lenght = 1") //nolint:misspell // the mistake to be found
		wantText(t, c.mustFail("nix", "flake", "check", "--print-build-logs"), `Did you mean "length"?`)
	})
}

// FIRN_TEST_NIXPKGS, FIRN_TEST_FLAKE_PARTS, FIRN_TEST_TERRANIX and FIRN_TEST_NIXPKGS_LIB name checkouts of those projects.
func TestTheFlakeWithARealNixpkgs(t *testing.T) {
	args := []string{"--eval", "--strict", "--json", "--read-write-mode"}
	for name, variable := range map[string]string{
		"nixpkgsDir": "FIRN_TEST_NIXPKGS", "flakePartsDir": "FIRN_TEST_FLAKE_PARTS", "terranixDir": "FIRN_TEST_TERRANIX", "libDir": "FIRN_TEST_NIXPKGS_LIB",
	} {
		if os.Getenv(variable) == "" {
			t.Skip("set " + variable + " to evaluate the flake with a real nixpkgs")
		}
		args = append(args, "--argstr", name, os.Getenv(variable))
	}
	repository, _ := filepath.Abs("..")
	c := newCheckout(t, "", nil)
	c.env = append(c.env, testenv.NixStoreEnv(testenv.NixDir(t))...)
	outputs := c.must(testenv.Tool(t, "nix-instantiate"), append(args, "--argstr", "repository", repository, filepath.Join(repository, "e2e/testdata/flake/outputs.nix"))...)
	wantText(t, outputs, `"dns-apply"`, `"nickel"`, "-firn-check.drv", "-schema.ncl.drv", "states/dns", "export TOKEN=fetched", "-jq-", "-terranix=.#dns")
}
