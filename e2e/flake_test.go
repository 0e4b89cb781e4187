package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/testenv"
)

const packageSetFlake = `{
  outputs = _: {
    lib.shout = text: text + "!";
    legacyPackages = builtins.mapAttrs (system: _: {
      writeText = name: text: derivation { inherit name text system; builder = "/bin/sh"; args = [ "-c" ''echo "$text" > $out'' ]; };
    }) { x86_64-linux = null; aarch64-linux = null; x86_64-darwin = null; aarch64-darwin = null; };
  };
}`

func TestFlakeInputsInAProject(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		nixDir := testenv.NixDir(t)
		packages := newCheckout(t, engine, map[string]string{
			"flake.nix":  packageSetFlake,
			"module.nix": `{ output.imported.value = "yes"; }`,
		})
		c := newCheckout(t, engine, map[string]string{
			"flake.nix":        `{ inputs.nixpkgs.url = "path:` + packages.dir + `"; outputs = _: { greeting = "hello"; }; }`,
			"terraform.tfvars": "",
			"infra.nix": `{ inputs, lib, resource, ... }:
				let pkgs = inputs.nixpkgs.legacyPackages.${builtins.currentSystem}; in {
				  imports = [ "${inputs.nixpkgs}/module.nix" ];
				  resource.terraform_data.seed.input = inputs.self.greeting;
				  resource.terraform_data.file.input = pkgs.writeText "late" (lib.shout resource.terraform_data.seed.output);
				  output.file.value = resource.terraform_data.file.output;
				  output.source.value = "${inputs.self}";
				}`,
		})
		c.env = append(c.env, testenv.NixStoreEnv(nixDir)...)
		c.must(testenv.Tool(t, "nix"), "flake", "lock")
		c.must("nix-store", "--gc")
		c.firn("apply", "-auto-approve")
		if text, err := os.ReadFile(c.firn("output", "-raw", "file")); string(text) != "hello!\n" {
			t.Errorf("the derivation gave %q, %v", text, err)
		}
		wantText(t, c.firn("output", "-raw", "imported"), "yes")
		source := c.firn("output", "-raw", "source")
		if copied, _ := filepath.Glob(filepath.Join(source, "*")); len(copied) == 0 || strings.Contains(strings.Join(copied, " "), "terraform.tf") {
			t.Errorf("the flake's source holds %q", copied)
		}
		c.firn("plan", "-detailed-exitcode")
	})
}

func TestAFlakeWhoseNixpkgsCannotBeFetched(t *testing.T) {
	const source = `"type": "tarball", "url": "file:///nowhere/nixpkgs.tar.gz"`
	c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{
		"flake.nix": `{ inputs.nixpkgs.url = "tarball+file:///nowhere/nixpkgs.tar.gz"; outputs = _: { }; }`,
		"flake.lock": `{ "version": 7, "root": "root", "nodes": { "root": { "inputs": { "nixpkgs": "nixpkgs" } }, "nixpkgs": {
			"original": { ` + source + ` }, "locked": { ` + source + `, "narHash": "sha256-` + strings.Repeat("A", 43) + `=" } } } }`,
		"infra.nix": `{ lib, ... }: { output.a.value = lib.toUpper "a"; output.b.value = lib.toUpper "b"; }`,
	})
	testenv.Tool(t, "nix")
	c.env = append(c.env, testenv.NixStoreEnv(testenv.NixDir(t))...)
	o := c.try("plan")
	if wantText(t, o.stderr, "cannot take lib from the flake's nixpkgs", "flake.nix", "-lib=DIR"); o.code != 1 || strings.Count(o.stderr, "Fetching") != 1 {
		t.Errorf("with Nix, the plan ended with %d:\n%s", o.code, o)
	}
	c.env = append(c.env, "PATH=")
	o = c.try("plan")
	wantText(t, o.stdout, `"A"`, `"B"`)
	wantText(t, o.stderr, "lib is the built-in one")
}

func TestLateValuesPassThroughEvalModules(t *testing.T) {
	libs := map[string][]string{"built-in": nil}
	if dir := os.Getenv("FIRN_TEST_NIXPKGS_LIB"); dir != "" {
		libs["nixpkgs"] = []string{"-lib=" + dir}
	}
	for name, flags := range libs {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"infra.nix": `{ config, lib, resource, ... }:
				let
				  late = resource.terraform_data.seed.output;
				  site = (lib.evalModules { modules = [
				    { options.hosts = lib.mkOption { type = with lib.types; attrsOf (submodule { options.ports = lib.mkOption { type = listOf port; }; }); }; }
				    { hosts = lib.genAttrs (lib.splitString "-" late.name) (_: { ports = [ late.n ]; }); }
				    (lib.mkIf (late.n > 5) { hosts.b.ports = lib.mkBefore [ 1 ]; })
				  ]; }).config;
				in {
				  options.size = lib.mkOption { type = lib.types.ints.positive; default = 1; };
				  config = lib.mkMerge [
				    { resource.terraform_data.seed.input = { name = "a-b"; n = 7; }; }
				    { size = lib.mkIf (late.n > 5) (late.n * 2); }
				    { output.facts.value = { inherit (site) hosts; inherit (config) size; }; }
				  ];
				}`})
			c.firn(append(flags, "apply", "-auto-approve")...)
			wantText(t, c.firn(append(flags, "output", "-json", "facts")...), `{"hosts":{"a":{"ports":[7]},"b":{"ports":[1,7]}},"size":14}`)
			c.firn(append(flags, "plan", "-detailed-exitcode")...)
		})
	}
}
