package rounds

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
)

// fate is what this round's changes mean for a held object.
type fate struct {
	// cause is the replaced resource or the trigger that concerns it, or "" if none does.
	cause string
	// doomed says that the engine would destroy it in the same plan, and triggered that a trigger is why.
	doomed, triggered bool
	// unknown says that firn cannot tell whether it is doomed.
	unknown bool
}

func (r *review) fateOf(object engine.Object, code code) fate {
	verdict := r.verdict(object)
	for _, trigger := range code.triggers {
		if !r.plan.altered[trigger.resource] {
			continue
		}
		if verdict == isReplaced || verdict == isRefused || verdict == noVerdict && trigger.fires(object, r.Details) {
			return fate{cause: trigger.resource, doomed: true, triggered: true}
		}
	}
	cause := r.plan.replacedUpstream(object)
	switch {
	case cause == "":
		return fate{}
	case verdict == isReplaced:
		return fate{cause: cause, doomed: true}
	case !r.uses(code, object, cause): // with the shapes written in, it would not depend on the cause
		return fate{}
	}
	return fate{cause: cause, doomed: verdict == isDropped || verdict == isRefused, unknown: verdict == noVerdict}
}

// uses reports whether the body of an object may depend on a resource, and not only its shape.
func (r *review) uses(code code, object engine.Object, resource string) bool {
	g := r.Layout.Graph
	moved, _ := graph.Destination(resource, r.Layout.moves().now)
	return !code.readsKnown || addr.BlockOf(moved) == addr.BlockOf(object.Address) || g.Upstream(g.Lookup(code.reads))[g.Block(addr.BlockOf(moved))]
}

// sendFirst destroys now the held objects that the engine would destroy before this round's changes.
// It refuses the plan if prevent_destroy forbids that, or may.
func (r *review) sendFirst() (amended bool, err error) {
	var refusals diag.List
	for _, object := range r.atStake {
		code := r.codeOf(object)
		fate := r.fateOf(object, code)
		switch {
		case object.Deposed || slices.Contains(r.ReplaceLater, object.Address):
		case fate.doomed && (code.guards.PreventDestroy || r.verdict(object) == isRefused):
			refusals = append(refusals, diag.Errorf(cmp.Or(code.guards.At.Range, r.placeOfHolder(object.Address)),
				"%s has prevent_destroy, but this apply would destroy it, because of %s", r.display(object.Address), r.display(fate.cause)).
				WithFix("Undo the change to %s. If the object may go, turn prevent_destroy off.", r.display(fate.cause)))
		case (fate.doomed || fate.unknown) && code.mayBeProtected():
			refusals = append(refusals, diag.Errorf(cmp.Or(code.guards.At.Range, r.placeOfHolder(object.Address)),
				"%s may have prevent_destroy, and firn cannot tell whether the change to %s would destroy it", r.display(object.Address), r.display(fate.cause)).
				WithDetail("Its declaration waits for that change, so the engine cannot plan both together.").
				WithFix("To make the change all the same, apply it alone first: firn apply -target=%s", r.display(fate.cause)))
		// With create_before_destroy it is better replaced later, unless what it depends on is gone by then.
		case fate.triggered && (object.CreateBeforeDestroy && r.plan.replacedUpstream(object) == "" || !r.canGoFirst(object, code)):
			r.next.ReplaceLater, amended = append(r.next.ReplaceLater, object.Address), true
		case fate.doomed && r.canGoFirst(object, code):
			r.next.GoFirst, amended = append(r.next.GoFirst, object.Address), true
		}
	}
	return amended, refusals.Err()
}

func (a *Attempt) display(address string) string { return a.Layout.Graph.Display(address) }

// canGoFirst reports whether the engine can be given an object's block without instances, and with its
// guards and its provider. No code in this round's files may count on its instances.
func (a *Attempt) canGoFirst(object engine.Object, code code) bool {
	l, address, d := a.Layout, addr.BlockOf(object.Address), a.held[object.Address]
	if d == nil || l.deferralOfProvider(object) != nil || d.Block != nil && d.Block.OwnProviders {
		return false
	}
	b := l.Graph.Block(address)
	if a.Unchecked[address.String()] != "" || b != nil && a.Forced[address.String()] != nil && a.movesInto(b) {
		return false // the check or the move must come before it changes
	}
	if slices.ContainsFunc(l.Graph.Blocks, func(other *graph.Block) bool { return countsOn(other, address) }) {
		return false
	}
	if b == nil || b.Written == nil {
		// An engine module has its guards in its own files.
		return code.block != nil && (code.guards.Known() || address.Kind == addr.Module)
	}
	// No override can switch a block off, and a plan cannot have a block without all that it reads.
	return !b.InNix && b.Written.Repeated && !b.Written.Switched && !slices.ContainsFunc(b.Written.OtherReads, l.defers)
}

