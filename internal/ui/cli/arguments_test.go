package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestPrepareArguments(t *testing.T) {
	for _, c := range []struct{ args, all, own, want string }{
		{args: "-chdir=x plan -out p -json", want: "plan|--chdir=x|--out|p|--json"},
		{args: "-env plan plan", want: "plan|--env|plan"},
		{args: "plan -out -json", want: "plan|--out|-json"},
		{args: "plan -var -x=1 -- -json", want: "plan|--var|-x=1|--|-json"},
		{args: "eval -E -12 -Ia=b -json", want: "eval|-E|-12|-Ia=b|--json"},
		{args: "-chdir=x tofu plan -json", want: "tofu|plan|-json"},
		{args: "plan -out=c", all: "-no-color", own: `-out 'a b'`, want: "plan|--no-color|--out|a b|--out=c"},
		{args: "eval", all: "-out=p -json", want: "eval|--json"},
		{args: "plan", own: "-exclude=a.b", want: "TF_CLI_ARGS_plan has -exclude, which is not a flag"},
		{args: "plan", all: "-exclude=a.b", want: "TF_CLI_ARGS has -exclude, which is not a flag"},
		{args: "plan", all: "'open", want: "cannot read TF_CLI_ARGS"},
		{args: "__complete plan -out p -js", want: "__complete|plan|--out|p|--js"},
	} {
		root, plan, eval := &cobra.Command{Use: "firn"}, &cobra.Command{Use: "plan", GroupID: groupMain}, &cobra.Command{Use: "eval"}
		new(globals).bind(root)
		plan.Flags().String("out", "", "")
		plan.Flags().Bool("json", false, "")
		eval.Flags().Bool("json", false, "")
		eval.Flags().StringP("expr", "E", "", "")
		eval.Flags().StringP("include", "I", "", "")
		root.AddCommand(plan, eval, &cobra.Command{Use: "tofu", DisableFlagParsing: true})

		args, err := prepareArguments(root, strings.Fields(c.args), func(name string) string {
			return map[string]string{"TF_CLI_ARGS": c.all, "TF_CLI_ARGS_plan": c.own}[name]
		})
		if got := strings.Join(args, "|"); got != c.want && !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}
