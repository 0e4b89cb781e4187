package bridge_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

const modules = `let config = (lib.evalModules { modules = [ {
	options.a = lib.mkOption { type = lib.types.str; default = "a"; };
	options.b = lib.mkOption { type = lib.types.attrsOf (lib.types.submodule { options.port = lib.mkOption { type = lib.types.port; }; }); };
	options.c = lib.mkOption { type = lib.types.listOf lib.types.str; };
	options.d = lib.mkOption { type = lib.types.str; default = "d"; };
} { a = one.name; b.x.port = two.port; c = one.list; d = lib.mkIf two.enabled two.id; } ]; }).config; in `

const lateSubmodules = `(lib.evalModules { modules = [
	{ options.hosts = lib.mkOption { type = with lib.types; attrsOf (submodule { options.ports = lib.mkOption { type = listOf port; }; }); }; }
	{ hosts = lib.genAttrs (lib.splitString "-" one.id) (_: { ports = [ two.port ]; }); }
	(lib.mkIf (one.port > 5) { hosts.b.ports = lib.mkBefore [ 1 ]; })
]; }).config.hosts`

const large = `let s = { peer = one.id; unread = two.id; }; in `

const manySubmodules = `builtins.toJSON (lib.evalModules { modules = [
	{ options.hosts = lib.mkOption { type = with lib.types; attrsOf (submodule { options.ip = lib.mkOption { type = str; }; }); }; }
	{ hosts = lib.genAttrs (map toString (lib.range 1 20)) (n: { ip = "${s.peer}${n}"; }); }
]; }).config.hosts`

// TestLookAhead pins how few leaves the look-ahead finds, in their order; the property test only
// shows that they are enough.
func TestLookAhead(t *testing.T) {
	for _, libDir := range slices.Compact([]string{"", os.Getenv("FIRN_TEST_NIXPKGS_LIB")}) {
		b := newBench(libDir)
		for program, want := range map[string]string{
			`lib.toUpper one.id`:                                                          "one.id",
			`{ a = one.id; b = 1; }.b`:                                                    "",
			`if one.enabled then two.id else one.name`:                                    "one.enabled two.id one.name",
			`if one.enabled || true then two.id else ""`:                                  "one.enabled two.id",
			`one.id + (if k == 1 then two.id else one.name)`:                              "one.id two.id",
			`(if one.enabled then one else two).id`:                                       "one.enabled one.id two.id",
			`let o = one; in with o; id + (x: x.name) two`:                                "one.id two.name",
			`({ id, ... }: id) (if one.enabled then one else two)`:                        "one.enabled one.id two.id",
			`{ a = one; b = two; }.${one.name}.id`:                                        "one.name one.id two.id",
			`map (x: x + two.id) one.list`:                                                "one.list two.id",
			`map (o: o.id) (builtins.filter (o: o.enabled) [ one two ])`:                  "one.enabled two.enabled one.id two.id",
			`lib.concatMapStringsSep two.id (x: x + one.id) one.list`:                     "two.id one.list one.id",
			`lib.foldl' (sum: x: sum + x + two.id) one.id one.list`:                       "one.list two.id one.id",
			`lib.optionalString one.enabled (lib.optionalString false two.id)`:            "one.enabled",
			`lib.genAttrs (lib.splitString "-" one.id) (x: two.name)`:                     "one.id two.name",
			`lib.attrByPath [ "tags" "a" ] two.id one`:                                    "one.tags two.id",
			`builtins.toJSON { a = one.id; b = [ two.port ]; }`:                           "one.id two.port",
			`if one.enabled then throw "no ${two.id}" else { }.missing`:                   "one.enabled two.id",
			`let f = n: if n < 2 then two.port else f (n - 1) + f (n - 2); in f one.port`: "one.port two.port",
			`let f = o: n: if n == 0 then o.id else f o (n - 1); in f two one.port`:       "one.port two.id",
			`let f = n: [ (if n == one.port then two.id else f (n + 1)) ]; in f 0`:        "one.port two.id",
			`"${one.id}${{ outPath = two.id; more = one.name; }}"`:                        "one.id two.id",
			`lib.generators.toPretty { } (one.tags // { a = two.id; })`:                   "one.tags two.id",
			`lib.recursiveUpdate one.tags { a.b = two.id; }`:                              "one.tags two.id",
			`(if one.enabled then all.one else all.two).id`:                               "one.enabled one.id two.id",
			`if one.enabled then call [ two.id ] else ""`:                                 "one.enabled call",
			`map (x: call [ two.id ]) one.list`:                                           "one.list call",
			modules + `config.a`:                                                          "one.name",
			modules + `config.b.x.port`:                                                   "two.port",
			modules + `config.c`:                                                          "one.list",
			lateSubmodules:                                                                "one.port one.id two.port",
			modules + `config.d`:                                                          "two.enabled two.id",

			large + `lib.concatMapStrings (n: lib.toUpper "${s.peer}${toString n}") (lib.range 1 3000)`:                 "one.id",
			large + `lib.concatMapStrings (s: lib.toUpper s.peer) (lib.genList (n: s // { inherit n; }) 3000)`:          "one.id",
			large + `if one.enabled then throw (lib.concatMapStrings (n: lib.toUpper s.peer) (lib.range 1 300)) else 1`: "one.enabled one.id",
			large + `lib.generators.toPretty { } (one.tags // { a = "<${s.peer}>"; })`:                                  "one.tags one.id",
			large + manySubmodules: "one.id",

			`all.${one.name}.id`:                    "one.name incomplete",
			`map (x: call [ x ]) one.list`:          "one.list incomplete",
			`map call one.list`:                     "one.list incomplete",
			`builtins.toXML [ one.id all ]`:         "one.id incomplete",
			`let f = n: [ one.id (f n) ]; in f one`: "one.id incomplete",
		} {
			keys, complete := b.leaves(b.withHost(t, program), nil)
			if !complete {
				keys = append(keys, "incomplete")
			}
			if got := strings.Join(keys, " "); got != want {
				t.Errorf("%s (lib %q)\n got %s\nwant %s", strings.TrimPrefix(program, modules), libDir, got, want)
			}
		}
	}
}

