package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"firn/internal/diag"
	"firn/internal/engine"
)

func init() { register(groupMain, newOutputCommand) }

type outputFlags struct{ json, raw, sensitive bool }

func newOutputCommand(a *app) *cobra.Command {
	var flags outputFlags
	cmd := &cobra.Command{
		Use:   "output [NAME]",
		Short: "Print the outputs in the state",
		Long:  "Print the outputs in the state. Secrets are hidden in the list, and shown with NAME or -json.",
		Args:  atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.raw && (flags.json || len(args) == 0) {
				return diag.Errorf(diag.Range{}, "-raw prints one output as plain text").WithFix("Give it an output's name, and no -json.")
			}
			p, _, err := a.prepare(cmd.Context(), withoutVariables)
			if err != nil {
				return err
			}
			defer p.Close()
			state, err := p.Session().State(cmd.Context())
			if err != nil {
				return err
			}
			if len(args) == 1 {
				return a.printOutput(state.Outputs, args[0], flags)
			}
			outputs := map[string]engine.Output{}
			maps.Copy(outputs, state.Outputs)
			if flags.json {
				return a.view.JSON(outputs, true)
			}
			if len(outputs) == 0 {
				a.view.Notify("The state has no outputs. " + outputAdvice)
			}
			return a.view.Outputs(outputs, flags.sensitive)
		},
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "write JSON, secrets included")
	cmd.Flags().BoolVar(&flags.raw, "raw", false, "write a string, number or bool with no quotes and no newline")
	cmd.Flags().BoolVar(&flags.sensitive, "show-sensitive", false, "show secrets in the list")
	return cmd
}

const outputAdvice = "An output is there once `firn apply` has given it a value other than null."

func (a *app) printOutput(outputs map[string]engine.Output, name string, flags outputFlags) error {
	output, found := outputs[name]
	switch {
	case !found:
		return diag.Errorf(diag.Range{}, "the state has no output %q", name).
			WithFix("%s", strings.TrimSpace(diag.DidYouMean(name, slices.Collect(maps.Keys(outputs)))+" "+outputAdvice))
	case flags.json:
		return a.view.JSON(output.Value, false)
	case !flags.raw:
		return a.view.Output(output)
	}
	value, err := output.Cty()
	if err != nil {
		return err
	}
	text, err := convert.Convert(value, cty.String)
	if err != nil || text.IsNull() {
		return diag.Errorf(diag.Range{}, "-raw prints a string, a number or a bool, but the output %q is of type %s", name, value.Type().FriendlyName()).
			WithFix("Use -json.")
	}
	a.view.Printf("%s", text.AsString())
	return nil
}
