package run

import (
	"context"
	"fmt"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/rounds"
	"firn/internal/run/folder"
	"firn/internal/source/config"
)

// attempt is an attempt of package rounds, with what the engine needs to carry it out.
type attempt struct {
	*rounds.Attempt
	evaluation *folder.Evaluation
	// guess is the attempt behind Guess.
	guess *attempt

	// excludesSome says that its plan has the user's -exclude flags.
	excludesSome bool

	files    *folder.Files
	planFile string
	// contents is nil until a policy needs them.
	contents *engine.Contents
}

func newAttempt(e *folder.Evaluation, amendments rounds.Amendments, guess *attempt) *attempt {
	a := &attempt{Attempt: rounds.NewAttempt(e.Graph, amendments), evaluation: e, guess: guess}
	if guess != nil {
		a.Guess = guess.Attempt
	}
	return a
}

// aim gives the attempt the user's targets.
func (a *attempt) aim(targets []string) error {
	for _, target := range targets {
		flat, err := a.flatten(target)
		if err != nil {
			return diag.Errorf(diag.Range{}, "-target: %v", err)
		}
		a.Targets = append(a.Targets, rounds.Target{Address: flat.Address, Pattern: flat.Pattern})
	}
	return nil
}

// prepare makes the attempt's selection, and writes it for the engine.
func (a *attempt) prepare(ctx context.Context, f *folder.Folder) (err error) {
	var state *engine.State
	if a.NeedsState() {
		if state, err = f.State(ctx); err != nil {
			return err
		}
	}
	a.Select(state)
	return a.write(f)
}

func (a *attempt) write(f *folder.Folder) (err error) {
	var others []*folder.Evaluation
	if a.guess != nil { // the guards of what goes first may be its
		others = append(others, a.guess.evaluation)
	}
	a.files, err = f.Write(a.evaluation, a.Selection, others...)
	return err
}

// runPlan has the engine plan the files last written.
func (l *Loop) runPlan(ctx context.Context, a *attempt, options engine.PlanOptions) (err error) {
	if a.planFile, err = l.folder.TempFile(fmt.Sprintf("round-%d.tfplan", l.number)); err != nil {
		return err
	}
	options.Out, options.Common = a.planFile, l.request.Common
	options.NoRefresh = options.NoRefresh || l.request.NoRefresh
	a.evaluation.Callbacks.Start(a.Unsettled)
	a.Report = rounds.Report{Refreshed: map[string]bool{}}
	a.Result, err = l.folder.Session().Plan(ctx, options, func(e engine.Event) {
		if e.Kind == engine.Refreshed {
			a.Refreshed[addr.WithoutKeys(e.Address)] = true
		}
		l.ui.Event(e)
	})
	a.Answered, a.ReadFiles = a.evaluation.Callbacks.Answered(), a.evaluation.Callbacks.ReadFiles()
	return err
}

// awaitInstances gives the amendments that make what a plan failed on wait, or nil if there are none.
func (a *attempt) awaitInstances(f *folder.Folder) *rounds.Amendments {
	return a.AwaitInstances(f.InstalledModules(), func(d engine.Diagnostic) diag.Range { return a.files.Locate(d)[0].Range })
}

// readDetails reads the values in the attempt's plan, unless it has them already.
func (a *attempt) readDetails(ctx context.Context, f *folder.Folder) error {
	if a.Details != nil {
		return nil
	}
	plan, err := f.Session().ReadPlan(ctx, a.planFile)
	if err == nil {
		a.Details = engine.DetailsOf(plan)
	}
	return err
}

// locate restates the engine's diagnostics at the user's own lines. Its warnings about targeting are
// the user's business only if the user left something out. Of undeclared variables firn has warned already,
// and the engine would also count the data of sops in an encrypted file.
func (a *attempt) locate(reported []engine.Diagnostic) diag.List {
	reported = slices.DeleteFunc(slices.Clone(reported), engine.OfKind(engine.UndeclaredValue))
	reported = slices.DeleteFunc(reported, func(d engine.Diagnostic) bool {
		return d.Warning && slices.Contains(a.evaluation.Config.Unnamed, addr.WithoutKeys(d.Deprecated))
	})
	if len(a.Targets) == 0 && !a.excludesSome {
		reported = slices.DeleteFunc(reported, engine.OfKind(engine.Targeting))
	}
	return a.files.Locate(reported...)
}

// flatten gives the engine's address for one that the user gave.
func (a *attempt) flatten(address string) (config.Flat, error) {
	parsed, err := addr.Parse(address)
	if err != nil {
		return config.Flat{}, err
	}
	return flatten(a.evaluation, parsed)
}

// replaces reports whether a round does what -replace asked for an address.
func (a *attempt) replaces(address string, round *Round) bool {
	flat, _ := a.flatten(address)
	return slices.ContainsFunc(round.Result.Changes, func(c engine.Change) bool {
		return c.Address == flat.Address && (c.Action == "replace" || c.Action == "create" || c.Action == "delete")
	})
}
