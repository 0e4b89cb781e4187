package converge

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/lower"
)

// nothing is an address that no object has.
const nothing = "terraform_data.firn--none"

// selection is the -exclude or -target flags that keep a plan to what does not wait.
func selection(a *attempt, targeted, canExclude bool) engine.PlanOptions {
	switch {
	case targeted:
		return engine.PlanOptions{Targets: allow(a, usersSelection(a))}
	case len(a.waiting())+len(a.holding)+len(a.Inner)+len(a.files.Stubs) == 0:
		return engine.PlanOptions{}
	// Excluding one instance of a declared block would exclude all that reads the block.
	case canExclude && len(a.Kept) == 0:
		return engine.PlanOptions{Excludes: excludes(a)}
	}
	return engine.PlanOptions{Targets: allow(a, everything(a))}
}

// excludes always has an entry, since a plan with none would delete the outputs that wait.
func excludes(a *attempt) []string {
	set := map[string]bool{lower.Placeholder: true}
	for _, stub := range a.files.Stubs {
		if stub.Kind.HasType() || stub.Kind == addr.Module {
			set[stub.String()] = true
		}
	}
	for _, w := range a.layout.AllWaits() {
		if u := w.Unit; u != nil && u.Block == nil && (u.Address.Kind == addr.Resource || u.Address.Kind == addr.Data || u.Address.Kind == addr.Module) {
			set[u.Address.String()] = true
		}
	}
	for _, inner := range a.Inner {
		set[inner.Address] = true
	}
	goingFirst := map[string]bool{}
	for _, address := range a.GoFirst {
		goingFirst[addr.WithoutKeys(address)] = true
	}
	for _, object := range a.state.Objects {
		switch held := a.holding[object.Address] != nil || slices.ContainsFunc(a.Inner, func(inner Deferred) bool { return innerHolds(inner, object) }); {
		case !held || slices.Contains(a.GoFirst, object.Address):
		case object.Module == "" && !goingFirst[object.Resource] && a.wholeBlockHeld(object):
			set[object.Resource] = true
		default:
			set[object.Address] = true
		}
	}
	maps.DeleteFunc(set, func(address string, _ bool) bool { return addr.BlockOf(address).Kind == addr.Ephemeral })
	return slices.Sorted(maps.Keys(set))
}

// wholeBlockHeld reports whether an object's block waits, so that one flag can stand for all its instances.
func (a *attempt) wholeBlockHeld(object engine.Object) bool {
	u := a.holding[object.Address]
	return u != nil && u.Unit != nil && u.Unit.Address == addr.BlockOf(object.Address)
}

// everything lists all that could be planned: the blocks, and the objects that none declares.
func everything(a *attempt) []string {
	var addresses []string
	for _, u := range a.layout.Program.Units {
		if isPlanned(u) {
			addresses = append(addresses, u.Address.String())
		}
	}
	for _, object := range a.state.Objects {
		if declared(a.layout.Program, addr.BlockOf(object.Address)) == nil {
			addresses = append(addresses, object.Address)
		}
	}
	now, _ := a.layout.Moves()
	for _, move := range now { // the engine refuses a move whose ends are not both in the plan
		if move.To != "" && slices.ContainsFunc(a.state.Objects, func(o engine.Object) bool { return addr.Within(o.Address, move.From) }) {
			addresses = append(addresses, move.From, move.To)
		}
	}
	return addresses
}

func isPlanned(u *lower.Unit) bool {
	return u.Address.Kind == addr.Resource || u.Address.Kind == addr.Data || u.Address.Kind == addr.Module
}

// usersSelection is the user's targets, and what their waits need first.
func usersSelection(a *attempt) []string {
	addresses := slices.Clone(a.targets)
	for u := range a.layout.Upstream(a.layout.Waits) {
		if isPlanned(u) {
			addresses = append(addresses, u.Address.String())
		}
	}
	return addresses
}

// allow makes -target flags of addresses, without what waits or is held.
func allow(a *attempt, addresses []string) []string {
	program := a.layout.Program
	// Of these only the changes that the last plan showed can be had: it has told which instances
	// there are, and how far it gets.
	var inner []*lower.Unit
	for _, wait := range a.Inner {
		inner = append(inner, program.Unit(addr.BlockOf(wait.Address)))
	}
	partial := a.layout.Downstream(inner)
	for address := range a.Kept {
		partial[program.Unit(addr.BlockOf(address))] = true
	}
	heldIn := map[addr.Block][]string{}
	for address := range a.holding {
		heldIn[addr.BlockOf(address)] = append(heldIn[addr.BlockOf(address)], address)
	}
	set := map[string]bool{}
	for _, address := range addresses {
		block := addr.BlockOf(address)
		u := declared(program, block)
		switch {
		case u != nil && a.layout.Waiting(u) != nil:
		case u == nil && (slices.Contains(a.files.Stubs, block) || slices.ContainsFunc(heldIn[block], func(held string) bool { return addr.Within(held, address) })):
		case u != nil && partial[u]:
			for _, change := range a.Reachable {
				if addr.Within(change.Address, address) && !a.isHeld(change.Address) {
					set[change.Address] = true
				}
			}
			if len(a.Inner) == 0 && u.Address.Kind == addr.Resource {
				// Named by instance, a block that is only needed by a target keeps its other instances too.
				set[u.Address.String()+`["firn--none"]`] = true
				for _, object := range a.state.Objects {
					if addr.Within(object.Address, address) && !a.isHeld(object.Address) {
						set[object.Address] = true
					}
				}
			}
		default:
			set[address] = true
		}
	}
	for _, address := range a.GoFirst {
		set[address] = true
	}
	for carrier, reads := range a.files.Carriers {
		if len(a.Inner) == 0 || !slices.ContainsFunc(reads, func(b addr.Block) bool { return partial[program.Unit(b)] }) {
			set[carrier] = true
		}
	}
	if len(set) == 0 { // no flag at all would mean everything
		set[nothing] = true
	}
	return slices.Sorted(maps.Keys(set))
}

func (a *attempt) isHeld(address string) bool {
	if a.holding[address] != nil {
		return true
	}
	return len(a.Inner) > 0 && slices.ContainsFunc(a.state.Objects, func(object engine.Object) bool {
		return object.Address == address && slices.ContainsFunc(a.Inner, func(inner Deferred) bool { return innerHolds(inner, object) })
	})
}

// flattenTargets gives the engine's addresses for the user's. A Nix module stands for its blocks,
// and for what the state has under its name.
func (a *attempt) flattenTargets(targets []string) ([]string, error) {
	var addresses []string
	for _, target := range targets {
		flat, pattern, err := a.flatten(target)
		if err != nil {
			return nil, diag.Errorf(diag.Range{}, "-target: %v", err)
		} else if flat != "" {
			addresses = append(addresses, flat)
			continue
		}
		for _, u := range a.pass.Program.Units {
			if isPlanned(u) && pattern.Matches(u.Address) && u.Block != nil && u.Block.Scope.Parent != nil {
				addresses = append(addresses, u.Address.String())
			}
		}
		for _, object := range a.state.Objects {
			if b := addr.BlockOf(object.Address); pattern.Matches(b) && declared(a.pass.Program, b) == nil {
				addresses = append(addresses, object.Address)
			}
		}
	}
	return addresses, nil
}
