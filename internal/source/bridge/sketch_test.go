package bridge_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/testenv"
)

// TestSketchesAreSound checks law 8 on random programs, each in several worlds: the value that a
// program gives fits its sketch at every depth, and one that gives a value has no certain error.
// FIRN_TEST_PROGRAMS sets the number of programs for each rule of the grammar.
func TestSketchesAreSound(t *testing.T) {
	const worlds = 4
	rules, b := append(grammar(), rulesIn("testdata/sketched-programs.txt")...), newBench(os.Getenv("FIRN_TEST_LAW_LIB"))
	var programs, late, refused, narrow int
	for i, r := range rules {
		for n := range testenv.Count(t, "FIRN_TEST_PROGRAMS", 8) {
			if programs%1000 == 0 { // an evaluator keeps all that it has loaded
				b = newBench(os.Getenv("FIRN_TEST_LAW_LIB"))
			}
			g := generator{rand.New(rand.NewPCG(uint64(i), uint64(n)+1<<32)), rules}
			program := g.expand(r, n%4)
			v := b.load(t, program, nil)
			deep := b.ev.SketchDeep(v)
			programs++
			if first, _ := b.ev.Peek(v); eval.TypeName(first) == eval.TypeName(eval.Anything()) {
				late++
				if deep.Failure() != nil {
					refused++
				} else if deep.Kinds() != eval.AllKinds {
					narrow++
				}
			}
			for range worlds {
				w := g.world()
				literal := b.load(t, program, w)
				err := b.fits(literal, v, 0)
				if _, failure := b.render(literal, nil); failure == nil && deep.Failure() != nil {
					err = fmt.Errorf("it has a value, but was sketched to fail: %w", deep.Failure())
				}
				if err = errors.Join(err, b.fitsRepeated(literal, v)); err != nil {
					t.Errorf("%s\n%v\nwith %#v", program, err, w)
					break
				}
			}
		}
	}
	t.Logf("%d programs, %d late; of those, %d must fail and %d have a type", programs, late, refused, narrow)
	// A sketch that always says "anything" would be sound too.
	if refused == 0 || narrow < late*3/4 {
		t.Errorf("of %d late programs, only %d must fail and %d have a type", late, refused, narrow)
	}
}

