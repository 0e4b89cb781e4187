// Package check finds the mistakes that lowering does not, before the engine runs.
//
// Lowering reports only what it cannot write. The checks here compare what it has written with what is
// allowed. Those in package contract read the Nix values beside the providers' schemas, since they
// also look into values that are late. The others read the graph.
package check

import (
	"cmp"
	"slices"

	"firn/internal/check/contract"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/source/config"
)

// All adds the findings of every check to those of lowering, and puts them in the order of their places.
func All(c *config.Config, g *graph.Graph, lowering diag.List) diag.List {
	failed := map[diag.Range]bool{}
	for _, d := range lowering {
		failed[d.Range] = failed[d.Range] || d.Severity == diag.Error
	}
	// Lowering has its own words for what it cannot write, such as a string in place of a block.
	found := slices.DeleteFunc(contract.Check(c), func(d *diag.Diagnostic) bool { return failed[d.Range] })
	all := slices.Concat(lowering, contract.Overrides(c), checkTiers(c, g), found).Unique()
	slices.SortStableFunc(all, func(a, b *diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Range.File, b.Range.File), cmp.Compare(a.Range.Line, b.Range.Line))
	})
	return all
}
