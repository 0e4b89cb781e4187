package run

import (
	"context"

	"firn/internal/graph"
)

// rescue looks for a way to keep the plan of an attempt whose facts it has refuted. next is the attempt
// with the observed facts. It gives the attempt that the plan stands for, or nil.
func (p *planner) rescue(ctx context.Context, planned, next *attempt, changed []*graph.Probe) (*attempt, error) {
	next = p.newAttempt(next.evaluation, planned.Amendments)
	if len(changed) == 0 || !planned.HasShapeOf(next.Attempt) {
		return nil, nil
	}
	next.evaluation.Callbacks.Start(next.Unsettled)
	if planned.HasValuesOf(next.Attempt) && next.evaluation.Callbacks.Agrees(ctx, planned.evaluation.Callbacks) {
		// It would be the very same plan, and its apply should see the newer values.
		next.Targets, next.Report, next.planFile = planned.Targets, planned.Report, planned.planFile
		return next, next.prepare(ctx, p.folder)
	}
	if planned.AreUnsteady(changed) {
		return planned, nil
	}
	return nil, nil
}
