package run

import (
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
}

// Plan makes the next round's plan. It neither shows nor applies it.
func (l *Loop) Plan(ctx context.Context) (*Round, error) {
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
		a = newAttempt(a.evaluation, *amended, a.guess)
	}
	return nil, diag.Errorf(diag.Range{}, "the values that decide which objects exist changed in each of %d plans", maxPlans).
		WithFix("Check for a data source that gives another result each time that it is read.")
}

// evaluate evaluates with the facts so far. A mistake that a guess may have caused does not count.
func (p *planner) evaluate(ctx context.Context) (*attempt, error) {
	e, err := p.folder.Evaluate(ctx, folder.Request{Facts: p.Facts, Guess: p.Guessing, Targets: p.targets, Missed: p.missed})
	if err == nil && len(p.targets) == 0 && !p.request.RefreshOnly {
		err = contract.Imports(e.Config).Err() // the engine would not see an import that waits
	}
	if err != nil && e != nil && p.MayHaveCaused(e.Graph) {
		p.Learning = p.WithoutGuess()
		return p.evaluate(ctx)
	} else if err != nil {
		return nil, err
	}
	return newAttempt(e, rounds.Amendments{}, p.guess), nil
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
	return p.runPlan(ctx, a, options)
}

// learn takes over what an attempt's plan has shown, and reports whether the project must be evaluated again.
func (p *planner) learn(a *attempt) (again bool) {
	if p.guess == nil && a.Layout.Graph.Guessed() {
		p.guess = a
	}
	if p.learnMissed(a) {
		return true
	}
	p.Learning, again = p.Learn(a.Attempt, a.files.Facts())
	return again
}

// amend gives what the next plan of the same graph must do differently, or nil if this one will do.
func (p *planner) amend(ctx context.Context, a *attempt) (*rounds.Amendments, error) {
	if a.Result.Failed {
		place := func(d engine.Diagnostic) diag.Range { return a.files.Locate(d)[0].Range }
		if amended := a.AwaitInstances(p.folder.InstalledModules(), place); amended != nil {
			return amended, a.CheckLimits(amended)
		}
		if !p.reinstalled && slices.ContainsFunc(a.Result.Diagnostics, engine.OfKind(engine.NeedsInit)) {
			p.reinstalled = true
			return &a.Amendments, p.folder.Reinstall(ctx, a.evaluation)
		}
		p.folder.WarnOf(a.evaluation)
		return nil, a.locate(a.Result.Diagnostics)
	}
	if stranger := a.Stranger(); stranger != "" {
		// Another writer came between the reading of the state and the plan.
		p.folder.ForgetState()
		state, err := p.folder.State(ctx)
		if err == nil && state.Serial == a.State.Serial {
			err = a.Refusal(stranger, "the state that firn read does not have it")
		}
		return &rounds.Amendments{Forced: a.Forced, Inner: a.Inner}, err
	}
	return a.Review()
}

// finish makes a round of an attempt that stands.
func (p *planner) finish(a *attempt) (*Round, error) {
	p.folder.WarnOf(a.evaluation)
	round := &Round{Number: p.number, PlanFile: a.planFile, Result: a.Result, Deferred: a.Deferred(), GoFirst: a.GoFirst, attempt: a}
	if !round.Complete() && len(a.Result.Changes) == 0 && !p.request.RefreshOnly {
		return nil, a.Stuck("this plan has no change that could make it known", round.Deferred)
	}
	round.Warnings = append(slices.DeleteFunc(a.locate(a.Result.Diagnostics), func(d *diag.Diagnostic) bool { return !p.folder.IsNew(d) }), a.Cautions()...)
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