// withHost loads a program that may also use all, a namespace of every object, and call, which
// makes a leaf from its argument.
func (b bench) withHost(t testing.TB, program string) eval.Value {
	call := eval.NewBuiltin("call", 1, func(ev *eval.Evaluator, _ syntax.Pos, args []eval.Value) (eval.Value, error) {
		if v, _ := ev.Peek(args[0]); eval.TypeName(v) != "a list" {
			return nil, errors.New("call takes a list")
		}
		return eval.NewLeaf(&eval.Leaf{Source: key("call"), Args: args}), nil
	})
	all := namespace(must(b.ev.Peek(b.load(t, "{ inherit one two; }", nil))).(*eval.Attrs), false)
	return b.ev.Apply(b.load(t, "all: call: "+program, nil), all, call)
}

func TestLookAheadUsesKnowledge(t *testing.T) {
	b := newBench("")
	k := eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) {
		return map[string]eval.Value{"one.name": eval.NewString("two"), "one.enabled": eval.Bool(false)}[l.Key], nil
	})
	keys, complete := b.leaves(b.withHost(t, `if one.enabled then one.id else lib.toUpper all.${one.name}.id`), k)
	if got := fmt.Sprint(keys, complete); got != "[two.id] true" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkLookAhead(b *testing.B) {
	for name, program := range map[string]string{"toUpper": "lib.toUpper one.id", "splitString": `lib.splitString "-" "a${one.id}"`, "evalModules": modules + "config.a"} {
		b.Run(name, func(b *testing.B) {
			bench := newBench(os.Getenv("FIRN_TEST_NIXPKGS_LIB"))
			fn := bench.load(b, "_: "+program, nil)
			for b.Loop() {
				bench.ev.Leaves(bench.ev.Apply(fn, eval.Null{}), nil)
			}
		})
	}
}
