package export

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
)

// obstacle is a place that the engine cannot evaluate without firn.
type obstacle struct {
	*diag.Diagnostic
	// reads are the blocks and variables that it depends on.
	reads []addr.Block
}

// obstaclesIn lists the callbacks, the shapes that need a round, and the objects of firn's own provider.
func obstaclesIn(g *graph.Graph) (obstacles []obstacle) {
	for _, b := range g.Blocks {
		for _, late := range b.Lates {
			if late.Tier == graph.CallbackTier {
				obstacles = append(obstacles, callbackObstacle(b, late))
			}
		}
	}
	for _, shape := range g.Shapes {
		o := obstacle{Diagnostic: diag.Errorf(shape.At, "%s needs firn: its shape depends on a late value", shape.Display).
			WithFix(`Take it from known values, or use the engine's own for_each or count, with tf.expr "each.value" in the body.`)}
		for _, probe := range g.ProbesOf(shape.Needs) {
			o.reads = append(o.reads, probe.Reads...)
		}
		obstacles = append(obstacles, o)
	}
	if own, _ := g.Providers.Named("firn"); own.Needed {
		obstacles = append(obstacles, obstacle{Diagnostic: diag.Errorf(own.At, "this object needs firn: it belongs to firn's own provider").
			WithFix("Deploy with another tool, and forget the object with a removed block.")})
	}
	return obstacles
}

func callbackObstacle(b *graph.Block, late graph.Late) obstacle {
	o := obstacle{Diagnostic: diag.Errorf(late.At, "%s needs firn: Nix computes it from a late value", late.Path).
		WithFix(`Compute it with the engine's functions: tf.call "NAME" [ … ], or tf.expr "…".`)}
	for _, l := range late.Leaves {
		o.reads = append(o.reads, l.Reads...)
	}
	switch {
	case b.IsInternal():
		o.Summary = "a condition of " + b.Display + " needs firn: it reads a late value"
		o.Fix = "Move it to a lifecycle.precondition of a resource that uses the value."
	case slices.ContainsFunc(late.Leaves, func(l graph.Leaf) bool { return l.Kind == graph.JobLeaf }):
		o.Summary = late.Path + " needs firn: it is a Nix build"
		o.Fix = "Build it beforehand, and pass its path in a variable."
	case late.Secret:
		o.Summary = late.Path + " needs firn: tf.sensitive keeps its value out of files"
		o.Fix = "Pass the secret in a variable with sensitive = true."
	}
	return o
}

// refusal is the error for a graph with obstacles, or nil.
func refusal(g *graph.Graph) error {
	var reasons diag.List
	for _, o := range obstaclesIn(g) {
		reasons = append(reasons, o.Diagnostic)
	}
	return firstOf(reasons.Unique()).Err()
}

// mostObstacles is how many reasons a refused export gives. Each instance of a block may have its own.
const mostObstacles = 20

func firstOf(obstacles diag.List) diag.List {
	if len(obstacles) <= mostObstacles {
		return obstacles
	}
	// One reason for each place comes first, so that one large block does not hide the others.
	var first, rest diag.List
	seen := map[diag.Range]bool{}
	for _, d := range obstacles {
		if seen[d.Range] {
			rest = append(rest, d)
		} else {
			first, seen[d.Range] = append(first, d), true
		}
	}
	count := diag.Errorf(diag.Range{}, "%d more reasons are not shown, of %d in all", len(obstacles)-mostObstacles, len(obstacles))
	return append(slices.Concat(first, rest)[:mostObstacles], count.WithFix("`firn explain` lists every late value."))
}
