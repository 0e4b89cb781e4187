package run

import (
	"context"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/rounds"
)

// The user's -exclude goes to the engine, and only for a plan in which nothing waits. The rules of rounds
// count on a later round for all that they leave out, which would never come for what is excluded.

// addExcludes adds the user's -exclude flags to those of an attempt's plan.
func (l *Loop) addExcludes(ctx context.Context, a *attempt, options *engine.PlanOptions) error {
	if len(l.request.Excludes) == 0 {
		return nil
	} else if e := l.folder.Session().Engine; !e.Can(engine.Exclude) {
		return diag.Errorf(diag.Range{}, "%s %s has no -exclude", e.Name(), e.Version).WithFix("Name what you do want with -target, or use OpenTofu 1.9 or later.")
	} else if len(options.Targets) > 0 { // the engine does not take both
		return cannotExclude(a.Waiting())
	}
	for _, text := range l.request.Excludes {
		if _, err := addr.Parse(text); err != nil {
			return diag.Errorf(diag.Range{}, "-exclude: %v", err)
		}
		found, err := Addresses{l.folder, a.evaluation}.Declared(ctx, text)
		if err != nil {
			return err
		}
		options.Excludes = append(options.Excludes, found...)
	}
	a.excludesSome = true
	return nil
}

// cannotExclude is the refusal of -exclude beside what waits.
func cannotExclude(waiting []rounds.Deferred) error {
	problem := diag.Errorf(diag.Range{}, "-exclude cannot be used while something waits").
		WithDetail("What waits may need an object that is left out.").WithFix("Name what you do want with -target.")
	for _, d := range waiting {
		d = d.ForPeople()
		problem.WithNote(d.Position, "%s waits for %s", d.Address, strings.Join(d.WaitsFor, ", "))
	}
	return problem
}
