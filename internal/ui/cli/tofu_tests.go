package cli

import (
	"context"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/run"
	"firn/internal/run/folder"
	"firn/internal/source/vars"
)

// runEngineTests is `firn tofu test`. Nix is evaluated once for all runs, so each variable that a test
// sets is a late value, which the engine supplies in each run. What would take a round is refused.
func (a *app) runEngineTests(ctx context.Context, args []string) error {
	tests, err := vars.ReadTests(a.dir, flagValue(args, "test-directory", "tests"))
	if err != nil {
		return err
	}
	p, err := a.open(ctx, func(o *folder.Options) { o.LateVariables, o.Vars = tests.Names, slices.Concat(tests.Files, o.Vars) })
	if err != nil {
		return err
	}
	defer p.Close()
	waiting, err := run.PrepareWithoutState(ctx, p)
	if err != nil {
		return err
	}
	if len(waiting) > 0 {
		return waitingNotes(diag.Errorf(diag.Range{}, "the engine's own test is refused while something waits"), waiting).
			WithDetail("The engine would test the project without these definitions.").
			WithFix("A variable that decides which objects exist cannot be set in a test file. Set it with -var, for all runs.")
	}
	return a.passThrough(ctx, p.Session(), args)
}

// flagValue is the last value that one of the engine's flags has in args.
func flagValue(args []string, flag, fallback string) string {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if name != "-"+flag && name != "--"+flag {
			continue
		} else if joined {
			fallback = value
		} else if i+1 < len(args) {
			fallback = args[i+1]
		}
	}
	return fallback
}
