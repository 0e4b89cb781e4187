package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
)

// blocksWith gives the root blocks in which the plan does one of some actions.
func (r *review) blocksWith(actions ...string) map[addr.Block]bool {
	blocks := map[addr.Block]bool{}
	for _, change := range r.Result.Changes {
		if slices.Contains(actions, change.Action) {
			blocks[addr.BlockOf(change.Address)] = true
		}
	}
	return blocks
}

// awaitConditions makes what is behind a late validation wait for it, if the plan replaces any of it:
// the engine destroys first, and would only then find that the new value is refused. Where the
// value's own object is replaced, what depends on it has to go first all the same.
func (r *review) awaitConditions() (amended bool) {
	l, replaced := r.Layout, r.blocksWith("replace")
	anyReplaced := func(blocks map[*graph.Block]bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(blocks)), func(b *graph.Block) bool { return replaced[b.Address] })
	}
	for _, condition := range l.Graph.Blocks {
		if !condition.IsInternal() || r.Answered[condition.Condition] || l.ofBlock[condition] != nil ||
			len(condition.Reads) == 0 || slices.ContainsFunc(condition.ReadBlocks(), func(b addr.Block) bool { return replaced[b] }) {
			continue
		}
		for _, b := range l.Graph.Blocks {
			if !b.IsInternal() && mayCheck(b, condition) && l.ofBlock[b] == nil && anyReplaced(l.Downstream(b)) {
				r.next.awaitCheck(b, "the validation of "+condition.Display, ByCallback)
				amended = true
			}
		}
	}
	return amended
}

// mayCheck reports whether a block may use a value that a late condition protects. Such a value is a
// callback that needs all that the condition needs.
func mayCheck(b, condition *graph.Block) bool {
	return slices.ContainsFunc(b.Lates, func(late graph.Late) bool {
		return late.Tier == graph.CallbackTier && !slices.ContainsFunc(condition.Lates[len(condition.Lates)-1].Leaves, func(needed graph.Leaf) bool {
			return !slices.ContainsFunc(late.Leaves, func(own graph.Leaf) bool { return own.Key == needed.Key })
		})
	})
}

// awaitFiles makes a callback unknown until apply if it read a file that one of its inputs names, and
// the plan changes an object behind that input. The apply may be about to write that very file.
func (r *review) awaitFiles() (amended bool) {
	if len(r.ReadFiles) == 0 {
		return false
	}
	g, changed := r.Layout.Graph, r.blocksWith("create", "update", "replace")
	for _, b := range g.Blocks {
		for _, late := range b.Lates {
			if !r.ReadFiles[late.Path] || r.Unsettled[late.Path] {
				continue
			}
			for _, leaf := range late.Leaves {
				for source := range g.Upstream(g.Lookup(leaf.Reads)) {
					if changed[source.Address] {
						r.next.Unsettled[late.Path], amended = true, true
					}
				}
			}
		}
	}
	return amended
}
