package converge

import (
	"context"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/lower"
	"firn/internal/project"
)

// maxPlans bounds the engine plans of one round. Each layer of data sources can take one.
const maxPlans = 64

// maxGuesses is how many plans may refute a guess before the round starts over without any.
const maxGuesses = 4

// planner finds one round's plan.
type planner struct {
	*run
	next project.Request
	// sound says that every fact comes from a plan whose own facts were right, so errors count.
	sound       bool
	refuted     int
	guess       *attempt
	reinstalled bool
}

// plan makes the next round's plan.
func (r *run) plan(ctx context.Context) (*Round, error) {
	r.number++
	if r.request.Destroy {
		return r.planDestroy(ctx)
	}
	r.project.Server().SetMode(provider.Normal)
	if r.request.RefreshOnly {
		r.project.Server().SetMode(provider.RefreshOnly)
	}
	p := &planner{run: r, next: project.Request{Guess: true}, sound: true}
	for _, target := range r.request.Targets {
		parsed, err := addr.Parse(target)
		if err != nil {
			return nil, diag.Errorf(diag.Range{}, "-target: %v", err)
		}
		p.next.Targets = append(p.next.Targets, parsed)
	}
	var a *attempt
	for range maxPlans {
		var err error
		if a == nil {
			if a, err = p.evaluate(ctx); err != nil {
				return nil, err
			}
		}
		if err := p.try(ctx, a); err != nil {
			return nil, err
		}
		if p.learn(a) {
			a = nil
			continue
		}
		amended, err := p.amend(ctx, a)
		if err != nil {
			return nil, err
		} else if amended == nil {
			return p.finish(a)
		}
		a = &attempt{pass: a.pass, request: a.request, guess: a.guess, amendments: *amended}
	}
	return nil, diag.Errorf(diag.Range{}, "the values that decide which objects exist changed in each of %d plans", maxPlans).
		WithFix("Check for a data source that gives another result each time that it is read.")
}

// evaluate evaluates with the facts so far. A mistake that a guess may have caused does not count.
func (p *planner) evaluate(ctx context.Context) (*attempt, error) {
	p.next.Missed = p.missed
	pass, err := p.project.Evaluate(ctx, p.next)
	if err != nil && pass != nil && p.next.Guess && (pass.Guessed() || !p.sound) {
		p.stopGuessing()
		return p.evaluate(ctx)
	} else if err != nil {
		return nil, err
	}
	return &attempt{pass: pass, request: p.next, guess: p.guess}, nil
}

func (p *planner) stopGuessing() { p.next.Guess, p.next.Facts, p.sound = false, nil, true }

// try has the engine plan what does not wait.
func (p *planner) try(ctx context.Context, a *attempt) (err error) {
	a.layout = a.pass.Program.Layout(a.forced())
	if deferred := a.waiting(); len(deferred) > 0 && !canLearn(a) {
		return a.stuck("nothing that it waits for can be planned", deferred)
	}
	if len(a.layout.AllWaits())+len(a.Inner)+len(p.request.Targets) > 0 {
		if a.state, err = p.project.State(ctx); err != nil {
			return err
		}
		a.holding = hold(a)
	}
	if err := a.write(p.project, a.emptied()); err != nil {
		return err
	}
	if a.targets, err = a.flattenTargets(p.request.Targets); err != nil {
		return err
	}
	options := selection(a, len(p.request.Targets) > 0, p.project.Session().Engine.Can(engine.Exclude))
	options.RefreshOnly = p.request.RefreshOnly
	for _, address := range p.replace {
		flat, _, err := a.flatten(address)
		if err != nil || flat == "" {
			return diag.Errorf(diag.Range{}, "-replace takes the address of one object, which %q is not", address)
		}
		if a.holding[flat] == nil {
			options.Replace = append(options.Replace, flat)
		}
	}
	return p.runPlan(ctx, a, options)
}

// waiting is what waits, before the state is known.
func (a *attempt) waiting() []Deferred {
	bare := attempt{layout: a.layout}
	return bare.deferred()
}

// canLearn reports whether a plan could tell anything that a wait needs.
func canLearn(a *attempt) bool {
	return len(a.Forced)+len(a.Inner) > 0 ||
		slices.ContainsFunc(a.layout.Probes, func(probe *lower.Probe) bool { return !probe.Fact.Value.IsWhollyKnown() || probe.Guessed })
}

