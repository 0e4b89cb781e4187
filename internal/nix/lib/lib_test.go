package lib_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/lib"
)

func evaluate(expression string) (string, error) {
	ev := builtins.NewEvaluator(builtins.Options{})
	library, err := lib.Builtin(ev, eval.Attr{Name: eval.Intern("added"), Value: eval.Int(7)})
	if err != nil {
		return "", err
	}
	v, err := ev.EvalString(expression, "/infra.nix", "/", map[string]eval.Value{"lib": library})
	if err != nil {
		return "", err
	}
	return ev.Print(v)
}

const hosts = `let hosts = modules: (lib.evalModules { modules = modules ++ [ {
	options.hosts = lib.mkOption { default = { }; type = with lib.types; attrsOf (submodule ({ name, ... }: { options = {
		name = lib.mkOption { type = str; default = name; };
		size = lib.mkOption { type = enum [ "s" "l" ]; };
		ports = lib.mkOption { type = listOf port; default = [ 22 ]; };
	}; })); };
} ]; }).config.hosts; in `

// The comparison with nixpkgs needs a checkout of it. These run everywhere.
func TestValues(t *testing.T) {
	for _, c := range [][2]string{
		{`lib.splitString "." "a..b"`, `[ "a" "" "b" ]`},
		{`with lib; pipe " Web-1 " [ trim toUpper (removeSuffix "-1") escapeShellArg ]`, `"WEB"`},
		{`lib.strings.escapeURL "a b/c"`, `"a%20b%2Fc"`},
		{`[ (lib.toIntBase10 "007") (lib.fixedWidthNumber 3 7) (lib.toHexString 255) (lib.versions.majorMinor "1.2.3") ]`, `[ 7 "007" "FF" "1.2" ]`},
		{`lib.naturalSort (lib.unique (lib.flatten [ "n10" [ "n2" [ "n10" ] ] ]))`, `[ "n2" "n10" ]`},
		{`lib.recursiveUpdate { a = { b = 1; c = 2; }; } { a.b = 3; }`, `{ a = { b = 3; c = 2; }; }`},
		{`lib.filterAttrs (_: n: n > 1) (lib.genAttrs [ "a" "bb" ] lib.stringLength)`, `{ bb = 2; }`},
		{`((lib.makeExtensible (self: { a = 1; b = self.a; })).extend (_: _: { a = 2; })).b`, `2`},
		{`lib.generators.toINI { } { s.k = true; }`, `"[s]\nk=true\n"`},
		{`lib.findFirst (n: n > 1) null [ 1 2 (throw "not reached") ]`, `2`},
		{`[ (lib ? mkIf) (lib ? systems) (lib.systems or 1) (lib // { q = 2; }).q ]`, `[ true false 1 2 ]`},
		{`(lib.evalModules { modules = [ ({ lib, ... }: { options.o = lib.mkOption { default = lib.added; }; }) ]; }).config.o`, `7`},
		{hosts + `hosts [ { hosts.a = { size = lib.mkDefault "s"; ports = lib.mkAfter [ 443 ]; }; } { hosts.a = { size = "l"; ports = [ 80 ]; }; hosts.b = lib.mkIf false { }; } ]`,
			`{ a = { name = "a"; ports = [ 80 443 ]; size = "l"; }; }`},
	} {
		if got, err := evaluate(c[0]); got != c[1] || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", c[0], got, err, c[1])
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range [][2]string{
		{`lib.systems`, `has no lib.systems. For all of nixpkgs' lib, pass -lib=DIR`},
		{`(lib // { a = 1; }).fileset`, `has no lib.fileset.`},
		{`(lib.extend (_: _: { })).fileset`, `has no lib.fileset.`},
		{`with lib; fileset`, `has no lib.fileset.`},
		{`let inherit (lib.strings) levenshtein; in levenshtein`, `has no lib.strings.levenshtein.`},
		{`with lib.types; attrTag`, `has no lib.types.attrTag.`},
		{`lib.mapAtrs`, `Did you mean "mapAttrs"?`},
		{"\n lib.toInt \"x\"", `/infra.nix:2:`},
		{hosts + `hosts [ { hosts.a.size = "m"; } ]`, "option hosts.a.size is not of type `one of \"s\", \"l\"`"},
		{hosts + `hosts [ { hosts.a = { }; } ]`, `option hosts.a.size is read, but has no value`},
		{hosts + `hosts [ { _file = "x.nix"; hosts.a.sise = "s"; } ]`, "option hosts.a.sise does not exist\n- in x.nix"},
		{hosts + `hosts [ { hosts.a.size = "s"; } { hosts.a.size = "l"; } ]`, `conflicting definitions`},
	} {
		if got, err := evaluate(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\n got %s, %v\nwant an error with %s", c[0], got, err, c[1])
		}
	}
	if _, err := evaluate(`{ a = lib.id; }.b`); err == nil || strings.Contains(err.Error(), "-lib") {
		t.Errorf("a user's set was taken for lib: %v", err)
	}
}

func TestLoad(t *testing.T) {
	checkout := t.TempDir()
	dir := filepath.Join(checkout, "lib")
	ev := builtins.NewEvaluator(builtins.Options{})
	if _, err := lib.Load(ev, checkout); err == nil || !strings.Contains(err.Error(), "does not hold nixpkgs' lib") {
		t.Errorf("an empty folder gave %v", err)
	}
	if err := os.CopyFS(dir, fstest.MapFS{"default.nix": {Data: []byte("import ./attrsets.nix")}, "attrsets.nix": {Data: []byte("1")}}); err != nil {
		t.Fatal(err)
	}
	for _, given := range []string{checkout, dir} {
		if v, err := lib.Load(ev, given); v != eval.Int(1) {
			t.Errorf("%s gave %v, %v", given, v, err)
		}
	}
}

// BenchmarkStart is what every command pays before it reads the project.
func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		if _, err := evaluate(`lib.mkIf true (lib.toUpper "a")`); err != nil {
			b.Fatal(err)
		}
	}
}
