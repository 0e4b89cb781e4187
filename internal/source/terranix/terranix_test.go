package terranix

import (
	"strings"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/nix/lib"
)

func export(t *testing.T, modules string) (string, error) {
	ev := builtins.NewEvaluator(builtins.Options{})
	library, err := lib.Builtin(ev)
	if err != nil {
		t.Fatal(err)
	}
	v, err := ev.EvalString(modules, "config.nix", t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	inputs, err := ev.EvalString(`{ dns.module = { locals.from = "an input"; }; nixpkgs.legacyPackages.test.hello = "/hello"; }`, "inputs", "/", nil)
	if err != nil {
		t.Fatal(err)
	}
	text, err := New(Host{Ev: ev, Dir: "/", Lib: library, Inputs: inputs}, v, 0).JSON()
	return string(text), err
}

func TestJSON(t *testing.T) {
	for _, c := range []struct{ name, modules, want string }{
		{"nulls go at any depth, except from lists", `{ locals = { a = null; b.c.d = null; e = [ null { f = null; } ]; }; }`,
			`{"locals":{"b":{"c":{}},"e":[null,{}]}}`},
		{"nulls may stay", `{ modules = [ { locals.a = null; } ]; strip_nulls = false; }`, `{"locals":{"a":null}}`},
		{"null wins before it goes", `[ { locals.m.a = 1; } ({ lib, ... }: { locals.m.a = lib.mkForce null; }) ]`, `{"locals":{"m":{}}}`},
		{"empty types and keys go", `{ resource = { a = { }; b.c = { }; }; data.d = { }; output = { }; _meta.f = x: x; }`, `{"resource":{"b":{"c":{}}}}`},
		{"later modules come first in a list", `{ lib, ... }: { imports = [ { locals.l = [ 1 ]; } { locals.l = [ 2 ]; } { locals.l = lib.mkAfter [ 3 ]; } ]; locals.l = [ 0 ]; }`,
			`{"locals":{"l":[2,1,0,3]}}`},
		{"a loser is not evaluated", `{ lib, ... }: { locals = lib.mkMerge [ { a = lib.mkDefault (throw "no"); } { a = 1; } ]; }`, `{"locals":{"a":1}}`},
		{"a priority past 9999 applies only alone", `{ lib, ... }: let weak = lib.mkOverride 10000 2; in { locals = { a = lib.mkMerge [ weak weak ]; b = weak; }; }`, `{"locals":{"b":2}}`},
		{"objects are functions", `{ config, ... }: { data.t.n.a = 1; locals = { ref = config.data.t.n "id"; copy = config.data.t.n; }; }`,
			`{"data":{"t":{"n":{"a":1}}},"locals":{"copy":{"a":1},"ref":"${data.t.n.id}"}}`},
		{"pasted references stay text", `{ lib, ... }: let r = lib.tfRef "a.b"; in { locals = { j = builtins.toJSON { x = r; y = "\${c.d}"; }; k.${r} = r + "!"; n = lib.tfRef "f(${r})"; }; }`,
			`{"locals":{"j":"{\"x\":\"${a.b}\",\"y\":\"${c.d}\"}","k":{"${a.b}":"${a.b}!"},"n":"${f(${a.b})}"}}`},
		{"a reference is a string to an option", `{ lib, config, ... }: { options.o = lib.mkOption { type = with lib.types; attrsOf (nullOr str); };
		  config = { o.a = lib.tfRef "a.b"; resource.t = lib.mapAttrs (_: v: { inherit v; }) config.o; }; }`, `{"resource":{"t":{"a":{"v":"${a.b}"}}}}`},
		{"equal references merge", `{ lib, ... }: { locals.a = lib.mkMerge [ (lib.tfRef "a.b") "\${a.b}" ]; }`, `{"locals":{"a":"${a.b}"}}`},
		{"file and template", `{ lib, ... }: { locals = { f = lib.tf.file "k.pub"; t = lib.tf.ref (lib.tf.template { source = "t"; variables.a = 1; }); }; }`,
			`{"locals":{"f":"${file(\"k.pub\")}","t":"${templatefile(\"t\", {\"a\":1})}"}}`},
		{"bundled options", `{ config, ... }: { backend.local.path = "s"; remote_state.local.r.path = "r"; users.admins.a.publicKey = "k"; locals.k = config.users.admins.a.publicKey; }`,
			`{"data":{"terraform_remote_state":{"r":{"backend":"local","config":{"path":"r"}}}},"locals":{"k":"k"},"terraform":{"backend":{"local":{"path":"s"}}}}`},
		{"inputs, pkgs and extraArgs", `{ system = "test"; extraArgs.n = 1; modules = [ ({ dns, inputs, pkgs, n, ... }: { imports = [ dns.module ]; locals = { inherit n; p = pkgs.hello; i = inputs ? dns; }; }) ]; }`,
			`{"locals":{"from":"an input","i":true,"n":1,"p":"/hello"}}`},
	} {
		if got, err := export(t, c.modules); err != nil || got != c.want {
			t.Errorf("%s:\n got %s %v\nwant %s", c.name, got, err, c.want)
		}
	}
}

func TestMistakes(t *testing.T) {
	computed := func(expr string) string {
		return `{ lib, ... }: let r = lib.tfRef "a.b"; in { locals.x = ` + expr + `; }`
	}
	for modules, want := range map[string]string{
		`[ { locals.a.b = 1; } { locals.a = "x"; } ]`: "locals.a is defined more than once",
		`{ resorce.a.b = { }; }`:                      "resorce",
		`{ backend = { local.path = "a"; s3 = { bucket = "b"; key = "k"; region = "r"; }; }; }`:          "only one backend",
		`{ remote_state = { local.a.path = "a"; s3.a = { bucket = "b"; key = "k"; region = "r"; }; }; }`: "two remote states are named a",
		`{ lib, ... }: { locals = lib.mkAssert false "the reason" { }; }`:                                "the reason",
		`{ locals.a = let x = { inherit x; }; in x; }`:                                                   "nested more than",
		`{ locals.f = x: x; }`:                       "function",
		`{ modules = [ ]; extraArg = { }; }`:         "no argument extraArg",
		computed(`lib.toUpper r`):                    ErrComputed.Error(),
		computed(`if r == "a" then r else "${r}!"`):  ErrComputed.Error(),
		computed(`lib.hasInfix "prod" r`):            ErrComputed.Error(),
		computed(`lib.stringLength r > 3`):           ErrComputed.Error(),
		computed(`lib.mkIf (lib.hasSuffix "a" r) 1`): ErrComputed.Error(),
		computed(`{ a = 1; }.${r} or 2`):             ErrComputed.Error(),
		computed(`lib.splitString "," r`):            ErrComputed.Error(),
	} {
		if got, err := export(t, modules); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %s %v\nwant %s", modules, got, err, want)
		}
	}
}
