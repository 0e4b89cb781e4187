package rounds

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
)

// effects is a plan, by what it does. An object that moves is found under both of its addresses.
type effects struct {
	action map[string]string // by address
	// replaced and altered hold resources, as the state's dependencies name them. Altering is any
	// change to an object that exists.
	replaced, altered map[string]bool
}

func effectsOf(result *engine.Result) effects {
	e := effects{action: map[string]string{}, replaced: map[string]bool{}, altered: map[string]bool{}}
	for _, change := range result.Changes {
		for _, address := range []string{change.Address, change.PreviousAddress} {
			if address == "" {
				continue
			}
			resource := addr.WithoutKeys(address)
			e.action[address] = change.Action
			e.replaced[resource] = e.replaced[resource] || change.Action == "replace"
			e.altered[resource] = e.altered[resource] || change.Action == "update" || destroys(change)
		}
	}
	return e
}

func destroys(c engine.Change) bool { return c.Action == "replace" || c.Action == "delete" }

// replacedUpstream is a resource that an object depends on and that the plan replaces, or "".
func (e effects) replacedUpstream(object engine.Object) string {
	if i := slices.IndexFunc(object.Dependencies, func(dependency string) bool { return e.replaced[dependency] }); i >= 0 {
		return object.Dependencies[i]
	}
	return ""
}

// verdict is what the plan under a guess did with an object that is held now.
type verdict uint8

const (
	noVerdict verdict = iota // there was no guess, or its plan did not reach the object
	stays
	isUpdated
	isReplaced
	isDropped
	isRefused // it would be destroyed, and prevent_destroy forbids that
)

// verdicts gives a way to ask for the verdict on an object.
func (a *Attempt) verdicts() func(engine.Object) verdict {
	guess := a.Guess
	if guess == nil || guess.Result == nil {
		return func(engine.Object) verdict { return noVerdict }
	}
	plan, moves := effectsOf(guess.Result), guess.Layout.moves().now
	return func(object engine.Object) verdict {
		address, _ := graph.Destination(object.Address, moves)
		isAboutIt := func(d engine.Diagnostic) bool { return d.Kind == engine.DestroyPrevented && d.Subject == address }
		switch action := plan.action[object.Address]; {
		case slices.ContainsFunc(guess.Result.Diagnostics, isAboutIt):
			return isRefused
		case action == "replace":
			return isReplaced
		case action == "delete":
			return isDropped
		case action == "update":
			return isUpdated
		case guess.Result.Failed || guess.holds(object):
			return noVerdict
		}
		return stays
	}
}
