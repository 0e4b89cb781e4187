package lower

import (
	"maps"
	"slices"

	"firn/internal/addr"
)

// narrow keeps the waits that the targets need, and gives the probes that they do.
func (l *Layout) narrow(targets []addr.Pattern) map[string]*Probe {
	p := l.Program
	var units []*Unit
	waits := map[*Wait]bool{}
	for _, target := range targets {
		declared := false
		for _, u := range p.Units {
			if target.Matches(u.Address) && (u.Address.Kind.HasType() || u.Address.Kind == addr.Module) {
				units, declared = append(units, u), true
			}
		}
		for _, w := range l.all {
			if w.Unit == nil && (!declared || !target.Exact) && slices.ContainsFunc(w.Patterns, target.Overlaps) {
				waits[w] = true
			}
		}
	}
	used := map[string]*Probe{}
	for size := -1; size != len(l.needed)+len(waits); {
		size = len(l.needed) + len(waits)
		l.needed = l.closure(units)
		for u := range l.needed {
			if w := l.waiting[u]; w != nil {
				waits[w] = true
			}
			for _, name := range u.Why.Used {
				used[name] = p.Probes[name]
			}
		}
		for _, w := range slices.Collect(maps.Keys(waits)) {
			for _, after := range w.After {
				if waits[after] = true; after.Unit != nil {
					units = append(units, after.Unit)
				}
			}
			for _, probe := range w.Probes {
				used[probe.Name], units = probe, append(units, probe.unit)
			}
		}
	}
	// A target that a guess leaves undeclared would be destroyed, so that guess must be checked too.
	for _, shape := range p.Config.Shapes {
		declared := func(t addr.Pattern) bool {
			return t.Exact && p.units[addr.Block{Kind: t.Kind, Type: t.Type, Name: t.Name}] != nil
		}
		if slices.ContainsFunc(targets, func(t addr.Pattern) bool { return !declared(t) && slices.ContainsFunc(shape.Patterns, t.Overlaps) }) {
			for _, name := range shape.Used {
				used[name] = p.Probes[name]
			}
		}
	}
	maps.DeleteFunc(used, func(_ string, probe *Probe) bool { return probe == nil })
	l.Waits = slices.DeleteFunc(l.Waits, func(w *Wait) bool { return !waits[w] })
	return used
}
