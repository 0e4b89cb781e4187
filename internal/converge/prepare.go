package converge

import (
	"context"

	"firn/internal/lower"
	"firn/internal/project"
)

// Prepared is a project as its state describes it, ready for the engine's own commands.
type Prepared struct {
	Pass     *project.Pass
	Layout   *lower.Layout
	Deferred []Deferred
}

// Prepare writes the project's files with its shapes resolved from the state. With
// VariablesOptional it also succeeds for a configuration with mistakes, as long as the state can be
// found: the commands that read or repair a state must not depend on the rest.
func Prepare(ctx context.Context, p *project.Project) (*Prepared, error) {
	a, err := fromState(ctx, p, project.Request{})
	if err != nil && a != nil && p.VariablesOptional {
		layout := a.pass.Program.Layout(nil)
		_, err = p.Use(layout, lower.FileOptions{Outline: true})
		return &Prepared{Pass: a.pass, Layout: layout}, err
	} else if err != nil {
		return nil, err
	}
	if len(a.layout.AllWaits()) > 0 {
		if a.state, err = p.State(ctx); err != nil {
			return nil, err
		}
		a.holding = hold(a)
	}
	return &Prepared{Pass: a.pass, Layout: a.layout, Deferred: a.deferred()}, a.write(p, nil)
}

// PrepareWithoutState writes the project's files as for an apply from nothing, and gives what waits.
func PrepareWithoutState(ctx context.Context, p *project.Project) ([]Deferred, error) {
	pass, err := p.Evaluate(ctx, project.Request{})
	if err != nil {
		return nil, err
	}
	a := &attempt{pass: pass, layout: pass.Program.Layout(nil)}
	return a.waiting(), a.write(p, nil)
}

// fromState evaluates the project with the values that the state has. If that fails, it gives the
// attempt too, where there is one.
func fromState(ctx context.Context, p *project.Project, request project.Request) (*attempt, error) {
	request.Guess, request.Facts = true, map[string]lower.Fact{}
	for {
		pass, err := p.Evaluate(ctx, request)
		if err != nil && pass != nil && request.Guess && (pass.Guessed() || len(request.Facts) > 0) {
			request.Guess, request.Facts = false, nil
			continue
		} else if pass == nil {
			return nil, err
		}
		a := &attempt{pass: pass, request: request}
		if err != nil {
			return a, err
		}
		a.layout = pass.Program.Layout(nil)
		if !request.Guess || p.VariablesOptional {
			return a, nil
		}
		if learned, err := recall(ctx, p, a); err != nil || !learned {
			return a, err
		}
	}
}

// recall adds the facts that are in the state, but that only the engine can compute from it:
// locals, outputs of modules, engine code. It reports whether there was any.
func recall(ctx context.Context, p *project.Project, a *attempt) (bool, error) {
	learned := false
	for _, probe := range a.layout.Relevant {
		if _, asked := a.request.Facts[probe.Name]; asked || probe.Guessed || probe.OfProvider || probe.Reference != nil && probe.Reference.Block.Kind.HasType() {
			continue
		}
		if a.files == nil {
			if err := a.write(p, nil); err != nil {
				return false, err
			}
		}
		a.request.Facts[probe.Name] = lower.Unknown
		if fact, err := p.Recall(ctx, a.pass.Config, probe.Leaf); err == nil && fact.Value.IsKnown() && !fact.Secret {
			a.request.Facts[probe.Name], learned = fact, true
		}
	}
	return learned, ctx.Err()
}
