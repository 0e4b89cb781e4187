package rounds

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
)

// stakes says which held object each kind of change could affect.
type stakes struct {
	// byDependency has an object for each resource that any depends on, and byBlock for each block
	// that the code of any reads.
	byDependency map[string]string
	byBlock      map[*graph.Block]string
	// byType has an undeclared object of each type. A new object of that type may be the same thing
	// under another name, which deleting the old one in a later round would delete too.
	byType map[string]string
	// awaited has the same for the types of which a new object is postponed for that. An old one that it
	// may succeed stays until then too.
	awaited map[string]string
	// protected is one with prevent_destroy, or "". A later round may be refused for its sake, and
	// nothing should have been destroyed by then.
	protected string
}

func (r *review) stakes() stakes {
	s := stakes{byDependency: map[string]string{}, byBlock: map[*graph.Block]string{}, byType: map[string]string{}, awaited: map[string]string{}}
	g, seen := r.Layout.Graph, map[addr.Block]bool{}
	for _, object := range r.atStake {
		for _, dependency := range object.Dependencies {
			s.byDependency[dependency] = object.Address
		}
		address := addr.BlockOf(object.Address)
		if b := g.Declared(address); b == nil || b.Wait != nil {
			s.byType[object.Type] = object.Address
		}
		code := r.codeOf(object)
		if code.mayBeProtected() {
			s.protected = object.Address
		}
		if !seen[address] {
			seen[address] = true
			for b := range g.Upstream(g.Lookup(code.reads)) {
				s.byBlock[b] = object.Address
			}
		}
	}
	for _, change := range r.Result.Changes {
		if parsed, _ := addr.Parse(change.Address); change.Action == "create" && !r.needed[g.Declared(addr.BlockOf(change.Address))] {
			s.awaited[parsed.Type] = s.byType[parsed.Type]
		}
	}
	return s
}

// affectedBy is a held object that a change could affect, or "". b declares the object that changes, if anything does.
func (s stakes) affectedBy(change engine.Change, b *graph.Block) string {
	switch parsed, _ := addr.Parse(change.Address); {
	case change.Action == "create":
		return s.byType[parsed.Type]
	case b == nil && s.awaited[parsed.Type] != "":
		return s.awaited[parsed.Type]
	case change.Action != "update" && !destroys(change):
		return ""
	case s.protected != "" && destroys(change):
		return s.protected
	}
	return cmp.Or(s.byDependency[addr.WithoutKeys(change.Address)], s.byDependency[addr.WithoutKeys(change.PreviousAddress)], s.byBlock[b])
}

// postpone leaves each change for later that no shape needs, and that could affect a held object.
func (r *review) postpone() (amended bool) {
	if len(r.Layout.Relevant)+len(r.Inner) == 0 {
		return false
	}
	g, s := r.Layout.Graph, r.stakes()
	for _, change := range r.Result.Changes {
		b := g.Declared(addr.BlockOf(change.Address))
		if !change.Alters() || r.needed[b] || slices.Contains(r.GoFirst, change.Address) || b != nil && r.Layout.ofBlock[b] != nil {
			continue
		}
		affected := s.affectedBy(change, b)
		switch {
		case affected != "" && b == nil && r.held[affected] != nil && !r.Kept[change.Address]:
			r.next.Kept[change.Address], amended = true, true
		case affected != "" && b != nil:
			r.next.Postponed[b.Address.String()], amended = []string{r.nameOfHolder(affected)}, true
		case b != nil && b.Unsteady: // a later round could not keep it from changing again
			r.next.Postponed[b.Address.String()], amended = []string{lastRound}, true
		}
	}
	return amended
}

// lastRound is what something waits for if it has no value to wait for.
const lastRound = "the last round"

// nameOfHolder names what holds the object at an address.
func (a *Attempt) nameOfHolder(address string) string {
	if d := a.held[address]; d != nil {
		return d.Display
	}
	return addr.WithoutKeys(address)
}

// keepDependencies holds an instance that a needed block drops, while a held object depends on that block.
// It refuses the plan where the engine cannot hold it.
func (r *review) keepDependencies() (amended bool, err error) {
	dependant := map[string]string{}
	for _, object := range r.heldObjects() {
		for _, dependency := range object.Dependencies {
			dependant[dependency] = object.Address
		}
	}
	for _, object := range r.objects() {
		isDropped := r.plan.action[object.Address] == "delete" && !object.Deposed && !object.Data && !slices.Contains(r.GoFirst, object.Address)
		if !isDropped || dependant[object.Resource] == "" || r.held[object.Address] != nil && !r.Kept[object.Address] {
			continue
		}
		address, _ := graph.Destination(object.Address, r.Layout.moves().now)
		b := r.Layout.Graph.Declared(addr.BlockOf(address))
		// The engine leaves out no object that moves. For the others, the last plan was the attempt.
		if b != nil && (address != object.Address || r.Kept[object.Address]) {
			return false, diag.Errorf(b.At, "%s is no longer declared, but %s may need it until a later round", r.display(object.Address), r.display(dependant[object.Resource])).
				WithDetail("The engine cannot keep it while it plans the rest of %s. So firn cannot show this plan to be safe, and nothing was changed.", b.Display).
				WithFix("Add the new instances in one apply, and drop the old ones in the next.")
		}
		if !r.Kept[object.Address] {
			r.next.Kept[object.Address], r.next.Reachable, amended = true, r.Result.Changes, true
			r.postponeReaders(b)
		}
	}
	return amended, nil
}

// postponeReaders is for a block with a kept instance, which the engine's own code would find among the others.
func (r *review) postponeReaders(b *graph.Block) {
	if b == nil {
		return
	}
	for _, reader := range r.Layout.readers[b] {
		if (reader.ReadOf(b.Address).ByName || len(b.RepeatedOver()) > 0) && !r.needed[reader] && r.Layout.ofBlock[reader] == nil {
			r.next.Postponed[reader.Address.String()] = []string{lastRound}
		}
	}
}

// blocksWithKept gives the declared blocks of which a dropped instance is held.
func (a *Attempt) blocksWithKept() map[*graph.Block]bool {
	blocks := map[*graph.Block]bool{}
	for address := range a.Kept {
		if b := a.Layout.Graph.Declared(addr.BlockOf(address)); b != nil {
			blocks[b] = true
		}
	}
	return blocks
}
