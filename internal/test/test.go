// Package test runs the tests of a project.
//
// Each step of a test is an ordinary apply, with all its rounds: package run drives the real engine,
// and knows nothing of tests. What differs is its inputs. Package suite reads the test, package sandbox
// gives the engine a place and providers that are not real, and package mock is those providers.
//
// After the apply, expr is evaluated in the last round's configuration with each leaf taken from the
// state (expr.go), and compared with what is expected (difference.go).
package test

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/nix/eval"
	"firn/internal/source/envs"
	"firn/internal/source/project"
	"firn/internal/test/sandbox"
	"firn/internal/test/suite"
)

// Options says which tests to run, and how.
type Options struct {
	// Project is what the command line says. A test's own settings come on top.
	Project project.Options
	Files   []string
	// Only picks tests by their names. It may be nil.
	Only *regexp.Regexp
	// Parallelism is how many tests run at a time.
	Parallelism int
}

// Result is the outcome of one test.
type Result struct {
	File, Name string
	At         diag.Range
	Duration   time.Duration
	// Failures is empty if the test has passed.
	Failures diag.List
	Warnings diag.List
}

// Run runs the tests side by side, and reports each in the order in which they are written.
func Run(ctx context.Context, o Options, report func(Result)) (err error) {
	// A test gives the same result in every shell.
	o.Project.Environ = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_VAR_") || strings.HasPrefix(entry, "FIRN_ENV=")
	})
	o.Project.SkipEncrypted = true
	if o.Project.Env == "" {
		o.Project.Env = envs.Default
	}
	tests, err := read(ctx, &o)
	if err != nil {
		return err
	}
	if _, err := engine.Find(ctx, o.Project.Notify); err != nil { // so that one download serves all
		return err
	}
	shared, err := sandbox.NewShared()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, shared.Close()) }()
	queue, results := make(chan int, len(tests)), make([]chan Result, len(tests))
	for i := range tests {
		results[i] = make(chan Result, 1)
		queue <- i
	}
	close(queue)
	for range min(o.Parallelism, len(tests)) {
		go func() {
			for i := range queue {
				results[i] <- runOne(ctx, tests[i], o.Project, shared)
			}
		}()
	}
	for _, pending := range results {
		// After an interrupt, only the warnings still matter: they tell of real objects that are left.
		if result := <-pending; ctx.Err() == nil {
			report(result)
		} else {
			for _, d := range result.Warnings {
				o.Project.Warn(d)
			}
		}
	}
	return ctx.Err()
}

// read gives the tests to run. It also makes the project's folder a real path.
func read(ctx context.Context, o *Options) (tests []*suite.Test, err error) {
	options := o.Project
	options.NoBuilds, options.Alone = true, func(*eval.Evaluator, map[string]eval.Value) (eval.Value, error) { return eval.NewAttrs(nil), nil }
	p, err := project.New(options)
	if err != nil {
		return nil, err
	}
	o.Project.Dir, o.Project.Time = p.Dir, p.Time
	files, err := suite.Find(p.Dir, o.Files)
	if err != nil {
		return nil, err
	} else if len(files) == 0 {
		return nil, diag.Errorf(diag.Range{}, "there is no test to run").
			WithFix("Write tests in a file such as tests/site%s, or name their files: firn test FILE…", suite.Suffix)
	} else if err := p.Read(ctx, project.Reader{}); err != nil {
		return nil, err
	}
	reader := suite.Reader{Ev: p.Evaluator(), Dir: p.Dir, Arguments: p.Arguments()}
	var names []string
	for _, file := range files {
		for _, t := range reader.Read(file) {
			if names = append(names, t.Name); o.Only == nil || t.Name == "" || o.Only.MatchString(t.Name) {
				tests = append(tests, t)
			}
		}
	}
	if len(tests) == 0 {
		problem := diag.Errorf(diag.Range{}, "no test matches -run=%s", o.Only)
		if problem.Fix = diag.DidYouMean(o.Only.String(), names); problem.Fix == "" {
			problem.Fix = "Without -run, firn runs and lists them all."
		}
		return nil, problem
	}
	return tests, nil
}
