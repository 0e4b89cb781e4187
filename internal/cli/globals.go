package cli

import (
	"github.com/spf13/cobra"
)

// globals are the flags that every command takes.
type globals struct {
	chdir, env, libDir, terranix string
	noColor                      bool
	variables                    []variableArg
	localFiles, overrideFiles    []string
}

type variableArg struct {
	File bool
	Text string
}

func (g *globals) bind(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&g.chdir, "chdir", "", "work in the project in `DIR`")
	flags.StringVar(&g.env, "env", "", "use the environment `NAME` (default $FIRN_ENV)")
	flags.BoolVar(&g.noColor, "no-color", false, "print no colour (also $NO_COLOR)")
	// -var and -var-file share one list, because the later of any two wins.
	flags.Func("var", "set a variable: `NAME=VALUE`", func(text string) error {
		g.variables = append(g.variables, variableArg{Text: text})
		return nil
	})
	flags.Func("var-file", "read variables from `FILE`", func(text string) error {
		g.variables = append(g.variables, variableArg{File: true, Text: text})
		return nil
	})
	flags.StringArrayVar(&g.localFiles, "local-file", nil, "read locals from a .tflocals `FILE`")
	flags.StringArrayVar(&g.overrideFiles, "override-file", nil, "merge a .tfoverride `FILE`")
	flags.StringVar(&g.libDir, "lib", "", "take lib from nixpkgs' own, in `DIR`")
	flags.StringVar(&g.terranix, "terranix", "", "read a terranix `FILE` in place of infra.nix")
	_ = root.MarkPersistentFlagDirname("chdir")
	_ = root.MarkPersistentFlagDirname("lib")
}
