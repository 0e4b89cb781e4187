package cli

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"firn/internal/diag"
)

// prepareArguments rewrites a command line in the engine's style into one that cobra reads:
// the command first, then the flags of TF_CLI_ARGS*, then the rest, long flags with two dashes.
func prepareArguments(root *cobra.Command, args []string, getenv func(string) string) ([]string, error) {
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return prepareCompletion(root, args), nil
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	leading, rest := splitLeadingFlags(root, args)
	if len(rest) == 0 {
		return withTwoDashes(root, leading), nil
	}
	cmd, _, err := root.Find(rest[:1])
	if err != nil {
		return nil, unknownCommand(root, rest[0])
	}
	if cmd.DisableFlagParsing { // it reads what follows itself, so take the global flags here
		if err := root.ParseFlags(withTwoDashes(root, leading)); err != nil {
			return nil, flagError(root, err)
		}
		return rest, nil
	}
	defaults, err := environmentArguments(cmd, getenv)
	if err != nil {
		return nil, err
	}
	own := slices.Concat(defaults, leading, rest[1:])
	if sub, _, err := root.Find(rest); err == nil {
		cmd = sub
	}
	return append([]string{rest[0]}, withTwoDashes(cmd, own)...), nil
}

// prepareCompletion lets a shell complete a line whose earlier flags have one dash.
func prepareCompletion(root *cobra.Command, args []string) []string {
	if len(args) < 2 {
		return args
	}
	done, last := args[1:len(args)-1], args[len(args)-1]
	cmd := root
	if _, rest := splitLeadingFlags(root, done); len(rest) > 0 {
		if found, _, err := root.Find(rest[:1]); err == nil {
			cmd = found
		}
	}
	if len(last) > 1 && last[0] == '-' && last[1] != '-' {
		last = "-" + last
	}
	return slices.Concat(args[:1], withTwoDashes(cmd, done), []string{last})
}

// lookup is the flag that an argument such as -name, --name or -name=value sets, or nil.
func lookup(cmd *cobra.Command, arg string) *pflag.Flag {
	if !strings.HasPrefix(arg, "-") {
		return nil
	}
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if len(name) == 1 {
		return cmd.Flags().ShorthandLookup(name)
	}
	return cmd.Flag(name)
}

// width is how many arguments a flag takes up: two if its value is the next one.
func width(flag *pflag.Flag, args []string) int {
	if flag != nil && flag.NoOptDefVal == "" && !strings.Contains(args[0], "=") {
		return min(2, len(args))
	}
	return 1
}

func splitLeadingFlags(root *cobra.Command, args []string) (leading, rest []string) {
	n := 0
	for n < len(args) && strings.HasPrefix(args[n], "-") {
		n += width(lookup(root, args[n]), args[n:])
	}
	return args[:n], args[n:]
}

func withTwoDashes(cmd *cobra.Command, args []string) []string {
	args = append([]string{}, args...)
	for i := 0; i < len(args) && args[i] != "--"; {
		at, arg := i, args[i]
		flag := lookup(cmd, arg)
		i += width(flag, args[i:])
		name, _, _ := strings.Cut(arg, "=")
		if len(name) <= 2 || name[0] != '-' || name[1] == '-' {
			continue
		}
		if flag == nil && arg[1] != 'h' && cmd.Flags().ShorthandLookup(arg[1:2]) != nil {
			continue // a one-letter flag with its value attached
		}
		args[at] = "-" + arg
	}
	return args
}

// environmentArguments reads TF_CLI_ARGS and TF_CLI_ARGS_command as firn's own flags. They never
// reach the engine, where a -target could get round the holding of objects.
func environmentArguments(cmd *cobra.Command, getenv func(string) string) ([]string, error) {
	var args []string
	for _, variable := range []string{"TF_CLI_ARGS", "TF_CLI_ARGS_" + cmd.Name()} {
		words, err := shellwords.Parse(getenv(variable))
		if err != nil {
			return nil, diag.Errorf(diag.Range{}, "cannot read %s: %v", variable, err).WithFix("Check its quotes.")
		}
		for len(words) > 0 {
			flag := lookup(cmd, words[0])
			n := width(flag, words)
			switch {
			case flag != nil:
				args = append(args, words[:n]...)
			case variable == "TF_CLI_ARGS" && cmd.GroupID != groupMain:
				// It is meant for the commands that have this flag. Those that change things are strict.
			case variable == "TF_CLI_ARGS" && someCommandTakes(cmd.Root(), words[0]):
			default:
				name, _, _ := strings.Cut(words[0], "=")
				return nil, diag.Errorf(diag.Range{}, "%s has %s, which is not a flag of firn %s", variable, name, cmd.Name()).
					WithFix("Remove it from the variable. `firn %s -help` lists the flags.", cmd.Name())
			}
			words = words[n:]
		}
	}
	return args, nil
}

func someCommandTakes(root *cobra.Command, arg string) bool {
	return slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return lookup(cmd, arg) != nil })
}

func unknownCommand(root *cobra.Command, name string) error {
	var names []string
	for _, cmd := range root.Commands() {
		names = append(append(names, cmd.Name()), cmd.Aliases...)
	}
	return diag.Errorf(diag.Range{}, "firn has no command %q", name).
		WithFix("%s", strings.TrimSpace(diag.DidYouMean(name, names)+" `firn help` lists the commands; the engine's others run as `firn tofu COMMAND`."))
}

func flagError(cmd *cobra.Command, err error) error {
	d := diag.Errorf(diag.Range{}, "%v", err).WithFix("`%s -help` lists the flags.", cmd.CommandPath())
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "-"+flag.Name) })
		name := "-" + unknown.GetSpecifiedName()
		d.Summary = cmd.CommandPath() + " has no flag " + name
		d.Fix = strings.TrimSpace(diag.DidYouMean(name, names) + " " + d.Fix)
	}
	return d
}

// atMost refuses more than n arguments.
func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) <= n {
			return nil
		}
		name, _, hasValue := strings.Cut(args[n], "=") // the value may be a secret that lost its -var
		if hasValue {
			name += "=…"
		}
		return diag.Errorf(diag.Range{}, "%s does not expect the argument %q", cmd.CommandPath(), name).
			WithFix("The usage is `%s`. Name another folder with -chdir.", cmd.UseLine())
	}
}

// shellWord is text as one argument that can be pasted into a shell.
func shellWord(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./", r)
	}) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return text
}
