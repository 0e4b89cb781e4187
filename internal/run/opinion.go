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
	if len(guess.Repeats) == 0 && len(guess.evaluation.Request.Facts) == 0 {
		return nil, ctx.Err()
	}
	if err := p.try(ctx, guess); err != nil {
		return nil, ctx.Err()
	}
	return guess, nil
}
