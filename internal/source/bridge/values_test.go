package bridge_test

import (
	"strings"
	"testing"

	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"

	"github.com/zclconf/go-cty/cty"
)

func TestFromCty(t *testing.T) {
	late := cty.UnknownVal(cty.String)
	pair := func(a, b cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"a": a, "b": b}) }
	x, y := cty.StringVal("x"), cty.StringVal("y")
	set := func(elements ...cty.Value) cty.Value { return cty.SetVal(elements) }
	for _, c := range []struct {
		v    cty.Value
		want string
	}{
		{cty.MustParseNumberVal("9223372036854775807"), `9223372036854775807`},
		{cty.MustParseNumberVal("9223372036854775808"), `9.22337e+18`},
		{set(y, x).Mark("sensitive"), `[ "x" "y" ]`},
		{pair(cty.NullVal(cty.String), cty.ListVal([]cty.Value{x, late})), `{ a = null; b = [ "x" "?.b[1]" ]; }`},
		{set(x, late), `"?"`},
		{set(pair(late, x), pair(late, y)), `"?"`},
		{set(pair(x, late), pair(x, late)), `"?"`},
		{set(pair(y, late), pair(x, late)), `[ { a = "x"; b = "?[0].b"; } { a = "y"; b = "?[1].b"; } ]`},
	} {
		got := eval.Show(bridge.FromCty(c.v, func(path cty.Path, _ cty.Type) eval.Value {
			text := "?"
			for _, step := range path {
				if attr, ok := step.(cty.GetAttrStep); ok {
					text += "." + attr.Name
				} else {
					text += "[" + graph.Format(step.(cty.IndexStep).Key) + "]"
				}
			}
			return eval.NewString(text)
		}))
		if got != c.want {
			t.Errorf("%#v\n got %s\nwant %s", c.v, got, c.want)
		}
	}
}

func TestToCty(t *testing.T) {
	b := newBench("")
	realised := 0
	converter := &bridge.Converter{Ev: b.ev, Root: "/home/project", Realise: func(*eval.String, syntax.Pos) error { realised++; return nil }}
	for program, want := range map[string]string{
		`{ a = [ 1 0.1 null true ]; "b c" = "x"; }`:            `{"a" = [1, 0.1, null, true], "b c" = "x"}`,
		`[ /home/project/a /home/shared /etc/hosts ]`:          `["a", "../shared", "/etc/hosts"]`,
		`[ { outPath = "a"; f = x: x; } one.id "a${one.id}" ]`: `["a", null, null]`,
		`builtins.substring 0 10 (builtins.toFile "f" "")`:     `"/nix/store"`,
		`{ f = x: x; }`:                   "cannot give a function",
		`builtins.substring 0 1 "é"`:      "not valid UTF-8",
		`1.0e308 * 10`:                    "cannot give the number inf",
		"{ \"é\" = 1; \"e\u0301\" = 2; }": "both named",
		`let x = { y = x; }; in x`:        "too large",
	} {
		v, err := converter.ToCty(b.load(t, program, nil), 0)
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && graph.Format(cty.UnknownAsNull(v)) != want {
			t.Errorf("%s\n got %#v, %v\nwant %s", program, v, err, want)
		}
	}
	if realised != 1 {
		t.Errorf("%d strings were realised, want 1", realised)
	}
}

// TestNativeTier pins what ordinary code becomes; "" is a callback.
func TestNativeTier(t *testing.T) {
	b := newBench("")
	for program, want := range map[string]string{
		`"http://${one.id}/" + two.tags.a`:            `"http://${one.id}/${two.tags.a}"`,
		`"${one.name}"`:                               `"${one.name}${""}"`,
		`builtins.head two.set`:                       `tolist(two.set)[0]`,
		`lib.optionalString (one.name == "a") two.id`: `((one.name == "a") ? two.id : "")`,
		`lib.concatStringsSep "," one.list`:           `join(",", one.list)`,
		`builtins.hashString "md5" "a-${one.id}"`:     `md5("a-${one.id}")`,
		`builtins.hashString "md5" "e${one.id}"`:      "",
		`"${one.port}"`:                               "",
		`"${one.any}"`:                                "",
		`one.port / 2`:                                "",
		`if one.enabled then 1 else "a"`:              "",
		`if one.enabled then throw "no" else "a"`:     "",
	} {
		got := written(bridge.Term, must(b.ev.Peek(b.load(t, program, nil))).(*eval.Unknown), func(l *eval.Leaf) string { return l.Key })
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", program, got, want)
		}
	}
	if must(b.ev.Peek(b.load(t, `if one.enabled then lib.mkForce 1 else 2`, nil))).(*eval.Unknown).IsTerm() {
		t.Error("a term may be the result of mkForce")
	}
}
