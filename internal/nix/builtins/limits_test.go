package builtins_test

import (
	"testing"

	"firn/internal/nix/builtins"
)

const repeat = `let repeat = n: s: concatStringsSep "" (genList (_: s) n); in `

const shared = `let f = n: if n == 0 then [ ] else let x = f (n - 1); in [ x x ]; in `

func TestLimits(t *testing.T) {
	s := newSession(t, folder(t), builtins.Options{})
	for expression, want := range map[string]string{
		`genList (i: i) 1000000000`:                                                               "past the limit",
		`let l = genList (i: i) 100000; in concatMap (_: l) l`:                                    "past the limit",
		repeat + `repeat 100000 (repeat 100000 "a")`:                                              "past the limit",
		`genericClosure { startSet = [ { key = 0; } ]; operator = x: [ { key = x.key + 1; } ]; }`: "past the limit",
		shared + `toJSON (f 40)`:                                                                  "lists and sets",
		shared + `toString (f 40)`:                                                                "lists and sets",
		shared + `f 40 == f 40`:                                                                   "lists and sets",
		`let x = { a = x; }; in toJSON x`:                                                         "nested more than",
		`let x = { outPath = x; }; in toJSON x`:                                                   "nested more than",
		`let x = [ x ]; in toXML x`:                                                               "nested more than",
		repeat + `fromJSON (repeat 1000000 "[")`:                                                  "cannot read JSON",
		repeat + `fromTOML "a = ${repeat 1000000 "["}"`:                                           "cannot read TOML",
		repeat + `fromTOML "${repeat 300000 "a."}a = 1"`:                                          "cannot read TOML",
		repeat + `match (repeat 50000 "(") ""`:                                                    "too big",
		`match "((a{1000}){1000}){1000}" ""`:                                                      "too big",
		repeat + `match "(a|b)*" (repeat 1000 (repeat 1000 "a") + "c")`:                           "repeats a group too often",
	} {
		s.wantError(expression, want)
	}
}

// Nix itself takes exponential time on these, or overflows its stack.
func TestHardRegularExpressions(t *testing.T) {
	s := newSession(t, folder(t), builtins.Options{})
	s.want(repeat+`match "(a|a)*(a*)*b" (repeat 200 "a")`, "null")
	s.want(repeat+`length (split "(a|a)*" (repeat 200 "a" + "b"))`, "7")
	s.want(repeat+`match ".*(b).*" (repeat 1000 (repeat 1000 "a") + "b")`, `[ "b" ]`)
}

func TestFormatsTakeWindowsFiles(t *testing.T) {
	dir := folder(t, "é a.json", "\uFEFF{\r\n\"a\": [1]\r\n}\r\n", "a.toml", "\uFEFFa = [1]\r\n", "bad.json", "{\n\"a\": 1,\n}", "bad.toml", "a = 1\nb = ?")
	s := newSession(t, dir, builtins.Options{})
	s.want(`fromJSON (readFile (./. + "/é a.json"))`, "{ a = [ 1 ]; }")
	s.want(`fromTOML (readFile ./a.toml)`, "{ a = [ 1 ]; }")
	s.wantError(`fromJSON (readFile ./bad.json)`, "line 3")
	s.wantError(`fromTOML (readFile ./bad.toml)`, "line 2")
	s.wantError(`readFile ./bad.jsn`, `Did you mean "bad.json"?`)
	s.wantError(`"${./. + "/é a.json"}"`, "builtins.path {")
}
