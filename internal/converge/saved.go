package converge

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/project"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// Saved is a plan as a file has it.
type Saved struct {
	path string
	record
	// encrypted is the engine's plan, if that is not the file itself.
	encrypted []byte
}

// save writes a round's plan, and all that applying it elsewhere takes, to one file.
func (r *run) save(round *Round, out string) error {
	p, a := r.project, round.attempt
	rec := record{
		Format: formatVersion, Env: p.Env.Name, IsTofu: p.Session().Engine.IsTofu,
		LibDir: p.Portable(p.LibDir), Terranix: p.Portable(p.Terranix), Reads: p.Reads(),
		Destroy: r.request.Destroy, RefreshOnly: r.request.RefreshOnly, NoRefresh: r.request.NoRefresh,
		Targets: r.request.Targets, Replace: r.replace,
		Facts: factsOf(a), Missed: map[string][]savedLeaf{}, Forced: a.Forced, GoFirst: a.GoFirst,
		Result: savedResultOf(round.Result), Variables: map[string]savedValue{},
	}
	for _, file := range p.LocalFiles {
		rec.LocalFiles = append(rec.LocalFiles, p.Portable(file))
	}
	for _, file := range p.OverrideFiles {
		rec.OverrideFiles = append(rec.OverrideFiles, p.Portable(file))
	}
	if a.guess != nil && len(a.GoFirst) > 0 {
		rec.GuessedFacts = factsOf(a.guess)
	}
	for key, leaves := range a.request.Missed {
		for _, l := range leaves {
			rec.Missed[key] = append(rec.Missed[key], savedLeaf{Key: l.Key, Expr: l.Source.String()})
		}
	}
	for _, d := range round.Deferred {
		rec.Deferred = append(rec.Deferred, savedDeferred{Address: d.Address, File: p.Portable(d.Position.File), Line: d.Position.Line, Column: d.Position.Column, WaitsFor: d.WaitsFor, Held: d.Held})
	}
	for _, warning := range round.Warnings {
		rec.Warnings = append(rec.Warnings, savedWarning{Summary: warning.Summary, Detail: warning.Detail, Fix: warning.Fix})
	}
	plan, err := os.ReadFile(round.PlanFile)
	if err != nil {
		return err
	}
	for _, v := range a.pass.Config.Variables {
		// An encrypted plan keeps its secrets: applying it takes them from the usual sources again.
		if value, ok := p.Values()[v.Name]; ok && !v.Ephemeral && (!v.Sensitive || isZip(plan)) {
			rec.Variables[v.Name] = savedValue{value}
		}
	}
	if err := writePlan(out, plan, rec); err != nil {
		return diag.Errorf(diag.Range{}, "cannot save the plan to %s", out).WithDetail("%v", err)
	}
	return nil
}

func factsOf(a *attempt) map[string]savedValue {
	facts := map[string]savedValue{}
	for name, probe := range a.pass.Program.Probes {
		if probe.Fact.Value.IsKnown() {
			facts[name] = savedValue{probe.Fact.Value}
		}
	}
	return facts
}

// Options gives the project's options as they were when the plan was made.
func (s *Saved) Options(base project.Options) (project.Options, error) {
	if asked := cmp.Or(base.Env, os.Getenv("FIRN_ENV")); asked != "" && asked != s.Env {
		return base, diag.Errorf(diag.Range{}, "this plan was made for the environment %s, not %s", s.Env, asked).
			WithFix("Leave out -env and FIRN_ENV, or make a plan for %s.", asked)
	}
	base.Env, base.LibDir, base.Terranix = s.Env, cmp.Or(base.LibDir, s.LibDir), s.Terranix
	base.LocalFiles, base.OverrideFiles = s.LocalFiles, s.OverrideFiles
	base.Pinned = map[string]cty.Value{}
	for name, v := range s.Variables {
		base.Pinned[name] = v.Value
	}
	return base, nil
}

