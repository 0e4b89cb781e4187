package converge

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/lower"
)

// deferred is the account of what waits.
func (a *attempt) deferred() []Deferred {
	held := map[*lower.Wait][]string{}
	if a.state != nil {
		for _, object := range a.state.Objects {
			if w := a.holding[object.Address]; w != nil && !object.Data && !object.Deposed && !slices.Contains(a.GoFirst, object.Address) {
				held[w] = append(held[w], object.Address)
			}
		}
	}
	followed := map[*lower.Wait]bool{}
	for _, w := range a.layout.Waits {
		for _, after := range w.After {
			followed[after] = true
		}
	}
	var list []Deferred
	for _, w := range a.layout.Waits {
		if u := w.Unit; u != nil && held[w] == nil {
			idle := !followed[w] && (u.Address.Kind == addr.Provider || u.Address.Kind == addr.Local)
			if idle || u.IsInternal() && len(w.After) > 0 {
				continue
			}
		}
		if last := len(list) - 1; last >= 0 && list[last].Address == w.Display && list[last].Position == w.Range {
			list[last].Held = append(list[last].Held, held[w]...) // a call that may be of either kind of module
			continue
		}
		list = append(list, Deferred{Address: w.Display, Position: w.Range, WaitsFor: slices.Compact(slices.Sorted(slices.Values(w.For))), Held: held[w]})
	}
	for _, inner := range a.Inner {
		inner.Held = nil
		for _, object := range a.state.Objects {
			if !object.Data && innerHolds(inner, object) {
				inner.Held = append(inner.Held, object.Address)
			}
		}
		list = append(list, inner)
	}
	return append(list, a.behindInner()...)
}

// behindInner lists the root's resources that a plan did not reach because something in a module waits.
func (a *attempt) behindInner() []Deferred {
	if len(a.Inner) == 0 {
		return nil
	}
	reached := maps.Clone(a.refreshed)
	for _, change := range a.result.Changes {
		reached[addr.WithoutKeys(change.Address)] = true
	}
	var list []Deferred
	for _, inner := range a.Inner {
		downstream := a.layout.Downstream([]*lower.Unit{a.pass.Program.Unit(addr.BlockOf(inner.Address))})
		for _, u := range a.pass.Program.Units {
			if name := u.Address.String(); downstream[u] && u.Address.Kind == addr.Resource && !reached[name] && a.layout.Waiting(u) == nil {
				list, reached[name] = append(list, Deferred{Address: u.Display, Position: u.Range, WaitsFor: []string{inner.Address}}), true
			}
		}
	}
	return list
}

// stuck is the error for waits that no round can end.
func (a *attempt) stuck(cause string, deferred []Deferred) error {
	if loop := findLoop(a.layout); loop != nil {
		var names []string
		for _, w := range append(slices.Clip(loop), loop[0]) {
			names = append(names, w.Display)
		}
		problem := diag.Errorf(loop[0].Range, "cycle: %s", strings.Join(names, " waits for ")).
			WithFix("No round can go first. Remove one of these references, or check that the name it reads is declared.")
		for _, w := range loop {
			problem.WithNote(w.Range, "%s waits for %s", w.Display, strings.Join(w.For, ", "))
		}
		return problem
	}
	problem := diag.Errorf(deferred[0].Position, "%s waits for %s, which no round makes known", deferred[0].Address, strings.Join(deferred[0].WaitsFor, ", ")).
		WithDetail("This is a cycle of rounds: %s.", cause).
		WithFix("A shape cannot come from a value that changes with every plan, such as timestamp(). Store it in an object that stays.")
	for _, d := range deferred[1:] {
		problem.WithNote(d.Position, "%s waits for %s", d.Address, strings.Join(d.WaitsFor, ", "))
	}
	return problem
}

// findLoop gives waits of which each waits for the next and the last for the first, or nil.
func findLoop(layout *lower.Layout) []*lower.Wait {
	done := map[*lower.Wait]bool{}
	var visit func(path []*lower.Wait, w *lower.Wait) []*lower.Wait
	visit = func(path []*lower.Wait, w *lower.Wait) []*lower.Wait {
		if i := slices.Index(path, w); i >= 0 {
			return path[i:]
		} else if done[w] {
			return nil
		}
		done[w] = true
		for _, next := range layout.Blockers(w) {
			if loop := visit(append(path, w), next); loop != nil {
				return loop
			}
		}
		return nil
	}
	for _, w := range layout.Waits {
		if loop := visit(nil, w); loop != nil {
			return loop
		}
	}
	return nil
}
