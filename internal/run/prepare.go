package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/rounds"
	"firn/internal/run/folder"
)

// Prepared is a project as its state describes it, ready for the engine's own commands.
type Prepared struct {
	*folder.Evaluation
	Layout   *rounds.Layout
	Deferred []rounds.Deferred
}

// Prepare writes the project's files with its shapes resolved from the state. With
// VariablesOptional it also succeeds for a configuration with mistakes, as long as the state can be
// found: the commands that read or repair a state must not depend on the rest.
func Prepare(ctx context.Context, f *folder.Folder) (*Prepared, error) {
	a, err := fromState(ctx, f, folder.ToApply)
	switch {
	case err != nil && a != nil && f.VariablesOptional:
		_, err = f.Write(a.evaluation, a.Layout.Outline())
		return &Prepared{Evaluation: a.evaluation, Layout: a.Layout}, err
	case err != nil:
		return nil, err
	}
	err = a.prepare(ctx, f)
	return &Prepared{Evaluation: a.evaluation, Layout: a.Layout, Deferred: a.Deferred()}, err
}

// PrepareImport writes the files for the engine's import into the block at an address.
func PrepareImport(ctx context.Context, f *folder.Folder, address string, ui UI) error {
	a, err := fromState(ctx, f, folder.ToApply)
	if err != nil {
		return err
	}
	for _, d := range a.Waiting() {
		block := addr.BlockOf(address)
		declares := func(p rounds.Part) bool {
			return p.Block != nil && p.Block.InNix && p.Block.Address == block || p.Block == nil && a.Layout.Graph.Block(block) == nil && p.Wait.MayDeclare(block)
		}
		if slices.ContainsFunc(d.Parts, declares) {
			d = d.ForPeople()
			return diag.Errorf(d.Position, "%s cannot be imported yet: %s waits for %s", a.Layout.Graph.Display(address), d.Address, strings.Join(d.WaitsFor, ", ")).
				WithFix("Apply what it waits for with -target first, or write an import block, which waits with it.")
		}
	}
	if g, block := a.Layout.Graph, addr.BlockOf(address); g.Display(address) != address && g.Declared(block) == nil {
		return diag.Errorf(diag.Range{}, "%s is not declared", g.Display(address)).
			WithFix("Check the address with `firn explain`, or declare the resource and its module's instance first.")
	}
	if rounds.MayWaitUnseen(a.Layout.Graph) {
		// A plan that fails leaves it to the import to say why, if that fails too.
		if round, err := NewLoop(f, Request{NoRefresh: true, Common: engine.Common{NoLock: true}}, ui).plan(ctx); err == nil {
			a.Forced, a.Inner = round.attempt.Forced, round.attempt.Inner
		}
		a.evaluation.Callbacks.Start(nil)
	}
	_, err = f.Write(a.evaluation, a.SelectForImport(addr.BlockOf(address)))
	return cmp.Or(ctx.Err(), err)
}

// PrepareWithoutState writes the project's files as for an apply from nothing, and gives what waits.
func PrepareWithoutState(ctx context.Context, f *folder.Folder) ([]rounds.Deferred, error) {
	e, err := f.Evaluate(ctx, folder.Request{})
	if err != nil {
		return nil, err
	}
	a := newAttempt(e, rounds.Amendments{}, nil)
	_, err = f.Write(e, a.Layout.Select())
	return a.Waiting(), err
}

// fromState evaluates the project with the values that the state has. If that fails, it gives the
// attempt too, where there is one.
func fromState(ctx context.Context, f *folder.Folder, goal *folder.Goal) (*attempt, error) {
	request := folder.Request{Goal: goal, Guess: true, Facts: graph.Facts{}, SkipLateChecks: true}
	for {
		e, err := f.Evaluate(ctx, request)
		if e == nil {
			return nil, err
		} else if err != nil && request.Guess && (e.Graph.Guessed() || len(request.Facts) > 0) {
			request.Guess, request.Facts = false, nil
			continue
		}
		a := newAttempt(e, rounds.Amendments{}, nil)
		if err != nil || !request.Guess || f.VariablesOptional {
			return a, err
		}
		if learned, err := recall(ctx, f, a, request.Facts); err != nil || !learned {
			return a, err
		}
	}
}

// recall adds the facts that are in the state, but that only the engine can compute from it:
// locals, outputs of modules, engine code. It reports whether there was any.
func recall(ctx context.Context, f *folder.Folder, a *attempt, facts graph.Facts) (learned bool, err error) {
	for _, probe := range a.Layout.Asked {
		_, asked := facts[probe.Name]
		if r, isReference := probe.Reference(); asked || probe.Guessed || probe.OfProvider || isReference && r.Block.Kind.HasType() {
			continue
		}
		if a.files == nil {
			if a.files, err = f.Write(a.evaluation, a.Layout.Select()); err != nil {
				return false, err
			}
		}
		facts[probe.Name] = graph.NoFact
		if fact, err := f.Recall(ctx, a.evaluation.Config, a.evaluation.LeafOf(probe)); err == nil && fact.Value.IsKnown() && !fact.Secret {
			facts[probe.Name], learned = fact, true
		}
	}
	return learned, ctx.Err()
}
