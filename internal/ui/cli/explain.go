package cli

import (
	"context"

	"firn/internal/diag"
	"firn/internal/run"
	"firn/internal/run/folder"
	"firn/internal/ui/inspect"

	"github.com/spf13/cobra"
)

func init() {
	register(groupInspect, newExplainCommand)
	register(groupInspect, newGraphCommand)
}

// prepareWhole evaluates the project against its state, and fails on any mistake. The caller closes it.
func (a *app) prepareWhole(ctx context.Context) (*folder.Folder, *run.Prepared, error) {
	p, prepared, err := a.prepare(ctx, withoutVariables)
	if err == nil && prepared.Diagnostics.HasErrors() {
		p.Close()
		return nil, nil, prepared.Diagnostics
	}
	return p, prepared, err
}

// describe prints what render makes of the project.
func (a *app) describe(ctx context.Context, render func(*run.Prepared) (string, error)) error {
	p, prepared, err := a.prepareWhole(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	text, err := render(prepared)
	a.view.Printf("%s", text)
	return err
}

func newExplainCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "explain [ADDRESS]",
		Short: "Show where each argument is set, and what each late value needs",
		Long: "Show the file and line that sets each argument, and for each value that is known after apply,\n" +
			"its type, what it needs and its tier: native, callback or round.",
		Example: "  firn explain\n  firn explain aws_instance.web\n  firn explain 'module.site[\"shop\"]'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.describe(cmd.Context(), func(p *run.Prepared) (string, error) {
				return inspect.Explain(p.Layout, p.Config, append(args, "")[0], a.view.Place)
			})
		},
	}
}

func newGraphCommand(a *app) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "graph",
		Short:   "Draw the objects, what they need, and their rounds",
		Example: "  firn graph | dot -Tsvg > graph.svg\n  firn graph -format=mermaid",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			write := map[string]func(*inspect.Graph) string{"dot": (*inspect.Graph).DOT, "mermaid": (*inspect.Graph).Mermaid}[format]
			if write == nil {
				return diag.Errorf(diag.Range{}, "there is no graph format %q", format).WithFix("Use -format=dot or -format=mermaid.")
			}
			return a.describe(cmd.Context(), func(p *run.Prepared) (string, error) { return write(inspect.NewGraph(p.Layout, p.Config)), nil })
		},
	}
	cmd.Flags().StringVar(&format, "format", "dot", "write `FORMAT`: dot or mermaid")
	return cmd
}
