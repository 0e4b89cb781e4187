// Package converge runs rounds until nothing waits.
//
// A round is one engine plan and its apply. The plan is found by iteration (planner.go): evaluate
// with the last known values, plan, and compare the values that the shapes used with those that the
// plan observed. What may not be touched while something waits is decided in hold.go, what to tell
// the engine in selection.go, and whether its plan keeps to that in review.go. Those three are pure
// functions of the configuration, the state and what plans reported.
package converge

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
	"firn/internal/project"
)

// ErrDeclined says that a round was not approved.
var ErrDeclined = errors.New("the plan was not approved")

// maxRounds stops a configuration that declares another layer with each one.
const maxRounds = 100

// Request is what to plan.
type Request struct {
	Destroy, RefreshOnly, NoRefresh bool
	Targets, Replace                []string
	Common                          engine.Common
	// Unattended says that nobody is asked to approve a round.
	Unattended bool
}

// Deferred is something that a plan cannot list yet.
type Deferred struct {
	Address  string
	Position diag.Range
	WaitsFor []string
	// Held are the objects in the state that stay as they are because of it.
	Held []string
}

// Round is one plan.
type Round struct {
	Number   int
	PlanFile string
	Result   *engine.Result
	Deferred []Deferred
	// GoFirst are destroyed now, and created again next round if still declared.
	GoFirst  []string
	Warnings diag.List

	attempt *attempt
}

// Complete reports whether nothing waits.
func (r *Round) Complete() bool { return len(r.Deferred) == 0 }

// UI shows rounds, and gets their approval.
type UI interface {
	Event(engine.Event)
	Planned(context.Context, *Round) error
	// Approve is called only for a round that has changes.
	Approve(context.Context, *Round) (bool, error)
	Applied(*Round, *engine.Result)
	Warn(*diag.Diagnostic)
}

// run is one command's way through the rounds.
type run struct {
	project *project.Project
	request Request
	ui      UI
	// replace is what -replace named and no round has replaced yet.
	replace []string
	missed  map[string][]*eval.Leaf
	number  int
}

func newRun(p *project.Project, request Request, ui UI) *run {
	return &run{project: p, request: request, ui: ui, replace: request.Replace, missed: map[string][]*eval.Leaf{}}
}

// Plan makes the next round's plan and shows it. If out is not empty, it saves the plan there.
func Plan(ctx context.Context, p *project.Project, request Request, out string, ui UI) (*Round, error) {
	r := newRun(p, request, ui)
	round, err := r.plan(ctx)
	if err == nil && out != "" {
		err = r.save(round, out)
	}
	if err != nil {
		return nil, err
	}
	return round, ui.Planned(ctx, round)
}

// Apply plans and applies rounds until nothing waits.
func Apply(ctx context.Context, p *project.Project, request Request, ui UI) error {
	_, err := newRun(p, request, ui).converge(ctx, nil, ui.Approve)
	return err
}

// approval decides whether to apply a round that has changes.
type approval func(context.Context, *Round) (bool, error)

// converge runs the rounds that follow previous, which may be nil. If one is declined, it gives
// ErrDeclined and what waited before that.
func (r *run) converge(ctx context.Context, previous *Round, approve approval) ([]Deferred, error) {
	for range maxRounds {
		round, err := r.plan(ctx)
		if err != nil {
			return nil, err
		}
		if previous != nil && !round.Complete() && progress(round) == progress(previous) {
			return nil, round.attempt.stuck("the last round was applied, but the same changes are planned again", round.Deferred)
		}
		again, err := r.settle(ctx, round, approve)
		if errors.Is(err, ErrDeclined) && previous != nil {
			return previous.Deferred, err
		} else if err != nil || !again {
			return nil, err
		}
		previous = round
	}
	return nil, diag.Errorf(diag.Range{}, "something still waits after %d rounds", maxRounds).
		WithFix("Run `firn plan` to see what. Check whether each round declares objects that the next must wait for.")
}

// settle shows a round, has it approved and applies it. It reports whether another must follow.
func (r *run) settle(ctx context.Context, round *Round, approve approval) (bool, error) {
	if r.mayApplyWhileShowing(round) {
		return r.applyWhileShowing(ctx, round, approve)
	}
	if err := r.present(ctx, round, approve); err != nil {
		return false, err
	}
	// Even an empty plan is applied: it stores what data sources read, and new dependencies.
	return r.apply(ctx, round, r.ui)
}

func (r *run) present(ctx context.Context, round *Round, approve approval) error {
	if err := r.ui.Planned(ctx, round); err != nil || !round.Result.HasChanges {
		return err
	}
	approved, err := approve(ctx, round)
	if err == nil && !approved {
		return ErrDeclined
	}
	return err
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

// apply applies a round, and reports whether another must follow.
func (r *run) apply(ctx context.Context, round *Round, ui UI) (bool, error) {
	a := round.attempt
	result, err := r.project.Session().Apply(ctx, round.PlanFile, r.request.Common, ui.Event)
	r.project.ForgetState()
	if result == nil {
		return false, err
	} else if !round.Result.HasChanges && slices.ContainsFunc(result.Diagnostics, engine.OfKind(engine.NothingToApply)) {
		result = &engine.Result{}
	}
	ui.Applied(round, result)
	problems := a.locate(result.Diagnostics)
	if err != nil {
		return false, errors.Join(err, problems.Err())
	}
	r.replace = slices.DeleteFunc(slices.Clone(r.replace), func(address string) bool { return a.replaces(address, round) })
	if result.Failed && r.learnMissed(a) {
		return true, nil
	} else if result.Failed {
		return false, problems
	}
	for _, warning := range problems {
		r.project.WarnOnce(warning)
	}
	if !round.Complete() && !r.request.RefreshOnly {
		return true, nil
	}
	return false, r.project.Applied(ctx)
}

// learnMissed takes over the leaves that callbacks lacked, and reports whether any is new.
func (r *run) learnMissed(a *attempt) bool {
	learned := false
	r.missed = maps.Clone(r.missed) // the attempt keeps those that it was made with
	for key, leaves := range a.pass.Program.Missed() {
		for _, l := range leaves {
			if !slices.ContainsFunc(r.missed[key], func(other *eval.Leaf) bool { return other.Key == l.Key }) {
				r.missed[key], learned = append(slices.Clip(r.missed[key]), l), true
			}
		}
	}
	return learned
}
