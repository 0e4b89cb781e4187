package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
)

// History is what the earlier rounds of one apply have done.
type History struct {
	// Done holds the addresses of the objects that they created or changed.
	Done map[string]bool
	// Frozen holds the resources that a later plan wanted to change again, as one with timestamp() does.
	// The engine is told to ignore their changes for the rest of the apply.
	Frozen map[addr.Block]bool
	// Owed holds the objects whose triggers they set off, and that were held then.
	Owed map[string]bool
}

// NewHistory is the history before the first round.
func NewHistory() History {
	return History{Done: map[string]bool{}, Frozen: map[addr.Block]bool{}, Owed: map[string]bool{}}
}

// Owing lists the objects to replace in this round for the sake of an earlier one.
func (a *Attempt) Owing() (addresses []string) {
	for _, stored := range slices.Sorted(maps.Keys(a.Owed)) {
		if address, _ := graph.Destination(stored, a.Layout.allMoves()); !a.Done[address] && !a.IsHeld(stored) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// repeated lists the objects that the plan changes for a second time in this apply, or fails to.
func (a *Attempt) repeated() (addresses []string) {
	for _, change := range a.Result.Changes {
		if (change.Action == "update" || change.Action == "replace") && a.Done[change.Address] {
			addresses = append(addresses, change.Address)
		}
	}
	for _, d := range a.Result.Diagnostics {
		if d.Kind == engine.DestroyPrevented && a.Done[d.Subject] {
			addresses = append(addresses, d.Subject)
		}
	}
	return addresses
}

// ToFreeze lists the resources that must be frozen before this round is planned again. Those in an
// engine module cannot be.
func (a *Attempt) ToFreeze() (blocks []addr.Block) {
	for _, address := range a.repeated() {
		if b := addr.BlockOf(address); b.Kind == addr.Resource && !a.Frozen[b] && !slices.Contains(blocks, b) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// freeze has the engine ignore every change of some resources.
func (s *selector) freeze(frozen map[addr.Block]bool) {
	for _, address := range slices.SortedFunc(maps.Keys(frozen), addr.Compare) {
		s.amend(address, func(meta *graph.Body) *graph.Body { return withLifecycle(meta, "ignore_changes", graph.Keyword("all")) })
	}
}
