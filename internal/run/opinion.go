package run

import (
	"context"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/run/folder"
)

// guessByEngine plans once more with every shape as the state has it, also those that only the engine can
// compute from there. That takes several runs of the engine, so it is kept for a round that replaces
// something under a held object. It gives nil if there is no such plan.
func (p *planner) guessByEngine(ctx context.Context, a *attempt) (*attempt, error) {
	guess, err := fromState(ctx, p.folder, folder.ToApply)
	if err != nil {
		return nil, ctx.Err()
	}
	guess.History, guess.Inner, guess.Reachable, guess.Repeats = p.history, a.Inner, a.Reachable, map[addr.Block]graph.Member{}
	for _, b := range a.AwaitingInstances() {
		if guess.files == nil {
			if guess.files, err = p.folder.Write(guess.evaluation, guess.Layout.Select()); err != nil {
				return nil, err
			}
		}
		if repeat, ok := p.folder.RecallInstances(ctx, b); ok {
			guess.Repeats[b.Address] = repeat
		}
	}
	if len(guess.Repeats)+len(guess.evaluation.Request.Facts) == 0 && (p.guess == nil || !p.guess.Result.Failed) {
		return nil, ctx.Err()
	}
	// Instances that stay unknown are left out, so that the plan can tell of the others.
	for range maxPlans {
		if err := p.try(ctx, guess); err != nil {
			return nil, ctx.Err()
		}
		amended := guess.awaitInstances(p.folder)
		if amended == nil {
			break
		}
		amended.Repeats = guess.Repeats
		guess = newAttempt(guess.evaluation, *amended, nil)
		guess.History = p.history
	}
	return guess, nil
}
