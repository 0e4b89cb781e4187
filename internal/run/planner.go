package run

import (
	"cmp"
	"context"
	"slices"

	"firn/internal/addr"
	"firn/internal/check/contract"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/rounds"
	"firn/internal/run/folder"
)

// maxPlans bounds the engine plans of one round. Each layer of data sources can take one.
const maxPlans = 64

// planner finds one round's plan.
type planner struct {
	*Loop
	rounds.Learning
	targets     []addr.Address
	guess       *attempt
	reinstalled bool
	// guessedByEngine says that guessByEngine has been tried.
	guessedByEngine bool
}

// plan makes the next round's plan.
func (l *Loop) plan(ctx context.Context) (*Round, error) {
	l.number++
	if l.request.Destroy {
		return l.planDestroy(ctx)
	}
	l.folder.Server().SetMode(provider.Normal)
	if l.request.RefreshOnly {
		l.folder.Server().SetMode(provider.RefreshOnly)
	}
	p := &planner{Loop: l, Learning: rounds.StartLearning()}
	for _, target := range l.request.Targets {
		parsed, err := addr.Parse(target)
		if err != nil {
			return nil, diag.Errorf(diag.Range{}, "-target: %v", err)
		}
		p.targets = append(p.targets, parsed)
	}
	a, err := p.evaluate(ctx)
	for plans := 0; err == nil && plans < maxPlans; plans++ {
		var stands bool
		if a, stands, err = p.step(ctx, a); stands {
			return p.finish(a)
		}
	}
	if err != nil {
		return nil, err
	}
	return nil, diag.Errorf(diag.Range{}, "the values that decide which objects exist changed in each of %d plans", maxPlans).
		WithFix("Check for a data source that gives another result each time that it is read.")
}

// step has the engine plan an attempt. It gives the attempt that stands, or else the next one to try.
func (p *planner) step(ctx context.Context, a *attempt) (_ *attempt, stands bool, err error) {
	if err := p.try(ctx, a); err != nil {
		return nil, false, err
	}
	if repeating := a.ToFreeze(); len(repeating) > 0 { // what it has observed is spoilt by them
		for _, b := range repeating {
			p.history.Frozen[b] = true
		}
		return p.newAttempt(a.evaluation, a.Amendments), false, nil
	}
	if a, stands, err = p.learn(ctx, a); err != nil || !stands {
		return a, false, err
	}
	amended, err := p.amend(ctx, a)
	if err == nil && amended == nil {
		amended, err = p.judgeObjects(ctx, a)
	}
	if err != nil || amended == nil {
		return a, err == nil, err
	}
	return p.newAttempt(a.evaluation, *amended), false, nil
}

func (p *planner) newAttempt(e *folder.Evaluation, amendments rounds.Amendments) *attempt {
	a := newAttempt(e, amendments, p.guess)
	a.History = p.history
	return a
}

// evaluate evaluates with the facts so far. A mistake that a guess may have caused does not count.
func (p *planner) evaluate(ctx context.Context) (*attempt, error) {
	e, err := p.folder.Evaluate(ctx, folder.Request{Facts: p.Facts, Guess: p.Guessing, Targets: p.targets, Missed: p.missed, SkipLateChecks: p.request.RefreshOnly})
	if err == nil && len(p.targets) == 0 && !p.request.RefreshOnly {
		err = contract.Imports(e.Config).Err() // the engine would not see an import that waits
	}
	if err != nil && e != nil && p.MayHaveCaused(e.Graph) {
		p.Learning = p.WithoutGuess()
		return p.evaluate(ctx)
	} else if err != nil {
		return nil, err
	}
	return p.newAttempt(e, rounds.Amendments{}), nil
}

