package rounds

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
)

// Deferral is one thing that this round does not plan: a wait, or a block that depends on one.
type Deferral struct {
	Display string
	At      diag.Range
	// For is what it waits for, as the user would write it.
	For []string
	// Block is nil for a definition whose names are not known.
	Block *graph.Block
	// Wait is set if its own shape is unknown, and not only something that it reads.
	Wait *graph.Wait
	// Patterns match the blocks that it may declare.
	Patterns []addr.Pattern
	// Probes are the late values that it asked for itself.
	Probes []*graph.Probe
	// Ahead are the blocks that it may go on to ask about.
	Ahead []addr.Block
	// After are the deferrals that it follows.
	After []*Deferral
	// Postponed says that it could be planned now, and waits only for the sake of held objects.
	Postponed bool
}

// matches reports whether it may declare a block.
func (d *Deferral) matches(b addr.Block) bool {
	if d.Block == nil {
		return d.Wait.MayDeclare(b)
	}
	return slices.ContainsFunc(d.Patterns, func(p addr.Pattern) bool { return p.Matches(b) })
}

// Layout says which blocks of a graph a round plans.
type Layout struct {
	Graph *graph.Graph
	// All are the deferrals. Relevant are those that concern the targets, which without -target is all.
	All, Relevant []*Deferral
	// Asked are the probes that the targets depend on, and Observable those of them that a plan can report.
	Asked, Observable []*graph.Probe
	// Barrier is set while it is not known which objects an import, moved or removed block concerns.
	Barrier *Deferral

	forced    Forced
	unchecked map[string]Checker
	ofBlock   map[*graph.Block]*Deferral
	ofWait    map[*graph.Wait]*Deferral
	readers   map[*graph.Block][]*graph.Block
	// named holds the blocks that engine code in this round's configuration refers to.
	named     map[addr.Block]bool
	movesOnce *moves
}

// Forced lists the blocks that must wait although the graph shows no reason, with what each waits for.
// The keys are their addresses.
type Forced map[string][]string

// NewLayout works out what the waits of a graph defer.
func NewLayout(g *graph.Graph) *Layout { return newLayout(g, Amendments{}) }

func newLayout(g *graph.Graph, amendments Amendments) *Layout {
	l := &Layout{Graph: g, forced: amendments.Forced, unchecked: amendments.Unchecked, ofBlock: map[*graph.Block]*Deferral{}, ofWait: map[*graph.Wait]*Deferral{}, readers: map[*graph.Block][]*graph.Block{}}
	l.deferUnknownShapes(amendments.Forced, amendments.Postponed)
	for _, b := range g.Blocks {
		for _, before := range g.Before(b) {
			l.readers[before] = append(l.readers[before], b)
		}
		if target := g.Block(b.Imports); target != nil { // neither can go ahead without the other
			l.readers[b], l.readers[target] = append(l.readers[b], target), append(l.readers[target], b)
		}
		awaited := append(b.Inputs(), b.Imports)
		if !b.IsDeclared() {
			awaited = append(awaited, b.Address)
		}
		for _, address := range awaited {
			if w := l.waitFor(address); w != nil {
				l.follow(b, l.ofWait[w], address.String())
			}
		}
	}
	l.spread(0)
	if i := slices.IndexFunc(l.All, func(d *Deferral) bool { return d.Block != nil && isBarrier(d.Block) }); i >= 0 {
		l.raiseBarrier(l.All[i])
	}
	l.pickRelevant()
	l.noteNamed()
	return l
}

