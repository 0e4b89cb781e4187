package run

import (
	"slices"

	"firn/internal/diag"
)

// AllWarnings gives the round's own warnings, and then those of the evaluation that it was planned from.
func (r *Round) AllWarnings() diag.List {
	all := slices.Clone(r.Warnings)
	if r.attempt != nil {
		all = append(all, r.attempt.evaluation.Diagnostics...)
	}
	return all.Unique()
}
