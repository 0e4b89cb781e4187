package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
)

// A plan that leaves objects out also leaves out each output that reads no object, and each that is no
// longer declared. So these are tied to a resource that is always in the plan.

var outputAnchor = addr.Block{Kind: addr.Resource, Type: "terraform_data", Name: "firn--outputs"}

// readsNoObject reports whether a block is an output that a partial plan would leave out.
func (l *Layout) readsNoObject(b *graph.Block) bool {
	return b.Address.Kind == addr.Output && l.ofBlock[b] == nil &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(l.Graph.Upstream([]*graph.Block{b}))), (*graph.Block).HasObjects)
}

// isPartial reports whether the plan leaves objects out although the user named no target.
func (a *Attempt) isPartial() bool { return len(a.Targets) == 0 && len(a.Layout.All)+len(a.Inner) > 0 }

// anchorOutputs has the engine plan the outputs that it would leave out.
func (a *Attempt) anchorOutputs(s *selector) {
	g, anchored := a.Layout.Graph, false
	anchor := func(b graph.Block) *graph.Block {
		b.Meta, anchored = b.Meta.Clone().Set("depends_on", graph.Addresses([]addr.Block{outputAnchor})), true
		return &b
	}
	for i, b := range s.Blocks {
		if own := g.Block(b.Address); own != nil && a.Layout.readsNoObject(own) {
			s.Blocks[i] = anchor(*b)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.State.Outputs)) {
		if address := (addr.Block{Kind: addr.Output, Name: name}); g.Block(address) == nil && !mayDeclare(g, address) {
			s.add(anchor(*synthetic(address, with("value", graph.Null), nil))) // the state keeps no null
		}
	}
	if anchored {
		s.add(synthetic(outputAnchor, nil, with("count", graph.Int(0))))
	}
}

// unplannedOutputs is the account of the outputs that could not be tied: those of *.tf files, and
// those in the state that a wait may or may not declare.
func (a *Attempt) unplannedOutputs() (list []Deferred) {
	g := a.Layout.Graph
	for _, b := range g.Blocks {
		if !b.InNix && a.Layout.readsNoObject(b) {
			list = append(list, Deferred{Address: b.Display, Position: b.At, WaitsFor: []string{lastRound}, Parts: partOf(b)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.State.Outputs)) {
		address := addr.Block{Kind: addr.Output, Name: name}
		if w := g.WaitFor(address); w != nil && mayDeclare(g, address) {
			list = append(list, Deferred{Address: address.String(), Position: w.At, WaitsFor: []string{w.Display}, Parts: []Part{{Patterns: []addr.Pattern{addr.Only(address)}}}})
		}
	}
	return list
}
