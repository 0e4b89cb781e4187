package eval

import (
	"strings"
	"testing"
)

func run(source string) (string, error) {
	ev := New(Config{})
	v, err := ev.EvalString(source, "/dir/test.nix", "/dir", nil)
	if err != nil {
		return "", err
	}
	return ev.Print(v)
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		`1 + 2 * 3 - -4 / 2`:                                             `9`,
		`[ (7 / 2) (7 / 2.0) (1 == 1.0) .5 1.e3 ]`:                       `[ 3 3.5 true 0.5 1000 ]`,
		`! true || true -> false`:                                        `false`,
		`[ ([ 1 2 ] < [ 1 3 ]) ("b" <= "a") ]`:                           `[ true false ]`,
		`let a = b; b = 1; in a`:                                         `1`,
		`let a = 1; in rec { inherit a; b = a; }`:                        `{ a = 1; b = 1; }`,
		`let s = { x = 1; }; in { inherit (s) x; inherit s; }.x`:         `1`,
		`{ a.b.c = 1; a = { b.d = 2; }; }`:                               `{ a = { b = { c = 1; d = 2; }; }; }`,
		`{ ${null} = 1; "a${"b"}".c = 2; "if" = 3; }`:                    `{ ab = { c = 2; }; "if" = 3; }`,
		`rec { a = b; b = 1; __overrides.b = 2; }.a`:                     `2`,
		`let x = 1; in with { x = 2; y = 3; }; with { y = 4; }; [ x y ]`: `[ 1 4 ]`,
		`(all@{ a, b ? a + 1, ... }: [ b all.c ]) { a = 1; c = 3; }`:     `[ 2 3 ]`,
		`{ __functor = self: x: self.n + x; n = 1; } 2`:                  `3`,
		`let f = x: x; in [ (f == f) ([ f ] == [ f ]) ]`:                 `[ false true ]`,
		`[ ({ }.a.b or 1) ({ a = 1; } ? a.b) (1 ? a) ]`:                  `[ 1 false false ]`,
		`[ ./a/../b ./a/${"b"}.c (./a + "/b") x:y ]`:                     `[ /dir/b /dir/a/b.c /dir/a/b "x:y" ]`,
		`"${{ __toString = s: s.x; x = "a"; }}$${b}\${c}$"`:              `"a$\${b}\${c}$"`,
		"''\n  a\n    ${\"b\"}''$ '''\n  ''":                             `"a\n  b$ ''\n"`,
		"\uFEFF# c\r\n\"a\r\nb\"\r\n":                                    `"a\nb"`,
		`let { body = x; x = 1; }`:                                       `1`,
		`let __sub = a: b: a + b; in 1 - 2`:                              `3`,
		`let x = { y = x; }; in x`:                                       `{ y = «repeated»; }`,
		`__curPos.column`:                                                `1`,
		`let a = 1; b = 2; c = 3; d = 4; e = 5; f = 6; in a + f`:         `7`,
	} {
		if got, err := run(source); err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", source, got, err, want)
		}
	}
}

// Lists share their spare room, and calls their scopes. Neither may show.
func TestReusedMemoryDoesNotShow(t *testing.T) {
	for source, want := range map[string]string{
		`let a = [ 1 2 3 4 5 6 ] ++ [ 7 ]; b = a ++ [ 8 ]; c = a ++ [ 9 ]; in [ b c (b ++ [ 0 ]) a ]`:        `[ [ 1 2 3 4 5 6 7 8 ] [ 1 2 3 4 5 6 7 9 ] [ 1 2 3 4 5 6 7 8 0 ] [ 1 2 3 4 5 6 7 ] ]`,
		`let id = x: x; keep = a: b: id [ (a + b) (_: a) ]; r = keep 1 2; in [ (r != [ ]) (id 3 + id 4) r ]`: `[ true 7 [ 3 <LAMBDA> ] ]`,
	} {
		if got, err := run(source); err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", source, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"{\n  a = 1\n  b = 2;\n}": "3:5: syntax error, unexpected '=', expecting ';'\nEnd the attribute on line 2 with ';'.",
		`[ 1, 2 ]`:                "with spaces, not commas",
		`"abc`:                    "1:1: syntax error, unexpected end of file",
		`1 < 2 < 3`:               "comparisons do not chain",
		"\xff\xfe1\x00":           "UTF-16",
		`./a/`:                    "trailing slash",
		`9223372036854775808`:     "invalid integer",
		`{ a.b = 1; a.b = 2; }`:   "1:12: attribute 'a.b' already defined at line 1, column 3",
		`{ a, a }: 1`:             "duplicate formal function argument 'a'",
		`let name = 1; in if true then 1 else nme`:              "1:38: undefined variable 'nme'\nDid you mean \"name\"?",
		`{ name = 1; }.nme`:                                     "attribute 'nme' missing\nDid you mean \"name\"?",
		`({ a }: a) { a = 1; b = 2; }`:                          "unexpected argument 'b'",
		`let x = x + 1; in x`:                                   "1:9: infinite recursion",
		`"a${1}"`:                                               "1:5: cannot coerce an integer to a string",
		`9223372036854775807 + 1`:                               "integer overflow",
		`1 / 0`:                                                 "division by zero",
		`assert 1 == 2; 3`:                                      "assertion '1 == 2' failed",
		`let f = n: f (n + 1); in f 0`:                          "function calls are nested more than 10000 deep",
		`let s = { __functor = s; }; in s 1`:                    "function calls are nested",
		`let f = n: [ (f n) ]; in f 0`:                          "nested more than 200000 levels",
		`let s = { outPath = s; }; in "${s}"`:                   "nested more than 200000 levels",
		`let f = s: if s == "" then s else f (s + s); in f "a"`: "past the limit of 256 MiB",
		strings.Repeat("[", 1_000_000):                          "1:10001: expressions are nested more than 10000",
		strings.Repeat("(", 1_000_000):                          "nested more than 10000",
		strings.Repeat("1+", 100_000) + "1":                     "nested more than 50000",
	} {
		if _, err := run(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s\n got %v\nwant %s", source, err, want)
		}
	}
}
