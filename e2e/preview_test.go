package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"firn/internal/testenv"
)

const smallHost = `{ late, mkIf, pkgs, ... }: {
  networking = { hostName = late.name; gateway = late.gateway; ports = [ 22 443 ]; };
  services.app.script = "serve --db ${late.db} --name ${builtins.hashString "md5" late.name}";
  services.idle.script = "${pkgs.hello}";
  environment.etc."app.json".text = builtins.toJSON { inherit (late) db; };
}`

// previewFiles are those of a project in which each member of values.nix is a late argument of system.nix.
func previewFiles(t testing.TB, names ...string) map[string]string {
	files := map[string]string{}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join("testdata/previews", name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(content)
	}
	return files
}

// smallProject has a system of the small module system, both as a file and in a flake.
func smallProject(t *testing.T, engine string) nixCheckout {
	files := previewFiles(t, "infra.nix", "digest.nix")
	modules, err := os.ReadFile("../internal/nixos/preview/testdata/lib/modules.nix")
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(files, map[string]string{
		"lib/modules.nix": string(modules), "host.nix": smallHost,
		"system.nix": `{ specialArgs }: (import ./lib/modules.nix).system [ (import ./host.nix) ] specialArgs`,
		"flake.nix":  `{ outputs = _: { nixosConfigurations.web = import ./system.nix { specialArgs = { }; }; }; }`,
		"values.nix": `{ name = [ "a" "b" ]; gateway = [ "192.0.2.1" "192.0.2.2" ]; db = [ "x" "y" ]; unused = [ "1" "2" ]; }`,
	})
	return newNixCheckout(t, engine, files)
}

// reaches gives the units and files that a plan names for each late value.
func (c *checkout) reaches() map[string][]string {
	var plan struct {
		Firn struct {
			Systems []struct {
				Values []struct {
					Argument     string
					Units, Files []string
				} `json:"late_values"`
			}
		}
	}
	if err := json.Unmarshal([]byte(c.firn("plan", "-json")), &plan); err != nil || len(plan.Firn.Systems) != 1 {
		c.t.Fatalf("the plan has %+v (%v)", plan, err)
	}
	reaches := map[string][]string{}
	for _, v := range plan.Firn.Systems[0].Values {
		reaches[strings.TrimPrefix(v.Argument, "specialArgs.late.")] = slices.Sorted(slices.Values(slices.Concat(v.Units, v.Files)))
	}
	return reaches
}

// wantReachesOfNix compares the plan with what differs in the real Nix between two literal values of each argument.
func (c *checkout) wantReachesOfNix() {
	var names []string
	evaluate := func(result any, args ...string) {
		if err := json.Unmarshal([]byte(c.must("nix-instantiate", append([]string{"--eval", "--strict", "--json"}, args...)...)), result); err != nil {
			c.t.Fatal(err)
		}
	}
	digest := func(changed string) (parts map[string]string) {
		evaluate(&parts, "digest.nix", "--argstr", "changed", changed)
		return parts
	}
	evaluate(&names, "-E", "builtins.attrNames (import ./values.nix)")
	named, first := c.reaches(), digest("")
	for _, name := range names {
		second := digest(name)
		differing := slices.DeleteFunc(slices.Sorted(maps.Keys(first)), func(part string) bool { return first[part] == second[part] })
		if !slices.Equal(named[name], differing) || len(first) != len(second) {
			c.t.Errorf("for %s the plan names %q, and in Nix %q differ", name, named[name], differing)
		}
	}
	c.t.Logf("compared %d units and files for each of %d late values", len(first), len(names))
}

func TestPreviewNamesWhatDiffersInNix(t *testing.T) {
	smallProject(t, testenv.Tool(t, "tofu")).wantReachesOfNix()
}

