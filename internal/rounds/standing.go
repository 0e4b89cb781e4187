package rounds

import (
	"maps"
	"slices"

	"firn/internal/graph"
)

// A plan may observe other facts than it was made with and still be right. A data source that returns
// a request id beside its list of names differs in every plan, and no further plan would end that.

// ChangedProbes lists the probes whose facts a plan refuted with other known values. It gives nil if
// the plan failed, or left out or learned anything else.
func (a *Attempt) ChangedProbes(observed graph.Facts) (changed []*graph.Probe) {
	for _, probe := range a.Layout.Observable {
		fact, seen := observed[probe.Name]
		switch {
		case a.Result.Failed || !seen:
			return nil
		case fact.Same(probe.Fact):
		case fact.Value.IsWhollyKnown() && probe.Fact.Value.IsWhollyKnown():
			changed = append(changed, probe)
		default:
			return nil
		}
	}
	return changed
}

// HasShapeOf reports whether two attempts have the same blocks and instances, ask the same questions
// and defer the same.
func (a *Attempt) HasShapeOf(other *Attempt) bool {
	ours, theirs := a.Layout, other.Layout
	return slices.EqualFunc(ours.Asked, theirs.Asked, func(x, y *graph.Probe) bool { return x.Name == y.Name }) &&
		slices.EqualFunc(ours.All, theirs.All, func(x, y *Deferral) bool { return x.Display == y.Display }) &&
		slices.EqualFunc(ours.Graph.Blocks, theirs.Graph.Blocks, func(x, y *graph.Block) bool {
			return x.Address == y.Address && x.Meta.Equal(y.Meta) && slices.Equal(x.Moves, y.Moves) && slices.Equal(x.DependsOn, y.DependsOn) &&
				(&graph.Body{Arguments: x.Fixed}).Equal(&graph.Body{Arguments: y.Fixed}) && (x.Address.Name != "" || x.Body.Equal(y.Body))
		})
}

// HasValuesOf reports whether two attempts of one shape give the engine the same expressions too.
func (a *Attempt) HasValuesOf(other *Attempt) bool {
	ours, theirs := a.Layout.Graph, other.Layout.Graph
	return maps.EqualFunc(ours.Served, theirs.Served, graph.Fact.Same) && slices.EqualFunc(ours.Blocks, theirs.Blocks, func(x, y *graph.Block) bool {
		return x.Body.Equal(y.Body) && slices.EqualFunc(x.Helpers, y.Helpers, func(x, y graph.Helper) bool { return graph.Equal(x.Value, y.Value) })
	})
}

// AreUnsteady reports whether probes changed by themselves: each had its fact from an earlier plan of
// this round, and no other fact has a part in it. That earlier fact is then as true as the new one.
func (a *Attempt) AreUnsteady(probes []*graph.Probe) bool {
	g := a.Layout.Graph
	return !slices.ContainsFunc(probes, func(probe *graph.Probe) bool {
		return probe.Guessed || slices.ContainsFunc(slices.Collect(maps.Keys(g.Upstream(g.Lookup(probe.Reads)))), func(b *graph.Block) bool {
			return slices.ContainsFunc(g.ProbesOf(b.Needs), func(before *graph.Probe) bool { return !before.OfProvider })
		})
	})
}
