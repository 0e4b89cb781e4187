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
	History
	// Guess is the round's first attempt, if that took values from the state.
	Guess   *Attempt
	Targets []Target
	// Recalled replaces the arguments that decide the instances of some blocks. Only a guess has any.
	Recalled map[addr.Block][]graph.Member

	// State is nil unless NeedsState says that it must be read.
	State *engine.State
	// held maps the address of each held object to the deferral that holds it.
	held  map[string]*Deferral
	codes map[string]code // by resource

	Selection *graph.Selection
	Report
}

// Report is what an attempt's plan has shown.
type Report struct {
	Result *engine.Result
	// Details is nil unless NeedsDetails says that they must be read.
	Details []engine.Detail
	// Refreshed holds the resources that the plan read back.
	Refreshed map[string]bool
	// Answered holds the callbacks that had a known result, and ReadFiles those that read a file which
	// one of their inputs names.
	Answered, ReadFiles map[string]bool
}

// Amendments are what earlier plans of the same graph showed to be necessary.
type Amendments struct {
	// Forced are blocks that must wait for a value, and Postponed those that wait only for the sake of held objects.
	Forced, Postponed Forced
	// Unchecked are the forced blocks that wait for a policy or a validation, and not for their instances.
	Unchecked map[string]Checker
	// Inner are the resources in engine modules whose for_each or count is not known.
	Inner []Deferred
	// Kept are objects that are no longer declared, and are held for the sake of other held objects.
	Kept map[string]bool
	// GoFirst are held objects that are destroyed in this round.
	GoFirst []string
	// ReplaceLater are held objects whose trigger goes off in this round, and that cannot go first.
	ReplaceLater []string
	// Unsettled are the callbacks whose results count as unknown until apply.
	Unsettled map[string]bool
	// Reachable are the changes of the last plan, for where only instances can be targeted.
	Reachable []engine.Change
}

// Checker says what gives a check its values. Saved plans hold it.
type Checker string

// The checkers.
const (
	// ByCallback has only the inputs of the block's callbacks.
	ByCallback Checker = "callback"
	// ByPlan may read any argument.
	ByPlan Checker = "plan"
)

// clone is a copy that may be changed.
func (m Amendments) clone() *Amendments {
	return &Amendments{
		Forced: copyOf(m.Forced), Postponed: copyOf(m.Postponed), Unchecked: copyOf(m.Unchecked), Inner: slices.Clone(m.Inner), Kept: copyOf(m.Kept),
		GoFirst: slices.Clone(m.GoFirst), ReplaceLater: slices.Clone(m.ReplaceLater), Unsettled: copyOf(m.Unsettled), Reachable: m.Reachable,
	}
}

// awaitCheck makes a block wait for a check that must come before it changes.
func (m *Amendments) awaitCheck(b *graph.Block, check string, by Checker) {
	m.Forced[b.Address.String()], m.Unchecked[b.Address.String()] = []string{check}, by
}

// copyOf is a copy of a map that is never nil.
func copyOf[M ~map[string]V, V any](original M) M {
	copied := M{}
	maps.Copy(copied, original)
	return copied
}

// NewAttempt lays a graph out under some amendments.
func NewAttempt(g *graph.Graph, amendments Amendments) *Attempt {
	return &Attempt{Layout: newLayout(g, amendments), Amendments: amendments}
}

// NeedsState reports whether the attempt must be given the state before its selection is made.
func (a *Attempt) NeedsState() bool {
	return len(a.Layout.All)+len(a.Inner)+len(a.Targets) > 0 || hasFormerGuards(a.Layout.Graph) ||
		slices.ContainsFunc(a.Layout.Graph.Blocks, func(b *graph.Block) bool { return b.UnknownProviders && a.Layout.Plans(b) })
}

// CanLearn reports whether a plan could tell anything that a wait needs.
func (a *Attempt) CanLearn() bool {
	return len(a.Forced)+len(a.Inner) > 0 ||
		slices.ContainsFunc(a.Layout.Observable, func(probe *graph.Probe) bool { return !probe.Fact.Value.IsWhollyKnown() || probe.Guessed })
}

// Select decides what is held, and makes the attempt's selection. state may be nil unless it is needed.
func (a *Attempt) Select(state *engine.State) {
	a.hold(state)
	s := a.Layout.newSelector()
	a.addGoingFirst(s)
	s.addPlanned().freeze(a.Frozen)
	a.keepOverlap(s)
	for _, address := range slices.SortedFunc(maps.Keys(a.Recalled), addr.Compare) {
		s.replaceArguments(address, a.Recalled[address])
	}
	if a.addFormer(s); a.isPartial() {
		a.anchorOutputs(s)
	}
	a.keepOwnProviders(s)
	a.useStoredProviders(s)
	a.Selection = s.addProviders(a.heldProviders()).addCarriers().finish()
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
