// Package inspect describes an evaluated project to people: explain, graph and console.
package inspect

import (
	"firn/internal/addr"
	"firn/internal/lower"
)

// rounds numbers the round in which each block is made when everything is applied from nothing. It
// is an upper bound: a value that a plan already knows takes no round.
type rounds struct {
	layout *lower.Layout
	units  map[*lower.Unit]int
	waits  map[*lower.Wait]int
}

func newRounds(layout *lower.Layout) *rounds {
	return &rounds{layout: layout, units: map[*lower.Unit]int{}, waits: map[*lower.Wait]int{}}
}

func (r *rounds) ofUnit(u *lower.Unit) int {
	if round, ok := r.units[u]; ok {
		return round
	}
	r.units[u] = 1 // a cycle is reported elsewhere
	round := 1
	for _, needed := range r.layout.Program.Needs(u) {
		round = max(round, r.ofUnit(needed))
	}
	for _, name := range u.Why.Used {
		round = max(round, r.after(r.layout.Program.Probes[name]))
	}
	if w := r.layout.Waiting(u); w != nil {
		round = max(round, r.ofWait(w))
	}
	r.units[u] = round
	return round
}

func (r *rounds) ofWait(w *lower.Wait) int {
	if round, ok := r.waits[w]; ok {
		return round
	}
	r.waits[w] = 1
	round := 1
	for _, probe := range w.Probes {
		round = max(round, r.after(probe))
	}
	for _, earlier := range w.After {
		next := r.ofWait(earlier)
		if w.IsShape { // it reads a value of what the earlier wait declares
			next++
		}
		round = max(round, next)
	}
	r.waits[w] = round
	return round
}

// after is the first round that can use a probe's value.
func (r *rounds) after(probe *lower.Probe) int {
	round := 1
	if probe == nil {
		return round
	}
	seen := map[*lower.Unit]bool{}
	var visit func(*lower.Unit)
	visit = func(u *lower.Unit) {
		if u == nil || seen[u] {
			return
		}
		if seen[u] = true; u.Address.Kind == addr.Resource || u.Address.Kind == addr.Module {
			round = max(round, r.ofUnit(u)+1)
			return
		}
		round = max(round, r.ofUnit(u))
		for _, needed := range r.layout.Program.Needs(u) {
			visit(needed)
		}
	}
	for _, b := range probe.Reads {
		visit(r.layout.Program.Unit(b))
	}
	return round
}
