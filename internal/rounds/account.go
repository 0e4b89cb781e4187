package rounds

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
)

// Deferred is something that a plan cannot list yet, as the user is told of it.
type Deferred struct {
	Address  string
	Position diag.Range
	WaitsFor []string
	// Held are the objects in the state that stay as they are because of it.
	Held []string
}

// Waiting is the account of the layout's deferrals.
func (a *Attempt) Waiting() (list []Deferred) {
	held := map[*Deferral][]string{}
	for _, object := range a.heldObjects() {
		if d := a.held[object.Address]; !object.Deposed {
			held[d] = append(held[d], object.Address)
		}
	}
	followed := map[*Deferral]bool{}
	for _, d := range a.Layout.Relevant {
		for _, after := range d.After {
			followed[after] = true
		}
	}
	for _, d := range a.Layout.Relevant {
		if b := d.Block; b != nil && held[d] == nil {
			unused := !followed[d] && (b.Address.Kind == addr.Provider || b.Address.Kind == addr.Local)
			if unused || b.IsInternal() && len(d.After) > 0 {
				continue
			}
		}
		if last := len(list) - 1; last >= 0 && list[last].Address == d.Display && list[last].Position == d.At {
			list[last].Held = append(list[last].Held, held[d]...) // a call that may be of either kind of module
			continue
		}
		list = append(list, Deferred{Address: d.Display, Position: d.At, WaitsFor: slices.Compact(slices.Sorted(slices.Values(d.For))), Held: held[d]})
	}
	return list
}

// Deferred is the account of all that the attempt's plan leaves for later rounds.
func (a *Attempt) Deferred() []Deferred {
	list := a.Waiting()
	for _, inner := range a.Inner {
		for _, object := range a.objects() {
			if !object.Data && innerHolds(inner, object) {
				inner.Held = append(inner.Held, object.Address)
			}
		}
		list = append(list, inner)
	}
	if list = append(list, a.behindInner()...); len(list) > 0 && a.isPartial() && a.State != nil {
		list = append(list, a.unplannedOutputs()...)
	}
	return list
}

// behindInner lists the root's resources that the plan did not reach because something in a module waits.
func (a *Attempt) behindInner() (list []Deferred) {
	if len(a.Inner) == 0 || a.Result == nil {
		return nil
	}
	l, reached := a.Layout, maps.Clone(a.Refreshed)
	for _, change := range a.Result.Changes {
		reached[addr.WithoutKeys(change.Address)] = true
	}
	for _, inner := range a.Inner {
		downstream := l.Downstream(l.Graph.Block(addr.BlockOf(inner.Address)))
		for _, b := range l.Graph.Blocks {
			if name := b.Address.String(); downstream[b] && b.Address.Kind == addr.Resource && !reached[name] && l.ofBlock[b] == nil {
				list, reached[name] = append(list, Deferred{Address: b.Display, Position: b.At, WaitsFor: []string{inner.Address}}), true
			}
		}
	}
	return list
}

// Stuck is the error for waits that no round can end.
func (a *Attempt) Stuck(cause string, deferred []Deferred) error {
	if loop := findLoop(a.Layout); loop != nil {
		var names []string
		for _, w := range append(slices.Clip(loop), loop[0]) {
			names = append(names, w.Display)
		}
		problem := diag.Errorf(loop[0].At, "cycle: %s", strings.Join(names, " waits for ")).
			WithFix("No round can go first. Remove one of these references, or check that the name it reads is declared.")
		for _, w := range loop {
			problem.WithNote(w.At, "%s waits for %s", w.Display, strings.Join(w.For, ", "))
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

// findLoop gives deferrals of which each waits for the next and the last for the first, or nil.
func findLoop(layout *Layout) []*Deferral {
	done := map[*Deferral]bool{}
	var visit func(path []*Deferral, w *Deferral) []*Deferral
	visit = func(path []*Deferral, w *Deferral) []*Deferral {
		if i := slices.Index(path, w); i >= 0 {
			return path[i:]
		} else if done[w] {
			return nil
		}
		done[w] = true
		for _, next := range layout.blockers(w) {
			if loop := visit(append(path, w), next); loop != nil {
				return loop
			}
		}
		return nil
	}
	for _, w := range layout.Relevant {
		if loop := visit(nil, w); loop != nil {
			return loop
		}
	}
	return nil
}
