package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"firn/internal/diag"
)

// Answer is what the user says to a round.
type Answer uint8

// The answers.
const (
	Declined Answer = iota
	ThisRound
	// AllCovered also approves the later rounds that this round's forecast covers.
	AllCovered
	// Unanswered says that nobody can be asked about a round that the approved forecast does not cover.
	Unanswered
)

var (
	// ErrDeclined says that a round was not approved.
	ErrDeclined = errors.New("the plan was not approved")
	// errPending says that a round goes beyond what was approved beforehand, and is left for another apply.
	// The user sees it only if nothing was known to wait.
	errPending = diag.Errorf(diag.Range{}, "the plan was applied only in part: a value needed more than had been foreseen").WithFix("Make a new plan.")
)

// approver decides whether to apply a round that has changes. Its error says why not.
type approver func(context.Context, *Round) error

// ask has the user approve a round, unless a forecast that they approved covers it.
func (l *Loop) ask(ctx context.Context, round *Round) (err error) {
	if l.approved != nil {
		if round.Outside, err = l.outside(ctx, round); err != nil {
			return err
		}
		if l.ui.Compared(round); len(round.Outside) == 0 {
			return nil
		}
	}
	switch answer, err := l.ui.Approve(ctx, round); {
	case err != nil:
		return err
	case answer == Declined:
		return ErrDeclined
	case answer == Unanswered:
		return errPending
	case answer == AllCovered:
		l.approved = round.approval()
	}
	return nil
}

// onlyCreations approves the rounds that -continue goes through.
func (l *Loop) onlyCreations(_ context.Context, round *Round) error {
	i := slices.IndexFunc(round.Result.Changes, altersExisting)
	if i < 0 {
		return nil
	}
	l.ui.Warn(diag.Warnf(diag.Range{}, "round %d was not applied: it would %s %s, and -continue only creates",
		round.Number, round.Result.Changes[i].Action, round.Display(round.Result.Changes[i].Address)).WithFix("Make a new plan, and apply that."))
	return errPending
}

// warnOfGap says beforehand that a saved plan may stop while some objects are gone.
func warnOfGap(round *Round) diag.List {
	if len(round.GoFirst) == 0 {
		return nil
	}
	return diag.List{diag.Warnf(diag.Range{}, "this plan destroys %s, and only a later round makes it again", written(round.attempt.Layout.Graph, round.GoFirst)).
		WithDetail("Applied by itself, the plan stops in between. So does -continue if that round does more than create, and -approve-forecast if it is not covered.").
		WithFix("Be ready to plan and apply again at once.")}
}

// warnOfMissing names the objects that went first and have not been made again, when the apply stops.
func (l *Loop) warnOfMissing() {
	var missing []string
	for _, address := range slices.Sorted(maps.Keys(l.wentFirst)) {
		if !l.history.Done[address] {
			missing = append(missing, l.wentFirst[address])
		}
	}
	if len(missing) > 0 {
		l.ui.Warn(diag.Warnf(diag.Range{}, "%s is destroyed, and has not been made again", strings.Join(missing, ", ")).WithFix("Plan and apply again."))
	}
}
