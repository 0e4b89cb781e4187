package rounds

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/rounds/forecast"
)

// Deferred is something that a plan cannot list yet, as the user is told of it.
type Deferred struct {
	Address  string
	Position diag.Range
	WaitsFor []string
	// Held are the objects in the state that stay as they are because of it.
	Held []string
	// Parts say what it may declare. Forecast is made of them, and is all that a saved plan keeps.
	Parts    []Part
	Forecast []forecast.Template
	// Book restates the addresses above for people.
	Book *addr.Book
}

// ForPeople is the same with each address as the user would write it. JSON keeps the engine's.
func (d Deferred) ForPeople() Deferred {
	g := graph.Graph{Book: d.Book}
	d.Address, d.WaitsFor, d.Held = g.Display(d.Address), g.DisplayAll(d.WaitsFor), g.DisplayAll(d.Held)
	return d
}

// Part is a block that is deferred, or a wait, or both. With neither, only its patterns are known.
type Part struct {
	Block    *graph.Block
	Wait     *graph.Wait
	Patterns []addr.Pattern
}

func partOf(b *graph.Block) []Part {
	return []Part{{Block: b, Patterns: []addr.Pattern{addr.Only(b.Address)}}}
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
		part := Part{Block: d.Block, Wait: d.Wait, Patterns: d.Patterns}
		if last := len(list) - 1; last >= 0 && list[last].Address == d.Display && list[last].Position == d.At {
			// This is a call that may be of either kind of module.
			list[last].Held, list[last].Parts = append(list[last].Held, held[d]...), append(list[last].Parts, part)
			continue
		}
		list = append(list, Deferred{Address: d.Display, Position: d.At, WaitsFor: slices.Compact(slices.Sorted(slices.Values(d.For))), Held: held[d], Parts: []Part{part}, Book: a.Layout.Graph.Book})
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
		for _, call := range a.Layout.Graph.Lookup([]addr.Block{addr.BlockOf(inner.Address)}) {
			inner.Parts = partOf(call)
		}
		list = append(list, inner)
	}
	if list = append(list, a.behindInner()...); len(list) > 0 && a.isPartial() && a.State != nil {
		list = append(list, a.unplannedOutputs()...)
	}
	for i := range list {
		list[i].Book = a.Layout.Graph.Book
	}
	return list
}

// behindInner lists the root's blocks that the plan did not reach because something in a module waits.
func (a *Attempt) behindInner() (list []Deferred) {
	if len(a.Inner) == 0 || a.Result == nil {
		return nil
	}
	l, reached := a.Layout, maps.Clone(a.Refreshed)
	for _, change := range a.Result.Changes {
		reached[addr.WithoutKeys(change.Address)] = true
	}
	for _, name := range a.Result.OutputChanges {
		reached[addr.Block{Kind: addr.Output, Name: name}.String()] = true
	}
	isListed := func(b *graph.Block) bool {
		return slices.Contains([]addr.Kind{addr.Resource, addr.Module, addr.Output}, b.Address.Kind) && !b.IsInternal()
	}
	for _, inner := range a.Inner {
		downstream := l.Downstream(l.Graph.Block(addr.BlockOf(inner.Address)))
		for _, b := range l.Graph.Blocks {
			if name := b.Address.String(); downstream[b] && isListed(b) && b.Address != addr.BlockOf(inner.Address) && !reached[name] && l.ofBlock[b] == nil {
				behind := Deferred{Address: b.Display, Position: b.At, WaitsFor: []string{inner.Address}, Parts: partOf(b)}
				for _, object := range a.objects() {
					if !object.Data && addr.BlockOf(object.Address) == b.Address {
						behind.Held = append(behind.Held, object.Address)
					}
				}
				list, reached[name] = append(list, behind), true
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
			problem.WithNote(w.At, "%s waits for %s", w.Display, strings.Join(a.Layout.Graph.DisplayAll(w.For), ", "))
		}
		return problem
	}
	first := deferred[0].ForPeople()
	problem := diag.Errorf(first.Position, "%s waits for %s, which no round makes known", first.Address, strings.Join(first.WaitsFor, ", ")).
		WithDetail("This is a cycle of rounds: %s.", cause).
		WithFix("A shape cannot come from a value that changes with every plan, such as timestamp(). Store it in an object that stays.")
	for _, d := range deferred[1:] {
		d = d.ForPeople()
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
