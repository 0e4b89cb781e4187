package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// echoFlake builds its arguments as JSON. Its system stands in for nixosSystem, and reads specialArgs
// to choose what it imports.
const echoFlake = `{ outputs = { self }: let
  write = name: value: derivation {
    inherit name; system = "x86_64-linux"; builder = "/bin/sh"; text = builtins.toJSON value; passAsFile = [ "text" ];
    args = [ "-c" "/bin/cat $textPath > $out" ];
  };
  system = specialArgs: {
    extendModules = new: system (specialArgs // new.specialArgs);
    config.system.build.toplevel = write "system" specialArgs;
  };
in { nixosConfigurations.web = system { }; echo = write "echo"; source = write "source" "${self}"; }; }`

// nixCheckout is a project with a Nix store of its own.
type nixCheckout struct {
	*checkout
	store string
}

func newNixCheckout(t *testing.T, engine string, files map[string]string) nixCheckout {
	store := testenv.NixStore(t)
	c := newCheckout(t, engine, files)
	c.env = append(c.env, testenv.NixStoreEnv(filepath.Dir(store))...)
	return nixCheckout{c, store}
}

// built is the content of the store path that an output holds.
func (c nixCheckout) built(output string) string {
	c.t.Helper()
	content, err := os.ReadFile(c.firn("output", "-raw", output))
	if err != nil {
		c.t.Fatal(err)
	}
	return string(content)
}

func (c nixCheckout) commit() {
	c.must("sh", "-c", "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test")
}

func wantNotBelow(t testing.TB, dir string, texts ...string) {
	t.Helper()
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		if filepath.Base(path) == ".gitignore" { // it names the files that must not be there
			content = nil
		}
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) || strings.Contains(path, text) {
				t.Errorf("%q is in %s", text, path)
			}
		}
		return nil
	})
}

func TestNixChainConvergesInOneApply(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		// Over a megabyte, on one engine: rendering it in a plan takes seconds.
		repeats := map[bool]int{true: 26000, false: 10}[filepath.Base(engine) == "tofu"]
		large := strings.Repeat("\"q\" '' ${HOME} %{x} \\n\r\n\tžluť 日本 😀", repeats)
		c := newNixCheckout(t, engine, map[string]string{"flake.nix": echoFlake, "deploy/large.txt": large, "deploy/infra.nix": `
{ resource, nix, tf, ... }:
let
  first = nix.nixos { flake = ../.; name = "web"; specialArgs = {
    "any name" = resource.terraform_data.one.output;
    exact = { decomposed = "e` + "\u0301" + `"; float = 2.0; big = 9007199254740993; none = null; };
  }; };
  second = nix.build { flake = ../.; attr = "echo"; args = { inherit (resource.terraform_data.two) id output; }; };
in {
  resource.terraform_data.one.input = tf.call "file" [ "large.txt" ];
  resource.terraform_data.two.input = first.toplevel;
  resource.terraform_data.three.input = second;
  output.first.value = first.toplevel;
  output.second.value = resource.terraform_data.three.output;
}`})
		c.commit()
		clone := filepath.Join(t.TempDir(), "clone")
		c.must("git", "clone", "-q", ".", clone)
		c.dir = filepath.Join(c.dir, "deploy")
		c.firn("check")
		if entries, _ := os.ReadDir(c.store); len(entries) > 0 {
			t.Errorf("check put %v in the store", entries)
		}

		applied := c.try("apply", "-auto-approve")
		wantText(t, applied.stderr, "building system", "building echo")
		var first struct {
			Text  string `json:"any name"`
			Exact json.RawMessage
		}
		if err := json.Unmarshal([]byte(c.built("first")), &first); err != nil || first.Text != large {
			t.Errorf("%d bytes arrived as %d others (%v)", len(large), len(first.Text), err)
		}
		wantText(t, string(first.Exact), `{"big":9007199254740993,"decomposed":"e`+"\u0301"+`","float":2.0,"none":null}`)
		paths := []string{c.firn("output", "-raw", "first"), c.firn("output", "-raw", "second")}
		wantText(t, c.must("nix-store", "--query", "--references", paths[1]), paths[0])

		c.must("nix-store", "--gc")
		original := c.dir
		c.must("cp", "terraform.tfstate", filepath.Join(clone, "deploy"))
		for _, c.dir = range []string{filepath.Join(clone, "deploy"), original} {
			if plan := c.try("plan", "-detailed-exitcode"); plan.code != 0 || strings.Contains(plan.stderr, "building") {
				t.Errorf("with nothing changed, exit code %d:\n%.2000s", plan.code, plan)
			}
		}

		os.RemoveAll(clone)
		c.write("../flake.nix", "a broken flake must not stop a destroy")
		c.firn("destroy", "-auto-approve")
		c.must("nix-store", "--gc")
		if _, err := os.Stat(paths[0]); err == nil {
			t.Errorf("%s is kept after destroy", paths[0])
		}
	})
}

