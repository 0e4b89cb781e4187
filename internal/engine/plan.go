package engine

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Common are the flags that plan and apply share.
type Common struct {
	Parallelism int
	LockTimeout string
	NoLock      bool
}

func (c Common) flags() flagList {
	var args flagList
	args.when(c.Parallelism > 0, "-parallelism="+strconv.Itoa(c.Parallelism))
	args.when(c.LockTimeout != "", "-lock-timeout="+c.LockTimeout)
	args.when(c.NoLock, "-lock=false")
	return args
}

// PlanOptions are the flags of the engine's plan.
type PlanOptions struct {
	Out                             string // required; written with mode 0600
	Destroy, RefreshOnly, NoRefresh bool
	Targets, Excludes, Replace      []string
	GenerateConfigOut               string
	Common
}

// Result is the outcome of a plan or an apply.
type Result struct {
	Failed        bool
	HasChanges    bool // of a plan: also true for moves and outputs, which the counts leave out
	Changes       []Change
	OutputChanges []string          // of a plan: the outputs that it changes
	Imports       []string          // of a plan: the objects that it imports, whatever else it does to them
	Outputs       map[string]Output `json:"-"` // of an apply; sensitive ones have no value
	Diagnostics   []Diagnostic

	Added, Changed, Destroyed, Imported, Forgotten int
}

// Change is what a plan does to one object.
type Change struct {
	Address, PreviousAddress string
	Action                   string // create, update, replace, delete, read, move, import, forget or noop
	Reason                   string
}

// Plan makes a plan. A plan that fails is a Result; the error is for an engine that could not run
// or was interrupted. on may be nil.
func (s *Session) Plan(ctx context.Context, o PlanOptions, on func(Event)) (result *Result, err error) {
	args := append(flagList{"-json", "-input=false", "-detailed-exitcode"}, o.flags()...)
	args.when(o.Destroy, "-destroy")
	args.when(o.RefreshOnly, "-refresh-only")
	args.when(o.NoRefresh, "-refresh=false")
	args.when(o.GenerateConfigOut != "", "-generate-config-out="+o.GenerateConfigOut)
	args.each("-target", o.Targets)
	args.each("-exclude", o.Excludes)
	args.each("-replace", o.Replace)
	args = append(args, "-out="+o.Out)
	out := s.path(o.Out)
	if err := makePrivate(out); err != nil {
		return nil, fmt.Errorf("cannot write the plan: %w", err)
	}
	defer removeIfEmpty(out)
	var stream *eventStream
	attached := s.pooled(ctx, s.pool.Lease, func(env []string) {
		stream, err = s.operate(ctx, s.withVariables([]string{"plan"}, args...), env, on)
	})
	if stream == nil {
		return nil, err
	}
	result, s.planPeak = &stream.result, max(s.planPeak, stream.peakMemory)
	if attached {
		s.planPeak = math.MaxUint64
	}
	if err != nil || result.Failed {
		return result, err
	}
	if !isWhole(out) {
		result.Failed = true
		result.Diagnostics = append(result.Diagnostics, Diagnostic{
			Summary: "The plan's file was written only in part",
			Detail:  "The usual cause is that there is no space left on device, for " + out + ".",
		})
		return result, nil
	}
	return result, s.judge(ctx, o, stream)
}

// Apply applies a saved plan. When interrupted, it gives what was done as well as ErrInterrupted.
func (s *Session) Apply(ctx context.Context, planFile string, c Common, on func(Event)) (*Result, error) {
	args := slices.Concat(flagList{"-json", "-input=false"}, c.flags(), flagList{planFile})
	stream, err := s.operate(ctx, s.withVariables([]string{"apply"}, args...), s.collectorForApply(), on)
	if stream == nil {
		return nil, err
	}
	return &stream.result, err
}

// exitChanges is the exit code of a plan that succeeds and is not empty.
const exitChanges = 2

// operate runs a plan or an apply. It gives nil if the engine did not start.
func (s *Session) operate(ctx context.Context, args, env []string, on func(Event)) (*eventStream, error) {
	if on == nil {
		on = func(Event) {}
	}
	stream := newEventStream(func(e Event) { on(s.hideInEvent(e)) })
	var stderr bytes.Buffer
	state, err := s.run(ctx, invocation{args: args, env: env, stdout: stream, stderr: &stderr, interrupted: func(pid int) {
		on(Event{Kind: Stopping, Message: fmt.Sprintf("Interrupted. Waiting for %s (process %d) to stop and save the state.", s.Engine.Name(), pid)})
	}})
	if state == nil {
		return nil, err
	}
	result := &stream.result
	stream.exitCode, stream.peakMemory = state.ExitCode(), peakMemory(state)
	// A Go program that panics exits with 2 as well, and a wrapper may hide a failure. So an operation
	// has succeeded only if its summary came, and no error did.
	exitedWell := state.Success() || args[0] == "plan" && stream.exitCode == exitChanges
	explained := slices.ContainsFunc(result.Diagnostics, Diagnostic.isError)
	result.Failed = !exitedWell || explained || !stream.summarised
	s.learnStoredSecrets(ctx, result.Diagnostics)
	hideCommands(result.Diagnostics, stream.suppressed)
	s.hideSecrets(result.Diagnostics)
	switch {
	case !result.Failed || err != nil || explained && !wasKilled(state):
	case state.Success() && stderr.Len() == 0:
		result.Diagnostics = append(result.Diagnostics, s.unreliable("ended its "+args[0]+" without a summary", "firn cannot tell what it did."))
	default:
		result.Diagnostics = append(result.Diagnostics, s.failure(args[0], state, stderr.String(), stream.stray.String()).Diagnostics...)
	}
	if stream.unsavedState != nil {
		// The engine's own advice is to copy a state from its output, which nobody has seen.
		result.Diagnostics = slices.DeleteFunc(result.Diagnostics, OfKind(StateNotSaved))
		result.Diagnostics = append(result.Diagnostics, rescueState(stream.unsavedState))
	}
	if ctx.Err() != nil {
		result.Diagnostics = slices.DeleteFunc(result.Diagnostics, OfKind(Halted))
	}
	return stream, err
}

// rescueState keeps a state that the engine could write nowhere but to its output. Showing it is
// the last resort: it holds secrets, but losing it is worse.
func rescueState(state []byte) Diagnostic {
	const summary = "The state of this apply is not saved in its backend"
	const restoring = "Before any other apply, repair the cause. Then copy that file over a local state file, which may be cut short, " +
		"or give it to `firn state push` for any other backend. Delete it and errored.tfstate afterwards."
	cache, _ := cacheDir()
	for _, dir := range []string{cache, os.TempDir()} {
		path := filepath.Join(dir, fmt.Sprintf("errored-%d.tfstate", os.Getpid()))
		if filepath.IsAbs(dir) && writeWithFolder(path, state, 0o600) == nil {
			return Diagnostic{Summary: summary, Detail: "It is in " + path + " now. " + restoring}
		}
	}
	return Diagnostic{Summary: summary, Detail: "No file could be written either, so save the text below in one. " + restoring + "\n\n" + string(state)}
}
