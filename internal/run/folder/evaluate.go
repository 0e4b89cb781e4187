package folder

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"firn/internal/addr"
	"firn/internal/callback"
	"firn/internal/check/policy"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/functions"
	"firn/internal/graph"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
	"firn/internal/source/vars"
)

// Request says with which facts the configuration is to be evaluated, and what for.
type Request struct {
	// Goal is ToApply if it is nil.
	Goal  *Goal
	Facts graph.Facts
	// Guess takes the facts that the table lacks from the state.
	Guess   bool
	Targets []addr.Address
	// Missed are the leaves that callbacks turned out to need, by their keys.
	Missed map[string][]*eval.Leaf
	// LeaveCalls leaves every tf.call to the engine, as the saved plans of format 1 expect.
	LeaveCalls bool
	// SkipLateChecks leaves out the checks for mistakes behind late values.
	SkipLateChecks bool
	// OpenVariables are left to the engine, although they have a value.
	OpenVariables map[string]bool
	// Untyped does without the providers and modules that are not installed.
	Untyped bool
}

// Evaluation is the project under one table of facts.
type Evaluation struct {
	Request   Request
	Config    *config.Config
	Graph     *graph.Graph
	Callbacks *callback.Table
	Judge     *policy.Judge
	// Diagnostics are all that it found, warnings included.
	Diagnostics diag.List
	// Uninstalled says that a provider or an engine module was needed and is not installed.
	Uninstalled bool

	// TemplatesOf gives the instances of a block as templates.
	TemplatesOf func(addr.Block) graph.Templates

	probeOf map[string]string
}

// LeafOf is the leaf that a probe was made for. It is nil for the probe of a provider.
func (e *Evaluation) LeafOf(probe *graph.Probe) *eval.Leaf {
	if i := slices.IndexFunc(e.Config.Questions, func(q *config.Question) bool { return e.probeOf[q.Key] == probe.Name }); i >= 0 {
		return e.Config.Questions[i].Leaf
	}
	return nil
}

// maxInstalls bounds how often one evaluation runs init. Each can reveal more, since a module's
// outputs may decide which types are declared.
const maxInstalls = 16

// Evaluate evaluates and checks the project, after init if that is needed. If the configuration has
// mistakes, it gives them as the error, and the evaluation too.
func (f *Folder) Evaluate(ctx context.Context, r Request) (*Evaluation, error) {
	for range maxInstalls {
		e, wantedState, err := f.evaluateInstalled(ctx, r)
		if err != nil {
			return nil, err
		}
		changed, err := f.install(ctx, e)
		if err != nil {
			return nil, err
		}
		if !changed && !wantedState {
			return e, f.Check(e)
		}
	}
	return nil, errors.New("the providers and modules that this project needs keep changing with each init")
}

// EvaluateUnchecked evaluates the project with what is installed, and neither runs init nor checks it.
func (f *Folder) EvaluateUnchecked(ctx context.Context, r Request) (*Evaluation, error) {
	e, _, err := f.evaluateInstalled(ctx, r)
	return e, err
}

// evaluateInstalled also reports whether the state was wanted before there was a backend to ask.
func (f *Folder) evaluateInstalled(ctx context.Context, r Request) (e *Evaluation, wantedState bool, err error) {
	var stateErr error
	state := sync.OnceValue(func() (snapshot *stored) {
		if wantedState = !f.NoBackend && !f.installed; !f.NoBackend && f.installed {
			snapshot, stateErr = f.stored(ctx)
		}
		return cmp.Or(snapshot, index(&engine.State{}))
	})
	lowered, judge, err := f.lowerWithFacts(ctx, r, state)
	if err != nil {
		return nil, false, err
	}
	c, goal := lowered.Config, cmp.Or(r.Goal, ToApply)
	g := goal.Passes(lowered.Graph, Known{
		Request:      r,
		Stored:       func(ref graph.Reference) (graph.Fact, bool) { return state().fact(c, ref) },
		StoredBlocks: c.Stored,
	})
	f.passValues(c, g)
	if !lowered.Diagnostics.HasErrors() {
		if err := f.ConfirmTerranix(); err != nil {
			return nil, false, err
		}
	}
	return &Evaluation{
		Request: r, Config: c, Graph: g, Judge: judge, Callbacks: f.callbacks.NewTable(lowered, g, goal.Dispensable),
		Diagnostics: slices.Concat(lowered.Diagnostics, g.Mistakes()).Unique(), Uninstalled: lowered.Uninstalled, probeOf: lowered.ProbeOf, TemplatesOf: lowered.TemplatesOf,
	}, wantedState, stateErr
}

