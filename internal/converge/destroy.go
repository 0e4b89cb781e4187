package converge

import (
	"context"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/lower"
	"firn/internal/project"
)

// planDestroy plans the one round that destroying takes. Shapes and providers' arguments come from
// the state, which is exactly what is to be destroyed.
func (r *run) planDestroy(ctx context.Context) (*Round, error) {
	r.project.Server().SetMode(provider.Destroy)
	a, err := fromState(ctx, r.project, project.Request{Destroy: true})
	if err != nil {
		return nil, err
	}
	if a.state, err = r.project.State(ctx); err != nil {
		return nil, err
	}
	emptied, unchecked, err := guardsForDestroy(a)
	if err == nil {
		err = a.write(r.project, emptied)
	}
	if err == nil {
		a.targets, err = a.flattenTargets(r.request.Targets)
	}
	if err != nil {
		return nil, err
	}
	options := engine.PlanOptions{Destroy: true, Targets: a.targets}
	if len(r.request.Targets) > 0 && len(a.targets) == 0 { // no flag at all would mean everything
		options.Targets = []string{nothing}
	}
	if err := r.runPlan(ctx, a, options); err != nil {
		return nil, err
	}
	var warnings diag.List
	// The engine refreshes by planning the configuration first, which half of a project may not allow.
	if first := a.locate(a.result.Diagnostics); a.result.Failed && !r.request.NoRefresh && !slices.ContainsFunc(a.result.Diagnostics, isFinal) {
		options.NoRefresh = true
		if err := r.runPlan(ctx, a, options); err != nil {
			return nil, err
		} else if a.result.Failed && !slices.ContainsFunc(a.result.Diagnostics, isFinal) {
			return nil, first
		}
		cause := first[slices.IndexFunc(first, func(d *diag.Diagnostic) bool { return d.Severity == diag.Error })]
		warnings = append(warnings, diag.Warnf(cause.Range, "the objects were not read back before this plan").
			WithDetail("That takes a plan of the configuration, which failed: %s.", cause.Summary))
	}
	if a.result.Failed {
		return nil, a.locate(a.result.Diagnostics)
	}
	plan := effectsOf(a.result)
	if unchecked = slices.DeleteFunc(unchecked, func(address string) bool { return plan.action[address] == "" }); len(unchecked) > 0 {
		warnings = append(warnings, diag.Warnf(diag.Range{}, "prevent_destroy and destroy provisioners are unchecked for %s", summarize(unchecked)).
			WithDetail("The state no longer has the values that their declarations are made from."))
	}
	return &Round{Number: r.number, PlanFile: a.planFile, Result: a.result, Warnings: append(warnings, a.locate(a.result.Diagnostics)...), attempt: a}, nil
}

// isFinal reports whether planning without a refresh would fail in the same way.
func isFinal(d engine.Diagnostic) bool {
	return d.Kind == engine.StateLocked || d.Kind == engine.DestroyPrevented
}

// guardsForDestroy gives the waiting blocks that must be written for their guards' sake, and the
// objects whose guards are not known.
func guardsForDestroy(a *attempt) (emptied []*lower.Unit, unchecked []string, err error) {
	held := hold(a)
	for _, object := range a.state.Objects {
		w := held[object.Address]
		if w == nil || object.Data {
			continue
		}
		if !a.canReach(object) {
			name := providerOf(a.pass.Config, object)
			if u := a.pass.Program.Unit(addr.Block{Kind: addr.Provider, Name: name}); u != nil {
				w = a.layout.Waiting(u)
			}
			return nil, nil, diag.Errorf(w.Range, "%s cannot be destroyed: its provider %s is configured from %s, which the state no longer has",
				object.Address, name, strings.Join(w.For, ", ")).
				WithFix("If the object went with that, forget it with `firn state rm`. Otherwise run `firn apply` first.")
		}
		b := addr.BlockOf(object.Address)
		u := a.guardsOf(b)
		switch {
		case u == nil && slices.ContainsFunc(w.Patterns, func(p addr.Pattern) bool { return p.Matches(b) }) && a.pass.Config.Written(b) == nil:
			unchecked = append(unchecked, object.Address)
		case u != nil && !slices.Contains(emptied, u):
			emptied = append(emptied, u)
		}
	}
	return emptied, unchecked, nil
}