// deferUnknownShapes adds the deferrals that are not caused by others.
func (l *Layout) deferUnknownShapes(forced, postponed Forced) {
	needs := map[*Deferral]graph.Needs{}
	for _, w := range l.Graph.Waits {
		d := &Deferral{Display: w.Display, At: w.At, For: w.Needs.Missing, Wait: w, Patterns: w.Patterns}
		l.All, l.ofWait[w], needs[d] = append(l.All, d), d, w.Needs
	}
	for _, b := range l.Graph.Blocks {
		if missing := slices.Concat(b.Needs.Missing, forced[b.Address.String()]); len(missing) > 0 {
			d := l.deferBlock(b)
			if d.For, needs[d] = missing, b.Needs; b.Wait != nil {
				d.Display, d.Wait, l.ofWait[b.Wait] = b.Wait.Display, b.Wait, d
			}
		} else if cause := postponed[b.Address.String()]; cause != nil {
			d := l.deferBlock(b)
			d.For, d.Postponed = cause, true
		}
	}
	for d, needed := range needs {
		d.Probes, d.Ahead = l.Graph.ProbesOf(needed), needed.Ahead
		for _, w := range needed.After {
			if after := l.ofWait[w]; after != nil {
				d.After = append(d.After, after)
			}
		}
	}
}

func (l *Layout) deferBlock(b *graph.Block) *Deferral {
	d := &Deferral{Display: b.Display, At: b.At, Block: b}
	if b.Address.Name != "" {
		d.Patterns = []addr.Pattern{addr.Only(b.Address)}
	}
	l.All, l.ofBlock[b] = append(l.All, d), d
	return d
}

// waitFor is the wait that may yet declare something that a block needs, or nil.
func (l *Layout) waitFor(address addr.Block) *graph.Wait {
	if address.Kind == "" || address.Kind == addr.Variable {
		return nil
	}
	w := l.Graph.WaitFor(address)
	// A definition that could be anything is not taken for a provider, or no block could go first.
	if w != nil && address.Kind == addr.Provider && !slices.ContainsFunc(w.Patterns, func(p addr.Pattern) bool { return p.Kind == addr.Provider }) {
		return nil
	}
	return w
}

// follow defers a block until another deferral has ended. name is what it needs of that one.
func (l *Layout) follow(b *graph.Block, after *Deferral, name string) {
	d := l.ofBlock[b]
	if d == nil {
		d = l.deferBlock(b)
	}
	if !slices.Contains(d.After, after) && !slices.Contains(after.After, d) {
		if d.After = append(d.After, after); b.Wait == nil {
			d.For = append(slices.Clip(d.For), name)
		}
	}
}

// spread defers the readers of each deferred block, starting at an index of All.
func (l *Layout) spread(from int) {
	for i := from; i < len(l.All); i++ {
		if d := l.All[i]; d.Block != nil {
			for _, reader := range l.readers[d.Block] {
				l.follow(reader, d, d.Block.Display)
			}
		}
	}
}

// isBarrier reports whether a block waits without it being known which objects it concerns.
func isBarrier(b *graph.Block) bool {
	switch b.Address.Kind {
	case addr.Import:
		return len(b.Needs.Missing) > 0 && b.Imports == addr.Block{}
	case addr.Moved, addr.Removed:
		return len(b.Needs.Missing) > 0 && b.Moves == nil
	}
	return false
}

// raiseBarrier defers every resource and module that is not needed to end a wait. Any of them could be
// the one that the barrier imports or moves, and must not be created or destroyed before that.
func (l *Layout) raiseBarrier(barrier *Deferral) {
	l.Barrier, barrier.Patterns = barrier, []addr.Pattern{{}}
	needed, from := l.Needed(l.All), len(l.All)
	for _, b := range l.Graph.Blocks {
		if kind := b.Address.Kind; (kind == addr.Resource || kind == addr.Module) && !needed[b] && l.ofBlock[b] == nil {
			l.follow(b, barrier, barrier.Display)
		}
	}
	l.spread(from)
}

// Needed gives the blocks that must be applied before the deferrals can end.
func (l *Layout) Needed(deferrals []*Deferral) map[*graph.Block]bool {
	var reads []addr.Block
	for _, d := range deferrals {
		reads = append(reads, d.Ahead...) // or each would take a round of its own
		for _, probe := range d.Probes {
			if !probe.Fact.Value.IsWhollyKnown() {
				reads = append(reads, probe.Reads...)
			}
		}
		if b := d.Block; b != nil && l.forced[b.Address.String()] != nil {
			reads = append(reads, l.awaitedBy(b)...)
		}
	}
	return l.Graph.Upstream(l.Graph.Lookup(reads))
}

