package bridge_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/emit"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/testenv"

	"github.com/zclconf/go-cty/cty"
)

// engineCase is an expression, and what it must give: a list of its value, or "fails".
type engineCase struct{ program, expr, want string }

// typed writes a value so that the engine gives it its very type.
func typed(v cty.Value) string {
	ty, text := v.Type(), graph.Format(v)
	switch {
	case ty.IsPrimitiveType():
		return "to" + ty.FriendlyName() + "(" + text + ")"
	case ty.IsListType():
		return "(true ? " + text + ` : tolist([""]))`
	case ty.IsSetType():
		return "toset(true ? " + text + ` : tolist([""]))`
	case ty.IsMapType():
		return "(true ? " + text + ` : tomap({ a = "" }))`
	}
	return text
}

// written is the text of an unknown's term, or "" if it has none.
func written(write bridge.TermWriter, u *eval.Unknown, name func(*eval.Leaf) string) string {
	term := must(write(u, bridge.Parts{Leaf: func(l *eval.Leaf) (graph.Expr, error) { return graph.Code{Parts: []string{name(l)}}, nil }}))
	if term == nil {
		return ""
	}
	return graph.Native(term)
}

func termCases(t *testing.T, locals map[string]any) (cases []engineCase) {
	rules := slices.DeleteFunc(grammar(), func(r rule) bool { return r.class != "atom" && r.class != "term" })
	b := newBench("")
	converter := &bridge.Converter{Ev: b.ev}
	worlds := make([]world, 24)
	for n := range worlds {
		worlds[n] = generator{Rand: rand.New(rand.NewPCG(0, uint64(n)))}.world()
		for key, v := range worlds[n] {
			locals[fmt.Sprintf("w%d_%s", n, strings.ReplaceAll(key, ".", "_"))] = "${" + typed(v) + "}"
		}
	}
	for i, r := range rules {
		before := len(cases)
		for n := range testenv.Count(t, "FIRN_TEST_PROGRAMS", 40) {
			g := generator{rand.New(rand.NewPCG(uint64(i), uint64(n))), rules}
			program, w := g.expand(r, n%3), g.IntN(len(worlds))
			v, _ := b.ev.Peek(b.load(t, program, nil))
			u, ok := v.(*eval.Unknown)
			if !ok || u.Leaf() != nil {
				continue
			}
			name := func(l *eval.Leaf) string { return fmt.Sprintf("local.w%d_%s", w, strings.ReplaceAll(l.Key, ".", "_")) }
			expr := written(bridge.WideTerm, u, name)
			if narrow := written(bridge.Term, u, name); narrow != "" && narrow != expr {
				t.Fatalf("%s\nTerm     %s\nWideTerm %s", program, narrow, expr)
			}
			want := `"fails"`
			if value, err := converter.ToCty(b.load(t, program, worlds[w]), 0); err == nil {
				want = graph.Format(cty.TupleVal([]cty.Value{value}))
			}
			if expr != "" {
				cases = append(cases, engineCase{program, expr, want})
			}
		}
		// These give a leaf, a list or a set as it is.
		if len(cases) == before && r.class == "term" && !slices.Contains([]string{"one.any", "(§o).id", "[ §s §s ]", "§m"}, r.template) && r.template[0] != '{' {
			t.Errorf("%s never had an engine form", r.template)
		}
	}
	return cases
}

// TestTermsOnTheEngine checks law 1 for the native tier: the real engines evaluate the terms of
// random programs, and give what Nix gives or fail where it fails.
func TestTermsOnTheEngine(t *testing.T) {
	locals := map[string]any{}
	cases := termCases(t, locals)
	var pairs [][2]string
	for _, c := range cases {
		pairs = append(pairs, [2]string{"${try([" + c.expr + `], "fails")}`, "${" + c.want + "}"})
	}
	// Text must also come through the JSON syntax unchanged.
	for n := range 300 {
		g := generator{Rand: rand.New(rand.NewPCG(1, uint64(n)))}
		var text strings.Builder
		for range 1 + g.IntN(7) {
			text.WriteString(pick(g, "$", "$", "%", "{", "{", "}", "~", "\\", "\"", "\n", "\r", "\r $${", "a", "\uFEFF"))
		}
		want := `base64decode("` + base64.StdEncoding.EncodeToString([]byte(text.String())) + `")`
		for _, template := range []string{emit.EscapeTemplate(text.String()), "${" + graph.Format(cty.StringVal(text.String())) + "}"} {
			pairs = append(pairs, [2]string{template, "${" + want + "}"})
			cases = append(cases, engineCase{text.String(), template, want})
		}
	}
	// The engine encodes both sides, since its jsonencode does not keep every string apart from its escapes.
	locals["pairs"], locals["all"] = pairs, "${jsonencode([for pair in local.pairs : [for v in pair : base64encode(jsonencode(v))]])}"
	t.Logf("%d cases", len(cases))

	testenv.EachEngine(t, func(t *testing.T, engine string) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "main.tf.json"), must(json.Marshal(map[string]any{"locals": locals})), 0o600); err != nil {
			t.Fatal(err)
		}
		var got [][2][]byte
		if err := json.Unmarshal(console(t, engine, dir, "local.all"), &got); err != nil || len(got) != len(cases) {
			t.Fatalf("%d results for %d cases: %v", len(got), len(cases), err)
		}
		for i, c := range cases {
			if string(got[i][0]) != string(got[i][1]) {
				t.Errorf("%q\n%s\n got %s\nwant %s", c.program, c.expr, got[i][0], got[i][1])
			}
		}
	})
}

// console evaluates an expression to a string.
func console(t *testing.T, engine, dir, expr string) []byte {
	command := exec.CommandContext(t.Context(), engine, "console", "-no-color")
	var stderr strings.Builder
	command.Dir, command.Stdin, command.Stderr = dir, strings.NewReader("base64encode("+expr+")\n"), &stderr
	command.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
	out, err := command.Output()
	var text []byte
	if err != nil || json.Unmarshal(out, &text) != nil {
		t.Fatalf("%v\n%.3000s\n%.3000s", err, out, &stderr)
	}
	return text
}
