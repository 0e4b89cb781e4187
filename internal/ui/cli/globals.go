package cli

import (
	"os"

	"github.com/spf13/cobra"

	"firn/internal/source/vars"
)

// globals are the flags that every command takes.
type globals struct {
	chdir, env, libDir, terranix string
	noColor, input, showTrace    bool
	variables                    []vars.Arg
	localFiles, overrideFiles    []string
}

func (g *globals) bind(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&g.chdir, "chdir", "", "work in the project in `DIR`")
	flags.StringVar(&g.env, "env", "", "use the environment `NAME` (default $FIRN_ENV)")
	flags.BoolVar(&g.noColor, "no-color", false, "print no colour (also $NO_COLOR)")
	noInput := os.Getenv("TF_INPUT") == "0" || os.Getenv("TF_INPUT") == "false"
	flags.BoolVar(&g.input, "input", !noInput, "ask for variables and approval (also $TF_INPUT)")
	flags.BoolVar(&g.showTrace, "show-trace", false, "print the whole trace of an error in Nix")
	// -var and -var-file share one list, because the later of any two wins.
	flags.Func("var", "set a variable: `NAME=VALUE`", func(text string) error {
		g.variables = append(g.variables, vars.Arg{Text: text})
		return nil
	})
	flags.Func("var-file", "read variables from `FILE`", func(text string) error {
		g.variables = append(g.variables, vars.Arg{File: true, Text: text})
		return nil
	})
	flags.StringArrayVar(&g.localFiles, "local-file", nil, "read locals from a .tflocals `FILE`")
	flags.StringArrayVar(&g.overrideFiles, "override-file", nil, "merge a .tfoverride `FILE`")
	flags.StringVar(&g.libDir, "lib", "", "take lib from nixpkgs' own, in `DIR`")
	flags.StringVar(&g.terranix, "terranix", "", "read a terranix `FILE`, or a flake's attribute .#NAME, in place of infra.nix")
	_ = root.MarkPersistentFlagDirname("chdir")
	_ = root.MarkPersistentFlagDirname("lib")
}
