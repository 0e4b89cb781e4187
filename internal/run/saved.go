package run

import (
	"cmp"
	"context"
	"maps"
	"os"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/rounds"
	"firn/internal/run/folder"
	"firn/internal/source/config"
	"firn/internal/source/project"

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
func (l *Loop) save(round *Round, out string) error {
	f, a := l.folder, round.attempt
	rec := record{
		Format: formatVersion, Env: f.Env.Name, IsTofu: f.Session().Engine.IsTofu,
		LibDir: f.Portable(f.LibDir), Terranix: f.PortableTerranix(), Reads: f.Reads(a.Layout.Graph.ModuleSources()), Time: f.Time,
		Destroy: l.request.Destroy, RefreshOnly: l.request.RefreshOnly, NoRefresh: l.request.NoRefresh,
		Targets: l.request.Targets, Excludes: l.request.Excludes, Replace: l.replace, PolicyCommands: l.request.PolicyCommands,
		Facts: factsOf(a), Missed: map[string][]savedLeaf{}, Forced: map[string][]string{}, Unchecked: a.Unchecked, GoFirst: a.GoFirst, ReplaceLater: a.ReplaceLater,
		AllowDestroy: round.AllowDestroy, MayDestroy: round.MayDestroy, NixOS: round.NixOS,
		Result: savedResultOf(round.Result), Variables: map[string]savedValue{},
	}
	maps.Copy(rec.Forced, a.Postponed)
	maps.Copy(rec.Forced, a.Forced)
	for _, file := range f.LocalFiles {
		rec.LocalFiles = append(rec.LocalFiles, f.Portable(file))
	}
	for _, file := range f.OverrideFiles {
		rec.OverrideFiles = append(rec.OverrideFiles, f.Portable(file))
	}
	if a.guess != nil && len(a.GoFirst) > 0 {
		rec.GuessedFacts = factsOf(a.guess)
	}
	for key, leaves := range a.evaluation.Request.Missed {
		for _, leaf := range leaves {
			rec.Missed[key] = append(rec.Missed[key], savedLeaf{Key: leaf.Key, Expr: leaf.Source.String()})
		}
	}
	for _, d := range round.Deferred {
		rec.Deferred = append(rec.Deferred, savedDeferred{Address: d.Address, File: f.Portable(d.Position.File), Line: d.Position.Line, Column: d.Position.Column, WaitsFor: d.WaitsFor, Held: d.Held, Forecast: d.Forecast})
	}
	for _, warning := range round.Warnings {
		rec.Warnings = append(rec.Warnings, savedWarning{Summary: warning.Summary, Detail: warning.Detail, Fix: warning.Fix})
	}
	plan, err := os.ReadFile(round.PlanFile)
	if err != nil {
		return err
	}
	for _, v := range a.evaluation.Config.Variables {
		if v.Encrypted {
			rec.WereEncrypted = append(rec.WereEncrypted, v.Name)
		}
		// An encrypted plan keeps its secrets: applying it takes them from the usual sources again.
		if value, ok := f.Values()[v.Name]; ok && !v.Ephemeral && (!v.Sensitive || isZip(plan)) {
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
	for name, probe := range a.evaluation.Graph.Probes {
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
	base.LocalFiles, base.OverrideFiles, base.Time = s.LocalFiles, s.OverrideFiles, s.Time
	base.Pinned, base.WereEncrypted = map[string]cty.Value{}, s.WereEncrypted
	for name, v := range s.Variables {
		base.Pinned[name] = v.Value
	}
	return base, nil
}

// Open makes the project ready for the plan, and gives its round. It refuses if anything that the
// plan was made from has changed.
func (s *Saved) Open(ctx context.Context, f *folder.Folder) (*Round, error) {
	if e := f.Session().Engine; e.IsTofu != s.IsTofu {
		return nil, diag.Errorf(diag.Range{}, "this plan was not made by %s", e.Name()).WithFix("Set FIRN_ENGINE to the engine that made it, or make a new plan.")
	}
	for _, read := range s.Reads {
		if f.Rehash(read) != read.Hash {
			return nil, diag.Errorf(diag.Range{}, "the plan is stale: %s has changed since it was made", read).WithFix("Make a new plan.")
		}
	}
	a, err := s.attempt(ctx, f)
	if err != nil {
		return nil, err
	}
	if s.Format == 1 {
		a.files.ForgetLines()
	}
	s.Serve(f)
	round := &Round{Number: 1, PlanFile: s.path, Result: s.Result.result(), GoFirst: s.GoFirst, AllowDestroy: s.AllowDestroy, MayDestroy: s.MayDestroy, NixOS: s.NixOS, attempt: a}
	for _, d := range s.Deferred {
		at := diag.Range{File: f.Absolute(d.File), Line: d.Line, Column: d.Column}
		round.Deferred = append(round.Deferred, rounds.Deferred{Address: d.Address, Position: at, WaitsFor: d.WaitsFor, Held: d.Held, Forecast: d.Forecast, Book: a.Layout.Graph.Book})
	}
	for _, w := range s.Warnings {
		round.Warnings = append(round.Warnings, &diag.Diagnostic{Severity: diag.Warning, Summary: w.Summary, Detail: w.Detail, Fix: w.Fix})
	}
	if s.encrypted != nil {
		if round.PlanFile, err = f.TempFile("saved.tfplan"); err == nil {
			err = os.WriteFile(round.PlanFile, s.encrypted, 0o600)
		}
	}
	return round, err
}

// Serve has firn's provider describe its objects as the plan has them, so that the engine can read it.
func (s *Saved) Serve(f *folder.Folder) {
	if s.Format == 1 {
		f.Server().SetForm(provider.FirstForm)
	}
}

// attempt repeats the attempt that the plan was made by, as far as answering the engine needs it.
func (s *Saved) attempt(ctx context.Context, f *folder.Folder) (*attempt, error) {
	var guess *attempt
	if s.GuessedFacts != nil {
		e, err := s.evaluate(ctx, f, s.GuessedFacts)
		if err != nil {
			return nil, err
		}
		guess = newAttempt(e, rounds.Amendments{}, nil)
	}
	e, err := s.evaluate(ctx, f, s.Facts)
	if err != nil {
		return nil, err
	}
	a := newAttempt(e, rounds.Amendments{Forced: s.Forced, Unchecked: s.Unchecked, GoFirst: s.GoFirst, ReplaceLater: s.ReplaceLater}, guess)
	if err := a.aim(s.Targets); err != nil {
		return nil, err
	} else if s.Destroy {
		_, err = a.prepareDestroy(ctx, f)
		return a, err
	}
	return a, a.prepare(ctx, f)
}

// evaluate repeats an evaluation that the plan was made from, so that its callbacks exist again.
func (s *Saved) evaluate(ctx context.Context, f *folder.Folder, facts map[string]savedValue) (*folder.Evaluation, error) {
	request := folder.Request{Facts: graph.Facts{}, Missed: map[string][]*eval.Leaf{}, LeaveCalls: s.Format == 1, SkipLateChecks: s.RefreshOnly}
	if s.Destroy {
		request.Goal = folder.ToDestroy
	}
	for name, v := range facts {
		request.Facts[name] = graph.Fact{Value: v.Value}
	}
	for key, leaves := range s.Missed {
		for _, leaf := range leaves {
			request.Missed[key] = append(request.Missed[key], &eval.Leaf{Key: leaf.Key, Source: &config.Expression{Parts: []string{leaf.Expr}}})
		}
	}
	for _, target := range s.Targets {
		if parsed, err := addr.Parse(target); err == nil && !s.Destroy {
			request.Targets = append(request.Targets, parsed)
		}
	}
	return f.Evaluate(ctx, request)
}

// Reach is how far the approval of a saved plan goes.
type Reach uint8

// The reaches.
const (
	OwnRound Reach = iota
	// Creations takes in the rounds that follow, as long as they only create.
	Creations
	// Forecast takes in the rounds that the plan's forecast covers.
	Forecast
)

// ApplySaved applies a saved plan, and the later rounds that its approval reaches. It gives what still waits.
func ApplySaved(ctx context.Context, f *folder.Folder, s *Saved, reach Reach, common engine.Common, ui UI) ([]rounds.Deferred, error) {
	round, err := s.Open(ctx, f)
	if err == nil {
		err = ui.Vet(ctx, round)
	}
	if err != nil {
		return nil, err
	}
	if reach == Forecast && s.Format == 1 && !round.Complete() {
		return nil, diag.Errorf(diag.Range{}, "this plan has no forecast to approve: an earlier release of firn made it").
			WithFix("Apply it without -approve-forecast, or make a new plan.")
	}
	for _, warning := range warnOfGap(round) {
		ui.Warn(warning)
	}
	l := NewLoop(f, Request{AllowDestroy: s.AllowDestroy, Destroy: s.Destroy, RefreshOnly: s.RefreshOnly, NoRefresh: s.NoRefresh, Targets: s.Targets, Excludes: s.Excludes, Replace: s.Replace, Common: common}, ui)
	l.number, l.missed = round.Number, round.attempt.evaluation.Request.Missed
	if s.Destroy {
		f.Server().SetMode(provider.Destroy)
	}
	again, err := l.Apply(ctx, round)
	f.Server().SetForm(provider.CurrentForm)
	switch {
	case err != nil || !again:
		return nil, err
	case reach == Creations:
		return l.converge(ctx, round, l.onlyCreations)
	case reach == Forecast:
		l.approved = round.approval()
		return l.converge(ctx, round, l.ask)
	case round.Complete():
		return nil, errPending
	}
	l.warnOfMissing()
	return round.Deferred, nil
}