// lowerWithFacts lowers the project until each question has had the fact of its probe. Facts go by the
// names of probes, and the probe of a call such as tf.call is only known once the call was asked for.
func (f *Folder) lowerWithFacts(ctx context.Context, r Request, state func() *stored) (*lower.Result, *policy.Judge, error) {
	for {
		table := graph.Facts{}
		maps.Copy(table, r.Facts)
		for question, probe := range f.probeOf {
			if fact, ok := r.Facts[probe]; ok {
				table[question] = fact
			}
		}
		in, err := f.input(ctx, r, state)
		if err != nil {
			return nil, nil, err
		}
		in.Facts = table
		f.DropTraces()
		judge := policy.NewJudge()
		lowered := lower.Lower(in, lower.Options{Terms: cmp.Or(r.Goal, ToApply).Terms, Missed: r.Missed, Judge: judge.Block})
		f.probeOf = lowered.ProbeOf
		// The moves are only known now, and a guess must look for an object where the state still has it.
		if moves := lowered.Graph.Moves(); r.Guess && len(lowered.Config.Questions) > 0 && f.moves == nil && slices.ContainsFunc(moves, state().isMovedBy) {
			f.moves = moves
			continue
		}
		if !slices.ContainsFunc(lowered.Config.Questions, func(q *config.Question) bool {
			probe, lowered := f.probeOf[q.Key]
			fact, known := r.Facts[probe]
			_, answered := table[q.Key]
			return lowered && (known != answered || known && !fact.Same(q.Fact))
		}) {
			return lowered, judge, nil
		}
	}
}

// input adds to the project's sources what the engine and the state have to say.
func (f *Folder) input(ctx context.Context, r Request, state func() *stored) (config.Input, error) {
	in, err := f.Input(ctx, r.OpenVariables)
	in.Targets, in.Untyped, in.EngineModule, in.LocalModule = r.Targets, r.Untyped, f.engineModule, f.localModule
	in.Output = f.around.Output
	in.WarnLate = f.WarnUnlessGuessed
	in.Stored = func() []addr.Block { return state().blocks }
	in.StoredFact = func(c *config.Config, ref graph.Reference) (graph.Fact, bool) { return state().fact(c, ref) }
	sourceArgs := in.Args
	in.Args = func(scope *config.Scope) map[string]eval.Value {
		args := sourceArgs(scope)
		args["nix"] = f.nixArgument.For(scope)
		return args
	}
	if schemas := f.cachedSchemas(); schemas != nil {
		in.Schemas = schemas
	}
	in.Ev.LookAsFirstRelease(r.LeaveCalls)
	in.Destroying, in.LoadedProvidersOnly = r.Goal == ToDestroy, r.LeaveCalls
	in.WholeObjects, in.ConstVariables = r.LeaveCalls, f.Session().Engine.Can(engine.ConstVariables)
	in.SkipLateChecks = r.SkipLateChecks || in.Destroying
	if !r.LeaveCalls {
		in.Functions = functions.NewCatalog(f.Session().Engine.FunctionLister(ctx))
	}
	if r.Guess {
		moved := sync.OnceValue(func() *stored { return state().after(f.moves) })
		in.Guess = func(c *config.Config, ref graph.Reference) (graph.Fact, bool) {
			fact, ok := moved().fact(c, ref)
			if ok && r.Goal != ToDestroy { // a plan may yet refute the guess
				f.KeepTraces()
			}
			return fact, ok
		}
	}
	return in, err
}

// passValues tells the engine's session the variables, and the secrets that it must hide.
func (f *Folder) passValues(c *config.Config, g *graph.Graph) {
	session := f.Session()
	session.Variables = engine.Variables{Values: f.Values(), File: vars.File(f.Values())}
	session.Variables.AnyConst = slices.ContainsFunc(c.Variables, func(v *config.Variable) bool { return v.Const })
	if session.Secrets == nil {
		return
	}
	for _, secret := range f.Secrets() {
		session.Secrets.Add(secret)
	}
	for _, served := range g.Served {
		if served.Secret {
			session.Secrets.Add(served.Value)
		}
	}
}
