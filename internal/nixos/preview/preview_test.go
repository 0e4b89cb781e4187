package preview

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/nix/eval"
	"firn/internal/testenv"
)

var lateText = Value{Kind: String, Pieces: eval.Pieces{"", ""}, MayBeNull: true}

// requestFor writes a system with one module, whose body starts in line 2 of host.nix.
func requestFor(t *testing.T, body string) Request {
	t.Helper()
	dir := t.TempDir()
	lib, _ := filepath.Abs("testdata/lib/modules.nix")
	write(t, filepath.Join(dir, "system.nix"), fmt.Sprintf("(import %q).system [ (import ./host.nix) ] { }", lib))
	write(t, filepath.Join(dir, "host.nix"), "{ a, b, any, number, flag, given, pkgs, mkIf, config, ... }: with builtins; {\n"+body+"\n}")
	return Request{Source: Source{File: filepath.Join(dir, "system.nix")}, Whole: true, Args: Value{Kind: Set, Members: map[string]Value{
		"a": lateText, "b": lateText, "any": {Kind: Late, MayBeNull: true}, "number": {Kind: Late, Type: eval.NumberType}, "flag": {Kind: Late, Type: eval.BoolType},
		"given": {Kind: Set, Members: map[string]Value{"secret": {Kind: Late, MayBeDropped: true}}},
	}}}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func mustPreview(t *testing.T, cache string, r Request) *Result {
	t.Helper()
	results, err := (&Previewer{Cache: cache}).Preview(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestSystemsSideBySideGiveWhatEachGivesAlone(t *testing.T) {
	var requests []Request
	for _, body := range []string{"servics.x = { };", "services.x.script = a;", "services.y.script = b;", "networking.ports = [ a ];", ""} {
		requests = append(requests, requestFor(t, body))
	}
	requests = append(requests, requests[1])
	results, err := (&Previewer{Cache: t.TempDir()}).Preview(t.Context(), requests...)
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range requests {
		if got, want := fmt.Sprint(results[i]), fmt.Sprint(mustPreview(t, t.TempDir(), r)); got != want {
			t.Errorf("system %d gives %s, and alone %s", i, got, want)
		}
	}
}

func TestWavesFitTheMachine(t *testing.T) {
	const gib, unlimited = 1 << 30, math.MaxInt64
	for _, c := range []struct {
		cores         int
		free, allowed uint64
		want          int
	}{
		{1, 64 * gib, unlimited, 1}, {16, 64 * gib, unlimited, 4}, {4, 6 * gib, unlimited, 3}, {4, gib, unlimited, 1},
		{8, 0, unlimited, 2}, {8, 8 * gib, 8 * gib, 2}, {8, 64 * gib, gib, 1},
	} {
		if got := waveSize(c.cores, c.free, c.allowed); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestPipesFollowTheirSwitchPastTheCache(t *testing.T) {
	testenv.Tool(t, "nix")
	r, cache := requestFor(t, "services.x.script = 1 |> toString;"), t.TempDir()
	dir := filepath.Dir(r.File)
	write(t, filepath.Join(dir, "flake.nix"), `{ nixConfig.extra-experimental-features = [ "pipe-operators" ];
		outputs = _: { nixosConfigurations.web = import ./system.nix; }; }`)
	r.Source = Source{Flake: dir, Name: "web"}
	for _, variable := range []string{"NIX_CONF_DIR", "NIX_USER_CONF_FILES", "NIX_DATA_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	for _, settings := range []string{"", "extra-experimental-features = pipe-operators", "", "experimental-features = flakes\naccept-flake-config = true"} {
		t.Setenv("NIX_CONFIG", settings)
		problems := mustPreview(t, cache, r).Problems
		if off := settings == ""; off != (len(problems) > 0) || off && !strings.Contains(problems[0].Error(), "switched off") {
			t.Errorf("with the settings %q: %v", settings, problems)
		}
	}
}

func TestMistakes(t *testing.T) {
	for body, want := range map[string][]string{
		"networking.gateway = a;\nservics.x = { };":                                            {"error host.nix:3:1 The option `servics' does not"},
		"networking.hostName = a;\nservices.x = {\n  scrip = a; };":                            {"error host.nix:4:3 The option `services.x.scrip'"},
		"networking.gateway = a; networking.hostName = b;\nnetworking.ports = [ \"80\" ];":     {"error host.nix:3:12 A definition for option `networking.ports'"},
		"networking.ports = [ a ];":                                                            {"error host.nix:2:12 A definition"},
		"networking.hostName = a;\nenvironment.packages = [ pkgs.helo ];":                      {"error host.nix:3:26 attribute 'helo' missing"},
		"services.x.script = \"${a} ${pkgs.helo}\";\nservices.y.script = \"${b} ${1}\";":       {"error host.nix:2:", "error host.nix:3:"},
		"assertions = [ { assertion = a == b; } { assertion = false; message = \"${a}\"; } ];": {"error host.nix:2:42 failed assertion: ‹specialArgs.a›"},
		"networking.hostName = config.networking.hostName;":                                    {"error host.nix:2:"},
		"services.x.script = toJSON { inherit number; p = pkgs.helo; };":                       {"error host.nix:2:"},
		"services.${a}.scrip = b;":                                                             {"error host.nix:2:15"},
		"services.${a}.script = b;\nassertions = [ { assertion = false; message = \"m\"; } ];": {"error host.nix:3:18"},
		"services.x.script = \"${number}\";":                                                   {"error host.nix:2:24 cannot coerce specialArgs.number to a string: it is a number"},

		// These rest on an assumption.
		"assertions = [ { assertion = a == null; message = \"m\"; } ];":                                      {"warning host.nix:2:18 failed assertion: m The preview assumes that specialArgs.a is not null."},
		"assertions = [ { assertion = (a == null) != (b == null); message = \"m\"; } ];":                     {"warning host.nix:2:18"},
		"assertions = [ { assertion = any == \"\"; message = \"m\"; } ];":                                    {"warning host.nix:2:18 failed assertion: m The preview assumes that specialArgs.any is not empty."},
		"services.x = { script = \"\"; port = a; };":                                                         {"warning host.nix:2:29"},
		"networking.${a} = \"x\";":                                                                           {"warning"},
		"services.${a}.script = b;\nassertions = [ { assertion = config.services ? x; message = \"m\"; } ];": {"warning host.nix:3:18"},
		"services.x.script = if a == \"x\" then pkgs.helo else \"\";":                                        {"warning host.nix:2:"},
		"services.x = mkIf flag { scrip = \"\"; };":                                                          {"warning host.nix:2:26"},
		"services.x.script = readFile pkgs.hello;":                                                           {"warning host.nix:2:21 the system cannot be previewed"},
		"services.x.script = builtins.fetchClosure { };":                                                     {"warning host.nix:2:21 the system cannot be previewed"},
		"assertions = [ { assertion = !(given ? secret); message = \"m\"; } ];":                              {"warning host.nix:2:18 failed assertion: m The preview assumes that nix.public"},

		// These may be right.
		"services.x = mkIf flag { script = toString number; };\nnetworking.ports = [ (if flag then 1 else number) ];": nil,
		"networking = { hostName = a; gateway = any; ports = [ number any (fromJSON b) ]; };":                         nil,
		"services.x.script = { prod = \"1\"; }.${a};":                                                                 nil,
		"services.x.script = readFile (./. + \"/${a}\");":                                                             nil,
		"services.x.script = if match \"[0-9]+\" a != null then a else throw \"no\";":                                 nil,
		"services.x.script = assert stringLength a == 8; substring 0 1 a;":                                            nil,
		"assertions = [ { assertion = !(tryEval (assert a == \"x\"; 1)).success; } ];":                                nil,
		"assertions = map (assertion: { inherit assertion; }) [ (a < b) (b < a) (elem a [ \"x\" ]) ];":                nil,
		"assertions = [ { assertion = replaceStrings [ \"x\" ] [ \"y\" ] a != a; } ];":                                nil,
		"services.x.script = let f = n: if n < 2 then \"\" else f (n - 1) + f (n - 2); in f number;":                  nil,
		"services.x.script = \"${derivation { name = a; system = \"s\"; builder = b; }}\";":                           nil,
	} {
		var got []string
		for _, d := range mustPreview(t, t.TempDir(), requestFor(t, body)).Problems {
			got = append(got, fmt.Sprint(d.Severity, " ", filepath.Base(d.Range.String()), " ", d.Summary, " ", d.Detail))
		}
		matches := len(got) == len(want) && !strings.Contains(fmt.Sprint(got), markStart)
		for i := 0; matches && i < len(want); i++ {
			matches = strings.HasPrefix(got[i], want[i])
		}
		if !matches {
			t.Errorf("%s\n got %q\nwant %q", body, got, want)
		}
	}
}

func TestReach(t *testing.T) {
	for body, want := range map[string]string{
		`networking = { hostName = a; gateway = b; ports = [ number ]; };`:          "a [] [/etc/hostname] [] []; b [network] [] [] []; number [firewall] [] [] []",
		`services.x.script = "${a} ${hashString "md5" b}"; services.y.script = "";`: "a [x] [] [] []; b [x] [] [] []",
		`services.x.script = toJSON { inherit a number; };`:                         "a [x] [] [] []; number [x] [] [] []",
		`services.x.script = if flag then a else "";`:                               "a [x] [] [] []; flag [x] [] [] []",
		`environment.packages = [ (toFile "f" a) ];`:                                "a [] [] [packages] []",
		`services."peer-${a}".script = b;`:                                          "a [peer-‹late›] [] [] []; b [peer-‹late›] [] [] []",
		`services.x = mkIf flag { script = ""; }; networking.gateway = a;`:          "a [network] [] [] []; flag [] [] [] [units]",
		`services.x.script = substring 0 2 "ab${a}" + substring 0 0 b;`:             "",

		// A value is named even if another one stops the evaluation before it.
		`services.x.script = toString (sort lessThan [ number any ]);`:                                                          "any [x] [] [] []; number [x] [] [] []",
		`services.x.script = toString (split "," a ++ split "," b ++ [ any ]);`:                                                 "a [x] [] [] []; any [x] [] [] []; b [x] [] [] []",
		`services.x.script = a + head (split "," b) + toString (number + any);`:                                                 "a [x] [] [] []; any [x] [] [] []; b [x] [] [] []; number [x] [] [] []",
		`services.x.script = toString (filter (s: s.v == "x") [ { v = a; } { v = b; } ]);`:                                      "a [x] [] [] []; b [x] [] [] []",
		`services.x.script = toString (if flag then [ a ] else [ ]);`:                                                           "a [x] [] [] []; flag [x] [] [] []",
		`services.x = mkIf flag { script = ""; }; services.y = mkIf (a == "y") { script = ""; };`:                               "a [] [] [] [units]; flag [] [] [] [units]",
		`services.x.script = toJSON (concatMap (d: if d.on then [ d ] else [ ]) [ { on = flag; } { on = true; value = a; } ]);`: "a [x] [] [] []; flag [x] [] [] []",
		// A late list leaves the definitions beside it known.
		`networking.ports = if flag then [ 1 ] else [ 2 3 ]; networking.gateway = a;`: "a [network] [] [] []; flag [firewall] [] [] []",
	} {
		result := mustPreview(t, t.TempDir(), requestFor(t, body))
		var got []string
		for _, r := range result.Reaches {
			got = append(got, fmt.Sprint(strings.TrimPrefix(r.Argument, "specialArgs."), " ", r.Units, r.Files, r.Others, r.LateNames))
		}
		if strings.Join(got, "; ") != want || result.Problems != nil {
			t.Errorf("%s\n got %q %v\nwant %q", body, got, result.Problems, want)
		}
	}
}

// The module system here has none of these parts, so the system is written out.
func TestWrittenOutSystems(t *testing.T) {
	const lists = `{ lib }: { toposort = before: list: { result = builtins.sort before list; }; }`
	for body, want := range map[string]string{
		`system.build.toplevel = "activate ${a}";`: "[{specialArgs.a [] [] [] [toplevel] []}] ",
		`systemd.units = builtins.listToAttrs (map (fs: { inherit (fs) name; value = fs.device; })
		  ((import ./lib/lists.nix { lib = { }; }).toposort (x: y: x.name == y.device) [ { name = "r"; device = "d"; } { name = "v"; device = a; } ]).result);`: "[{specialArgs.a [] [v] [] [] []}] ",
		`assertions = if flag then import ./lib/checks.nix else [ ];`:                                "[] ",
		`assertions = (if flag then [ { assertion = true; } ] else [ ]) ++ import ./lib/checks.nix;`: "[] failed assertion: no",
	} {
		r := requestFor(t, "")
		lib := filepath.Join(filepath.Dir(r.File), "lib")
		if err := os.Mkdir(lib, 0o700); err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(lib, "modules.nix"), "{ }") // which marks the folder as a library
		write(t, filepath.Join(lib, "lists.nix"), lists)
		write(t, filepath.Join(lib, "checks.nix"), `[ { assertion = false; message = "no"; } ]`)
		write(t, r.File, `{ specialArgs }: with specialArgs; import ./lib/modules.nix // { config = { system.build.toplevel = ""; } // { `+body+` }; }`)
		result := mustPreview(t, t.TempDir(), r)
		got := fmt.Sprint(result.Reaches) + " "
		for _, d := range result.Problems {
			got += d.Summary
		}
		if got != want || result.Problems.HasErrors() {
			t.Errorf("%s\n got %q\nwant %q", body, got, want)
		}
	}
}

func TestCacheFollowsFilesAndArguments(t *testing.T) {
	cache, r := t.TempDir(), requestFor(t, `services.x.script = import ./script.nix a;`)
	script := filepath.Join(filepath.Dir(r.File), "script.nix")
	isCached := func() bool { p := &Previewer{Cache: cache}; return p.load(p.keyOf(t.Context(), r)) != nil }
	if !mustPreview(t, cache, r).Problems.HasErrors() || isCached() {
		t.Error("a missing file must be an error that is not remembered")
	}
	write(t, script, "a: a")
	if result := mustPreview(t, cache, r); len(result.Reaches) != 1 || !isCached() || fmt.Sprint(mustPreview(t, cache, r)) != fmt.Sprint(result) {
		t.Errorf("%v is not remembered as it was", result)
	}
	write(t, script, "a: 1")
	if !mustPreview(t, cache, r).Problems.HasErrors() || isCached() {
		t.Error("the edit of an imported file went unseen, or its error is remembered")
	}
	write(t, script, "a: a")
	if r.Args.Members["a"] = (Value{}); isCached() {
		t.Error("other arguments found the same entry")
	}
}
