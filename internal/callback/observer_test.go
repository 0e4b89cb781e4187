package callback_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/callback"
	"firn/internal/graph"
)

func TestObserver(t *testing.T) {
	text, unknown := cty.StringVal("x"), cty.DynamicVal
	for name, c := range map[string]struct {
		ofProvider                     bool
		value, sensitive, anySensitive cty.Value
		want                           graph.Fact
	}{
		"known":                   {false, text, cty.False, cty.False, graph.Fact{Value: text}},
		"unknown":                 {false, unknown, unknown, cty.False, graph.NoFact},
		"secret":                  {false, text, cty.True, cty.True, graph.Fact{Value: unknown, Secret: true}},
		"partly known":            {false, tuple(text, unknown), unknown, cty.False, graph.Fact{Value: tuple(text, unknown)}},
		"may be a secret":         {false, tuple(text, unknown), unknown, unknown, graph.NoFact},
		"a provider's secret":     {true, tuple(text), cty.True, cty.True, graph.Fact{Value: cty.True}},
		"a provider, partly late": {true, tuple(text, unknown), cty.False, cty.False, graph.NoFact},
	} {
		o := callback.NewObserver([]graph.Carrier{{Probes: []*graph.Probe{{Name: "p", OfProvider: c.ofProvider}}}})
		if o.Observe("0", tuple(unknown, tuple(c.value), tuple(c.sensitive), c.anySensitive)); len(o.Facts()) > 0 {
			t.Errorf("%s: it took a fact from the engine's validation", name)
		}
		o.Observe("0", tuple(cty.True, tuple(c.value), tuple(c.sensitive), c.anySensitive))
		if got, ok := o.Facts()["p"]; !ok || !got.Same(c.want) {
			t.Errorf("%s: the fact is %#v", name, got)
		}
	}
}
