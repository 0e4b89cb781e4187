package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
)

// effects is a plan, by what it does.
type effects struct {
	action map[string]string // by address
	// replaced and changed hold resources, as the state's dependencies name them.
	replaced, changed map[string]bool
}

func effectsOf(result *engine.Result) effects {
	e := effects{action: map[string]string{}, replaced: map[string]bool{}, changed: map[string]bool{}}
	for _, change := range result.Changes {
		resource := addr.WithoutKeys(change.Address)
		e.action[change.Address] = change.Action
		e.replaced[resource] = e.replaced[resource] || change.Action == "replace"
		e.changed[resource] = e.changed[resource] || change.Action == "replace" || change.Action == "update"
	}
	return e
}

// wouldReplace reports whether a plan replaces an object, or fails because it may not.
func wouldReplace(result *engine.Result, e effects, address string) bool {
	return e.action[address] == "replace" || slices.ContainsFunc(result.Diagnostics, func(d engine.Diagnostic) bool {
		return d.Kind == engine.DestroyPrevented && d.Subject == address
	})
}

// Stranger gives an object that the plan destroys or forgets and that the attempt's state lacks, or "".
func (a *Attempt) Stranger() string {
	known := map[string]bool{}
	for _, object := range a.objects() {
		known[object.Address] = true
	}
	for _, change := range a.Result.Changes {
		if a.State != nil && (change.Action == "delete" || change.Action == "forget") && !known[change.Address] && !known[change.PreviousAddress] {
			return change.Address
		}
	}
	return ""
}

// Review checks a plan against what is held. It gives what the next plan must do differently, or
// nil if this one is safe.
func (a *Attempt) Review() (*Amendments, error) {
	next, plan := a.clone(), effectsOf(a.Result)
	// Each of these may make the next unnecessary, so only one is applied at a time.
	if a.holdTriggers(plan, next) || a.awaitConditions(plan, next) || a.keepDependencies(plan, next) || a.releaseRenamed(next) || a.sendFirst(plan, next) {
		return next, nil
	}
	targets := a.targetAddresses()
	for _, change := range a.Result.Changes {
		address := change.Address
		switch {
		case change.Action == "noop" || change.Action == "read" || change.Action == "delete" && slices.Contains(a.GoFirst, address):
		case a.IsHeld(address) || a.IsHeld(change.PreviousAddress):
			return nil, a.Refusal(address, "it is held while its declaration waits")
		case change.Action == "delete" && len(a.Targets) > 0 && a.Layout.Graph.Declared(addr.BlockOf(address)) == nil &&
			!slices.ContainsFunc(targets, func(target string) bool { return addr.Within(address, target) }):
			return nil, a.Refusal(address, "no target names it, so its declaration was not evaluated")
		}
	}
	return nil, nil
}

// Refusal is the error for a plan that changes an object which it must not.
func (a *Attempt) Refusal(address, reason string) error {
	return diag.Errorf(a.placeOfHolder(address), "the engine's plan would change %s, but %s", address, reason).
		WithDetail("firn cannot show this plan to be safe, so nothing was changed.").
		WithFix("Apply the change that the shapes wait for by itself first, and make the other changes after that.")
}

func (a *Attempt) placeOfHolder(address string) diag.Range {
	if d := a.held[address]; d != nil {
		return d.At
	}
	return diag.Range{}
}

func (a *Attempt) triggersOf(object engine.Object) (triggers []addr.Block) {
	for _, from := range []*Attempt{a, a.Guess} {
		if from != nil {
			if b := from.Layout.Graph.Block(addr.BlockOf(object.Address)); b != nil {
				for _, t := range b.Triggers {
					triggers = append(triggers, t.Block)
				}
			}
		}
	}
	return triggers
}

func (a *Attempt) holdTriggers(plan effects, next *Amendments) bool {
	upstream, amended := a.Layout.Needed(a.Layout.All), false
	for _, object := range a.heldObjects() {
		for _, trigger := range a.triggersOf(object) {
			if b := a.Layout.Graph.Block(trigger); plan.changed[trigger.String()] && !upstream[b] && next.Forced[trigger.String()] == nil {
				next.Forced[trigger.String()], amended = []string{a.held[object.Address].Display}, true
			}
		}
	}
	return amended
}

