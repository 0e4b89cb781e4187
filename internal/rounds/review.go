package rounds

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
)

// review is one reading of an attempt's plan.
type review struct {
	*Attempt
	plan effects
	// atStake are the held objects that this run will go on to plan. Under -target, others are held too.
	atStake []engine.Object
	// needed are the blocks that must be applied before the waits can end.
	needed  map[*graph.Block]bool
	verdict func(engine.Object) verdict
	// next collects the amendments.
	next *Amendments
}

func (a *Attempt) newReview() *review {
	r := &review{Attempt: a, plan: effectsOf(a.Result), needed: a.Layout.Needed(a.Layout.Relevant), verdict: a.verdicts(), next: a.clone()}
	for b := range a.Layout.Graph.Upstream(a.modulesThatWait()) {
		r.needed[b] = true
	}
	relevant := map[*Deferral]bool{nil: true} // what waits inside an engine module has no deferral
	for _, d := range a.Layout.Relevant {
		relevant[d] = true
	}
	for _, object := range a.objects() {
		if !object.Data && a.holds(object) && relevant[a.held[object.Address]] && !slices.Contains(a.GoFirst, object.Address) {
			r.atStake = append(r.atStake, object)
		}
	}
	return r
}

// Review checks a plan against the rules. It gives what the next plan must do differently, or nil if
// this one is safe.
func (a *Attempt) Review() (*Amendments, error) {
	r := a.newReview()
	// Each of these may make the later ones unnecessary, so only one is applied at a time.
	if r.awaitFiles() || r.postpone() || r.awaitConditions() {
		return r.next, nil
	}
	if amended, err := r.keepDependencies(); amended || err != nil {
		return r.next, err
	}
	if amended, err := r.sendFirst(); amended || err != nil {
		return r.next, err
	}
	return nil, r.check()
}

// check refuses a plan that does what it must not, although the flags were meant to prevent that.
func (r *review) check() error {
	targets := r.targetAddresses()
	for _, change := range r.Result.Changes {
		address := change.Address
		switch {
		case !change.Alters() || change.Action == "delete" && slices.Contains(r.GoFirst, address):
		case r.IsHeld(address) || r.IsHeld(change.PreviousAddress):
			return r.Refusal(address, "it is held while its declaration waits")
		case change.Action == "delete" && len(r.Targets) > 0 && r.Layout.Graph.Declared(addr.BlockOf(address)) == nil &&
			!slices.ContainsFunc(targets, func(target string) bool { return addr.Within(address, target) }):
			return r.Refusal(address, "no target names it, so its declaration was not evaluated")
		}
	}
	return r.Unguarded().Err()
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

// Refusal is the error for a plan that changes an object which it must not.
func (a *Attempt) Refusal(address, reason string) error {
	return diag.Errorf(a.placeOfHolder(address), "the engine's plan would change %s, but %s", a.display(address), reason).
		WithDetail("firn cannot show this plan to be safe, so nothing was changed.").
		WithFix("Apply the change that the shapes wait for by itself first, and make the other changes after that.")
}

func (a *Attempt) placeOfHolder(address string) diag.Range {
	if d := a.held[address]; d != nil {
		return d.At
	} else if b := a.Layout.Graph.Block(addr.BlockOf(address)); b != nil {
		return b.At
	}
	return diag.Range{}
}

// modulesThatWait lists the calls of the engine modules in which something waits.
func (a *Attempt) modulesThatWait() (modules []*graph.Block) {
	for _, inner := range a.Inner {
		modules = append(modules, a.Layout.Graph.Lookup([]addr.Block{addr.BlockOf(inner.Address)})...)
	}
	return modules
}
