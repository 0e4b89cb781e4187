// Package cli is the command line: flags, prompts and exit codes. Each command has a file of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"firn/internal/diag"
	"firn/internal/nix/heap"
	"firn/internal/ui/view"
)

// app is what every command shares.
type app struct {
	globals
	dir   string // the project's folder, absolute; also the working directory
	stdin *os.File
	view  *view.View

	compactWarnings bool
}

// The sections of the help page.
const (
	groupMain    = "main"
	groupInspect = "inspect"
	groupEngine  = "engine"
)

// commands is filled by register, from each command's file.
var commands []func(*app) *cobra.Command

func register(group string, build func(*app) *cobra.Command) {
	commands = append(commands, func(a *app) *cobra.Command {
		cmd := build(a)
		cmd.GroupID = group
		return cmd
	})
}

// exitCode is the error of a command that has said all that it has to say.
type exitCode int

const (
	exitFailed  exitCode = 1
	exitPending exitCode = 2 // there are changes, or something waits
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs firn with the given arguments, and gives its exit code.
func Main(args []string) int {
	heap.Pace()
	a := &app{stdin: os.Stdin, view: view.New(os.Stdout, os.Stderr, "", false)}
	heap.Watch()
	ctx, stop := interruptible(os.Stderr)
	defer stop()
	err := a.execute(ctx, args)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	a.report(ctx, err)
	return int(exitFailed)
}

// report writes the error that ended a command.
func (a *app) report(ctx context.Context, err error) {
	if ctx.Err() == nil {
		a.view.Error(err)
		return
	}
	if list, ok := errors.AsType[diag.List](err); ok { // such as a state that could not be saved
		a.view.Error(list)
	}
	a.view.Error(diag.Errorf(diag.Range{}, "interrupted").WithFix("Run the command again to go on from what the state records."))
}

func (a *app) warn(d *diag.Diagnostic) {
	if a.compactWarnings && d.Severity == diag.Warning {
		a.view.Notify("Warning: " + d.Summary)
		return
	}
	a.view.Diagnostic(d)
}

func (a *app) execute(ctx context.Context, args []string) error {
	root := &cobra.Command{
		Use:   "firn",
		Short: "Infrastructure as code in plain Nix, applied by OpenTofu",
		Long: "firn is infrastructure as code in plain Nix, applied by OpenTofu.\n\n" +
			"Start with `firn init` in an empty folder. Flags take one dash or two.",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.enter() },
	}
	root.SetVersionTemplate("firn {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	root.AddGroup(
		&cobra.Group{ID: groupMain, Title: "Main commands:"},
		&cobra.Group{ID: groupInspect, Title: "Looking at a project:"},
		&cobra.Group{ID: groupEngine, Title: "The engine's own commands:"},
	)
	a.bind(root)
	for _, build := range commands {
		root.AddCommand(build(a))
	}
	args, err := prepareArguments(root, args, os.Getenv)
	if err != nil {
		return err
	}
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

// enter applies the global flags that concern every command.
func (a *app) enter() (err error) {
	if a.chdir != "" {
		if err := os.Chdir(a.chdir); err != nil {
			return diag.Errorf(diag.Range{}, "cannot enter the folder %q: %v", a.chdir, errors.Unwrap(err)).WithFix("Check -chdir.")
		}
	}
	if a.dir, err = os.Getwd(); err != nil {
		return err
	}
	a.view = view.New(os.Stdout, os.Stderr, a.dir, a.noColor)
	return nil
}
