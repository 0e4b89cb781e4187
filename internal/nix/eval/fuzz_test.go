package eval

import (
	"errors"
	"testing"
)

// FuzzLoad checks that any text either compiles or is refused with a place in it.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		`let inherit (a) b "c"; a.${"d"}.e = rec { f = 1.5e3; }; in with a; assert b -> !c; a.d or x:y`,
		`all@{ a ? [ 1 ./b/${c}.d <e/f> ~/g ], c, ... }: if a ? b.c then -a // { } else a ++ c >= 2`,
		"''\n  a ''${b} ''' ''\\n ${\"c${''d''}\\$\"}\r\n'' /* e */ # f",
		`{ a = { b = 1; }; a.c = 2; ${null} = let { body = __curPos; }; or = map or; }`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		ev := New(Config{Home: func() (string, error) { return "/home", nil }})
		thunk, err := ev.load(source, "/fuzz.nix", "/", nil)
		if err == nil {
			if free := thunk.v.(*code).freeVariables(); len(free) > 0 {
				t.Errorf("a whole file reads the slots %v outside itself", free)
			}
			return
		}
		if e, ok := errors.AsType[*Error](err); !ok || e.Diagnostic().Range.Line == 0 {
			t.Errorf("an error without a place: %v", err)
		}
	})
}
