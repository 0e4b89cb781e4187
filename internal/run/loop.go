package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/nix/eval"
	"firn/internal/rounds"
	"firn/internal/rounds/forecast"
	"firn/internal/run/folder"
)

// maxRounds stops a configuration that declares another layer with each one.
const maxRounds = 100

// Request is what to plan.
type Request struct {
	Destroy, RefreshOnly, NoRefresh bool
	Targets, Excludes, Replace      []string
	Common                          engine.Common
	// AllowDestroy matches what a later round may delete or replace under the approval of the forecast.
	AllowDestroy forecast.Allowed
	// Unattended says that nobody is asked to approve a round.
	Unattended bool
	// PolicyCommands are those that the UI vets each round with. A saved plan requires them again.
	PolicyCommands []string
}

// Round is one plan.
type Round struct {
	Number   int
	PlanFile string
	Result   *engine.Result
	Deferred []rounds.Deferred
	// GoFirst are destroyed now, and created again next round if still declared.
	GoFirst  []string
	Warnings diag.List
	// AllowDestroy is that of the request, if anything waits. MayDestroy are the objects that it matches.
	AllowDestroy forecast.Allowed
	MayDestroy   []string
	// Outside are the changes that an approved forecast does not cover.
	Outside []forecast.Outside
	NixOS

	attempt *attempt
}

// Complete reports whether nothing waits.
func (r *Round) Complete() bool { return len(r.Deferred) == 0 }

// UI shows rounds, and gets their approval.
type UI interface {
	Event(engine.Event)
	// Vet may refuse a round before it is shown or saved, or before a saved one is applied.
	Vet(context.Context, *Round) error
	Planned(context.Context, *Round) error
	// Compared tells of a round that has been compared with the approved forecast.
	Compared(*Round)
	// Approve is called only for a round that has changes.
	Approve(context.Context, *Round) (Answer, error)
	Applied(*Round, *engine.Result)
	Warn(*diag.Diagnostic)
}

// Loop is one command's way through the rounds.
type Loop struct {
	folder  *folder.Folder
	request Request
	ui      UI
	// replace is what -replace named and no round has replaced yet.
	replace []string
	missed  map[string][]*eval.Leaf
	history rounds.History
	number  int
	// approved is the forecast that the user has approved, or nil.
	approved *forecast.Approval
	// wentFirst are the objects that rounds have destroyed for a later one to make again, each as the user would write it.
	wentFirst map[string]string
}

// NewLoop makes a loop that has planned nothing yet.
func NewLoop(f *folder.Folder, request Request, ui UI) *Loop {
	return &Loop{folder: f, request: request, ui: ui, replace: request.Replace, missed: map[string][]*eval.Leaf{}, history: rounds.NewHistory(), wentFirst: map[string]string{}}
}

// Plan makes the first round's plan and shows it. If out is not empty, it saves the plan there.
func Plan(ctx context.Context, f *folder.Folder, request Request, out string, ui UI) (*Round, error) {
	l := NewLoop(f, request, ui)
	round, err := l.Plan(ctx)
	if err == nil && out != "" {
		round.Warnings = append(round.Warnings, warnOfGap(round)...)
		err = l.save(round, out)
	}
	if err != nil {
		return nil, err
	}
	return round, ui.Planned(ctx, round)
}

// Converge plans and applies rounds until nothing waits. If it comes to a round that is not covered and
// that nobody can be asked about, it gives what still waits.
func (l *Loop) Converge(ctx context.Context) ([]rounds.Deferred, error) {
	return l.converge(ctx, nil, l.ask)
}

