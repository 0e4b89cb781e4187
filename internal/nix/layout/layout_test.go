package layout_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/layout"
)

func module(value layout.Node) string {
	return layout.Module(nil, []string{"lib"}, &layout.Set{Members: []*layout.Member{{Path: layout.Path("it"), Value: value}}})
}

// Any text, in either kind of string, reads back as it was.
func TestStringsReadBack(t *testing.T) {
	r, pieces := rand.New(rand.NewPCG(1, 2)), []string{"'", "''", "$", "${", "{", "}", `\`, `"`, "\n", "\n", " ", "  ", "\t", "\r", "a", "é"}
	list, want := &layout.List{}, []string(nil)
	for range 3000 {
		text, whole := &layout.String{Indented: r.IntN(4) > 0}, ""
		for range r.IntN(8) {
			if piece := pieces[r.IntN(len(pieces))]; r.IntN(6) == 0 {
				text.Parts, whole = append(text.Parts, &layout.Apply{Function: layout.Name("toString"), Args: []layout.Node{layout.ListOf(layout.Word("1"), layout.Word("2"))}}), whole+"1 2"
			} else {
				text.Parts, whole = append(text.Parts, layout.Text(piece)), whole+piece
			}
		}
		if r.IntN(3) > 0 {
			text.Parts, whole = append(text.Parts, layout.Text("\n")), whole+"\n"
		}
		list.Members, want = append(list.Members, &layout.Member{Value: text}), append(want, whole)
	}
	path := filepath.Join(t.TempDir(), "strings.nix")
	if err := os.WriteFile(path, []byte("("+module(list)+").it"), 0o644); err != nil {
		t.Fatal(err)
	}
	ev := builtins.NewEvaluator(builtins.Options{})
	all, err := ev.Import(path)
	if err == nil {
		all, err = ev.Force(all)
	}
	if err != nil {
		t.Fatal(err)
	}
	for i, item := range all.(*eval.List).Items() {
		if got, err := ev.Force(item); err != nil || got.(*eval.String).Text() != want[i] {
			t.Fatalf("%q is printed as\n%s\nwhich is %s, %v", want[i], module(list.Members[i].Value), eval.Show(got), err)
		}
	}
}

func TestLayout(t *testing.T) {
	a, b, long := layout.Name("a"), layout.Name("b"), layout.Name(strings.Repeat("x", 90))
	call := func(args ...layout.Node) layout.Node {
		return &layout.Apply{Function: layout.Dot(layout.Name("lib"), layout.Text("f")), Args: args}
	}
	op := func(left layout.Node, sign string, right layout.Node) layout.Node {
		return &layout.Binary{Left: left, Op: sign, Right: right}
	}
	set := &layout.Set{Members: []*layout.Member{{Path: layout.Path("in"), Value: a, Notes: layout.Notes{Beside: "# why"}}}}
	inherited := &layout.Set{Members: []*layout.Member{{Path: layout.Path("a"), Value: a}}}
	for want, n := range map[string]layout.Node{
		" a - b - (a - b);":                                 op(op(a, "-", b), "-", op(a, "-", b)),
		" (a == b) == (a || b);":                            op(op(a, "==", b), "==", op(a, "||", b)),
		" lib.f (-a) (_: b: b);":                            call(&layout.Unary{Op: "-", Operand: a}, &layout.Lambda{Params: []string{"a", "b"}, Body: b}),
		" { inherit a; };":                                  inherited,
		" lib.f (lib.f (\n  lib.f LONG a a\n)) b;":          call(call(call(long, a, a)), b),
		"\n  LONG\n  // LONG\n  // {\n    inherit a;\n  };": op(op(long, "//", long), "//", inherited),
		" lib.f [ a b ] a;":                                 call(layout.ListOf(a, b), a),
		" lib.f a [\n  a\n  b\n];":                          call(a, layout.ListOf(a, b)),
		" lib.f (a: {\n  \"in\" = a; # why\n}) b;":          call(&layout.Lambda{Params: []string{"a"}, Body: set}, b),
		" b // {\n  \"in\" = a; # why\n};":                  op(b, "//", set),
		"\n  if a then\n    LONG\n  else\n    b;":           &layout.If{Cond: a, Then: long, Else: b},
		"\n  LONG\n  && LONG;":                              op(long, "&&", long),
		"\n  lib.f LONG\n    LONG\n    LONG;":               call(long, long, long),
	} {
		_, got, _ := strings.Cut(strings.ReplaceAll(module(n), string(long), "LONG"), "it =")
		if got = strings.ReplaceAll(strings.TrimSuffix(got, "\n}\n"), "\n  ", "\n"); got != want {
			t.Errorf("got%s\nwant%s", got, want)
		}
	}
}
