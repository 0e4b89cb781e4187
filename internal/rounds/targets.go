package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
)

// narrow gives the deferrals and the probes that the graph's targets depend on.
func (l *Layout) narrow() ([]*Deferral, map[string]*graph.Probe) {
	g := l.Graph
	blocks, deferrals := l.targeted()
	asked := map[string]*graph.Probe{}
	ask := func(probes []*graph.Probe) {
		for _, probe := range probes {
			asked[probe.Name] = probe
		}
	}
	var needed map[*graph.Block]bool
	for size := -1; size != len(needed)+len(deferrals); {
		size, needed = len(needed)+len(deferrals), g.Upstream(blocks)
		for b := range needed {
			if ask(g.ProbesOf(b.Needs)); l.ofBlock[b] != nil {
				deferrals[l.ofBlock[b]] = true
			}
		}
		for _, d := range slices.Collect(maps.Keys(deferrals)) {
			for _, after := range d.After {
				deferrals[after], blocks = true, append(blocks, after.Block)
			}
			for _, probe := range d.Probes {
				asked[probe.Name], blocks = probe, append(blocks, g.Lookup(probe.Reads)...)
			}
		}
	}
	// A target that a guess leaves undeclared would be destroyed, so that guess must be checked too.
	for _, shape := range g.Shapes {
		if slices.ContainsFunc(g.Targets, func(t addr.Pattern) bool {
			declared := t.Exact && g.Block(addr.Block{Kind: t.Kind, Type: t.Type, Name: t.Name}) != nil
			return !declared && slices.ContainsFunc(shape.Patterns, t.Overlaps)
		}) {
			ask(g.ProbesOf(shape.Needs))
		}
	}
	return slices.DeleteFunc(slices.Clone(l.All), func(d *Deferral) bool { return !deferrals[d] }), asked
}

// targeted gives the blocks that the targets name, and the waits that could declare more of them.
func (l *Layout) targeted() (blocks []*graph.Block, deferrals map[*Deferral]bool) {
	deferrals = map[*Deferral]bool{}
	for _, target := range l.Graph.Targets {
		declared := false
		for _, b := range l.Graph.Blocks {
			if l.Graph.Book.Matches(target, b.Address) && (b.Address.Kind.HasType() || b.Address.Kind == addr.Module) {
				blocks, declared = append(blocks, b), true
			}
		}
		for _, d := range l.All {
			if d.Block == nil && (!declared || !target.Exact) && slices.ContainsFunc(d.Patterns, target.Overlaps) {
				deferrals[d] = true
			}
		}
	}
	return blocks, deferrals
}

// Target is an address that the user gave to -target, in the engine's terms.
type Target struct {
	// Address is "" for a Nix module, whose blocks Pattern matches.
	Address string
	Pattern addr.Pattern
}

// targetAddresses gives the engine's addresses for the user's targets. A Nix module stands for its
// blocks, and for what the state has under its name.
func (a *Attempt) targetAddresses() (addresses []string) {
	g := a.Layout.Graph
	for _, target := range a.Targets {
		if target.Address != "" {
			addresses = append(addresses, target.Address)
			continue
		}
		for _, b := range g.Blocks {
			if b.HasObjects() && g.Book.Matches(target.Pattern, b.Address) {
				addresses = append(addresses, b.Address.String())
			}
		}
		for _, object := range a.State.Objects {
			if b := addr.BlockOf(object.Address); g.Book.Matches(target.Pattern, b) && g.Declared(b) == nil {
				addresses = append(addresses, object.Address)
			}
		}
	}
	return addresses
}
