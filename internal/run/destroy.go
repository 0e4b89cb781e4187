package run

import (
	"context"
	"slices"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/run/folder"
)

// planDestroy plans the one round that destroying takes. Shapes and providers' arguments come from
// the state, which is exactly what is to be destroyed.
func (l *Loop) planDestroy(ctx context.Context) (*Round, error) {
	l.folder.Server().SetMode(provider.Destroy)
	a, err := fromState(ctx, l.folder, folder.ToDestroy)
	if err != nil {
		return nil, err
	} else if err := a.aim(l.request.Targets); err != nil {
		return nil, err
	}
	unchecked, err := a.prepareDestroy(ctx, l.folder)
	if err != nil {
		return nil, err
	}
	warnings, err := l.runDestroyPlan(ctx, a)
	if err != nil {
		return nil, err
	}
	warnings = slices.Concat(warnings, a.UncheckedOnDestroy(unchecked), a.locate(a.Result.Diagnostics))
	return &Round{Number: l.number, PlanFile: a.planFile, Result: a.Result, Warnings: warnings, attempt: a}, nil
}

// prepareDestroy is prepare for destroying. It gives the objects whose guards are not known.
func (a *attempt) prepareDestroy(ctx context.Context, f *folder.Folder) (unchecked []string, err error) {
	state, err := f.State(ctx)
	if err != nil {
		return nil, err
	} else if unchecked, err = a.SelectForDestroy(state); err != nil {
		return nil, err
	}
	return unchecked, a.write(f)
}

// failsAnyway tells the failures that a plan without a refresh would have too.
var failsAnyway = engine.OfKind(engine.StateLocked, engine.DestroyPrevented)

// runDestroyPlan has the engine plan. It reads the objects back by planning the configuration first,
// which half of a project may not allow. The plan is then made without that, and a warning says so.
func (l *Loop) runDestroyPlan(ctx context.Context, a *attempt) (warnings diag.List, err error) {
	options := a.DestroyFlags()
	if err := l.addExcludes(ctx, a, &options); err != nil {
		return nil, err
	}
	if err := l.runPlan(ctx, a, options); err != nil || !a.Result.Failed {
		return nil, err
	}
	first := a.locate(a.Result.Diagnostics)
	if l.request.NoRefresh || slices.ContainsFunc(a.Result.Diagnostics, failsAnyway) {
		return nil, first
	}
	options.NoRefresh = true
	switch err := l.runPlan(ctx, a, options); {
	case err != nil:
		return nil, err
	case a.Result.Failed && slices.ContainsFunc(a.Result.Diagnostics, failsAnyway):
		return nil, a.locate(a.Result.Diagnostics)
	case a.Result.Failed:
		return nil, first
	}
	cause := first[slices.IndexFunc(first, func(d *diag.Diagnostic) bool { return d.Severity == diag.Error })]
	return diag.List{diag.Warnf(cause.Range, "the objects were not read back before this plan").
		WithDetail("That takes a plan of the configuration, which failed: %s.", cause.Summary)}, nil
}