// fits compares a real value, as far as it evaluates, with the sketch of a late one.
func (b bench) fits(real, late eval.Value, depth int) error {
	real, err := b.ev.Force(real)
	if err != nil || depth > 6 {
		return nil //nolint:nilerr // a sketch says nothing of errors that it does not foresee
	}
	s := b.ev.Sketch(late)
	if s.Failure() != nil {
		return fmt.Errorf("%s was sketched to fail: %w", eval.Show(real), s.Failure())
	}
	problems := []error{fmt.Errorf("%s is not %s", eval.Show(real), b.show(late, 3))}
	for _, f := range eval.Only(s.Forms(), eval.KnownForm(real).Kind) {
		err := b.fitsForm(real, f, depth+1)
		if err == nil {
			return nil
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// fitsRepeated sends a real value to the engine and back, and compares that with the sketch of a leaf that repeats the late one.
func (b bench) fitsRepeated(real, late eval.Value) error {
	converter := bridge.Converter{Ev: b.ev, Realise: func(*eval.String, syntax.Pos) error { return nil }}
	sent, err := converter.ToCty(real, 0)
	if err != nil {
		return nil //nolint:nilerr // there is no such object then
	}
	back := bridge.FromCty(sent, nil)
	leaf := eval.NewLeaf(&eval.Leaf{Source: eval.Intern("repeated"), Repeats: func() eval.Value { return late }})
	problems := []error{b.fits(back, leaf, 0)}
	if set, ok := back.(*eval.Attrs); ok {
		getAttr := must(b.ev.EvalString("builtins.getAttr", "/get.nix", "/", nil))
		for _, a := range set.Sorted() {
			problems = append(problems, b.fits(a.Value, b.ev.Apply(getAttr, a.Name.Value(), leaf), 0))
		}
	}
	return errors.Join(problems...)
}

var errOtherForm = errors.New("another form")

func (b bench) fitsForm(real eval.Value, f eval.Form, depth int) error {
	ok := true
	switch real := real.(type) {
	case *eval.String:
		known, isKnown := f.Known.(*eval.String)
		ok = f.Text().Matches(real.Text()) && (!isKnown || slices.Equal(known.Context(), real.Context()))
	case *eval.List:
		ok = b.fitsElements(real.Items(), f.Elements(), depth)
	case *eval.Attrs:
		return b.fitsMembers(real, f, depth)
	case eval.Int, eval.Float, eval.Bool, *eval.Path:
		ok = f.Known == nil || eval.Show(f.Known) == eval.Show(real)
	}
	if !ok {
		return errOtherForm
	}
	return nil
}

func (b bench) fitsElements(items []eval.Value, parts []eval.Part, depth int) bool {
	if len(parts) == 0 {
		return len(items) == 0
	}
	rest := parts[1:]
	if parts[0].Count == eval.Many {
		rest = parts
	}
	return len(items) > 0 && b.fits(items[0], parts[0].Value, depth) == nil && b.fitsElements(items[1:], rest, depth) ||
		parts[0].Count != eval.One && b.fitsElements(items, parts[1:], depth)
}

func (b bench) fitsMembers(set *eval.Attrs, f eval.Form, depth int) error {
	members, parts := b.ev.Contents(f)
	isPart := func(a eval.Attr, part eval.Part) bool {
		return b.ev.Sketch(part.Name).Text().Matches(a.Name.String()) && b.fits(a.Value, part.Value, depth) == nil
	}
	for _, member := range members.Sorted() {
		a := set.Find(member.Name)
		if a == nil {
			return fmt.Errorf("it lacks %s", member.Name)
		}
		if set.IsStringLike() && depth > 1 {
			continue // a derivation contains itself
		}
		if err := b.fits(a.Value, member.Value, depth); err != nil {
			return err
		}
	}
	for _, a := range set.Sorted() {
		if members.Find(a.Name) == nil && !slices.ContainsFunc(parts, func(part eval.Part) bool { return isPart(a, part) }) {
			return fmt.Errorf("no part stands for %s", a.Name)
		}
	}
	for _, part := range parts {
		if part.Count == eval.One && !slices.ContainsFunc(set.Sorted(), func(a eval.Attr) bool { return isPart(a, part) }) {
			return fmt.Errorf("it lacks %s", b.show(part.Name, 1))
		}
	}
	return nil
}

// show writes a sketch with its members: ? marks what may be missing, and * any number.
func (b bench) show(v eval.Value, depth int) string {
	s := b.ev.Sketch(v)
	if s.Failure() != nil {
		return "error: " + s.Failure().Message
	} else if s.Kinds() == eval.AllKinds || depth == 0 {
		return s.Kinds().String()
	}
	var forms []string
	for _, f := range s.Forms() {
		var parts []string
		mark := map[eval.Count]string{eval.Optional: "?", eval.Many: "*"}
		switch {
		case f.Kind == eval.StringKind:
			forms = append(forms, `"`+f.Text().String()+`"`)
		case f.Kind == eval.ListKind:
			for _, part := range f.Elements() {
				parts = append(parts, "("+b.show(part.Value, depth-1)+")"+mark[part.Count])
			}
			forms = append(forms, "["+strings.Join(parts, " ")+"]")
		case f.Kind == eval.SetKind:
			for _, part := range b.ev.AsParts(f) {
				parts = append(parts, b.ev.Sketch(part.Name).Text().String()+mark[part.Count]+" = "+b.show(part.Value, depth-1))
			}
			forms = append(forms, "{"+strings.Join(parts, "; ")+"}")
		case f.Known != nil:
			forms = append(forms, eval.Show(f.Known))
		default:
			forms = append(forms, f.Kind.String())
		}
	}
	return strings.Join(forms, " | ")
}

// TestSketches pins how much sketches know; the property test only shows that they are right.
func TestSketches(t *testing.T) {
	for _, libDir := range slices.Compact([]string{"", os.Getenv("FIRN_TEST_NIXPKGS_LIB")}) {
		b := newBench(libDir)
		for line := range strings.Lines(string(must(os.ReadFile("testdata/sketches.txt")))) {
			program, want, ok := strings.Cut(strings.TrimSpace(line), "  ⇒  ")
			if !ok {
				continue
			}
			v := b.withHost(t, program)
			got, deep := b.show(v, 4), b.ev.SketchDeep(v)
			if deep.Failure() != nil {
				got = "error: " + deep.Failure().Diagnostic().Summary
			} else if len(deep.Doubts()) > 0 {
				got = "warning: " + deep.Doubts()[0].Err.Message
			}
			if got != want {
				t.Errorf("%s (lib %q)\n got %s\nwant %s", program, libDir, got, want)
			}
		}
	}
}
