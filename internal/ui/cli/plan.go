package cli

import (
	"context"
	"os"

	"firn/internal/run"

	"github.com/spf13/cobra"
)

func init() { register(groupMain, newPlanCommand) }

func newPlanCommand(a *app) *cobra.Command {
	var (
		flags    planFlags
		out      string
		generate string
		detailed bool
	)
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what an apply would change, and what waits for a later round",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			round, err := a.plan(cmd.Context(), &flags, out, generate)
			if err != nil {
				return err
			}
			if out != "" && !flags.json && os.Getenv("TF_IN_AUTOMATION") == "" {
				a.view.Printf("\nThe plan is saved. To apply it: firn apply %s\n", shellWord(out))
				if !round.Complete() {
					a.view.Printf("To apply the later rounds too, as far as they are shown: firn apply -approve-forecast %s\n", shellWord(out))
				}
			}
			if detailed && (round.Result.HasChanges || !round.Complete()) {
				return exitPending
			}
			return nil
		},
	}
	flags.bind(cmd, a)
	cmd.Flags().StringVar(&out, "out", "", "save the plan in `FILE`")
	cmd.Flags().StringVar(&generate, "generate-config-out", "", "write Nix for the resources that import blocks name into the new `FILE`")
	cmd.MarkFlagsMutuallyExclusive("generate-config-out", "out")
	cmd.MarkFlagsMutuallyExclusive("generate-config-out", "destroy")
	cmd.MarkFlagsMutuallyExclusive("generate-config-out", "refresh-only")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 2 if there are changes, or if anything waits")
	return cmd
}

func (a *app) plan(ctx context.Context, flags *planFlags, out, generate string) (*run.Round, error) {
	if err := flags.finish(); err != nil {
		return nil, err
	}
	p, err := a.open(ctx, flags.waitForLock)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if generate != "" {
		if err := a.generateConfig(ctx, p, generate, flags.request.Common); err != nil {
			return nil, err
		}
	}
	ui := a.newHumanUI(p, flags)
	defer ui.progress.Clear()
	if flags.json {
		return run.Plan(ctx, p, flags.request, out, documentUI{silentUI{ui}})
	}
	a.nameEnvironment(p)
	return run.Plan(ctx, p, flags.request, out, ui)
}
