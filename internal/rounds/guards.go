package rounds

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/pieces"
)

// The engine takes an object's guards from its block, which an instance that is dropped still has. A
// Nix module's instance takes its blocks with it, so firn writes those back, without instances.

// hasFormerGuards reports whether the graph has guards that the engine would not see by itself.
func hasFormerGuards(g *graph.Graph) bool {
	return slices.ContainsFunc(g.Varying, func(v graph.Varying) bool {
		return v.Repeated && (v.Templates.Partial || slices.ContainsFunc(v.Templates.List, func(t graph.Template) bool {
			// A block that is only emptied is written with those that it can have.
			inNixModule := !v.Patterns[0].Exact || !slices.Equal(t.Name, pieces.Text{v.Patterns[0].Name})
			return !t.Block.Guards.Known() || inNixModule && mayHaveGuards(t.Block)
		}))
	})
}

func mayHaveGuards(b *graph.Block) bool {
	isGuarded := func(r graph.InnerResource) bool { return r.Guards.Any() || !r.Guards.Known() }
	return b.Guards.Any() || b.Address.Kind == addr.Module && (b.Inside == nil || slices.ContainsFunc(slices.Collect(maps.Values(b.Inside)), isGuarded))
}

// addFormer adds the block of each object that is about to be destroyed with its module's instance.
func (a *Attempt) addFormer(s *selector) {
	g := a.Layout.Graph
	if !hasFormerGuards(g) {
		return
	}
	moves := a.Layout.allMoves()
	for _, object := range a.objects() {
		address := addr.BlockOf(object.Address)
		if moved, removed := graph.Destination(object.Address, moves); removed || moved != object.Address || address.Kind != addr.Resource ||
			s.has[address] || a.holds(object) || g.Block(address) != nil {
			continue
		}
		if b := g.Former(address); b != nil && b.InNix && b.Guards.Any() && a.Layout.deferralOfProvider(object) == nil {
			s.add(emptied(b))
		}
	}
}

// unguarded visits each object that the plan deletes with its block or its last instance, with those
// of its guards that the engine was not given.
func (r *review) unguarded(visit func(object engine.Object, guards graph.Guards, at diag.Range)) {
	g := r.Layout.Graph
	for _, object := range r.objects() {
		address, removed := graph.Destination(object.Address, r.Layout.moves().now)
		if removed || r.plan.action[object.Address] != "delete" || object.Data || object.Deposed || slices.Contains(r.GoFirst, object.Address) {
			continue
		}
		declared := g.Declared(addr.BlockOf(address))
		b := cmp.Or(declared, g.Former(addr.BlockOf(address)))
		if b == nil || declared != nil && (!b.IsEmpty() || b.FixedValue("source") != nil) {
			continue
		}
		guards := codeIn(b, addr.WithoutKeys(address)).guards
		if b.Address.Kind == addr.Resource { // these were written
			guards.PreventDestroy = false
		}
		visit(object, guards, cmp.Or(guards.At.Range, b.At))
	}
}

// Unguarded refuses each deletion of an object whose code has a guard that the engine could not be given.
func (a *Attempt) Unguarded() (refusals diag.List) {
	a.newReview().unguarded(func(object engine.Object, guards graph.Guards, at diag.Range) {
		const howToGoOn = "To destroy it under its guards, declare it again and run `firn destroy -target=%s` first."
		switch address := a.display(object.Address); {
		case guards.PreventDestroy:
			refusals = append(refusals, diag.Errorf(at, "%s has prevent_destroy, but is no longer declared", address).
				WithFix("Declare it again. If it may go, turn prevent_destroy off."))
		case guards.MayPreventDestroy:
			refusals = append(refusals, diag.Errorf(at, "%s is no longer declared, and its prevent_destroy depends on a value that went with it", address).
				WithDetail("firn cannot tell whether it may be destroyed.").WithFix(howToGoOn, shellWord(address)))
		case guards.Unwritable:
			refusals = append(refusals, diag.Errorf(at, "%s is no longer declared, and its destroy provisioner cannot be written without it", address).
				WithDetail("It would be destroyed without that provisioner.").WithFix(howToGoOn, shellWord(address)))
		}
	})
	return refusals
}

// goneWithTheirBlock lists the objects that the plan deletes because late data no longer declares their
// block, which has guards. As in the engine, only an instance leaves its guards behind.
func (r *review) goneWithTheirBlock() (addresses []string) {
	g := r.Layout.Graph
	for _, change := range r.Result.Changes {
		address := addr.BlockOf(change.Address)
		isGuarded := func(t graph.Template) bool {
			return t.Matches(address) && (t.Block.Guards.Any() || t.Block.Guards.MayPreventDestroy || t.Block.Guards.Unwritable)
		}
		if change.Action == "delete" && g.Declared(address) == nil && !slices.Contains(r.GoFirst, change.Address) && g.Former(address) == nil &&
			slices.ContainsFunc(g.Varying, func(v graph.Varying) bool { return !v.Repeated && slices.ContainsFunc(v.Templates.List, isGuarded) }) {
			addresses = append(addresses, change.Address)
		}
	}
	return addresses
}

// shellWord quotes an address for a command line.
func shellWord(address string) string { return "'" + strings.ReplaceAll(address, "'", `'\''`) + "'" }

// destroyedUnseen lists the objects that the plan deletes without knowing whether they had guards.
func (r *review) destroyedUnseen() (addresses []string) {
	r.unguarded(func(object engine.Object, guards graph.Guards, _ diag.Range) {
		if guards.Unseen {
			addresses = append(addresses, object.Address)
		}
	})
	return addresses
}
