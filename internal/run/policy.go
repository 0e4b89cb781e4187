package run

import (
	"context"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/check/policy"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/lower"
	"firn/internal/rounds"
	"firn/internal/run/folder"
)

// Plan makes the next round's plan. It neither shows nor applies it. No round leaves here that a
// policy or the UI refuses, so none is shown, saved or applied.
func (l *Loop) Plan(ctx context.Context) (*Round, error) {
	round, err := l.plan(ctx)
	if err != nil {
		return nil, err
	} else if err := l.describeNixOS(ctx, round); err != nil {
		return nil, err
	} else if err := l.judgeChanges(ctx, round.attempt); err != nil {
		return nil, err
	} else if err := l.ui.Vet(ctx, round); err != nil {
		return nil, err
	}
	return round, nil
}

// review makes the policies of an evaluation ready to be asked about an attempt's plan.
func (l *Loop) review(ctx context.Context, e *folder.Evaluation, a *attempt) *policy.Review {
	return policy.NewReview(e.Config, e.Graph, e.Judge, func() (*engine.Contents, error) {
		if a.contents == nil {
			plan, err := l.folder.Session().ReadPlan(ctx, a.planFile)
			if err != nil {
				return nil, err
			}
			a.contents = engine.ContentsOf(plan)
		}
		return a.contents, nil
	})
}

func (l *Loop) judgeChanges(ctx context.Context, a *attempt) error {
	if policy.Exist(a.evaluation.Config) {
		review := l.review(ctx, a.evaluation, a)
		if err := review.Changes(a.Result.Changes); err != nil {
			return err
		} else if err := review.Replacements(a.GoFirst); err != nil {
			return err
		}
	}
	if len(a.GoFirst) == 0 || a.guess == nil {
		return nil
	}
	// What goes first may lie in a Nix module that waits, whose policies only the guess has seen.
	review := l.review(ctx, a.guess.evaluation, a)
	if err := review.Changes(slices.DeleteFunc(slices.Clone(a.Result.Changes), func(c engine.Change) bool { return !slices.Contains(a.GoFirst, c.Address) })); err != nil {
		return err
	}
	return review.Replacements(a.GoFirst)
}

// judgeObjects asks the object rules about a plan that is otherwise fit to be a round's. It gives the
// amendments that make objects wait for their answers, or nil.
func (p *planner) judgeObjects(ctx context.Context, a *attempt) (*rounds.Amendments, error) {
	e := a.evaluation
	if !policy.Exist(e.Config) {
		return nil, nil
	}
	open, err := p.review(ctx, e, a).Objects()
	if err != nil {
		return nil, err
	}
	var unanswered []rounds.Unanswered
	for _, object := range open {
		unanswered = append(unanswered, rounds.Unanswered{Address: object.Address, Policy: object.Policy})
	}
	guarded := e.Judge.Guarded()
	for _, address := range slices.Sorted(maps.Keys(guarded)) {
		if !a.Answered[lower.PolicyKey(address)] {
			unanswered = append(unanswered, rounds.Unanswered{Address: address, Policy: guarded[address], Guarded: true})
		}
	}
	amended, hopeless := a.AwaitAnswers(unanswered)
	var refusals diag.List
	for _, i := range hopeless {
		if object := unanswered[i]; object.Guarded {
			refusals = append(refusals, diag.Errorf(e.Graph.Block(addr.BlockOf(object.Address)).At,
				"the policy %s cannot tell whether to allow %s", object.Policy, e.Graph.Display(object.Address)).
				WithDetail("This plan replaces the object, and the answer would be known only after it is destroyed.").
				WithFix("Give the arguments that the rule reads values that a plan knows."))
		} else {
			refusals = append(refusals, open[i].Error)
		}
	}
	return amended, refusals.Err()
}

// RequireCommands refuses to go on without each policy command that the plan was made with. The plan
// only names them: a file that comes from another job must not choose what this one runs.
func (s *Saved) RequireCommands(given []string) error {
	for _, command := range s.PolicyCommands {
		if !slices.Contains(given, command) {
			return diag.Errorf(diag.Range{}, "this plan was made with -policy-command=%q, and needs it again", command).
				WithFix("Pass the same -policy-command, so that it also sees the later rounds.")
		}
	}
	return nil
}