// Open makes the project ready for the plan, and gives its round. It refuses if anything that the
// plan was made from has changed.
func (s *Saved) Open(ctx context.Context, p *project.Project) (*Round, error) {
	if e := p.Session().Engine; e.IsTofu != s.IsTofu {
		return nil, diag.Errorf(diag.Range{}, "this plan was not made by %s", e.Name()).WithFix("Set FIRN_ENGINE to the engine that made it, or make a new plan.")
	}
	for _, read := range s.Reads {
		if p.Rehash(read) != read.Hash {
			return nil, diag.Errorf(diag.Range{}, "the plan is stale: %s has changed since it was made", read).WithFix("Make a new plan.")
		}
	}
	a, err := s.evaluate(ctx, p, s.Facts)
	if err == nil && s.GuessedFacts != nil {
		a.guess, err = s.evaluate(ctx, p, s.GuessedFacts)
	}
	if err != nil {
		return nil, err
	}
	a.Forced, a.GoFirst, a.usersTargets = s.Forced, s.GoFirst, len(s.Targets) > 0
	a.layout = a.pass.Program.Layout(a.forced())
	emptied := a.emptied()
	if len(a.layout.AllWaits()) > 0 {
		if a.state, err = p.State(ctx); err != nil {
			return nil, err
		}
		a.holding = hold(a)
	}
	if s.Destroy && a.state != nil {
		if emptied, _, err = guardsForDestroy(a); err != nil {
			return nil, err
		}
	}
	if err := a.write(p, emptied); err != nil {
		return nil, err
	}
	round := &Round{Number: 1, PlanFile: s.path, Result: s.Result.result(), GoFirst: s.GoFirst, attempt: a}
	for _, d := range s.Deferred {
		at := diag.Range{File: p.Absolute(d.File), Line: d.Line, Column: d.Column}
		round.Deferred = append(round.Deferred, Deferred{Address: d.Address, Position: at, WaitsFor: d.WaitsFor, Held: d.Held})
	}
	for _, w := range s.Warnings {
		round.Warnings = append(round.Warnings, &diag.Diagnostic{Severity: diag.Warning, Summary: w.Summary, Detail: w.Detail, Fix: w.Fix})
	}
	if s.encrypted != nil {
		if round.PlanFile, err = p.TempFile("saved.tfplan"); err == nil {
			err = os.WriteFile(round.PlanFile, s.encrypted, 0o600)
		}
	}
	return round, err
}

// evaluate repeats the evaluation that the plan was made from, so that its callbacks exist again.
func (s *Saved) evaluate(ctx context.Context, p *project.Project, facts map[string]savedValue) (*attempt, error) {
	request := project.Request{Destroy: s.Destroy, Facts: map[string]lower.Fact{}, Missed: map[string][]*eval.Leaf{}}
	for name, v := range facts {
		request.Facts[name] = lower.Fact{Value: v.Value}
	}
	for key, leaves := range s.Missed {
		for _, l := range leaves {
			request.Missed[key] = append(request.Missed[key], &eval.Leaf{Key: l.Key, Source: &config.Expression{Parts: []string{l.Expr}}})
		}
	}
	for _, target := range s.Targets {
		if parsed, err := addr.Parse(target); err == nil && !s.Destroy {
			request.Targets = append(request.Targets, parsed)
		}
	}
	pass, err := p.Evaluate(ctx, request)
	return &attempt{pass: pass, request: request}, err
}

// ApplySaved applies a saved plan, which approves its own round only. With goOn it also applies the
// rounds that follow, as long as they only create. It gives what still waits.
func ApplySaved(ctx context.Context, p *project.Project, s *Saved, goOn bool, common engine.Common, ui UI) ([]Deferred, error) {
	round, err := s.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	r := newRun(p, Request{Destroy: s.Destroy, RefreshOnly: s.RefreshOnly, NoRefresh: s.NoRefresh, Targets: s.Targets, Replace: s.Replace, Common: common}, ui)
	r.number, r.missed = round.Number, round.attempt.request.Missed
	if s.Destroy {
		p.Server().SetMode(provider.Destroy)
	}
	again, err := r.apply(ctx, round, ui)
	switch {
	case err != nil || !again:
		return nil, err
	case round.Complete() && !goOn:
		return nil, diag.Errorf(diag.Range{}, "the plan was applied only in part: a value needed more than had been foreseen").WithFix("Make a new plan.")
	case !goOn:
		return round.Deferred, nil
	}
	waiting, err := r.converge(ctx, round, func(_ context.Context, next *Round) (bool, error) {
		i := slices.IndexFunc(next.Result.Changes, altersExisting)
		if i >= 0 {
			ui.Warn(diag.Warnf(diag.Range{}, "round %d was not applied: it would %s %s, and -continue only creates",
				next.Number, next.Result.Changes[i].Action, next.Result.Changes[i].Address).WithFix("Make a new plan, and apply that."))
		}
		return i < 0, nil
	})
	if errors.Is(err, ErrDeclined) {
		return waiting, nil
	}
	return nil, err
}