func TestNixPublicKeepsSecretsOutOfTheStore(t *testing.T) {
	testenv.Providers(t, "random", "local")
	c := newNixCheckout(t, testenv.Tool(t, "tofu"), map[string]string{
		"flake.nix": echoFlake, "terraform.tfvars": `token = "hunter2-token"`,
		"infra.nix": `
{ resource, var, nix, tf, ... }:
let
  web = nix.nixos { flake = ./.; name = "web"; specialArgs = nix.public { inherit var resource; list = [ var.token 1 ]; }; };
  other = nix.build { flake = ./.; attr = "echo"; args = nix.public { inherit (resource) terraform_data; }; };
in {
  variable.token = { type = "string"; sensitive = true; };
  variable.region.default = "north";
  resource.random_password.db.length = 20;
  resource.local_sensitive_file.key = { filename = "key"; content = var.token; };
  resource.terraform_data = {
    server.input = "192.0.2.7";
    login.input = "token=${var.token}";
    deploy.input = web.toplevel;
    after = { input = "x"; depends_on = [ "terraform_data.deploy" ]; };
    otherDeploy.input = other;
  };
  output.system.value = web.toplevel;
  output.source.value = nix.build { flake = ./.; attr = "source"; };
  output.password = { value = resource.random_password.db.result; sensitive = true; };
}`})
	c.firn("apply", "-auto-approve")
	c.firn("plan", "-out=saved")
	c.firn("apply", "-auto-approve")
	system := c.built("system")
	wantText(t, system, `"var":{"region":"north"}`, `"output":"192.0.2.7"`, `"list":[null,1]`, `"length":20`, `"login":{"id":`)
	for _, dropped := range []string{"deploy", "otherDeploy", "after", "result"} {
		if strings.Contains(system, `"`+dropped+`"`) {
			t.Errorf("%s reached the build:\n%s", dropped, system)
		}
	}
	wantNotBelow(t, c.store, "hunter2", c.firn("output", "-raw", "password"), `"lineage"`, "tfvars", "tfplan", "firn.tf.json")
	wantText(t, c.firn("explain", "terraform_data.deploy"), "var.token: it is sensitive", "resource.terraform_data.after: it depends on this build")
}

func TestNixPublicAsksTheEngineAboutEngineCode(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		c := newNixCheckout(t, engine, map[string]string{
			"flake.nix": echoFlake,
			"main.tf":   "variable \"token\" {\n  sensitive = true\n}\nlocals {\n  hidden = { a = var.token }\n  shown = \"yes\"\n}\n",
			"infra.nix": `{ local, nix, ... }: {
  output.echo = { sensitive = true; value = nix.build { flake = ./.; attr = "echo"; args = nix.public { inherit local; }; }; };
}`})
		c.firn("apply", "-auto-approve", "-var=token=hunter2")
		wantText(t, c.built("echo"), `{"local":{"shown":"yes"}}`)
		wantNotBelow(t, c.store, "hunter2")
	})
}

