package test

import (
	"cmp"
	"context"
	"slices"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/run"
)

// recorder is the UI of a step's apply. It approves every round, and notes what that changes.
type recorder struct {
	*trial
	// changes holds what all rounds together did to each object, by its address as the user writes it.
	changes map[string]string
	last    *run.Round
}

func (*recorder) Event(engine.Event)                    {}
func (*recorder) Vet(context.Context, *run.Round) error { return nil }
func (*recorder) Compared(*run.Round)                   {}
func (r *recorder) Warn(d *diag.Diagnostic)             { r.warn(d) }

func (*recorder) Approve(context.Context, *run.Round) (run.Answer, error) { return run.ThisRound, nil }

func (r *recorder) Planned(_ context.Context, round *run.Round) error {
	r.last = round
	for _, d := range round.Warnings {
		isUndecided := func(own engine.Diagnostic) bool { return own.Kind == engine.CheckUndecided && own.Summary == d.Summary }
		if !slices.ContainsFunc(round.Result.Diagnostics, isUndecided) { // the apply decides it
			r.warn(d)
		}
	}
	return nil
}

func (r *recorder) Applied(round *run.Round, _ *engine.Result) {
	for _, change := range round.Result.Changes {
		if !change.Alters() {
			continue
		}
		// What is deleted may no longer be in the graph, which knows the Nix module that it lay in.
		if name := r.sandbox.Display(change.Address); name != change.Address {
			r.names[change.Address] = name
		}
		name := cmp.Or(r.names[change.Address], change.Address)
		if change.Action == "update" && slices.Contains(round.Result.Imports, change.Address) { // a mock imports no arguments, so they all change
			change.Action = "import"
		}
		r.changes[name] = joined(r.changes[name], change.Action)
	}
}

// joined is the action of two rounds together.
func joined(first, second string) string {
	switch {
	case first == "delete" && second == "create":
		return "replace"
	case first == "create" && second != "delete", (first == "replace" || first == "import") && second == "update":
		return first
	}
	return second
}
