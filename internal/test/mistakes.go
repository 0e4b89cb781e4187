package test

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/run/folder"
	"firn/internal/source/vars"
	"firn/internal/test/mock"
	"firn/internal/test/suite"
)

// ownMistakes lists those of the test itself. They come first, since they may have caused the
// apply's failure, and no expectedError matches them.
func (t *trial) ownMistakes(ctx context.Context, step *suite.Step, failure error, isLast bool) diag.List {
	if err := cmp.Or(ctx.Err(), t.sandbox.Broken()); err != nil {
		return diag.From(err)
	}
	mistakes, due := t.mocks.Mistakes(), []*mock.Node{step.Mock}
	if isLast {
		due = append(due, t.Mock)
	}
	if failure != nil {
		return append(mistakes, t.mistakesBehindFailure(ctx, step, due)...).Unique()
	}
	for _, root := range due {
		mistakes = append(mistakes, t.mocks.Unused(root)...)
	}
	if isLast {
		mistakes = append(mistakes, t.unknownProviders()...)
	}
	return mistakes
}

// mistakesBehindFailure finds what it can in the declarations, since the apply has not made every object.
func (t *trial) mistakesBehindFailure(ctx context.Context, step *suite.Step, mocks []*mock.Node) (mistakes diag.List) {
	e, err := t.folder.EvaluateUnchecked(ctx, folder.Request{})
	if err != nil || e.Config.Partial {
		return nil
	}
	for _, d := range errorsIn(t.folder.UndeclaredVariables(e.Config)) {
		// A variable with a mistake in its block is missing from the list too, and that mistake is the project's.
		if !slices.ContainsFunc(step.Vars, func(arg vars.Arg) bool { return arg.Set.At == d.Range && e.Config.DeclaresVariable(arg.Set.Name) }) {
			mistakes = append(mistakes, d)
		}
	}
	declared := mock.Declarations{MayHave: e.Config.MayDeclare}
	if !e.Uninstalled {
		declared.Schemas = t.sandbox.Schemas()
	}
	for _, root := range mocks {
		mistakes = append(mistakes, t.mocks.Review(root, declared)...)
	}
	return mistakes
}

func (t *trial) unknownProviders() (found diag.List) {
	for _, p := range t.Real {
		if !t.sandbox.Uses(p.Name) {
			var names []string
			for _, address := range t.sandbox.Providers() {
				names = append(names, filepath.Base(address))
			}
			found = append(found, diag.Errorf(p.At, "real names %q, which is no provider of this project", p.Name).
				WithFix("%s", cmp.Or(diag.DidYouMean(p.Name, names), "Its providers are "+strings.Join(names, ", ")+".")))
		}
	}
	return found
}
