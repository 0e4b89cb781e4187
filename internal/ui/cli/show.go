package cli

import (
	"context"

	"firn/internal/diag"
	"firn/internal/engine/redact"
	"firn/internal/run"
	"firn/internal/run/folder"

	"github.com/spf13/cobra"
)

func init() { register(groupInspect, newShowCommand) }

type showFlags struct{ json, markdown, sensitive bool }

func newShowCommand(a *app) *cobra.Command {
	var flags showFlags
	cmd := &cobra.Command{
		Use:   "show [PLAN]",
		Short: "Show the state, or a saved plan, with what waits",
		Args:  atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case flags.markdown && (flags.json || flags.sensitive):
				return diag.Errorf(diag.Range{}, "-markdown cannot be used with -json or -show-sensitive")
			case len(args) == 1:
				return a.showPlan(cmd.Context(), args[0], flags)
			case flags.markdown:
				return diag.Errorf(diag.Range{}, "-markdown needs a saved plan").WithFix("Make one with `firn plan -out=FILE`, and name it.")
			}
			return a.showState(cmd.Context(), flags)
		},
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "write JSON for programs")
	cmd.Flags().BoolVar(&flags.markdown, "markdown", false, "write the plan as a comment for a pull request")
	cmd.Flags().BoolVar(&flags.sensitive, "show-sensitive", false, "show secrets")
	return cmd
}

func (a *app) showState(ctx context.Context, flags showFlags) error {
	p, prepared, err := a.prepare(ctx, withoutVariables)
	if err != nil {
		return err
	}
	defer p.Close()
	if flags.json {
		document, err := showDocument(ctx, p, "", flags.sensitive)
		if err != nil {
			return err
		}
		return a.view.PlanJSON(&run.Round{Deferred: prepared.Deferred}, document)
	}
	text, err := showText(ctx, p, "", a.view.Color(), flags.sensitive)
	if err != nil {
		return err
	}
	a.view.Printf("%s", text)
	a.view.Waiting(prepared.Deferred)
	return nil
}

func (a *app) showPlan(ctx context.Context, path string, flags showFlags) error {
	p, saved, err := a.openSaved(ctx, path, "")
	if err != nil {
		return err
	}
	defer p.Close()
	round, err := saved.Open(ctx, p)
	if err != nil {
		return err
	}
	if flags.json {
		document, err := showDocument(ctx, p, round.PlanFile, flags.sensitive)
		if err != nil {
			return err
		}
		return a.view.PlanJSON(round, document)
	}
	diff, err := roundText(ctx, p, round, a.view.Color() && !flags.markdown, flags.sensitive)
	if err != nil {
		return err
	}
	if flags.markdown {
		a.view.Markdown(round, p.Env.Name, diff)
	} else {
		a.nameEnvironment(p)
		a.view.Plan(round, diff)
		for _, warning := range round.AllWarnings() {
			p.WarnOnce(warning)
		}
	}
	return nil
}

// roundText is the engine's diff of a round. An empty plan does not pay for starting the providers again.
func roundText(ctx context.Context, f *folder.Folder, round *run.Round, color, sensitive bool) (string, error) {
	if !round.Result.HasChanges {
		return "", nil
	}
	return showText(ctx, f, round.PlanFile, color, sensitive)
}

// showText is the engine's text of a plan, or of the state if planFile is "".
func showText(ctx context.Context, f *folder.Folder, planFile string, color, sensitive bool) (string, error) {
	text, err := f.Session().ShowText(ctx, planFile, color, sensitive)
	if err != nil || sensitive || !redact.MayEcho(text) {
		return text, err
	}
	document, err := showDocument(ctx, f, planFile, true)
	if err != nil {
		return "", err
	}
	return redact.Text(text, redact.Echoes(document)), nil
}

// showDocument is the engine's JSON of a plan, or of the state if planFile is "".
func showDocument(ctx context.Context, f *folder.Folder, planFile string, sensitive bool) (redact.Document, error) {
	text, err := f.Session().ShowJSON(ctx, planFile)
	if err != nil {
		return nil, err
	}
	document, err := redact.Parse(text)
	if err == nil && !sensitive {
		redact.Secrets(document, f.Secrets()...)
	}
	return document, err
}
