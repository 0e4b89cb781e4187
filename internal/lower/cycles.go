package lower

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
)

// avoidCycles lowers again the blocks whose cycle may lie in a branch that is not taken, so that they
// learn the branch first. It reports whether there was any.
func (l *lowerer) avoidCycles(g *graph.Graph) (changed bool) {
	for _, group := range g.Cycles() {
		for _, b := range group {
			avoiding := map[addr.Block]bool{}
			for _, other := range group {
				if b.InNix && b.ReadOf(other.Address).Speculative {
					avoiding[other.Address] = true
				}
			}
			if len(avoiding) > 0 {
				d := l.byAddress[b.Address]
				d.avoiding, changed = avoiding, true
				d.lower()
			}
		}
	}
	return changed
}

// cycleErrors reports each cycle that goes through a block from Nix. The engine reports the others.
func cycleErrors(g *graph.Graph) (mistakes diag.List) {
	for _, group := range g.Cycles() {
		if i := slices.IndexFunc(group, func(b *graph.Block) bool { return b.InNix }); i >= 0 {
			mistakes = append(mistakes, cycleError(g.Loop(group[i], group)))
		}
	}
	return mistakes
}

func cycleError(loop []*graph.Block) *diag.Diagnostic {
	next := func(i int) *graph.Block { return loop[(i+1)%len(loop)] }
	place := func(i int) diag.Range { return cmp.Or(loop[i].ReadOf(next(i).Address).At, loop[i].At) }
	names := []string{loop[0].Display}
	for i := range loop {
		names = append(names, next(i).Display)
	}
	problem := diag.Errorf(place(0), "cycle: %s", strings.Join(names, " needs ")).
		WithFix("Remove one of these references. To reuse a value that you wrote, bind it with let or read it from config.")
	for i := 1; i < len(loop); i++ {
		problem.WithNote(place(i), "%s needs %s", loop[i].Display, next(i).Display)
	}
	return problem
}
