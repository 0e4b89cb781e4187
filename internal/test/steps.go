package test

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/nix/eval"
	"firn/internal/run"
	"firn/internal/run/folder"
	"firn/internal/source/project"
	"firn/internal/source/vars"
	"firn/internal/test/mock"
	"firn/internal/test/sandbox"
	"firn/internal/test/suite"
)

// oneAtATime lets the mocks tell which object each request is about.
var oneAtATime = engine.Common{Parallelism: 1}

// trial is one test while it runs.
type trial struct {
	*suite.Test
	options project.Options
	mocks   *mock.Table
	sandbox *sandbox.Sandbox
	// folder is the project of the last step, and applied the options of the last that could be planned.
	folder  *folder.Folder
	applied *project.Options
	// names are the addresses of the objects as the user writes them, by the engine's.
	names map[string]string

	lock     sync.Mutex
	warnings diag.List
}

func runOne(ctx context.Context, test *suite.Test, options project.Options, shared *sandbox.Shared) Result {
	result, start := Result{File: test.File, Name: test.Name, At: test.At, Failures: diag.From(test.Mistake)}, time.Now()
	if test.Mistake != nil || ctx.Err() != nil {
		return result
	}
	t := &trial{Test: test, options: options, mocks: &mock.Table{}, names: map[string]string{}}
	t.options.Env, t.options.Warn, t.options.Prompt = cmp.Or(test.Env, options.Env), t.warn, askForVariable
	var real []string
	for _, p := range test.Real {
		real = append(real, p.Name)
	}
	t.sandbox = sandbox.New(shared, t.mocks, real)
	t.mocks.Add(test.Mock)
	for i := 0; i < len(test.Steps) && result.Failures == nil; i++ {
		if result.Failures = t.step(ctx, test.Steps[i], i == len(test.Steps)-1); result.Failures != nil && len(test.Steps) > 1 {
			result.Failures[0].WithNote(test.Steps[i].At, "in step %d of %d", i+1, len(test.Steps))
		}
	}
	left := t.cleanUp(context.WithoutCancel(ctx))
	if ctx.Err() != nil {
		t.warnings = left
	}
	result.Failures = slices.Concat(result.Failures, left, diag.From(t.sandbox.Close())).Unique()
	result.Warnings, result.Duration = t.warnings.Unique(), time.Since(start)
	t.sandbox.Relocate(slices.Concat(result.Failures, result.Warnings))
	return result
}

func (t *trial) warn(d *diag.Diagnostic) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.warnings = append(t.warnings, d)
}

// warningsSince gives the messages of the warnings after the first n. Those that an expr reads are
// its own matter, and are no longer shown.
func (t *trial) warningsSince(n int) eval.Value {
	var messages []eval.Value
	for _, d := range t.warnings[n:].Unique() {
		messages = append(messages, eval.NewString(messageOf(d)))
	}
	return eval.Suspend(0, nil, func(*eval.Evaluator) (eval.Value, error) {
		t.warnings = t.warnings[:n]
		return eval.NewList(messages), nil
	})
}

func askForVariable(d *vars.Declaration) (string, error) {
	return "", diag.Errorf(d.Range, "no value for the required variable var.%s", d.Name).WithFix("Set var.%s in the test. Tests do not read TF_VAR_ variables.", d.Name)
}

// optionsFor gives the project of a step.
func (t *trial) optionsFor(step *suite.Step) (o project.Options, err error) {
	o = t.options
	o.Vars = slices.Concat(o.Vars, step.Vars)
	if step.Folder != "" {
		o.Terranix = ""
		o.Dir, err = filepath.EvalSymlinks(step.Folder)
	} else if step.Module != nil {
		o.Alone = func(ev *eval.Evaluator, arguments map[string]eval.Value) (eval.Value, error) {
			source, err := step.Module.Select(ev, arguments)
			return source.Value, err
		}
	}
	return o, err
}

