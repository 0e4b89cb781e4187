package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
)

// Attempt is one engine plan on the way to a round's.
type Attempt struct {
	Layout *Layout
	Amendments
	// Guess is the round's first attempt, if that took values from the state.
	Guess   *Attempt
	Targets []Target

	// State is nil if nothing is deferred or targeted, so that it need not be read.
	State *engine.State
	// held maps the address of each held object to the deferral that holds it.
	held map[string]*Deferral

	Selection *graph.Selection

	// Result is the engine's plan. Refreshed holds the resources that it read back, and Answered the
	// callbacks that had a known result in it.
	Result              *engine.Result
	Refreshed, Answered map[string]bool
}

// Amendments are what earlier plans of the same graph showed to be necessary.
type Amendments struct {
	Forced Forced
	// Inner are the resources in engine modules whose for_each or count is not known.
	Inner []Deferred
	// Kept are instances that their block no longer declares, held for an object that depends on them.
	Kept map[string]bool
	// Released are objects that a wait's pattern matches, but that are known not to be its own.
	Released map[string]bool
	// GoFirst are held objects that are destroyed in this round.
	GoFirst []string
	// Reachable are the changes of the last plan, for where only instances can be targeted.
	Reachable []engine.Change
}

// clone is a copy that may be changed.
func (m Amendments) clone() *Amendments {
	next := &Amendments{
		Forced: Forced{}, Inner: slices.Clone(m.Inner), Kept: map[string]bool{}, Released: map[string]bool{},
		GoFirst: slices.Clone(m.GoFirst), Reachable: m.Reachable,
	}
	maps.Copy(next.Forced, m.Forced)
	maps.Copy(next.Kept, m.Kept)
	maps.Copy(next.Released, m.Released)
	return next
}

// NewAttempt lays a graph out under some amendments.
func NewAttempt(g *graph.Graph, amendments Amendments) *Attempt {
	return &Attempt{Layout: NewLayout(g, amendments.Forced), Amendments: amendments}
}

// NeedsState reports whether the attempt must be given the state before its selection is made.
func (a *Attempt) NeedsState() bool { return len(a.Layout.All)+len(a.Inner)+len(a.Targets) > 0 }

// CanLearn reports whether a plan could tell anything that a wait needs.
func (a *Attempt) CanLearn() bool {
	return len(a.Forced)+len(a.Inner) > 0 ||
		slices.ContainsFunc(a.Layout.Observable, func(probe *graph.Probe) bool { return !probe.Fact.Value.IsWhollyKnown() || probe.Guessed })
}

// Select decides what is held, and makes the attempt's selection. state may be nil unless it is needed.
func (a *Attempt) Select(state *engine.State) {
	a.hold(state)
	s := a.Layout.newSelector()
	for _, address := range a.GoFirst {
		if b := a.guarded(addr.BlockOf(address)); b != nil && !s.has[b.Address] {
			s.add(a.goingFirst(b))
		}
	}
	a.Selection = s.addPlanned().addProviders(a.heldProviders()).addCarriers().finish()
}

// guarded is a block from Nix that has all the guards of a waiting resource, or nil if there is none.
func (a *Attempt) guarded(address addr.Block) *graph.Block {
	for _, from := range []*Attempt{a.Guess, a} {
		if from == nil {
			continue
		}
		if b := from.Layout.Graph.Block(address); b != nil && b.InNix && address.Kind == addr.Resource && b.Guards.Known() {
			return b
		}
	}
	return nil
}

// goingFirst is a waiting block without instances, so that its objects are destroyed under its guards.
func (a *Attempt) goingFirst(b *graph.Block) *graph.Block {
	// The engine passes create_before_destroy on to what an object depends on, and cannot order the
	// plan unless the block still says so.
	var upstream []addr.Block
	for _, object := range a.objects() {
		if !object.CreateBeforeDestroy || addr.BlockOf(object.Address) != b.Address || !slices.Contains(a.GoFirst, object.Address) {
			continue
		}
		for _, dependency := range object.Dependencies {
			if other := a.Layout.Graph.Declared(addr.BlockOf(dependency)); other != nil && other.Address.Kind != addr.Data && a.Layout.Plans(other) {
				upstream = append(upstream, other.Address)
			}
		}
	}
	b = emptied(b)
	if len(upstream) > 0 {
		lifecycle := b.Meta.First(graph.LifecycleBlock).Clone().Set("create_before_destroy", graph.Bool(true))
		b.Meta = b.Meta.Without(graph.LifecycleBlock).Add(graph.One(graph.LifecycleBlock, lifecycle)).Set("depends_on", graph.Addresses(upstream))
	}
	return b
}

// objects lists those of the state, if it was read.
func (a *Attempt) objects() []engine.Object {
	if a.State == nil {
		return nil
	}
	return a.State.Objects
}

func (a *Attempt) heldProviders() (names []string) {
	for _, object := range a.objects() {
		if a.held[object.Address] != nil {
			names = append(names, providerOf(a.Layout.Graph, object).Name)
		}
	}
	return names
}
