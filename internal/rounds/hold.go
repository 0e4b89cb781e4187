package rounds

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
)

// hold decides which objects of the state must stay as they are in this round.
func (a *Attempt) hold(state *engine.State) {
	a.State, a.held = state, map[string]*Deferral{}
	if len(a.Layout.All) == 0 {
		return
	}
	moves := a.Layout.moves()
	byResource := map[string][]engine.Object{}
	var queue []engine.Object
	for _, object := range a.objects() {
		byResource[object.Resource] = append(byResource[object.Resource], object)
		if d := a.holder(object, moves); d != nil {
			a.held[object.Address], queue = d, append(queue, object)
		}
	}
	// What is no longer declared must outlive the held objects that were made with it.
	for ; len(queue) > 0; queue = queue[1:] {
		for _, dependency := range queue[0].Dependencies {
			for _, object := range byResource[dependency] {
				address, _ := graph.Destination(object.Address, moves.now)
				if a.held[object.Address] == nil && (a.Kept[object.Address] || a.Layout.Graph.Declared(addr.BlockOf(address)) == nil) {
					a.held[object.Address], queue = a.held[queue[0].Address], append(queue, object)
				}
			}
		}
	}
}

// holder is the deferral that holds an object for its own sake, or nil.
func (a *Attempt) holder(object engine.Object, moves moves) *Deferral {
	l := a.Layout
	address, removed := graph.Destination(object.Address, moves.now)
	for move, d := range moves.later {
		if addr.Within(address, move.From) {
			return d
		}
	}
	block := addr.BlockOf(address)
	declared := l.Graph.Declared(block)
	if declared != nil && (l.ofBlock[declared] != nil || block.Kind != addr.Module) {
		return l.ofBlock[declared]
	}
	if d := l.deferralOfProvider(object); d != nil {
		return d
	}
	if i := slices.IndexFunc(l.All, func(d *Deferral) bool { return d.matches(block) }); i >= 0 && declared == nil && !removed {
		return l.All[i]
	}
	if a.Kept[object.Address] && declared == nil && len(l.Relevant) > 0 {
		return l.Relevant[0]
	}
	return nil
}

// innerHolds reports whether an object stays because of a waiting resource in an engine module.
func innerHolds(inner Deferred, object engine.Object) bool {
	return addr.Within(object.Resource, inner.Address) ||
		slices.ContainsFunc(object.Dependencies, func(dependency string) bool { return addr.Within(dependency, inner.Address) })
}

// holds reports whether an object is held, for whatever reason.
func (a *Attempt) holds(object engine.Object) bool {
	return a.held[object.Address] != nil || slices.ContainsFunc(a.Inner, func(inner Deferred) bool { return innerHolds(inner, object) })
}

// IsHeld reports whether the object at an address is held.
func (a *Attempt) IsHeld(address string) bool {
	return a.held[address] != nil ||
		len(a.Inner) > 0 && slices.ContainsFunc(a.objects(), func(object engine.Object) bool { return object.Address == address && a.holds(object) })
}

// heldObjects lists the managed objects that a deferral keeps as they are.
func (a *Attempt) heldObjects() []engine.Object {
	return slices.DeleteFunc(slices.Clone(a.objects()), func(object engine.Object) bool {
		return object.Data || a.held[object.Address] == nil || slices.Contains(a.GoFirst, object.Address)
	})
}
