package check

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
)

// Static gives an error for each place that would take a round.
func Static(g *graph.Graph) (found diag.List) {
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
	// What only follows another wait is mended with it.
	isCause := func(needs graph.Needs) bool {
		return len(needs.Missing) > 0 && (len(needs.After) == 0 || len(needs.Probes) > 0)
	}
	for _, w := range g.Waits {
		if isCause(w.Needs) {
			add(w.At, w.Display, w.Needs.Missing)
		}
	}
	for _, b := range g.Blocks {
		if isCause(b.Needs) && b.Wait != nil {
			add(b.At, b.Wait.Display, b.Needs.Missing)
		} else if isCause(b.Needs) {
			add(b.At, b.Display, b.Needs.Missing)
		}
	}
	for _, shape := range g.Shapes {
		if len(shape.Needs.Missing) > 0 {
			add(shape.At, shape.Display, shape.Needs.Missing)
		} else {
			add(shape.At, shape.Display, shape.Needs.Probes)
		}
	}
	return found
}
