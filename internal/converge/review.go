package converge

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/lower"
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

// unexpected lists the objects that a plan changes, and that the state as firn read it lacks.
func unexpected(a *attempt) []string {
	known := map[string]bool{}
	for _, object := range a.state.Objects {
		known[object.Address] = true
	}
	var strangers []string
	for _, change := range a.result.Changes {
		if (change.Action == "delete" || change.Action == "forget") && !known[change.Address] && !known[change.PreviousAddress] {
			strangers = append(strangers, change.Address)
		}
	}
	return strangers
}

// review checks a plan against what is held. It gives what the next plan must do differently, or
// nil if this one is safe.
func review(a *attempt, targeted bool) (*amendments, error) {
	next := amendments{
		Forced: map[string][]string{}, Inner: a.Inner, GoFirst: slices.Clone(a.GoFirst), Reachable: a.Reachable,
		Kept: map[string]bool{}, Released: map[string]bool{},
	}
	maps.Copy(next.Forced, a.Forced)
	maps.Copy(next.Kept, a.Kept)
	maps.Copy(next.Released, a.Released)
	plan := effectsOf(a.result)
	// Each of these may make the next unnecessary, so only one is applied at a time.
	if holdTriggers(a, plan, &next) || awaitConditions(a, plan, &next) || keepDependencies(a, plan, &next) || releaseRenamed(a, &next) || sendFirst(a, plan, &next) {
		return &next, nil
	}
	for _, change := range a.result.Changes {
		address := change.Address
		switch {
		case change.Action == "noop" || change.Action == "read" || change.Action == "delete" && slices.Contains(a.GoFirst, address):
		case a.isHeld(address) || a.isHeld(change.PreviousAddress):
			return nil, refusal(a, address, "it is held while its declaration waits")
		case change.Action == "delete" && targeted && declared(a.pass.Program, addr.BlockOf(address)) == nil &&
			!slices.ContainsFunc(a.targets, func(target string) bool { return addr.Within(address, target) }):
			return nil, refusal(a, address, "no target names it, so its declaration was not evaluated")
		}
	}
	return nil, nil
}

func refusal(a *attempt, address, reason string) error {
	at := diag.Range{}
	if w := a.holding[address]; w != nil {
		at = w.Range
	}
	return diag.Errorf(at, "the engine's plan would change %s, but %s", address, reason).
		WithDetail("firn cannot show this plan to be safe, so nothing was changed.").
		WithFix("Apply the change that the shapes wait for by itself first, and make the other changes after that.")
}

// heldObjects lists the managed objects that stay as they are.
func (a *attempt) heldObjects() []engine.Object {
	return slices.DeleteFunc(slices.Clone(a.state.Objects), func(object engine.Object) bool {
		return object.Data || a.holding[object.Address] == nil || slices.Contains(a.GoFirst, object.Address)
	})
}

// triggersOf lists the blocks in the replace_triggered_by of a held object's block.
func (a *attempt) triggersOf(object engine.Object) []addr.Block {
	var triggers []addr.Block
	for _, from := range []*attempt{a, a.guess} {
		if from != nil {
			if u := from.pass.Program.Unit(addr.BlockOf(object.Address)); u != nil {
				triggers = append(triggers, u.Triggers...)
			}
		}
	}
	return triggers
}

// holdTriggers makes a trigger wait with its dependant, which would otherwise miss the change.
func holdTriggers(a *attempt, plan effects, next *amendments) bool {
	upstream, amended := a.layout.Upstream(a.layout.AllWaits()), false
	for _, object := range a.heldObjects() {
		for _, trigger := range a.triggersOf(object) {
			if u := a.pass.Program.Unit(trigger); plan.changed[trigger.String()] && !upstream[u] && next.Forced[trigger.String()] == nil {
				next.Forced[trigger.String()], amended = []string{a.holding[object.Address].Display}, true
			}
		}
	}
	return amended
}