// converge runs the rounds that follow previous, which may be nil.
func (l *Loop) converge(ctx context.Context, previous *Round, approve approver) ([]rounds.Deferred, error) {
	for range maxRounds {
		round, err := l.Plan(ctx)
		if err != nil {
			return nil, err
		}
		if previous != nil && !round.Complete() && progress(round) == progress(previous) {
			return nil, round.attempt.Stuck("the last round was applied, but the same changes are planned again", round.Deferred)
		}
		again, err := l.settle(ctx, round, approve)
		if errors.Is(err, ErrDeclined) || errors.Is(err, errPending) {
			l.warnOfMissing()
		}
		if errors.Is(err, errPending) && !previous.Complete() {
			return previous.Deferred, nil
		} else if err != nil || !again {
			return nil, err
		}
		previous = round
	}
	return nil, diag.Errorf(diag.Range{}, "something still waits after %d rounds", maxRounds).
		WithFix("Run `firn plan` to see what. Check whether each round declares objects that the next must wait for.")
}

// settle shows a round, has it approved and applies it. It reports whether another must follow.
func (l *Loop) settle(ctx context.Context, round *Round, approve approver) (bool, error) {
	if l.mayApplyWhileShowing(round) {
		return l.applyWhileShowing(ctx, round, approve)
	}
	if err := l.present(ctx, round, approve); err != nil {
		return false, err
	}
	// Even an empty plan is applied: it stores what data sources read, and new dependencies.
	return l.Apply(ctx, round)
}

func (l *Loop) present(ctx context.Context, round *Round, approve approver) error {
	if err := l.ui.Planned(ctx, round); err != nil || !round.Result.HasChanges {
		return err
	}
	return approve(ctx, round)
}

// progress describes a round, so that one which only repeats the last can be told.
func progress(round *Round) string {
	var parts []string
	for _, d := range round.Deferred {
		parts = append(parts, fmt.Sprint(d.Address, d.WaitsFor))
	}
	for _, change := range round.Result.Changes {
		parts = append(parts, change.Action+" "+change.Address)
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

// Apply applies a round that Plan gave, and reports whether another must follow.
func (l *Loop) Apply(ctx context.Context, round *Round) (bool, error) {
	return l.apply(ctx, round, l.ui)
}

func (l *Loop) apply(ctx context.Context, round *Round, ui UI) (bool, error) {
	a := round.attempt
	a.evaluation.Callbacks.Start(nil)
	for _, address := range round.GoFirst {
		l.wentFirst[address] = round.Display(address)
	}
	for _, address := range a.ReplaceLater {
		l.history.Owed[address] = true
	}
	result, err := l.folder.Session().Apply(ctx, round.PlanFile, l.request.Common, func(e engine.Event) {
		if e.Kind == engine.Completed && (e.Action == "create" || e.Action == "update") {
			l.history.Done[e.Address] = true
		}
		ui.Event(e)
	})
	l.folder.ForgetState()
	if result == nil {
		return false, err
	} else if (l.request.RefreshOnly || !round.Result.HasChanges) && slices.ContainsFunc(result.Diagnostics, engine.OfKind(engine.NothingToApply)) {
		result = &engine.Result{}
	}
	ui.Applied(round, result)
	problems := a.locate(result.Diagnostics)
	if err != nil {
		return false, errors.Join(err, problems.Err())
	}
	l.replace = slices.DeleteFunc(slices.Clone(l.replace), func(address string) bool { return a.replaces(address, round) })
	if result.Failed && l.learnMissed(a) {
		return true, nil
	} else if result.Failed {
		return false, problems
	}
	for _, warning := range problems {
		l.folder.WarnOnce(warning)
	}
	if !round.Complete() && !l.request.RefreshOnly {
		return true, nil
	}
	return false, l.folder.Applied(ctx)
}

// learnMissed takes over the leaves that callbacks lacked, and reports whether any is new.
func (l *Loop) learnMissed(a *attempt) bool {
	learned := false
	l.missed = maps.Clone(l.missed) // the attempt keeps those that it was made with
	for key, leaves := range a.evaluation.Callbacks.Missed() {
		for _, leaf := range leaves {
			if !slices.ContainsFunc(l.missed[key], func(other *eval.Leaf) bool { return other.Key == leaf.Key }) {
				l.missed[key], learned = append(slices.Clip(l.missed[key]), leaf), true
			}
		}
	}
	return learned
}
