package run

import (
	"context"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/rounds"
	"firn/internal/run/folder"
)

// guessByEngine plans once more with every shape as the state has it, also those that only the engine can
// compute from there. That takes several runs of the engine, so it is kept for a round that replaces
// something under a held object. It gives nil if there is no such plan.
func (p *planner) guessByEngine(ctx context.Context) (*attempt, error) {
	guess, err := fromState(ctx, p.folder, folder.ToApply)
	if err != nil {
		return nil, ctx.Err()
	}
	recalled := map[addr.Block][]graph.Member{}
	for range maxPlans {
		guess.History, guess.Recalled = p.history, recalled
		if err := p.try(ctx, guess); err != nil {
			return nil, ctx.Err()
		}
		amended := guess.awaitInstances(p.folder)
		if amended == nil {
			break
		}
		// What is still unknown after that is left out, so that the plan can tell of the rest.
		if p.recallShapes(ctx, guess.Layout.Graph, amended, recalled) {
			amended = &guess.Amendments
		}
		guess = newAttempt(guess.evaluation, *amended, nil)
	}
	return guess, nil
}

// recallShapes asks the state for what decides the instances that some amendments would have wait. It
// asks once for each block, and reports whether it learned anything.
func (p *planner) recallShapes(ctx context.Context, g *graph.Graph, amended *rounds.Amendments, recalled map[addr.Block][]graph.Member) (learned bool) {
	for _, b := range g.Blocks {
		waitsInside := slices.ContainsFunc(amended.Inner, func(inner rounds.Deferred) bool { return addr.BlockOf(inner.Address) == b.Address })
		if _, asked := recalled[b.Address]; !asked && (waitsInside || amended.Forced[b.Address.String()] != nil) {
			recalled[b.Address] = p.folder.RecallShape(ctx, b)
			learned = learned || len(recalled[b.Address]) > 0
		}
	}
	return learned
}
