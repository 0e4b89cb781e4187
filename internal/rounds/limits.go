package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
)

// CheckLimits refuses the waits of AwaitInstances where maxTier bans rounds. Only a plan reveals
// these, since the engine itself decides the instances.
func (a *Attempt) CheckLimits(next *Amendments) error {
	var found diag.List
	check := func(address string) {
		if b := a.Layout.Graph.Block(addr.BlockOf(address)); b != nil && b.Limit.Bans(graph.RoundTier) {
			found = append(found, b.Limit.Refuse(b.At, "the engine needs a round to learn the instances of %s", a.Layout.Graph.Display(address)).
				WithFix("Take its for_each or count from values that the plan knows, or raise maxTier."))
		}
	}
	for _, address := range slices.Sorted(maps.Keys(next.Forced)) {
		if _, before := a.Forced[address]; !before {
			check(address)
		}
	}
	for _, inner := range next.Inner {
		check(inner.Address)
	}
	return found.Err()
}
