package rounds

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
)

// Unanswered is an object about which a policy cannot tell from this plan.
type Unanswered struct {
	Address, Policy string
	// Guarded says that the engine asks again just before it creates or updates the object.
	Guarded bool
}

// AwaitAnswers makes objects wait until the policies can tell. A guard is enough unless the plan
// replaces the object or what depends on it, since the engine destroys first and asks after that.
// It gives nil if nothing is to wait, and the indices of the objects that waiting would not help.
func (a *Attempt) AwaitAnswers(open []Unanswered) (next *Amendments, hopeless []int) {
	g, amended := a.Layout.Graph, a.clone()
	isOpen := map[string]bool{}
	for _, object := range open {
		isOpen[addr.WithoutKeys(object.Address)] = true
	}
	// answered holds the blocks with a change that no policy is in doubt about.
	changed, answered := map[*graph.Block]bool{}, map[*graph.Block]bool{}
	var replaced []*graph.Block
	certain := slices.DeleteFunc(slices.Clone(a.Result.Changes), func(c engine.Change) bool { return isOpen[addr.WithoutKeys(c.Address)] })
	for _, change := range a.Result.Changes {
		b := g.Declared(addr.BlockOf(change.Address))
		if b != nil && slices.Contains([]string{"create", "update", "replace", "read"}, change.Action) {
			changed[b], answered[b] = true, answered[b] || !isOpen[addr.WithoutKeys(change.Address)]
			if change.Action == "replace" {
				replaced = append(replaced, b)
			}
		}
	}
	beforeReplacement, actions := g.Upstream(replaced), effectsOf(a.Result).action
	mayLearn := map[*graph.Block]bool{}
	for i, object := range open {
		b := g.Declared(addr.BlockOf(object.Address))
		if object.Guarded && (!beforeReplacement[b] || !a.Layout.Plans(b)) {
			continue
		}
		if _, asked := mayLearn[b]; !asked && b != nil {
			mayLearn[b] = false
			for before := range g.Upstream(g.Before(b)) {
				mayLearn[b] = mayLearn[b] || changed[before]
			}
		}
		answer, resource := "the answer of the policy "+object.Policy, addr.WithoutKeys(object.Address)
		isIt := func(d Deferred) bool { return d.Address == resource }
		mayWait := b != nil && a.Layout.Plans(b) && !b.Limit.Bans(graph.RoundTier)
		switch {
		case mayWait && mayLearn[b]:
			checker := ByPlan
			if object.Guarded {
				checker = ByCallback
			}
			amended.awaitCheck(b, answer, checker)
			next = amended
		case mayWait && b.Address.Kind == addr.Module && answered[b] && !slices.ContainsFunc(a.Inner, isIt):
			// What it needs may lie in the same engine module.
			if next, amended.Reachable = amended, certain; !slices.ContainsFunc(amended.Inner, isIt) {
				amended.Inner = append(amended.Inner, Deferred{Address: resource, Position: b.At, WaitsFor: []string{answer}})
			}
		case !object.Guarded || actions[object.Address] == "replace":
			hopeless = append(hopeless, i)
		}
	}
	return next, hopeless
}
