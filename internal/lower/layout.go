package lower

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/source/config"
)

// Wait is one thing that cannot be planned this round.
type Wait struct {
	Display string
	Range   diag.Range
	// For is what it waits for, as the user would write it.
	For []string
	// Unit is nil for a definition whose names are not known.
	Unit *Unit
	// Patterns match the blocks that it may declare.
	Patterns []addr.Pattern
	// Probes are the late values that it asked for itself.
	Probes []*Probe
	// After are the waits that it follows.
	After []*Wait
	// IsShape says that its own shape is late, not only something that it reads.
	IsShape bool
}

// Layout says which units are planned in a round. It is a pure function of the program and of the
// waits that only a plan can reveal.
type Layout struct {
	Program *Program
	// Waits are those that concern the targets, or all.
	Waits []*Wait
	// Relevant are the probes that the targets depend on, or all. Probes are those of them that the
	// plan can observe.
	Relevant, Probes []*Probe
	// Barrier is set while it is not known which objects an import, moved or removed block concerns.
	Barrier *Wait

	all     []*Wait
	waiting map[*Unit]*Wait
	needed  map[*Unit]bool // nil without targets
	named   map[addr.Block]bool
	single  map[addr.Block]bool // named as a block without instances
	readers map[*Unit][]*Unit
}

// Layout works out what waits. forced are units that must wait although their shape is known here,
// with what they wait for.
func (p *Program) Layout(forced map[addr.Block][]string) *Layout {
	l := &Layout{Program: p, waiting: map[*Unit]*Wait{}, named: map[addr.Block]bool{}, single: map[addr.Block]bool{}}
	of := l.addOwnWaits(forced)
	readers := map[*Unit][]*Unit{}
	l.readers = readers
	for _, u := range p.Units {
		for _, needed := range p.Needs(u) {
			readers[needed] = append(readers[needed], u)
		}
		if target := p.units[u.Imports]; target != nil { // neither can go ahead without the other
			readers[u], readers[target] = append(readers[u], target), append(readers[target], u)
		}
		for _, b := range l.foreignReads(u) {
			if _, w := p.Config.Find(b); w != nil {
				l.follow(u, of[w], b.String())
			}
		}
	}
	l.spread(0)
	if i := slices.IndexFunc(l.all, func(w *Wait) bool { return w.Unit != nil && w.Unit.isBarrier() }); i >= 0 && !p.options.Destroy {
		l.raiseBarrier(l.all[i])
	}
	l.pick()
	return l
}

func (l *Layout) addOwnWaits(forced map[addr.Block][]string) map[*config.Wait]*Wait {
	p := l.Program
	of := map[*config.Wait]*Wait{}
	decisions := map[*Wait]config.Decision{}
	for _, w := range p.Config.Waits {
		at := p.ev.Range(w.Pos)
		if i := slices.IndexFunc(l.all, func(other *Wait) bool { return other.Display == w.Display && other.Range == at }); i >= 0 {
			of[w] = l.all[i]
		} else {
			of[w] = &Wait{Display: w.Display, Range: at, For: w.Missing, IsShape: true}
			l.all, decisions[of[w]] = append(l.all, of[w]), w.Decision
		}
		of[w].Patterns = append(of[w].Patterns, w.Pattern)
	}
	for _, u := range p.Units {
		if missing := slices.Concat(u.Why.Missing, forced[u.Address]); len(missing) > 0 {
			w := l.add(u)
			w.For, decisions[w] = missing, u.Why
			if u.Block != nil && u.Block.Wait != nil {
				w.Display, w.IsShape, of[u.Block.Wait] = u.Block.Wait.Display, true, w
			}
		}
	}
	for _, b := range p.Config.Blocks { // a call of a Nix module has no unit: its contents wait as a pattern
		if b.Wait != nil && of[b.Wait] == nil {
			if i := slices.IndexFunc(l.all, func(w *Wait) bool { return w.Display == b.Wait.Display }); i >= 0 {
				of[b.Wait] = l.all[i]
			}
		}
	}
	for w, why := range decisions {
		for _, name := range why.Used {
			if probe := p.Probes[name]; probe != nil {
				w.Probes = append(w.Probes, probe)
			}
		}
		for _, after := range why.After {
			if of[after] != nil {
				w.After = append(w.After, of[after])
			}
		}
	}
	return of
}

func (l *Layout) add(u *Unit) *Wait {
	w := &Wait{Display: u.Display, Range: u.Range, Unit: u}
	if u.Address.Name != "" {
		w.Patterns = []addr.Pattern{addr.Only(u.Address)}
	}
	l.all, l.waiting[u] = append(l.all, w), w
	return w
}

// foreignReads lists what u needs that no unit is: a waiting definition may yet declare it.
func (l *Layout) foreignReads(u *Unit) []addr.Block {
	blocks := u.Reads()
	for _, name := range u.Providers {
		blocks = append(blocks, addr.Block{Kind: addr.Provider, Name: name})
	}
	if u.Imports != (addr.Block{}) {
		blocks = append(blocks, u.Imports)
	}
	if u.Written != nil && u.Written.NoBase && u.Block == nil && u.Address.Kind != addr.Local {
		blocks = append(blocks, u.Address)
	}
	return slices.DeleteFunc(blocks, func(b addr.Block) bool {
		// A definition that could be anything is not taken for a provider: nothing could go first then.
		_, w := l.Program.Config.Find(b)
		return w == nil || b.Kind == addr.Variable || b.Kind == addr.Provider && w.Pattern.Kind == ""
	})
}

