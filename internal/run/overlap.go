package run

import (
	"context"
	"slices"

	"firn/internal/engine"
)

// Showing a plan takes one more start of the engine and its providers. Where nobody waits to read
// the plan and nothing that exists is at stake, the apply starts meanwhile.

func altersExisting(c engine.Change) bool {
	return !slices.Contains([]string{"create", "read", "noop"}, c.Action)
}

// mayApplyWhileShowing is false for a round with a warning, which may be all that tells of an erased disk.
func (l *Loop) mayApplyWhileShowing(round *Round) bool {
	return l.request.Unattended && len(round.Result.Changes) > 0 && !slices.ContainsFunc(round.Result.Changes, altersExisting) &&
		len(round.Warnings) == 0 && engine.HasSpareMemory()
}

// applyWhileShowing is apply, with its output held back until the round has been presented.
func (l *Loop) applyWhileShowing(ctx context.Context, round *Round, approve approver) (bool, error) {
	shown := make(chan struct{})
	var notShown error
	go func() {
		defer close(shown)
		notShown = l.present(ctx, round, approve)
	}()
	again, err := l.apply(ctx, round, laterUI{l.ui, shown})
	<-shown
	if err != nil {
		return false, err
	}
	return again, notShown
}

// laterUI reports an apply only after its plan.
type laterUI struct {
	UI
	shown <-chan struct{}
}

func (u laterUI) Event(e engine.Event) {
	<-u.shown
	u.UI.Event(e)
}

func (u laterUI) Applied(round *Round, result *engine.Result) {
	<-u.shown
	u.UI.Applied(round, result)
}
