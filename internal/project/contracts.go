package project

import (
	"cmp"
	"slices"

	"firn/internal/check/contract"
	"firn/internal/diag"
)

// checkContracts adds the mistakes in the bodies of blocks, and puts all diagnostics in the order of their places.
func (pass *Pass) checkContracts() {
	failed := map[diag.Range]bool{}
	for _, d := range pass.Diagnostics {
		failed[d.Range] = failed[d.Range] || d.Severity == diag.Error
	}
	// Lowering has its own words for what it cannot write, such as a string in place of a block.
	found := slices.DeleteFunc(contract.Check(pass.Config), func(d *diag.Diagnostic) bool { return failed[d.Range] })
	pass.Diagnostics = slices.Concat(pass.Diagnostics, found).Unique()
	slices.SortStableFunc(pass.Diagnostics, func(a, b *diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Range.File, b.Range.File), cmp.Compare(a.Range.Line, b.Range.Line))
	})
}
