package bridge_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"firn/internal/nix/eval"
	"firn/internal/testenv"
)

var errStillUnknown = errors.New("still unknown")

// render resolves v deeply and writes it, keeping apart all that Nix keeps apart.
func (b bench) render(v eval.Value, k *eval.Knowledge) (string, error) {
	v, err := b.ev.Resolve(v, k)
	if err != nil {
		return "", err
	}
	var names []string
	var members []eval.Value
	switch v := v.(type) {
	case *eval.Unknown:
		return "", errStillUnknown
	case *eval.Namespace:
		return b.render(must(v.All(b.ev)), k)
	case *eval.String:
		return fmt.Sprintf("%q%v", v.Text(), v.Context()), nil
	case *eval.List:
		members = v.Items()
	case *eval.Attrs:
		names = v.Names()
		for _, attr := range v.Sorted() {
			members = append(members, attr.Value)
		}
	case eval.Float:
		return fmt.Sprintf("float %v", float64(v)), nil
	default:
		return eval.Show(v), nil
	}
	texts := make([]string, len(members))
	for i, member := range members {
		if texts[i], err = b.render(member, k); err != nil {
			return "", err
		}
	}
	return fmt.Sprint(eval.TypeName(v), names, texts), nil
}

// outcome is the value, or the error without the value that it quotes, which shows what happens to
// have been evaluated.
func (b bench) outcome(v eval.Value, k *eval.Knowledge) string {
	text, err := b.render(v, k)
	if e, ok := errors.AsType[*eval.Error](err); ok {
		if text = e.Message; e.Kind == eval.TypeError {
			text, _, _ = strings.Cut(text, ": ")
		}
		return fmt.Sprintf("error (%s): %s", e.Kind, text)
	} else if err != nil {
		return err.Error()
	}
	return text
}

// TestLateValuesAreNix checks law 1 on random programs: with leaves in place of values, resolving
// gives what the values give, and the look-ahead has found every leaf that resolving asks for.
// FIRN_TEST_PROGRAMS sets the number of programs for each rule of the grammar.
func TestLateValuesAreNix(t *testing.T) {
	rules, b := grammar(), newBench(os.Getenv("FIRN_TEST_LAW_LIB"))
	for i, r := range rules {
		gaveValue, wasLate := r.class == "fails", r.class == "atom"
		for n := range testenv.Count(t, "FIRN_TEST_PROGRAMS", 40) {
			g := generator{rand.New(rand.NewPCG(uint64(i), uint64(n))), rules}
			program, w := g.expand(r, n%4), g.world()
			want, asked, err := b.checkProgram(t, g, program, w)
			if err != nil {
				t.Errorf("%s\n%v\nwith %#v", program, err, w)
				break
			}
			gaveValue, wasLate = gaveValue || !strings.HasPrefix(want, "error"), wasLate || asked
		}
		if !gaveValue || !wasLate {
			t.Errorf("%s: gave a value %v, needed a leaf %v; each rule must do both", r.template, gaveValue, wasLate)
		}
	}
}

func (b bench) checkProgram(t *testing.T, g generator, program string, w world) (want string, wasLate bool, err error) {
	want = b.outcome(b.load(t, program, w), nil)
	late := b.load(t, program, nil)
	leaves, complete := b.leaves(late, nil)

	part := world{}
	for _, key := range slices.Sorted(maps.Keys(w)) {
		if g.IntN(2) == 0 {
			part[key] = w[key]
		}
	}
	partly := part.knowledge(map[string]bool{})
	if got := b.outcome(late, partly); got != want && got != errStillUnknown.Error() {
		return "", false, fmt.Errorf("with some leaves: %s\nwant %s", got, want)
	}
	rest, restComplete := b.leaves(late, partly)

	asked := map[string]bool{}
	if got := b.outcome(late, w.knowledge(asked)); got != want {
		return "", false, fmt.Errorf("with all leaves: %s\nwant %s", got, want)
	}
	for key := range asked {
		_, known := part[key]
		if complete && !slices.Contains(leaves, key) || restComplete && !known && !slices.Contains(rest, key) {
			return "", false, fmt.Errorf("the look-ahead missed %s: %v, and beyond some leaves %v", key, leaves, rest)
		}
	}
	if !complete && !strings.Contains(program, "then w else") {
		return "", false, errors.New("the look-ahead is incomplete")
	}

	// Now much of the program has been forced, and once more it is forced in another order.
	resolvedFirst := b.load(t, program, nil)
	b.outcome(resolvedFirst, w.knowledge(map[string]bool{}))
	for _, v := range []eval.Value{late, resolvedFirst} {
		if again, completeAgain := b.leaves(v, nil); !slices.Equal(again, leaves) || completeAgain != complete {
			return "", false, fmt.Errorf("the look-ahead found %v, and later %v", leaves, again)
		}
	}
	return want, len(asked) > 0, nil
}

func TestGrammarHasEveryBuiltin(t *testing.T) {
	b := newBench("")
	all := must(b.ev.Force(b.load(t, "builtins", nil))).(*eval.Attrs)
	rules := grammar()
	for _, attr := range all.Sorted() {
		uses := func(r rule) bool { return strings.Contains(r.template, "builtins."+attr.Name.String()+" ") }
		if eval.IsFunction(must(b.ev.Force(attr.Value))) && !slices.ContainsFunc(rules, uses) {
			t.Errorf("testdata/programs.txt has no rule for builtins.%s", attr.Name)
		}
	}
}
