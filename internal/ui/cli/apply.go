package cli

import (
	"context"
	"errors"

	"firn/internal/diag"
	"firn/internal/rounds"
	"firn/internal/run"
	"firn/internal/run/folder"

	"github.com/spf13/cobra"
)

func init() {
	register(groupMain, newApplyCommand)
	register(groupMain, newDestroyCommand)
}

type applyFlags struct {
	planFlags
	autoApprove, goOn, approveForecast bool
}

func (f *applyFlags) bind(cmd *cobra.Command, a *app) {
	f.planFlags.bind(cmd, a)
	cmd.Flags().BoolVar(&f.autoApprove, "auto-approve", false, "approve every round without asking")
}

func newApplyCommand(a *app) *cobra.Command {
	var flags applyFlags
	cmd := &cobra.Command{
		Use:   "apply [PLAN]",
		Short: "Make the infrastructure match the configuration, in as many rounds as that takes",
		Long: "Make the infrastructure match the configuration. Each round that changes something is shown and approved.\n\n" +
			"A saved PLAN approves its own round only, and with -approve-forecast also the later rounds that it showed.\n" +
			"If more waits after that, the exit code is 2.",
		Args: atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.finish(); err != nil {
				return err
			}
			if len(args) == 0 {
				return a.apply(cmd.Context(), &flags)
			}
			for _, name := range shapingFlags {
				if cmd.Flags().Changed(name) && (name != "refresh" || !flags.refresh) {
					return diag.Errorf(diag.Range{}, "-%s cannot change a saved plan", name).WithFix("Pass it to `firn plan -out` instead.")
				}
			}
			return a.applySaved(cmd.Context(), &flags, args[0])
		},
	}
	flags.bind(cmd, a)
	cmd.Flags().BoolVar(&flags.goOn, "continue", false, "after a saved plan, go on through later rounds as long as they only create")
	cmd.Flags().BoolVar(&flags.approveForecast, "approve-forecast", false, "after a saved plan, go on through the later rounds that its forecast covers")
	return cmd
}

func newDestroyCommand(a *app) *cobra.Command {
	var flags applyFlags
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Destroy every object of the environment",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.finish(); err != nil {
				return err
			}
			return a.apply(cmd.Context(), &flags)
		},
	}
	flags.bind(cmd, a)
	return cmd
}

func (a *app) apply(ctx context.Context, flags *applyFlags) error {
	switch {
	case flags.goOn:
		return diag.Errorf(diag.Range{}, "-continue needs a saved plan").WithFix("Name the plan's file, or leave the flag out: without one, apply runs every round.")
	case flags.approveForecast:
		return diag.Errorf(diag.Range{}, "-approve-forecast needs a saved plan").WithFix("Name the plan's file, or leave the flag out and answer `all`.")
	case flags.json && !flags.autoApprove:
		return diag.Errorf(diag.Range{}, "with -json, nobody can be asked for approval").WithFix("Add -auto-approve, or apply a saved plan.")
	}
	p, err := a.open(ctx, flags.waitForLock)
	if err != nil {
		return err
	}
	defer p.Close()
	flags.request.Unattended = flags.autoApprove
	return a.converge(ctx, p, flags, func(ui run.UI) ([]rounds.Deferred, error) {
		return run.NewLoop(p, flags.request, ui).Converge(ctx)
	})
}

func (a *app) applySaved(ctx context.Context, flags *applyFlags, path string) error {
	reach := run.OwnRound
	switch {
	case flags.goOn && flags.approveForecast:
		return diag.Errorf(diag.Range{}, "-continue and -approve-forecast cannot be used together").WithFix("Leave one of them out.")
	case flags.goOn:
		reach = run.Creations
	case flags.approveForecast:
		reach = run.Forecast
	}
	p, saved, err := a.openSaved(ctx, path, flags.request.Common.LockTimeout)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := saved.RequireCommands(flags.request.PolicyCommands); err != nil {
		return err
	}
	flags.autoApprove = false // only the reach says which rounds a saved plan approves
	return a.converge(ctx, p, flags, func(ui run.UI) ([]rounds.Deferred, error) {
		return run.ApplySaved(ctx, p, saved, reach, flags.request.Common, ui)
	})
}

// converge runs the rounds of an apply, and reports how they ended.
func (a *app) converge(ctx context.Context, p *folder.Folder, flags *applyFlags, steps func(run.UI) ([]rounds.Deferred, error)) error {
	human := a.newHumanUI(p, &flags.planFlags)
	human.autoApprove = flags.autoApprove
	var ui run.UI = human
	report, stream := a.view.Applied, a.view.Stream()
	if flags.json {
		ui, report = streamUI{human, stream}, stream.Applied
	} else {
		a.nameEnvironment(p)
	}
	waiting, err := steps(ui)
	human.progress.Clear()
	if errors.Is(err, run.ErrDeclined) {
		a.view.Printf("\nCancelled. %s\n", human.whatWasDone())
		return exitFailed
	}
	if err != nil {
		if flags.json {
			for _, d := range diag.From(err) {
				stream.Diagnostic(d)
			}
		}
		if !human.applying || ctx.Err() != nil {
			return err
		}
		a.view.Error(err)
		a.view.Notify("The apply stopped part of the way. Deal with the cause, and run it again: it goes on from what the state records.")
		return exitFailed
	}
	if err := report(&human.totals, flags.request.Destroy, waiting); err != nil || len(waiting) == 0 {
		return err
	}
	return exitPending
}