func (l *Layout) follow(u *Unit, after *Wait, name string) {
	w := l.waiting[u]
	if w == nil {
		w = l.add(u)
	}
	if !slices.Contains(w.After, after) && !slices.Contains(after.After, w) {
		w.After = append(w.After, after)
		if u.Block == nil || u.Block.Wait == nil {
			w.For = append(slices.Clip(w.For), name)
		}
	}
}

// spread makes whatever needs a waiting unit wait too.
func (l *Layout) spread(from int) {
	for i := from; i < len(l.all); i++ {
		if w := l.all[i]; w.Unit != nil {
			for _, reader := range l.readers[w.Unit] {
				l.follow(reader, w, w.Unit.Display)
			}
		}
	}
}

// raiseBarrier makes all wait that no shape needs, since any object may be the one to import or move.
func (l *Layout) raiseBarrier(barrier *Wait) {
	l.Barrier = barrier
	barrier.Patterns = []addr.Pattern{{}}
	upstream, from := l.Upstream(l.all), len(l.all)
	for _, u := range l.Program.Units {
		if kind := u.Address.Kind; (kind == addr.Resource || kind == addr.Module) && !upstream[u] && l.waiting[u] == nil {
			l.follow(u, barrier, barrier.Display)
		}
	}
	l.spread(from)
}

// Upstream gives the units that must be applied before the waits can end.
func (l *Layout) Upstream(waits []*Wait) map[*Unit]bool {
	var start []*Unit
	for _, w := range waits {
		for _, probe := range w.Probes {
			start = append(start, probe.unit)
		}
		if u := w.Unit; u != nil && u.Written != nil { // the engine says only that its for_each or count is unknown
			for _, read := range u.Written.RepeatReads {
				start = append(start, &Unit{reads: map[addr.Block]edge{addr.BlockOf(read): {}}})
			}
		}
		if u := w.Unit; u != nil && len(w.After) == 0 && len(w.Probes) == 0 {
			start = append(start, &Unit{reads: u.reads})
		}
	}
	return l.closure(start)
}

// closure gives the units that the given ones need, and those themselves.
func (l *Layout) closure(units []*Unit) map[*Unit]bool {
	found := map[*Unit]bool{}
	for ; len(units) > 0; units = units[1:] {
		if !found[units[0]] {
			found[units[0]] = true
			units = append(units, l.Program.Needs(units[0])...)
		}
	}
	return found
}

// pick picks the waits and probes that the targets need.
func (l *Layout) pick() {
	p := l.Program
	l.Waits = slices.Clone(l.all)
	used := maps.Clone(p.Probes)
	if targets := p.Config.TargetPatterns(); len(targets) > 0 && !p.options.Destroy {
		used = l.narrow(targets)
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if l.Relevant = append(l.Relevant, used[name]); !p.options.Destroy && l.canObserve(used[name]) {
			l.Probes = append(l.Probes, used[name])
		}
	}
	for _, u := range p.Units {
		if u.Written == nil && l.waiting[u] != nil {
			continue
		}
		for b, e := range u.reads {
			l.named[b], l.single[b] = l.named[b] || e.byName, l.single[b] || e.single
		}
		l.named[u.Imports] = l.named[u.Imports] || u.Written != nil
		l.named[u.Address] = l.named[u.Address] || u.Written != nil
	}
	for _, probe := range l.Probes {
		for _, b := range probe.Reads {
			l.named[b] = true
		}
	}
	slices.SortStableFunc(l.Waits, func(a, b *Wait) int {
		return cmp.Or(cmp.Compare(min(len(a.After), 1), min(len(b.After), 1)), cmp.Compare(a.Display, b.Display))
	})
}

func (l *Layout) canObserve(probe *Probe) bool {
	return len(probe.unit.Why.Missing) == 0 && len(l.foreignReads(probe.unit)) == 0 &&
		!slices.ContainsFunc(l.Program.Needs(probe.unit), func(u *Unit) bool { return l.waiting[u] != nil })
}

// Waiting is the wait that keeps a unit out of this round, or nil.
func (l *Layout) Waiting(u *Unit) *Wait { return l.waiting[u] }

// Plans reports whether a unit is in this round's configuration, and not as a stub.
func (l *Layout) Plans(u *Unit) bool {
	// A block with no instances is written only if it has guards, or something names it.
	superfluous := u.empty && !l.named[u.Address] && u.guards == nil && (u.Address.Kind != addr.Module || u.static.get("source") == nil)
	return l.waiting[u] == nil && !superfluous
}

// Blockers lists the waits that must end before w can.
func (l *Layout) Blockers(w *Wait) []*Wait {
	blockers := slices.Clone(w.After)
	for _, probe := range w.Probes {
		for _, u := range l.Program.Needs(probe.unit) {
			if l.waiting[u] != nil {
				blockers = append(blockers, l.waiting[u])
			}
		}
	}
	return blockers
}

// Downstream gives the units that need one of the given ones, and those themselves.
func (l *Layout) Downstream(units []*Unit) map[*Unit]bool {
	found := map[*Unit]bool{}
	for ; len(units) > 0; units = units[1:] {
		if units[0] != nil && !found[units[0]] {
			found[units[0]] = true
			units = append(units, l.readers[units[0]]...)
		}
	}
	return found
}

// IsNamed reports whether engine code that stays in this round's configuration names a block.
func (l *Layout) IsNamed(b addr.Block) bool { return l.named[b] }

// AllWaits lists every wait, also those that no target needs.
func (l *Layout) AllWaits() []*Wait { return l.all }
