package run

import (
	"context"

	"firn/internal/run/folder"
)

// Evaluation is the project as the round was planned from it.
func (r *Round) Evaluation() *folder.Evaluation { return r.attempt.evaluation }

// PrepareDestroy writes the files for the engine's own plan to destroy everything. No policy sees that plan.
func PrepareDestroy(ctx context.Context, f *folder.Folder) error {
	a, err := fromState(ctx, f, folder.ToDestroy)
	if err == nil {
		_, err = a.prepareDestroy(ctx, f)
	}
	return err
}
