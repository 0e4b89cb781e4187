package project

import (
	"context"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/check/contract"
	"firn/internal/diag"
	"firn/internal/lower"
)

// Check lists the project's mistakes and warnings. With static, a shape that is not known while
// evaluating is a mistake too.
func (p *Project) Check(ctx context.Context, static bool) (diag.List, error) {
	pass, err := p.Evaluate(ctx, Request{})
	if pass == nil {
		return nil, err
	}
	found := append(pass.Diagnostics, contract.Imports(pass.Config)...)
	if static {
		found = append(found, p.lateShapes(pass, err == nil)...)
	}
	if err != nil || len(p.Files.Blocks)+len(pass.Program.EngineModules()) == 0 {
		return found, nil
	}
	// Only the engine can check what is written in its own language.
	files, err := p.Use(pass.Program.Layout(nil), lower.FileOptions{})
	if err != nil {
		return found, err
	}
	for _, d := range files.Locate(diag.From(p.Session().Validate(ctx))...) {
		if d.Severity == diag.Error {
			found = append(found, d)
		}
	}
	return found.Unique(), ctx.Err()
}

// lateShapes gives an error for each place that would take a round. Only a configuration without
// mistakes has a layout.
func (p *Project) lateShapes(pass *Pass, hasLayout bool) (found diag.List) {
	add := func(at diag.Range, display string, waitsFor []string) {
		if slices.ContainsFunc(found, func(d *diag.Diagnostic) bool { return d.Range == at }) {
			return
		}
		waitsFor = slices.Compact(slices.Sorted(slices.Values(waitsFor)))
		problem := diag.Errorf(at, "%s is not static: it waits for %s", display, strings.Join(waitsFor, ", ")).
			WithFix("Decide it from values that are known while evaluating, or leave out -static.")
		if slices.ContainsFunc(waitsFor, func(name string) bool { return addr.BlockOf(name).Kind == addr.Variable }) {
			problem.Fix = "Give the variable a value, with -var or a default."
		}
		found = append(found, problem)
	}
	if hasLayout {
		for _, w := range pass.Program.Layout(nil).AllWaits() {
			// What only follows another wait is mended with it.
			if len(w.After) == 0 || len(w.Probes) > 0 {
				add(w.Range, w.Display, w.For)
			}
		}
	}
	for _, shape := range pass.Config.Shapes {
		if len(shape.Missing) > 0 {
			add(p.ev.Range(shape.Pos), shape.Display, shape.Missing)
		} else {
			add(p.ev.Range(shape.Pos), shape.Display, shape.Used)
		}
	}
	return found
}