// awaitConditions makes what is behind a late validation wait for it, if the plan replaces any of it:
// the engine destroys first, and would only then find that the new value is refused. Where the
// value's own object is replaced, what depends on it has to go first all the same.
func (a *Attempt) awaitConditions(plan effects, next *Amendments) bool {
	replaced := map[addr.Block]bool{}
	for resource, is := range plan.replaced {
		replaced[addr.BlockOf(resource)] = replaced[addr.BlockOf(resource)] || is
	}
	anyReplaced := func(blocks map[*graph.Block]bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(blocks)), func(b *graph.Block) bool { return replaced[b.Address] })
	}
	l, amended := a.Layout, false
	for _, condition := range l.Graph.Blocks {
		if !condition.IsInternal() || a.Answered[condition.Condition] || l.ofBlock[condition] != nil ||
			len(condition.Reads) == 0 || slices.ContainsFunc(condition.ReadBlocks(), func(b addr.Block) bool { return replaced[b] }) {
			continue
		}
		for _, b := range l.Graph.Blocks {
			if !b.IsInternal() && mayCheck(b, condition) && l.ofBlock[b] == nil && anyReplaced(l.Downstream(b)) {
				next.Forced[b.Address.String()], amended = []string{"the validation of " + condition.Display}, true
			}
		}
	}
	return amended
}

// mayCheck reports whether a block may use a value that a late condition protects. Such a value is a
// callback that needs all that the condition needs.
func mayCheck(b, condition *graph.Block) bool {
	return slices.ContainsFunc(b.Lates, func(late graph.Late) bool {
		return late.Tier == graph.CallbackTier && !slices.ContainsFunc(condition.Lates[len(condition.Lates)-1].Leaves, func(needed graph.Leaf) bool {
			return !slices.ContainsFunc(late.Leaves, func(own graph.Leaf) bool { return own.Key == needed.Key })
		})
	})
}

// keepDependencies holds an instance that its block drops, while a held object depends on that block.
func (a *Attempt) keepDependencies(plan effects, next *Amendments) bool {
	needed := map[string]bool{}
	for _, object := range a.heldObjects() {
		for _, dependency := range object.Dependencies {
			needed[dependency] = true
		}
	}
	amended := false
	for _, object := range a.objects() {
		if needed[object.Resource] && plan.action[object.Address] == "delete" && !object.Deposed && !object.Data && a.held[object.Address] == nil && !next.Kept[object.Address] {
			next.Kept[object.Address], amended = true, true
		}
	}
	if amended {
		next.Reachable = a.Result.Changes
	}
	return amended
}

func (a *Attempt) releaseRenamed(next *Amendments) bool {
	if a.Guess == nil || a.Layout.Barrier != nil {
		return false
	}
	created := map[string]bool{}
	for _, change := range a.Result.Changes {
		if change.Action == "create" {
			created[addr.BlockOf(change.Address).Type] = true
		}
	}
	moves, guessed, amended := a.Guess.Layout.moves().now, a.Guess.Layout.Graph, false
	for _, object := range a.heldObjects() {
		address, _ := destination(object.Address, moves)
		block := addr.BlockOf(address)
		if len(object.Dependencies) == 0 && object.Module == "" && created[object.Type] && a.held[object.Address].Block == nil &&
			guessed.Declared(block) == nil && guessed.WaitFor(block) == nil && !next.Released[object.Address] {
			next.Released[object.Address], amended = true, true
		}
	}
	return amended
}

// sendFirst destroys now the held objects that the engine would destroy before their upstream.
func (a *Attempt) sendFirst(plan effects, next *Amendments) bool {
	var guessed effects
	if a.Guess != nil {
		guessed = effectsOf(a.Guess.Result)
	}
	for _, object := range a.heldObjects() {
		address := addr.BlockOf(object.Address)
		withUpstream := a.Guess != nil && wouldReplace(a.Guess.Result, guessed, object.Address) &&
			slices.ContainsFunc(object.Dependencies, func(dependency string) bool { return plan.replaced[dependency] })
		triggered := slices.ContainsFunc(a.triggersOf(object), func(trigger addr.Block) bool { return plan.changed[trigger.String()] }) &&
			(a.Guess == nil || a.Guess.Result.Failed || wouldReplace(a.Guess.Result, guessed, object.Address))
		if (withUpstream || triggered) && a.guarded(address) != nil && !object.Deposed && a.Layout.deferralOfProvider(object) == nil && !a.Layout.named[address] {
			next.GoFirst = append(next.GoFirst, object.Address)
		}
	}
	return len(next.GoFirst) > len(a.GoFirst)
}