func TestPreviewFollowsAHostThroughItsLife(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		c := smallProject(t, engine)
		const infra = `{ resource, var, nix, ... }:
let
  made = resource.terraform_data;
  web = nix.nixos { flake = ./.; name = "web"; specialArgs.late = { name = made.name.output; gateway = made.gateway.id; db = "db:${made.db.id}"; }; };
in {
  resource.terraform_data = {
    name.input = "web";
    db = { };
    gateway.input = web.config.networking.ports; # although the system needs this object
    label.input = web.config.networking.hostName + "!";
    deploy.input = web.toplevel;
  };
  output.label.value = made.label.output;
}`
		c.write("infra.nix", infra)
		c.commit()
		c.write("host.nix", strings.Replace(smallHost, "idle.script", "idle.scirpt", 1))
		for _, command := range [][]string{{"check"}, {"apply", "-auto-approve"}} {
			if refused := c.try(command...); refused.code != 1 || strings.Contains(refused.stdout, "Creat") {
				t.Errorf("%v let the typo pass:\n%s", command, refused)
			} else {
				wantText(t, refused.stderr, "services.idle.scirpt", "  host.nix:4:17", "in the system web, for terraform_data.deploy")
			}
		}

		c.write("untracked.nix", smallHost)
		c.write("host.nix", "import ./untracked.nix")
		wantText(t, c.try("check").stderr, "Run `git add` on untracked.nix")

		c.write("host.nix", smallHost)
		wantText(t, c.firn("plan", "-out=saved"), "+ 443,", "system web is built once", "for       terraform_data.deploy",
			"specialArgs.late.db (terraform_data.db.id)\n          units     app\n          files     /etc/app.json\n")
		wantText(t, c.firn("show", "-markdown", "saved"), "#### NixOS", "/etc/hostname")
		if applied := c.firn("apply", "saved"); !strings.Contains(applied, `label = "web!"`) || strings.Contains(applied, "rounds") {
			t.Errorf("one round must do:\n%s", applied)
		}
		if plan := c.firn("plan", "-detailed-exitcode"); strings.Contains(plan, "NixOS") {
			t.Errorf("a system that is built has no late values:\n%s", plan)
		}

		// Only what this plan does not know is late.
		for _, text := range []string{infra, strings.Replace(infra, "specialArgs.late =", "specialArgs.late = nix.public", 1)} {
			c.write("infra.nix", text)
			plan := c.firn("plan", "-replace=terraform_data.db")
			if wantText(t, plan, "specialArgs.late.db"); strings.Contains(plan, "specialArgs.late.name") {
				t.Errorf("the name is known:\n%s", plan)
			}
		}
		c.write("infra.nix", infra)
		c.write("host.nix", strings.Replace(smallHost, "idle.script", "idle.scirpt", 1))
		wantText(t, c.try("plan").stderr, "  host.nix:4:17")
		c.firn("destroy", "-auto-approve")
	})
}

func TestPreviewRefusesOnlyWhatIsCertain(t *testing.T) {
	c := smallProject(t, testenv.Tool(t, "tofu"))
	c.write("host.nix", strings.Replace(smallHost, "pkgs.hello", "pkgs.helo", 1))
	c.write("role.nix", `{ specialArgs }: { config = import (./. + "/${specialArgs.late.name}.nix"); }`)
	const late = `specialArgs.late = { name = id; gateway = id; db = id; };`
	for body, want := range map[string]string{
		`output.o.value = "${id} ${(system { }).toplevel}";`:                                                                  "Error: attribute 'helo' missing",
		`output.o.value = tf.call "upper" [ (system { }).toplevel ];`:                                                         "Error: attribute 'helo' missing",
		`output.o.value = (system { specialArgs = nix.public { late = { name = id; gateway = id; db = id; }; }; }).toplevel;`: "Error: attribute 'helo' missing",
		`resource.terraform_data.each = tf.forEach [ id ] (_: _: { input = (system { }).toplevel; });`:                        "Error: attribute 'helo' missing",
		`output.o.value = if id == "x" then (system { }).toplevel else "";`:                                                   "Warning: attribute 'helo' missing",
		`output.o.value = (system { }).toplevel; resource.terraform_data.writer.input = "host.nix";`:                          "Warning: attribute 'helo' missing",
		`output.o.value = (system { name = id; }).toplevel;`:                                                                  "Warning: the system cannot be previewed",
		`output.o.value = (system { file = ./role.nix; }).toplevel;`:                                                          "Warning: the system cannot be previewed: specialArgs.late.name decides",
		`output.o.value = (system { preview = "no"; }).toplevel;`:                                                             "Error: preview must be true or false",
		`output.o.value = (system { preview = false; }).toplevel;`:                                                            "The configuration is valid.",
		`output.o.value = (system { }).build "config.system.path";`:                                                           "The configuration is valid.",
		`output.o.value = (system { }).config.networking.prots;`:                                                              "Error: attribute 'prots' missing",
	} {
		c.write("infra.nix", fmt.Sprintf(`{ resource, nix, tf, ... }:
let id = resource.terraform_data.server.id; system = more: nix.nixos ({ file = ./system.nix; %s } // more); in
{ resource.terraform_data.server = { }; %s }`, late, body))
		if checked := c.try("check"); !strings.Contains(checked.String(), want) || (checked.code != 0) != strings.HasPrefix(want, "Error") {
			t.Errorf("%s\nwant %q, got exit code %d and\n%s", body, want, checked.code, checked)
		}
	}
}