// try has the engine plan what is not deferred.
func (p *planner) try(ctx context.Context, a *attempt) error {
	if waiting := a.Waiting(); len(waiting) > 0 && !a.CanLearn() {
		return a.Stuck("nothing that it waits for can be planned", waiting)
	}
	if err := a.aim(p.request.Targets); err != nil {
		return err
	} else if err := a.prepare(ctx, p.folder); err != nil {
		return err
	}
	options := a.Flags(p.folder.Session().Engine.Can(engine.Exclude))
	if err := p.addExcludes(ctx, a, &options); err != nil {
		return err
	}
	options.RefreshOnly = p.request.RefreshOnly
	for _, address := range p.replace {
		flat, err := a.flatten(address)
		if err != nil || flat.Address == "" {
			return diag.Errorf(diag.Range{}, "-replace takes the address of one object, which %q is not", address)
		}
		if !a.IsHeld(flat.Address) {
			options.Replace = append(options.Replace, flat.Address)
		}
	}
	options.Replace = append(options.Replace, a.Owing()...)
	return p.runPlan(ctx, a, options)
}

// learn takes over what an attempt's plan has shown. It gives the attempt with the observed facts, and
// whether the plan stands for that.
func (p *planner) learn(ctx context.Context, a *attempt) (_ *attempt, stands bool, err error) {
	if p.guess == nil && a.Layout.Graph.Guessed() {
		p.guess = a
	}
	if p.learnMissed(a) {
		a, err = p.evaluate(ctx)
		return a, false, err
	}
	before, observed, differ := p.Learning, a.files.Facts(), false
	if p.Learning, differ = p.Learn(a.Attempt, observed); !differ {
		return a, true, nil
	}
	next, err := p.evaluate(ctx)
	if err != nil {
		return nil, false, err
	}
	rescued, err := p.rescue(ctx, a, next, a.ChangedProbes(observed))
	if rescued == nil {
		return next, false, err
	}
	p.Learning = before
	return rescued, true, err
}

// amend gives what the next plan of the same graph must do differently, or nil if this one will do.
func (p *planner) amend(ctx context.Context, a *attempt) (*rounds.Amendments, error) {
	if a.Result.Failed {
		if amended := a.awaitInstances(p.folder); amended != nil {
			return amended, a.CheckLimits(amended)
		}
		if !p.reinstalled && slices.ContainsFunc(a.Result.Diagnostics, engine.OfKind(engine.NeedsInit)) {
			p.reinstalled = true
			return &a.Amendments, p.folder.Reinstall(ctx, a.evaluation)
		}
		p.folder.WarnOf(a.evaluation)
		return nil, slices.Concat(p.mistakesInSystems(ctx, a), a.locate(a.Result.Diagnostics), a.Unguarded())
	}
	if stranger := a.Stranger(); stranger != "" {
		// Another writer came between the reading of the state and the plan.
		p.folder.ForgetState()
		state, err := p.folder.State(ctx)
		if err == nil && state.Serial == a.State.Serial {
			err = a.Refusal(stranger, "the state that firn read does not have it")
		}
		return &rounds.Amendments{Forced: a.Forced, Unchecked: a.Unchecked, Inner: a.Inner}, err
	}
	if a.NeedsDetails() {
		if err := a.readDetails(ctx, p.folder); err != nil {
			return nil, err
		}
	}
	if !p.guessedByEngine && a.NeedsGuess() {
		p.guessedByEngine = true
		guess, err := p.guessByEngine(ctx)
		p.guess = cmp.Or(guess, p.guess)
		return &a.Amendments, err // its files have taken the place of this attempt's
	}
	return a.Review()
}

// finish makes a round of an attempt that stands.
func (p *planner) finish(a *attempt) (*Round, error) {
	p.folder.WarnOf(a.evaluation)
	round := &Round{Number: p.number, PlanFile: a.planFile, Result: a.Result, Deferred: a.Deferred(), GoFirst: a.GoFirst, attempt: a}
	if !round.Complete() && len(p.request.Excludes) > 0 {
		return nil, cannotExclude(round.Deferred)
	} else if !round.Complete() && len(a.Result.Changes) == 0 && !p.request.RefreshOnly {
		return nil, a.Stuck("this plan has no change that could make it known", round.Deferred)
	}
	round.Warnings = append(slices.DeleteFunc(a.locate(a.Result.Diagnostics), func(d *diag.Diagnostic) bool { return !p.folder.IsNew(d) }), a.Cautions()...)
	p.addForecast(round)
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