// awaitConditions makes what is behind a late validation wait for it, if the plan replaces any of it:
// the engine destroys first, and would only then find that the new value is refused. Where the
// value's own object is replaced, what depends on it has to go first all the same.
func awaitConditions(a *attempt, plan effects, next *amendments) bool {
	replaced := map[addr.Block]bool{}
	for resource, is := range plan.replaced {
		replaced[addr.BlockOf(resource)] = replaced[addr.BlockOf(resource)] || is
	}
	anyReplaced := func(units map[*lower.Unit]bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(units)), func(u *lower.Unit) bool { return replaced[u.Address] })
	}
	amended := false
	for _, condition := range a.pass.Program.OpenConditions() {
		reads := condition.Reads()
		if len(reads) == 0 || a.layout.Waiting(condition) != nil || slices.ContainsFunc(reads, func(b addr.Block) bool { return replaced[b] }) {
			continue
		}
		for _, u := range a.pass.Program.Units {
			if !u.IsInternal() && u.MayCheck(condition) && a.layout.Waiting(u) == nil && anyReplaced(a.layout.Downstream([]*lower.Unit{u})) {
				next.Forced[u.Address.String()], amended = []string{"the validation of " + condition.Display}, true
			}
		}
	}
	return amended
}

// keepDependencies holds an instance that its block drops, while a held object depends on that block.
func keepDependencies(a *attempt, plan effects, next *amendments) bool {
	needed := map[string]bool{}
	for _, object := range a.heldObjects() {
		for _, dependency := range object.Dependencies {
			needed[dependency] = true
		}
	}
	amended := false
	for _, object := range a.state.Objects {
		if needed[object.Resource] && plan.action[object.Address] == "delete" && !object.Deposed && !object.Data && a.holding[object.Address] == nil && !next.Kept[object.Address] {
			next.Kept[object.Address], amended = true, true
		}
	}
	if amended {
		next.Reachable = a.result.Changes
	}
	return amended
}

// releaseRenamed lets go of an object that only a pattern holds, if this plan creates what may be
// the same thing under a new name: deleting the old one in a later round would delete both. That it
// is not the pattern's own shows in its having no dependencies, and in the guess not declaring it.
func releaseRenamed(a *attempt, next *amendments) bool {
	if a.guess == nil || a.layout.Barrier != nil {
		return false
	}
	created := map[string]bool{}
	for _, change := range a.result.Changes {
		if change.Action == "create" {
			created[addr.BlockOf(change.Address).Type] = true
		}
	}
	moves, _ := a.guess.layout.Moves()
	amended := false
	for _, object := range a.heldObjects() {
		address, _ := destination(object.Address, moves)
		block, w := a.guess.pass.Config.Find(addr.BlockOf(address))
		if len(object.Dependencies) == 0 && object.Module == "" && created[object.Type] && a.holding[object.Address].Unit == nil &&
			block == nil && w == nil && !next.Released[object.Address] {
			next.Released[object.Address], amended = true, true
		}
	}
	return amended
}

// sendFirst destroys now the held objects that the engine would destroy before their upstream.
func sendFirst(a *attempt, plan effects, next *amendments) bool {
	var guessed effects
	if a.guess != nil {
		guessed = effectsOf(a.guess.result)
	}
	for _, object := range a.heldObjects() {
		b := addr.BlockOf(object.Address)
		withUpstream := a.guess != nil && wouldReplace(a.guess.result, guessed, object.Address) &&
			slices.ContainsFunc(object.Dependencies, func(dependency string) bool { return plan.replaced[dependency] })
		triggered := slices.ContainsFunc(a.triggersOf(object), func(trigger addr.Block) bool { return plan.changed[trigger.String()] }) &&
			(a.guess == nil || a.guess.result.Failed || wouldReplace(a.guess.result, guessed, object.Address))
		if (withUpstream || triggered) && a.guardsOf(b) != nil && !object.Deposed && a.canReach(object) && a.pass.Config.Written(b) == nil && !a.layout.IsNamed(b) {
			next.GoFirst = append(next.GoFirst, object.Address)
		}
	}
	return len(next.GoFirst) > len(a.GoFirst)
}

// canReach reports whether an object's provider is configured in this round.
func (a *attempt) canReach(object engine.Object) bool {
	provider := addr.Block{Kind: addr.Provider, Name: providerOf(a.pass.Config, object)}
	if u := a.pass.Program.Unit(provider); u != nil {
		return a.layout.Waiting(u) == nil
	}
	return !slices.ContainsFunc(a.layout.AllWaits(), func(w *lower.Wait) bool {
		return slices.ContainsFunc(w.Patterns, func(p addr.Pattern) bool { return p.Kind == addr.Provider && p.Matches(provider) })
	})
}
