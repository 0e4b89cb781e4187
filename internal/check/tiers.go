package check

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/source/config"
)

// tiers checks the late values and the late shapes of a graph against maxTier.
type tiers struct {
	*graph.Graph
	// unset holds the variables that check has no value for. Every other command has one, so what
	// depends on them may well be known.
	unset map[addr.Block]bool
	seen  map[diag.Range]bool
	found diag.List
}

func checkTiers(c *config.Config, g *graph.Graph) diag.List {
	t := &tiers{Graph: g, unset: map[addr.Block]bool{}, seen: map[diag.Range]bool{}}
	for _, v := range c.Variables {
		t.unset[addr.Block{Kind: addr.Variable, Name: v.Name}] = !v.IsSecret() && v.Given.Type() != cty.NilType && !v.Given.IsWhollyKnown()
	}
	for _, shape := range g.Shapes {
		t.round(shape.Limit, shape.At, shape.Display, g.ProbesOf(shape.Needs))
	}
	for _, b := range g.Blocks {
		for _, late := range b.Lates {
			if !late.Inner && late.Tier != graph.RoundTier && b.Limit.Bans(late.Tier) {
				t.value(b, late)
			}
		}
	}
	return t.found
}

func (t *tiers) isUnset(reads []addr.Block) bool {
	return slices.ContainsFunc(reads, func(b addr.Block) bool { return t.unset[b] })
}

// add keeps one error for a line that makes many instances.
func (t *tiers) add(problem *diag.Diagnostic) {
	if !t.seen[problem.Range] {
		t.seen[problem.Range], t.found = true, append(t.found, problem)
	}
}

func (t *tiers) round(limit graph.Limit, at diag.Range, display string, probes []*graph.Probe) {
	if !limit.Bans(graph.RoundTier) {
		return
	}
	var names []string
	for _, probe := range probes {
		if t.isUnset(probe.Reads) {
			continue
		}
		for _, read := range probe.Reads {
			name := read.String()
			if r, ok := probe.Reference(); ok {
				name = graph.Native(r)
			}
			names = append(names, t.Display(name))
		}
		if len(probe.Reads) == 0 {
			names = append(names, "a function that only the engine computes")
		}
	}
	if len(names) > 0 {
		t.add(limit.Refuse(at, "%s takes a round to learn %s", t.Display(display), joined(names)).
			WithFix("Decide it from values that are known while evaluating, or raise maxTier."))
	}
}

func (t *tiers) value(b *graph.Block, late graph.Late) {
	var names []string
	for _, leaf := range late.Leaves {
		if t.isUnset(leaf.Reads) {
			return
		}
		names = append(names, t.Display(leaf.Name))
	}
	what, from := t.Display(late.Path), ""
	if b.IsInternal() {
		what = "a condition of " + b.Display
	}
	if len(names) > 0 {
		from = " from " + joined(names)
	}
	if b.Limit.Max == graph.NoTier {
		t.add(b.Limit.Refuse(late.At, "%s is a late value%s", what, from).WithFix("Take it from values that are known while evaluating, or raise maxTier."))
		return
	}
	t.add(b.Limit.Refuse(late.At, "%s takes a callback to be computed%s", what, from).
		WithFix(`Compute it with the engine's functions, as in tf.call "NAME" [ … ], or raise maxTier.`))
}

func joined(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