// learn compares the facts that an attempt used with those that its plan observed. It reports
// whether the project must be evaluated again.
func (p *planner) learn(a *attempt) bool {
	if p.guess == nil && a.pass.Guessed() {
		p.guess = a
	}
	if p.learnMissed(a) {
		return true
	}
	// A plan that could not even start, for a lock or a mistake, says nothing about the guess.
	observed := a.files.Observed()
	if a.result.Failed && len(observed) == 0 && slices.ContainsFunc(a.result.Diagnostics, engine.OfKind(engine.StateLocked)) {
		return false
	}
	facts := map[string]lower.Fact{}
	differs, refuted := false, false
	for _, probe := range a.layout.Relevant {
		fact, seen := observed[probe.Name]
		if !seen && a.result.Failed && p.sound && !probe.Guessed {
			fact = probe.Fact // an earlier plan saw it, and this one failed before it got there
		} else if !seen {
			fact = lower.Unknown
		}
		facts[probe.Name] = fact
		if !fact.Same(probe.Fact) {
			differs, refuted = true, refuted || probe.Fact.Value.IsKnown()
		}
	}
	if !differs {
		return false
	}
	p.sound = !refuted
	if refuted {
		p.refuted++
	}
	if p.refuted == maxGuesses && refuted && p.next.Guess {
		p.stopGuessing()
		return true
	}
	p.next.Facts = maps.Clone(p.next.Facts)
	if p.next.Facts == nil {
		p.next.Facts = facts
	}
	maps.Copy(p.next.Facts, facts)
	return true
}

// amend gives what the next plan of the same program must do differently, or nil if this one will do.
func (p *planner) amend(ctx context.Context, a *attempt) (*amendments, error) {
	if a.result.Failed {
		if amended := unknownInstances(a, p.project.InstalledModules()); amended != nil {
			return amended, nil
		}
		if !p.reinstalled && slices.ContainsFunc(a.result.Diagnostics, engine.OfKind(engine.NeedsInit)) {
			p.reinstalled = true
			return &a.amendments, p.project.Reinstall(ctx, a.pass)
		}
		p.project.WarnOf(a.pass)
		return nil, a.locate(a.result.Diagnostics)
	}
	if a.state == nil { // nothing is held
		next := amendments{Forced: map[string][]string{}}
		if awaitConditions(a, effectsOf(a.result), &next) {
			return &next, nil
		}
		return nil, nil
	}
	if strangers := unexpected(a); len(strangers) > 0 {
		// Another writer came between the reading of the state and the plan.
		serial := a.state.Serial
		p.project.ForgetState()
		state, err := p.project.State(ctx)
		if err == nil && state.Serial == serial {
			err = refusal(a, strangers[0], "the state that firn read does not have it")
		}
		return &amendments{Forced: a.Forced, Inner: a.Inner}, err
	}
	return review(a, len(p.request.Targets) > 0)
}

// finish makes a round of an attempt that stands.
func (p *planner) finish(a *attempt) (*Round, error) {
	p.project.WarnOf(a.pass)
	round := &Round{Number: p.number, PlanFile: a.planFile, Result: a.result, Deferred: a.deferred(), GoFirst: a.GoFirst, attempt: a}
	if !round.Complete() && len(a.result.Changes) == 0 && !p.request.RefreshOnly {
		return nil, a.stuck("this plan has no change that could make it known", round.Deferred)
	}
	round.Warnings = append(slices.DeleteFunc(a.locate(a.result.Diagnostics), func(d *diag.Diagnostic) bool { return !p.project.IsNew(d) }), cautions(a)...)
	for _, address := range p.replace {
		if a.replaces(address, round) {
			continue
		}
		if round.Complete() {
			round.Warnings = append(round.Warnings, diag.Warnf(diag.Range{}, "-replace=%s replaces nothing", address).
				WithFix("Name one object of the state, with its instance key. `firn state list` shows them."))
		} else {
			round.Warnings = append(round.Warnings, diag.Warnf(diag.Range{}, "-replace=%s is left for a later round", address))
		}
	}
	return round, nil
}