// With nixpkgs' own module system, where a value in imports would be a cycle unless it is in specialArgs.
func TestNixSpecialArgsWorkInImports(t *testing.T) {
	modules := `{ evalModules = { modules, specialArgs ? { } }: {
  extendModules = new: (import ./.).evalModules { inherit modules; specialArgs = specialArgs // new.specialArgs; };
  config = (import (builtins.head (import (builtins.head modules) specialArgs).imports) (specialArgs // { lib = { mkOption = x: x; types.raw = null; }; })).config;
}; }`
	c := newNixCheckout(t, testenv.Tool(t, "tofu"), map[string]string{
		"flake.nix":       `{ outputs = _: { nixosConfigurations.web = (import ./lib).evalModules { modules = [ ./host.nix ]; }; }; }`,
		"lib/default.nix": modules,
		"host.nix":        `{ tf, ... }: { imports = [ ./roles/${tf.role}.nix ]; }`,
		"roles/db.nix": `{ tf, lib, ... }: {
  options.system.build.toplevel = lib.mkOption { type = lib.types.raw; };
  config.system.build.toplevel = derivation { name = "db"; system = "x86_64-linux"; builder = "/bin/sh"; args = [ "-c" "echo ${tf.role} > $out" ]; };
}`,
		"infra.nix": `{ resource, nix, ... }: {
  resource.terraform_data.role.input = "db";
  output.system.value = (nix.nixos { flake = ./.; name = "web"; specialArgs.tf.role = resource.terraform_data.role.output; }).toplevel;
}`})
	if lib := os.Getenv("FIRN_TEST_NIXPKGS_LIB"); lib != "" {
		c.must("cp", "-r", lib+"/.", "lib")
	}
	c.firn("apply", "-auto-approve")
	wantText(t, c.built("system"), "db\n")
}

func TestNixOSHostGetsALateSystemAndASecret(t *testing.T) {
	testenv.Providers(t, "random")
	c := newNixCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"system.nix": testenv.NixOSSystem})
	host := testenv.NixOS(t, c.store, strings.TrimSpace(c.must("nix-build", "--no-out-link", "system.nix", "--argstr", "name", "first")))
	c.env = append(c.env, "HOME="+testenv.SSHHome(t, ""), "TF_VAR_key="+host.PrivateKey)
	c.write("infra.nix", fmt.Sprintf(`{ resource, var, nix, ... }: {
  variable.key.sensitive = true;
  resource.random_pet.name = { };
  resource.random_password.db = { length = 20; special = false; };
  resource.terraform_data.server.input = "127.0.0.1";
  resource.firn_nixos.web = {
    host = resource.terraform_data.server.output;
    port = %d;
    private_key = var.key;
    system = nix.build { file = ./system.nix; args.name = resource.random_pet.name.id; };
    secrets.db = { content = resource.random_password.db.result; owner = "web"; };
  };
  output.name.value = resource.random_pet.name.id;
}`, host.Port))
	applied := c.try("apply", "-auto-approve")
	name, secret := c.firn("output", "-raw", "name"), host.Read("var/lib/firn/secrets/db")
	wantText(t, applied.stderr, "activating "+name)
	if active, boot := host.Systems(); !strings.HasSuffix(active, name) || boot != active || len(secret) != 20 || strings.Contains(applied.String(), secret) {
		t.Fatalf("the host runs %s, boots %s and has the secret %q after:\n%s", active, boot, secret, applied)
	}
	for _, dir := range []string{c.store, filepath.Join(host.Dir, "store"), filepath.Join(c.dir, ".firn")} {
		wantNotBelow(t, dir, secret, "PRIVATE KEY")
	}
	c.firn("plan", "-detailed-exitcode")

	host.Stop()
	wantText(t, c.try("plan").stderr, "cannot reach 127.0.0.1", "infra.nix:6")
	c.firn("destroy", "-auto-approve")
}
