package folder

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/emit"
	"firn/internal/graph"
	"firn/internal/lower"
	"firn/internal/rounds"
	"firn/internal/source/bridge"

	"github.com/zclconf/go-cty/cty"
)

// Goal is what a graph is made for. Lowering is the same for every goal, and the passes differ.
type Goal struct {
	Terms bridge.TermWriter
	// Passes takes the graph from lowering to its final form.
	Passes func(*graph.Graph, Known) *graph.Graph
	// Dispensable tells the computations whose failure does not matter.
	Dispensable func(*lower.Computation) bool
}

// Known is what passes may look up.
type Known struct {
	Request
	// Stored gives a reference's value in the state, and StoredBlocks the blocks that have objects there.
	Stored       func(graph.Reference) (graph.Fact, bool)
	StoredBlocks func() []addr.Block
}

// ToApply is the goal of a plan.
var ToApply = &Goal{
	Terms: bridge.Term,
	Passes: func(g *graph.Graph, known Known) *graph.Graph {
		return emit.Prepare(rounds.AwaitProviders(g, known.answerProvider), emit.Optimisations...)
	},
	Dispensable: func(*lower.Computation) bool { return false },
}

// ToCheck is the goal of a check. Only a graph with the engine's own code goes to the engine, so no other is optimised for it.
var ToCheck = &Goal{
	Terms: ToApply.Terms,
	Passes: func(g *graph.Graph, known Known) *graph.Graph {
		if slices.ContainsFunc(g.Blocks, func(b *graph.Block) bool { return b.Written != nil || b.Address.Kind == addr.Module }) {
			return ToApply.Passes(g, known)
		}
		return emit.Prepare(rounds.AwaitProviders(g, known.answerProvider))
	},
	Dispensable: ToApply.Dispensable,
}

// ToDestroy is the goal of a plan that destroys. The engine plans each object once more before it
// destroys it, and a value that no longer evaluates must not prevent that.
var ToDestroy = &Goal{
	Terms: bridge.Term,
	Passes: func(g *graph.Graph, known Known) *graph.Graph {
		return emit.Prepare(rounds.ForDestroy(g, known.Stored), emit.Optimisations...)
	},
	Dispensable: func(c *lower.Computation) bool { return !c.ConfiguresProvider },
}

// answerProvider guesses that a provider's configuration is known if the state has all that it reads.
func (k Known) answerProvider(probe *graph.Probe) {
	isAbsent := func(b addr.Block) bool {
		return b.Kind != addr.Local && b.Kind != addr.Ephemeral && !slices.Contains(k.StoredBlocks(), b)
	}
	if fact, ok := k.Facts[probe.Name]; ok {
		probe.Fact = fact
	} else if k.Guess && !slices.ContainsFunc(probe.Reads, isAbsent) {
		probe.Fact, probe.Guessed = graph.Fact{Value: cty.True}, true
	}
}