// step applies one step, and gives the reasons for which it fails.
func (t *trial) step(ctx context.Context, step *suite.Step, isLast bool) diag.List {
	t.mocks.Add(step.Mock)
	earlier := len(t.warnings)
	options, err := t.optionsFor(step)
	if err == nil {
		t.folder, err = t.sandbox.Open(ctx, options)
	}
	if err != nil {
		return append(diag.List{diag.Errorf(step.At, "the project of this test cannot be opened")}, diag.From(err)...)
	}
	applied := &recorder{trial: t, changes: map[string]string{}}
	_, failure := run.NewLoop(t.folder, run.Request{Common: oneAtATime}, applied).Converge(ctx)
	if applied.last != nil {
		t.applied = &options
		t.takeOutputs(applied.last.Evaluation())
	}
	if mistakes := t.ownMistakes(ctx, step, failure, isLast); len(mistakes) > 0 {
		return mistakes
	}
	var actual *outcome
	if failure == nil && step.Expr != nil {
		actual, failure = t.evaluate(ctx, step.Expr, applied, t.warningsSince(earlier))
	}
	switch errs := errorsIn(failure); {
	case step.ExpectedError != nil && failure == nil:
		return diag.List{diag.Errorf(step.ExpectedAt, "an error was expected, but there was none")}
	case step.ExpectedError != nil && slices.ContainsFunc(errs, func(d *diag.Diagnostic) bool { return step.ExpectedError.MatchString(messageOf(d)) }):
		return nil
	case step.ExpectedError != nil:
		return append(diag.List{diag.Errorf(step.ExpectedAt, "no error matches expectedError").WithDetail("The errors follow.")}, errs...)
	case failure != nil:
		return append(diag.List{diag.Errorf(step.At, "this test ended with an error").WithDetail("The error follows.")}, errs...)
	case actual != nil:
		if lines := differences(step.Expected, actual.value, actual.isSecret); len(lines) > 0 {
			return diag.List{diag.Errorf(step.ExpectedAt, "expr is not what is expected").WithDetail("%s", strings.Join(lines, "\n"))}
		}
	}
	return nil
}

// takeOutputs counts the mocks of Nix modules' outputs as used, also those that nothing has read yet.
func (t *trial) takeOutputs(e *folder.Evaluation) {
	for _, b := range e.Config.Blocks {
		if b.Local.Kind == addr.Output && b.Scope.Parent != nil {
			t.sandbox.Output(b.Scope.Path, b.Local.Name)
		}
	}
}

func errorsIn(err error) diag.List {
	return slices.DeleteFunc(slices.Clone(diag.From(err)), func(d *diag.Diagnostic) bool { return d.Severity != diag.Error })
}

// messageOf is the text that expectedError is matched with.
func messageOf(d *diag.Diagnostic) string { return strings.TrimSpace(d.Summary + "\n" + d.Detail) }

// cleanUp destroys what real providers have made. No policy and no prevent_destroy stands in its way.
func (t *trial) cleanUp(ctx context.Context) diag.List {
	if len(t.Real) == 0 || t.applied == nil {
		return nil
	}
	err := t.destroy(ctx)
	if err == nil {
		return nil
	}
	problem := diag.Errorf(t.At, "the objects of this test's real providers could not be destroyed")
	if path, err := t.sandbox.KeepState(); err == nil {
		problem.WithFix("Delete them by hand. Their state is in %s.", path)
	}
	return append(diag.List{problem}, errorsIn(err)...)
}

func (t *trial) destroy(ctx context.Context) error {
	f, err := t.sandbox.Open(ctx, *t.applied)
	if err != nil {
		return err
	}
	t.sandbox.Unprotect()
	if err := run.PrepareDestroy(ctx, f); err != nil {
		return err
	}
	plan, err := f.TempFile("destroy.tfplan")
	if err != nil {
		return err
	}
	result, err := f.Session().Plan(ctx, engine.PlanOptions{Out: plan, Destroy: true, NoRefresh: true, Common: oneAtATime}, nil)
	if err == nil && !result.Failed {
		result, err = f.Session().Apply(ctx, plan, oneAtATime, nil)
	}
	if err == nil && result.Failed {
		return &engine.Failure{Diagnostics: result.Diagnostics}
	}
	return err
}