// countsOn reports whether a block of a *.tf file would be invalid if another had no instances. Its
// outputs and locals can be overridden, and its objects left out.
func countsOn(b *graph.Block, other addr.Block) bool {
	if kind := b.Address.Kind; b.Written == nil || b.Imports != other && !b.ReadOf(other).ByName || !b.InNix && (kind == addr.Output || kind == addr.Local) {
		return false
	}
	return !b.HasObjects() || b.Selects(other)
}

// addGoingFirst adds the blocks of the objects that go first, with no instances.
func (a *Attempt) addGoingFirst(s *selector) {
	byBlock := map[addr.Block][]engine.Object{}
	var blocks []addr.Block
	for _, object := range a.objects() {
		if address := addr.BlockOf(object.Address); slices.Contains(a.GoFirst, object.Address) {
			if byBlock[address] = append(byBlock[address], object); len(byBlock[address]) == 1 {
				blocks = append(blocks, address)
			}
		}
	}
	for _, address := range blocks {
		own := a.Layout.Graph.Block(address)
		if b := a.codeOf(byBlock[address][0]).block; b != nil {
			s.add(a.keepingOrder(emptied(b), byBlock[address]))
		} else if own != nil {
			s.empty(own)
		}
		readers := slices.DeleteFunc(slices.Clone(a.Layout.Graph.Blocks), func(b *graph.Block) bool { return !b.ReadOf(address).ByName })
		s.stubWrittenValues(a.Layout.Downstream(readers...))
	}
}

// keepingOrder adds create_before_destroy to an emptied block whose objects have it. The engine has
// passed that on to what they depend on, and cannot order the plan unless the block still says so.
func (a *Attempt) keepingOrder(b *graph.Block, objects []engine.Object) *graph.Block {
	var upstream []addr.Block
	for _, object := range objects {
		for _, other := range a.Layout.plannedDependencies(object) {
			if object.CreateBeforeDestroy && other.Kind != addr.Data {
				upstream = append(upstream, other)
			}
		}
	}
	if len(upstream) > 0 {
		b.Meta.Set("depends_on", graph.Addresses(upstream))
		if b.Address.Kind == addr.Resource {
			b.Meta = withLifecycle(b.Meta, "create_before_destroy", graph.Bool(true))
		}
	}
	return b
}

// keepOverlap gives create_before_destroy to the blocks that an object with it depends on, if that object
// goes first or is no longer declared. The engine cannot order the plan otherwise, and what would pass it on may be waiting.
func (a *Attempt) keepOverlap(s *selector) {
	l, upstream := a.Layout, map[addr.Block]bool{}
	for _, object := range a.objects() {
		address, _ := graph.Destination(object.Address, l.moves().now)
		goes := slices.Contains(a.GoFirst, object.Address) || !a.holds(object) && l.Graph.Declared(addr.BlockOf(address)) == nil
		if len(l.All)+len(a.Inner) == 0 || !object.CreateBeforeDestroy || !goes {
			continue
		}
		for _, other := range l.plannedDependencies(object) {
			if other.Kind == addr.Resource {
				upstream[other] = true
			}
		}
	}
	for _, address := range slices.SortedFunc(maps.Keys(upstream), addr.Compare) {
		s.amend(address, func(meta *graph.Body) *graph.Body {
			return withLifecycle(meta, "create_before_destroy", graph.Bool(true))
		})
	}
}

// plannedDependencies lists the blocks of this round that an object depends on, after their moves.
func (l *Layout) plannedDependencies(object engine.Object) (blocks []addr.Block) {
	for _, dependency := range object.Dependencies {
		moved, _ := graph.Destination(dependency, l.moves().now)
		if b := l.Graph.Declared(addr.BlockOf(moved)); b != nil && l.Plans(b) {
			blocks = append(blocks, b.Address)
		}
	}
	return blocks
}

// withLifecycle is a block's meta-arguments with one more setting in their lifecycle.
func withLifecycle(meta *graph.Body, name string, value graph.Expr) *graph.Body {
	return meta.Without(graph.LifecycleBlock).Add(graph.One(graph.LifecycleBlock, meta.First(graph.LifecycleBlock).Clone().Set(name, value)))
}
