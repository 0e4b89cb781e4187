package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/spf13/cobra"

	"firn/internal/diag"
	"firn/internal/test"
	"firn/internal/ui/view"
)

func init() { register(groupMain, newTestCommand) }

type testFlags struct {
	only, junitFile string
	json            bool
	parallelism     int
}

func newTestCommand(a *app) *cobra.Command {
	var flags testFlags
	cmd := &cobra.Command{
		Use:   "test [FILE…]",
		Short: "Run the project's tests on mocked providers, with no cloud",
		Long: "Run the tests in *.test.nix and tests/*.test.nix, or in the given files and folders.\n" +
			"Each test is a whole apply on a temporary state. It touches no backend, host or real provider, and runs no provisioner.",
		Example: "  firn test\n  firn test tests/site.test.nix -run=one-file",
		RunE:    func(cmd *cobra.Command, files []string) error { return a.test(cmd.Context(), flags, files) },
	}
	cmd.Flags().StringVar(&flags.only, "run", "", "run only the tests whose names match `REGEX`")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one line of JSON for each test")
	cmd.Flags().StringVar(&flags.junitFile, "junit-xml", "", "also write a JUnit report to `FILE`")
	cmd.Flags().IntVar(&flags.parallelism, "parallelism", 0, "run `N` tests at a time (default one for each processor)")
	return cmd
}

func (a *app) test(ctx context.Context, flags testFlags, files []string) error {
	results, err := a.runTests(ctx, flags, files)
	if flags.json {
		err = errors.Join(err, a.view.TestSummaryJSON(results, err))
	} else if err == nil {
		a.view.TestSummary(results)
	}
	if err == nil && view.FailedTests(results) > 0 {
		return exitFailed
	}
	return err
}

func (a *app) runTests(ctx context.Context, flags testFlags, files []string) (results []test.Result, err error) {
	options := test.Options{Project: a.options(ctx).Options, Files: files, Parallelism: flags.parallelism}
	if flags.parallelism < 0 {
		return nil, diag.Errorf(diag.Range{}, "-parallelism must be 1 or more")
	} else if flags.parallelism == 0 {
		options.Parallelism = runtime.GOMAXPROCS(0)
	}
	if options.Only, err = regexp.Compile(flags.only); err != nil {
		return nil, diag.Errorf(diag.Range{}, "-run is not a regular expression").WithDetail("%v", err)
	}
	warned := map[string]bool{}
	var unwritten error
	err = test.Run(ctx, options, func(r test.Result) {
		if results = append(results, r); flags.json {
			unwritten = errors.Join(unwritten, a.view.TestJSON(r))
			return
		}
		a.view.Test(r)
		for _, d := range r.Warnings {
			if !warned[d.Error()] {
				warned[d.Error()] = true
				a.warn(d)
			}
		}
	})
	if err == nil && flags.junitFile != "" {
		err = a.writeJUnit(flags.junitFile, results)
	}
	return results, errors.Join(err, unwritten)
}

func (a *app) writeJUnit(path string, results []test.Result) error {
	report, err := a.view.JUnit(results)
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, report, 0o644))
	}
	if err != nil {
		return diag.Errorf(diag.Range{}, "cannot write the report to %s", path).WithDetail("%v", err)
	}
	return nil
}
