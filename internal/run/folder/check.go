package folder

import (
	"context"
	"errors"
	"slices"

	"firn/internal/check"
	"firn/internal/check/contract"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/rounds"
)

// Check adds the findings of the checks to an evaluation's own. It gives them as an error if any is
// one. Otherwise it passes the warnings on, unless the evaluation is only a guess.
func (f *Folder) Check(e *Evaluation) error {
	if !e.Config.Partial && !e.Diagnostics.HasErrors() {
		e.Diagnostics = append(e.Diagnostics, f.UndeclaredVariables(e.Config)...)
	}
	e.Diagnostics = check.All(e.Config, e.Graph, slices.Concat(e.Diagnostics, e.Judge.Findings(e.Config)))
	if err := e.Diagnostics.Err(); err != nil || e.Graph.Guessed() {
		return err
	}
	f.WarnOf(e)
	return nil
}

// WarnOf gives the warnings and traces of the last evaluation.
func (f *Folder) WarnOf(e *Evaluation) {
	f.ReleaseTraces()
	for _, warning := range e.Diagnostics {
		if warning.Severity == diag.Warning {
			f.WarnOnce(warning)
		}
	}
}

// Findings lists the project's mistakes and warnings. With static, a shape that is not known while
// evaluating is a mistake too.
func (f *Folder) Findings(ctx context.Context, static bool) (diag.List, error) {
	e, err := f.Evaluate(ctx, Request{Goal: ToCheck})
	if e == nil {
		return nil, err
	}
	found := slices.Concat(e.Diagnostics, contract.Imports(e.Config))
	if static {
		found = append(found, check.Static(e.Graph)...)
	}
	_, inSystems, interrupt := f.Preview(ctx, e)
	if found = append(found, inSystems...); interrupt != nil {
		return nil, interrupt
	}
	if err != nil || len(f.Files.Blocks)+len(e.EngineModules()) == 0 {
		return found, nil
	}
	// Only the engine can check what is written in its own language.
	files, err := f.Write(e, rounds.NewLayout(e.Graph).Select())
	if err != nil {
		return found, err
	}
	err = f.Session().Validate(ctx)
	invalid := diag.From(err)
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		invalid = files.Locate(failure.Diagnostics...)
	}
	invalid = slices.DeleteFunc(invalid, func(d *diag.Diagnostic) bool { return d.Severity != diag.Error })
	return slices.Concat(found, invalid).Unique(), ctx.Err()
}