func TestEditorPreviewsOnSave(t *testing.T) {
	c := smallProject(t, testenv.Tool(t, "tofu"))
	c.firn("check")
	e := newEditor(c.checkout)
	e.open("host.nix")
	e.await("host.nix", "")
	for _, step := range []struct{ text, want string }{{strings.Replace(smallHost, "ports", "prots", 1), "1:63 The option `networking.prots'"}, {smallHost, ""}} {
		c.write("host.nix", step.text)
		e.ok(e.server.DidSave(t.Context(), &protocol.DidSaveTextDocumentParams{TextDocument: e.document("host.nix")}))
		e.await("host.nix", step.want)
	}
}

// builtSystem is testenv.NixOSSystem with a package, a kernel and units, laid out as NixOS has them.
const builtSystem = `{ version, kernel }:
let
  make = name: script: derivation { inherit name; system = "x86_64-linux"; builder = "/bin/sh"; PATH = "/usr/bin:/bin"; args = [ "-ec" script ]; };
  app = make "app-${version}" "echo > $out";
  base = import ./base.nix { name = "base"; };
  units = make "system-units" ''
    mkdir -p $out/multi-user.target.wants; cd $out
    printf '[Service]\nExecStart=${app}\n' >app.service
    printf '[Service]\nExecStart=same\n' | tee same.service >only-${version}.service
    cp app.service by-hand.service; ln -s app.service alias.service
    ln -s ../only-${version}.service ../alias.service multi-user.target.wants/
  '';
in make "system" ''
  mkdir -p $out/etc/systemd $out/bin; cd $out
  sed "s|${base}|$out|" ${base}/bin/switch-to-configuration >bin/switch-to-configuration; chmod +x bin/*
  ln -s ${units} etc/systemd/system; ln -s ${make "linux-${kernel}" "echo > $out"} kernel
''`

func TestPlanComparesBuiltSystems(t *testing.T) {
	c := newNixCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"base.nix": testenv.NixOSSystem, "system.nix": builtSystem})
	host := testenv.NixOS(t, c.store, strings.TrimSpace(c.must("nix-build", "--no-out-link", "base.nix", "--argstr", "name", "first")))
	c.env = append(c.env, "HOME="+testenv.SSHHome(t, ""), "TF_VAR_key="+host.PrivateKey)
	declare := func(version, kernel string) {
		c.write("infra.nix", fmt.Sprintf(`{ var, nix, ... }: {
  variable.key.sensitive = true;
  resource.firn_nixos.web = { host = "127.0.0.1"; port = %d; private_key = var.key; system = nix.build { file = ./system.nix; args = { version = %q; kernel = %q; }; }; };
}`, host.Port, version, kernel))
	}
	declare("1", "6.1")
	c.firn("apply", "-auto-approve")
	declare("2", "6.1")
	want := `  ~ firn_nixos.web
      reboot    not needed
      stop      only-1.service
      restart   app.service
      start     only-2.service
      if active by-hand.service
      packages  app 1 -> 2
`
	wantText(t, c.firn("plan", "-out=saved"), want)
	wantText(t, c.firn("show", "-markdown", "saved"), "#### NixOS", "restart   app.service")
	wantText(t, c.firn("show", "-json", "saved"), `"packages":[{"name":"app","before":["1"],"after":["2"]}]`, `"reboot":false`)

	// On another machine, only the host has the running system.
	os.RemoveAll(filepath.Join(c.dir, ".firn"))
	c.must("nix-store", "--gc")
	wantText(t, c.firn("plan"), want)
	wantText(t, c.firn("plan", "-refresh=false"), "were not compared")
	declare("1", "6.6")
	wantText(t, c.firn("plan"), "reboot    needed, for kernel\n      packages  linux 6.1 -> 6.6\n")
}
