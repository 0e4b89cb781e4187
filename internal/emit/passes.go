package emit

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
)

// Pass gives a graph that the engine plans to the same result.
type Pass func(*graph.Graph) *graph.Graph

// Optimisations are the passes that only save the engine work, in the order in which they run.
var Optimisations = []Pass{shareStructure, batchCalls, callFromBlocks, lightenCalls, gatherAttributes}

// Prepare makes a graph ready for Files. Instances that cannot share a body become mistakes of their block.
func Prepare(g *graph.Graph, optimisations ...Pass) *graph.Graph {
	return apply(g, slices.Concat([]Pass{mergeInstances}, optimisations, []Pass{serveSecrets, makeTables}))
}

// PrepareExport makes a graph ready for Export.
func PrepareExport(g *graph.Graph) *graph.Graph { return apply(g, []Pass{mergeInstances, makeTables}) }

func apply(g *graph.Graph, passes []Pass) *graph.Graph {
	for _, pass := range passes {
		g = pass(g)
	}
	return g
}

func isRepeated(b *graph.Block) bool { return len(b.Instances) > 1 }

// holds picks the blocks that have such an expression in their body.
func holds(is func(graph.Expr) bool) func(*graph.Block) bool {
	return func(b *graph.Block) bool { return b.Body.Contains(is) }
}

// mayUseHelpers reports whether a block's arguments may be read through locals. A data source's may
// not, since the engine puts off its read only for a direct reference.
func mayUseHelpers(b *graph.Block) bool {
	return b.IsComplete() && slices.Contains([]addr.Kind{addr.Resource, addr.Module, addr.Output, addr.Local}, b.Address.Kind)
}

// addHelper gives a block a helper, unless it has one of that name.
func addHelper(b *graph.Block, h graph.Helper) {
	if !slices.ContainsFunc(b.Helpers, func(other graph.Helper) bool { return other.Name == h.Name }) {
		b.Helpers = append(slices.Clip(b.Helpers), h)
	}
}

// helperName is the end of the names of a block's helpers. A type never holds "--", so no two blocks share it.
func helperName(b addr.Block) string { return "--" + string(b.Kind) + "--" + b.Type + "--" + b.Name }

func local(name string) graph.Expr { return graph.Keyword("local." + name) }
