package cli

import (
	"context"

	"firn/internal/diag"
	"firn/internal/nix/heap"
	"firn/internal/run/folder"

	"github.com/spf13/cobra"
)

func init() { register(groupMain, newCheckCommand) }

// checkHeap is enough for some 15,000 resources. A check keeps most of what it makes, and ends soon after.
const checkHeap = 320 << 20

func newCheckCommand(a *app) *cobra.Command {
	var asJSON, static, allEnvs bool
	cmd := &cobra.Command{
		Use:     "check",
		Aliases: []string{"validate"},
		Short:   "Find every mistake in the configuration, with no credentials and no state",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			heap.Postpone(checkHeap)
			check := a.check
			if allEnvs {
				check = a.checkEveryEnvironment
			}
			found, err := check(cmd.Context(), a.env, static)
			if cmd.Context().Err() != nil {
				return cmd.Context().Err()
			}
			found = append(found, diag.From(err)...)
			if asJSON {
				if err := a.view.ValidationJSON(found); err != nil {
					return err
				}
			} else {
				a.showFindings(found)
			}
			if found.HasErrors() {
				return exitFailed
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&static, "static", false, "also fail if any shape is not known while evaluating")
	cmd.Flags().BoolVar(&allEnvs, "all-envs", false, "check every environment")
	return cmd
}

// stateless keeps a command away from the backend. It gives no warnings of itself.
func stateless(o *folder.Options) {
	withoutVariables(o)
	o.NoBackend, o.Warn = true, func(*diag.Diagnostic) {}
}

func (a *app) check(ctx context.Context, env string, static bool) (diag.List, error) {
	var ofFolder diag.List
	opening := true // the warnings that come later are among the findings
	p, err := a.open(ctx, stateless, func(o *folder.Options) {
		o.Env, o.Warn = env, func(d *diag.Diagnostic) {
			if opening {
				ofFolder = append(ofFolder, d)
			}
		}
	})
	opening = false
	if err != nil {
		return nil, err
	}
	defer p.Close()
	found, err := p.Findings(ctx, static)
	return append(ofFolder, found...), err
}

func (a *app) showFindings(found diag.List) {
	for _, d := range found {
		a.warn(d)
	}
	switch {
	case len(found) == 0:
		a.view.Printf("The configuration is valid.\n")
	case !found.HasErrors():
		a.view.Printf("The configuration is valid, with the warnings above.\n")
	}
}
