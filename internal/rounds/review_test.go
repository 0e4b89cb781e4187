package rounds_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/lower/lowertest"
	"firn/internal/rounds"

	"github.com/zclconf/go-cty/cty"
)

// stateOf has an object for each entry: its name, and the names that it depends on.
func stateOf(entries ...string) *engine.State {
	state := &engine.State{}
	for _, entry := range entries {
		var names []string
		for name := range strings.FieldsSeq(entry) {
			if !strings.HasPrefix(name, "module.") {
				name = "terraform_data." + name
			}
			names = append(names, name)
		}
		parsed, _ := addr.Parse(names[0])
		state.Objects = append(state.Objects, engine.Object{Address: names[0], Resource: addr.WithoutKeys(names[0]), Type: parsed.Type, Key: parsed.Key, Dependencies: names[1:]})
	}
	return state
}

// review says what the rules make of a plan, in which the words of src wait and there is no guess.
func review(t *testing.T, definitions string, state *engine.State, changes ...string) string {
	g := lowertest.Graph(t, `let words = lib.splitString "," d.src.output; in lib.mkMerge [ { resource.terraform_data.src = { }; } `+definitions+` ]`)
	a := rounds.NewAttempt(g, rounds.Amendments{})
	a.Select(state)
	a.Result = &engine.Result{}
	for _, change := range changes {
		action, name, _ := strings.Cut(change, " ")
		a.Result.Changes = append(a.Result.Changes, engine.Change{Address: "terraform_data." + name, Action: action})
		a.Details = append(a.Details, engine.Detail{
			Address: "terraform_data." + name, Type: "terraform_data", Name: name, Action: action,
			Before: cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal("1"), "input": cty.StringVal("old")}),
			After:  cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal("1"), "input": cty.StringVal("new")}),
		})
	}
	next, err := a.Review()
	text := "safe"
	switch {
	case err != nil:
		text = "refused: " + err.Error()
	case next != nil:
		text = fmt.Sprint("postponed ", slices.Sorted(maps.Keys(next.Postponed)), ", kept ", slices.Sorted(maps.Keys(next.Kept)), ", first ", next.GoFirst)
	case len(a.Cautions()) > 0:
		text = "warned: " + a.Cautions()[0].Summary
	}
	return strings.ReplaceAll(text, "terraform_data.", "")
}

func TestRules(t *testing.T) {
	each := func(body string) string {
		return `{ resource.terraform_data.a = tf.forEach words (_: _: ` + body + `); }`
	}
	const other, held = `{ resource.terraform_data.other = { }; }`, `a["x"] src`
	for name, c := range map[string]struct {
		definitions string
		state       []string
		change      string
		want        string
	}{
		"an unrelated change goes ahead":       {each("{ }") + other, []string{held, "other"}, "replace other", "safe"},
		"what a held object depends on waits":  {each("{ }") + other, []string{held + " other", "other"}, "update other", "postponed [other]"},
		"what its new code reads waits":        {each("{ input = d.other.id; }") + other, []string{held, "other"}, "replace other", "postponed [other]"},
		"no deletion precedes a guard's check": {each("{ lifecycle.prevent_destroy = true; }"), []string{held, "gone"}, "delete gone", "kept [gone]"},
		"a possible successor waits": {
			`{ resource.terraform_data = lib.genAttrs (map (w: "a-${w}") words) (_: { }); }` + other, []string{"a-x src"}, "create other", "postponed [other]",
		},
		"a trigger on the attribute fires":  {each("{ lifecycle.replace_triggered_by = [ d.src.input ]; }"), []string{held, "src"}, "update src", `first [a["x"]]`},
		"a trigger on another does not":     {each("{ lifecycle.replace_triggered_by = [ d.src.id ]; }"), []string{held, "src"}, "update src", "safe"},
		"a trigger meets prevent_destroy":   {each("{ lifecycle = { replace_triggered_by = [ d.src ]; prevent_destroy = true; }; }"), []string{held, "src"}, "update src", "has prevent_destroy"},
		"only the shape reads what goes":    {each("{ }"), []string{held, "src"}, "replace src", "safe"},
		"an unknown fate gets a warning":    {each("{ input = d.src.id; }"), []string{held, "src"}, "replace src", "warned: this plan replaces an object that held objects depend on"},
		"and a refusal if there is a guard": {each("{ input = d.src.id; lifecycle.prevent_destroy = true; }"), []string{held, "src"}, "replace src", "firn cannot tell"},
		"an engine module with an unknown fate": {
			`{ module.m = tf.forEach words (_: _: { source = "./m"; tie = d.src.id; }); }`, []string{"module.m[0].terraform_data.a src", "src"}, "replace src", "warned: this plan replaces",
		},
		"a plan must not touch what is held":  {each("{ }"), []string{held, "src"}, `delete a["x"]`, "it is held"},
		"a dropped guard that cannot be told": {`{ resource.terraform_data.a = tf.forEach { } (_: v: { lifecycle.prevent_destroy = v.keep; }); }`, []string{`a["x"]`}, `delete a["x"]`, "a value that went with it"},
	} {
		if got := review(t, c.definitions, stateOf(c.state...), c.change); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
