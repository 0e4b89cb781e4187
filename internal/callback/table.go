package callback

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// Host is what the tables of one evaluator share.
type Host struct {
	// RunsJobs lets computations start jobs. Without it, the result of a job is unknown.
	RunsJobs bool

	lock sync.Mutex // guards the evaluator, the jobs and every table
	jobs map[string]*job
	// computing is the knowledge of the callback that is running, if any.
	computing *knowledge
}

// Table answers the calls of one graph.
type Table struct {
	host         *Host
	config       *config.Config
	graph        *graph.Graph
	computations map[string]*lower.Computation // by their keys, as the engine passes them
	dispensable  func(*lower.Computation) bool

	shared   map[string]*knowledge // the last for each set of inputs
	failures []*diag.Diagnostic
	failed   map[string]*diag.Diagnostic // the callbacks whose last call failed
	answered map[string]bool             // the callbacks that have given a known result
	missed   map[string][]*eval.Leaf
	calls    map[string]call
	jobCalls map[string]*jobCall // by the identities of their leaves
	// readFiles and unsettled are explained in files.go.
	readFiles, unsettled map[string]bool
}

// NewTable makes the table for a lowering. g is its graph after the passes. A computation that is
// dispensable gives an unknown where it would fail or start a job.
func (h *Host) NewTable(lowered *lower.Result, g *graph.Graph, dispensable func(*lower.Computation) bool) *Table {
	t := &Table{
		host: h, config: lowered.Config, graph: g, computations: map[string]*lower.Computation{}, dispensable: dispensable,
		shared: map[string]*knowledge{}, failed: map[string]*diag.Diagnostic{}, answered: map[string]bool{}, missed: map[string][]*eval.Leaf{},
		calls: map[string]call{}, readFiles: map[string]bool{},
	}
	for key, c := range lowered.Computations {
		t.computations[cty.NormalizeString(key)] = c
	}
	return t
}

// Serves reports whether the table has an answer for a key.
func (t *Table) Serves(key string) bool {
	_, served := t.graph.Served[key]
	return served || t.computations[key] != nil || t.graph.Batches[key] != nil
}

// Eval answers provider::firn::eval.
func (t *Table) Eval(ctx context.Context, key string, args cty.Value) (cty.Value, error) {
	if served, ok := t.graph.Served[key]; ok {
		return served.Value, nil
	} else if entries := t.graph.Batches[key]; entries != nil {
		return t.evalBatch(ctx, entries, args), nil
	}
	c := t.computations[cty.NormalizeString(key)]
	if c == nil {
		return cty.NilVal, fmt.Errorf("firn has no value for %s: the configuration has changed since this plan was made", key)
	}
	if !args.IsKnown() || t.unsettled[c.Key] {
		return cty.DynamicVal, nil
	} else if err := t.checkInputs(c, args); err != nil {
		return cty.NilVal, err
	}
	for {
		result, wanted, err := t.try(c, args.AsValueSlice())
		if err != nil || len(wanted) == 0 {
			return result, err
		}
		var group sync.WaitGroup
		for _, job := range wanted {
			group.Go(func() { job.run(ctx) })
		}
		group.Wait()
	}
}

// checkInputs refuses a call that was written for other leaves than the computation has. Inputs go by
// their position alone, so an answer could be wrong.
func (t *Table) checkInputs(c *lower.Computation, args cty.Value) error {
	given := 0
	if !args.IsNull() && args.Type().IsTupleType() {
		if given = args.LengthInt(); given == len(c.Inputs) {
			return nil
		}
	}
	t.host.lock.Lock()
	defer t.host.lock.Unlock()
	return t.fail(c, t.config.Errorf(c.Pos, "this value is computed from %d late values, but the plan passes %d", len(c.Inputs), given).
		WithFix("Apply the plan with the firn that made it, or make a new plan."))
}

// evalBatch leaves out the result of a callback that fails. So only the object that reads it fails,
// and only if it is planned.
func (t *Table) evalBatch(ctx context.Context, entries []graph.BatchEntry, args cty.Value) cty.Value {
	results := make(map[string]cty.Value, len(entries))
	for _, entry := range entries {
		if result, err := t.Eval(ctx, entry.Key, args); err == nil {
			results[entry.Index] = result
		}
	}
	return cty.ObjectVal(results)
}

// try computes a value as far as it can without running a job, and lists the jobs that it met.
func (t *Table) try(c *lower.Computation, args []cty.Value) (cty.Value, []*job, error) {
	t.host.lock.Lock()
	defer t.host.lock.Unlock()
	fresh := t.newKnowledge(c, args)
	signature := fresh.signature()
	k := t.shared[signature]
	if k == nil || !k.hasInputsOf(fresh) {
		k = fresh
	}
	result, err := k.compute(c)
	if err != nil && k != fresh { // only its own reads may decide whether the error is a secret
		k = fresh
		result, err = k.compute(c)
	}
	// A job that has not run is unknown to a knowledge for good.
	if t.shared[signature] = k; len(k.wanted) > 0 {
		delete(t.shared, signature)
	}
	switch {
	case err == nil:
		delete(t.failed, c.Key)
		t.answered[c.Key] = t.answered[c.Key] || result.IsKnown()
		if t.calls[c.Key] = (call{cty.TupleVal(args), result}); k.readNamedFile {
			t.readFiles[c.Key] = true
		}
		return result, k.wanted, nil
	case t.dispensable(c):
		return cty.DynamicVal, nil, nil
	}
	return cty.NilVal, nil, t.fail(c, k.describe(err))
}

// Missed gives the leaves that callbacks needed and were not given, by their keys.
func (t *Table) Missed() map[string][]*eval.Leaf {
	t.host.lock.Lock()
	defer t.host.lock.Unlock()
	return maps.Clone(t.missed)
}

// Answered gives the keys of the callbacks that have had a known result.
func (t *Table) Answered() map[string]bool {
	t.host.lock.Lock()
	defer t.host.lock.Unlock()
	return maps.Clone(t.answered)
}