// awaitedBy lists what a block waits for, where only a plan has shown that it must wait: what its
// for_each or count reads, and the values that its check needs.
func (l *Layout) awaitedBy(b *graph.Block) (reads []addr.Block) {
	// Any input of a module may decide the instances inside.
	if b.Address.Kind == addr.Module || l.unchecked[b.Address.String()] == ByPlan {
		return b.ReadBlocks()
	}
	for _, leaf := range b.RepeatedOver() {
		reads = append(reads, leaf.Reads...)
	}
	for _, late := range b.Lates {
		for _, leaf := range late.Leaves {
			if late.Tier == graph.CallbackTier {
				reads = append(reads, leaf.Reads...)
			}
		}
	}
	return reads
}

func (l *Layout) pickRelevant() {
	l.Relevant = slices.Clone(l.All)
	asked := l.Graph.Probes
	if len(l.Graph.Targets) > 0 {
		l.Relevant, asked = l.narrow()
	}
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if l.Asked = append(l.Asked, asked[name]); l.canObserve(asked[name]) {
			l.Observable = append(l.Observable, asked[name])
		}
	}
	// Causes come before what follows from them.
	isEffect := func(d *Deferral) int {
		if d.Postponed {
			return 1
		}
		return min(len(d.After), 1)
	}
	slices.SortStableFunc(l.Relevant, func(a, b *Deferral) int {
		return cmp.Or(cmp.Compare(isEffect(a), isEffect(b)), cmp.Compare(a.Display, b.Display))
	})
}

func (l *Layout) canObserve(probe *graph.Probe) bool {
	return !probe.Blocked && !slices.ContainsFunc(probe.Reads, l.defers)
}

// defers reports whether the block at an address is kept out of this round, or may yet be declared.
func (l *Layout) defers(address addr.Block) bool {
	return l.waitFor(address) != nil || l.ofBlock[l.Graph.Block(address)] != nil
}

// isWritten reports whether the engine sees a block in this round. firn cannot leave out what a *.tf file has.
func (l *Layout) isWritten(b *graph.Block) bool { return b.Written != nil || l.ofBlock[b] == nil }

func (l *Layout) noteNamed() {
	l.named = map[addr.Block]bool{}
	for _, b := range l.Graph.Blocks {
		for _, read := range b.Reads {
			if read.ByName && l.isWritten(b) {
				l.named[read.Block] = true
			}
		}
		if b.Written != nil {
			l.named[b.Imports], l.named[b.Address] = true, true
		}
	}
	for _, probe := range l.Observable {
		for _, address := range probe.Reads {
			l.named[address] = true
		}
	}
}

// DeferralOf is what keeps a block out of this round, or nil.
func (l *Layout) DeferralOf(b *graph.Block) *Deferral { return l.ofBlock[b] }

// Plans reports whether a block is in this round's configuration, and not as a stub.
func (l *Layout) Plans(b *graph.Block) bool {
	// A block with no instances is written only for its guards, its source, or code that names it.
	superfluous := b.IsEmpty() && !b.Disabled && !l.named[b.Address] && !b.Guards.Any() && b.FixedValue("source") == nil
	return l.ofBlock[b] == nil && !superfluous
}

// Downstream gives the blocks, and all that the engine must evaluate after them.
func (l *Layout) Downstream(blocks ...*graph.Block) map[*graph.Block]bool {
	return graph.Reach(blocks, func(b *graph.Block) []*graph.Block { return l.readers[b] })
}

// blockers lists the deferrals that must end before d can.
func (l *Layout) blockers(d *Deferral) []*Deferral {
	blockers := slices.Clone(d.After)
	for _, probe := range d.Probes {
		for _, b := range l.Graph.Lookup(probe.Reads) {
			if l.ofBlock[b] != nil {
				blockers = append(blockers, l.ofBlock[b])
			}
		}
	}
	return blockers
}
