package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
)

// nothing is an address that no object has. No -target at all would mean everything.
const nothing = "terraform_data.firn--none"

// Flags gives the -exclude or -target flags that keep the plan to what is not deferred.
func (a *Attempt) Flags(canExclude bool) engine.PlanOptions {
	switch {
	case len(a.Targets) > 0:
		return engine.PlanOptions{Targets: a.allow(a.targetsAndTheirNeeds())}
	case len(a.Waiting())+len(a.held)+len(a.Inner)+len(a.Selection.Stubs) == 0:
		return engine.PlanOptions{}
	// Excluding one instance of a declared block would exclude all that reads the block.
	case canExclude && len(a.blocksWithKept()) == 0:
		return engine.PlanOptions{Excludes: a.excludes()}
	}
	return engine.PlanOptions{Targets: a.allow(a.everything())}
}

// excludes always has an entry, since a plan with none would delete the outputs that wait.
func (a *Attempt) excludes() []string {
	set := map[string]bool{placeholder.String(): true}
	for _, stub := range a.Selection.Stubs {
		if stub.Kind.HasType() || stub.Kind == addr.Module {
			set[stub.String()] = true
		}
	}
	goingFirst, emptied := map[string]bool{}, map[addr.Block]bool{}
	for _, address := range a.GoFirst {
		goingFirst[addr.WithoutKeys(address)], emptied[addr.BlockOf(address)] = true, true
	}
	for _, d := range a.Layout.All {
		if b := d.Block; b != nil && !b.InNix && b.HasObjects() && !emptied[b.Address] {
			set[b.Address.String()] = true
		}
	}
	for _, inner := range a.Inner {
		set[inner.Address] = true
	}
	for _, object := range a.objects() {
		switch {
		case !a.holds(object) || slices.Contains(a.GoFirst, object.Address):
		case object.Module == "" && !goingFirst[object.Resource] && a.wholeBlockIsHeld(object):
			set[object.Resource] = true
		default:
			set[object.Address] = true
		}
	}
	maps.DeleteFunc(set, func(address string, _ bool) bool { return addr.BlockOf(address).Kind == addr.Ephemeral })
	return slices.Sorted(maps.Keys(set))
}

// wholeBlockIsHeld reports whether an object's block is deferred, so that one flag can stand for all its instances.
func (a *Attempt) wholeBlockIsHeld(object engine.Object) bool {
	d := a.held[object.Address]
	return d != nil && d.Block != nil && d.Block.Address == addr.BlockOf(object.Address)
}

// everything lists all that could be planned: the blocks, and the objects that none declares.
func (a *Attempt) everything() (addresses []string) {
	g := a.Layout.Graph
	if a.Selection.Has()(outputAnchor) {
		addresses = append(addresses, outputAnchor.String())
	}
	for _, b := range g.Blocks {
		if b.HasObjects() {
			addresses = append(addresses, b.Address.String())
		}
	}
	for _, object := range a.objects() {
		if g.Declared(addr.BlockOf(object.Address)) == nil {
			addresses = append(addresses, object.Address)
		}
	}
	for _, move := range a.Layout.moves().now { // the engine refuses a move whose ends are not both in the plan
		if move.To != "" && slices.ContainsFunc(a.objects(), func(o engine.Object) bool { return addr.Within(o.Address, move.From) }) {
			addresses = append(addresses, move.From, move.To)
		}
	}
	return addresses
}

// targetsAndTheirNeeds lists the user's targets, and what their waits need first.
func (a *Attempt) targetsAndTheirNeeds() []string {
	addresses := a.targetAddresses()
	for b := range a.Layout.Needed(a.Layout.Relevant) {
		if b.HasObjects() {
			addresses = append(addresses, b.Address.String())
		}
	}
	return addresses
}

// allow makes -target flags of addresses, without what is deferred or held.
func (a *Attempt) allow(addresses []string) []string {
	g, partial := a.Layout.Graph, a.partlyPlanned()
	heldIn := map[addr.Block][]string{}
	for address := range a.held {
		heldIn[addr.BlockOf(address)] = append(heldIn[addr.BlockOf(address)], address)
	}
	allowed := slices.Clone(a.GoFirst)
	for _, address := range addresses {
		block := addr.BlockOf(address)
		switch b := g.Declared(block); {
		case b != nil && a.Layout.ofBlock[b] != nil:
		case b == nil && (slices.Contains(a.Selection.Stubs, block) || slices.ContainsFunc(heldIn[block], func(held string) bool { return addr.Within(held, address) })):
		case b != nil && partial[b]:
			allowed = append(allowed, a.instancesOf(b, address)...)
		default:
			allowed = append(allowed, address)
		}
	}
	for _, carrier := range a.Selection.Carriers {
		if len(a.Inner) == 0 || !slices.ContainsFunc(g.Lookup(carrier.Probes[0].Reads), func(b *graph.Block) bool { return partial[b] }) {
			allowed = append(allowed, carrier.Address.String())
		}
	}
	if len(allowed) == 0 {
		return []string{nothing}
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

// partlyPlanned gives the blocks that cannot be targeted as a whole, because part of them is held.
func (a *Attempt) partlyPlanned() map[*graph.Block]bool {
	partial := a.Layout.Downstream(a.modulesThatWait()...)
	maps.Copy(partial, a.blocksWithKept())
	return partial
}

// instancesOf lists what can be targeted within an address of such a block. The last plan has told
// which instances there are, and how far the engine gets.
func (a *Attempt) instancesOf(b *graph.Block, address string) (instances []string) {
	for _, change := range a.Reachable {
		instances = append(instances, change.Address)
	}
	if len(a.Inner) == 0 && b.Address.Kind == addr.Resource {
		for _, object := range a.objects() {
			instances = append(instances, object.Address)
		}
		// Named by instance, a block that is only needed by a target keeps its other instances too.
		instances = append(instances, b.Address.String()+`["firn--none"]`)
	}
	return slices.DeleteFunc(instances, func(instance string) bool { return !addr.Within(instance, address) || a.IsHeld(instance) })
}
