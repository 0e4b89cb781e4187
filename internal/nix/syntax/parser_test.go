package syntax

import (
	"fmt"
	"strings"
	"testing"
)

func parse(t *testing.T, source string) (*File, Expr) {
	file, err := new(FileSet).Add("test.nix", source)
	if err != nil {
		t.Fatal(err)
	}
	expr, err := Parse(file)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return file, expr
}

// grouped writes e with parentheses around each operation, and all else as its span's text.
func grouped(file *File, e Expr) string {
	switch e := e.(type) {
	case *Binary:
		return fmt.Sprintf("(%s %s %s)", grouped(file, e.Left), e.Op, grouped(file, e.Right))
	case *Unary:
		return fmt.Sprintf("(%s%s)", e.Op, grouped(file, e.Operand))
	case *Call:
		parts := []string{grouped(file, e.Func)}
		for _, arg := range e.Args {
			parts = append(parts, grouped(file, arg))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	return file.Source[file.Offset(e.Extent().From):file.Offset(e.Extent().To)]
}

func TestGrouping(t *testing.T) {
	for source, want := range map[string]string{
		`a - b - c * d`:         `((a - b) - (c * d))`,
		`a -> b -> c || d && e`: `(a -> (b -> (c || (d && e))))`,
		`a // b // c ++ d ++ e`: `(a // (b // (c ++ (d ++ e))))`,
		`!a + b == c < d`:       `((!(a + b)) == (c < d))`,
		`-f x.y or z ./p/${q}r`: `(-(f, x.y or z, ./p/${q}r))`,
		`a-b -c`:                `(a-b - c)`,
		`a/b / c <d> x:y`:       `(a/b / (c, <d>, x:y))`,
		`f 1.e2 00.5 1e2`:       `(f, 1.e2, 00, .5, 1, e2)`,
		`f "a${"}"}" ''b'''''`:  `(f, "a${"}"}", ''b''''')`,
		`a ? b.c && { d = 1; }`: `(a ? b.c && { d = 1; })`,
	} {
		if got := grouped(parse(t, source)); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestLineEnds(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		file, e := parse(t, "\uFEFF# é"+end+end+"  name.part + 1")
		if r := file.WordRange(e.Extent().From); r.String() != "test.nix:3:3" || r.EndColumn != 12 {
			t.Errorf("with %q: %v to column %d", end, r, r.EndColumn)
		}
	}
}

func TestQuoteReadsBack(t *testing.T) {
	for _, text := range []string{"", `a"b\c`, "${x}", "$${x}$", "\r\n\t", "é\xff"} {
		_, e := parse(t, Quote(text))
		if s, ok := e.(*String); !ok || s.Value != text {
			t.Errorf("%q reads back as %#v", text, e)
		}
	}
}
