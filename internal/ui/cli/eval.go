package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/lib"
)

func init() { register(groupInspect, newEvalCommand) }

// evalRequest is the command line of firn eval.
type evalRequest struct {
	expression, json, xml, raw, showTrace bool
	searchPath, attrPaths, settings       []string
	arguments                             []evalArgument
	inputs                                []string
}

// evalArgument is an -arg or an -argstr.
type evalArgument struct {
	name, value string
	isString    bool
}

func newEvalCommand(a *app) *cobra.Command {
	var r evalRequest
	cmd := &cobra.Command{
		Use:   "eval [FILE | -E EXPR]",
		Short: "Evaluate plain Nix",
		Long: "Evaluate plain Nix, and print it as `nix-instantiate --eval --strict` does.\n\n" +
			"FILE may be - for standard input. For a project's own values, use `firn console`.",
		Example:            "  firn eval -E '1 + 2'\n  firn eval settings.nix -A hosts.web -json\n  firn eval site.nix --argstr region eu",
		DisableFlagParsing: true, // -arg and -argstr take two words, which the flag library cannot do
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.parse(a, cmd, args); err != nil {
				return err
			}
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			return untilInterrupted(cmd.Context(), func() error { return r.run(cmd.Context(), a) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&r.expression, "expr", "E", false, "the operand is an expression, not a file")
	flags.BoolVar(&r.json, "json", false, "print JSON")
	flags.BoolVar(&r.xml, "xml", false, "print XML")
	flags.BoolVar(&r.raw, "raw", false, "print a string as it is, with no quotes and no newline")
	flags.StringArrayVarP(&r.searchPath, "include", "I", nil, "search `DIR` or NAME=DIR for <paths>, before NIX_PATH")
	flags.StringArrayVarP(&r.attrPaths, "attr", "A", nil, "print the attribute at `PATH`")
	flags.String("arg", "", "call a function with `NAME EXPR`")
	flags.String("argstr", "", "call a function with the string `NAME TEXT`")
	for name, usage := range map[string]string{
		"experimental-features":       "use just these `FEATURES` of Nix, whatever nix.conf says",
		"extra-experimental-features": "also use these `FEATURES` of Nix, such as pipe-operators",
	} {
		flags.Func(name, usage, func(value string) error {
			r.settings = append(r.settings, name+" = "+value)
			return nil
		})
	}
	flags.BoolVar(&r.showTrace, "show-trace", false, "print the whole trace of an error")
	for _, always := range []string{"eval", "strict", "no-location", "no-show-trace"} { // so that nix-instantiate's lines work
		flags.Bool(always, false, "")
		_ = flags.MarkHidden(always)
	}
	return cmd
}

func (r *evalRequest) parse(a *app, cmd *cobra.Command, args []string) error {
	var flags []string
	for len(args) > 0 {
		flag := lookup(cmd, args[0])
		n := width(flag, args)
		switch {
		case args[0] == "--":
			r.inputs, n = append(r.inputs, args[1:]...), len(args)
		case flag != nil && (flag.Name == "arg" || flag.Name == "argstr"):
			if n = 3; len(args) < n || strings.Contains(args[0], "=") {
				return diag.Errorf(diag.Range{}, "-%s takes a name and a value", flag.Name).WithFix("Write -%s NAME VALUE.", flag.Name)
			}
			r.arguments = append(r.arguments, evalArgument{args[1], args[2], flag.Name == "argstr"})
		case flag == nil && !looksLikeFlag(args[0]):
			r.inputs = append(r.inputs, args[0])
		default:
			flags = append(flags, args[:n]...)
		}
		args = args[n:]
	}
	entered := a.chdir
	cmd.Flags().AddFlagSet(cmd.InheritedFlags())
	if err := cmd.Flags().Parse(withTwoDashes(cmd, flags)); err != nil {
		return flagError(cmd, err)
	}
	if a.chdir == entered {
		a.chdir = ""
	}
	return a.enter()
}

// looksLikeFlag tells -name from an expression such as -1.
func looksLikeFlag(arg string) bool {
	name := strings.TrimLeft(arg, "-")
	return name != arg && name != "" && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z' && !strings.Contains(name, " ")
}

// untilInterrupted abandons work that has nothing to clean up.
func untilInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return exitFailed
	}
}

func (r *evalRequest) run(ctx context.Context, a *app) error {
	if len(r.inputs) == 0 {
		return diag.Errorf(diag.Range{}, "firn eval needs a file or an expression").WithFix("Run `firn eval FILE` or `firn eval -E EXPR`.")
	}
	if r.json && r.xml || r.raw && (r.json || r.xml) {
		return diag.Errorf(diag.Range{}, "only one of -json, -xml and -raw can be given")
	}
	ev := builtins.NewEvaluator(builtins.Options{
		Context: ctx,
		Trace:   func(message string) { fmt.Fprintln(a.view.Err, message) },
		Notify:  a.view.Notify, SearchPath: r.searchPath, Settings: r.settings, ShowTrace: r.showTrace, HashPrivateFiles: true,
	})
	arguments := r.callArguments(a, ev)
	if len(r.attrPaths) == 0 {
		r.attrPaths = []string{""}
	}
	for _, input := range r.inputs {
		top, err := r.load(a, ev, input)
		if err != nil {
			return err
		}
		for _, path := range r.attrPaths {
			v, err := selectAttrPath(ev, top, path, arguments)
			if err != nil {
				return err
			}
			text, err := r.format(ev, v)
			if err != nil {
				return err
			}
			if _, err := io.WriteString(a.view.Out, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func evalText(a *app, ev *eval.Evaluator, name, text string, scope map[string]eval.Value) (eval.Value, error) {
	a.view.Source(name, text)
	return ev.EvalString(text, name, a.dir, scope)
}

func (r *evalRequest) load(a *app, ev *eval.Evaluator, input string) (eval.Value, error) {
	var scope map[string]eval.Value
	if a.libDir != "" {
		library, err := lib.Load(ev, a.libDir)
		if err != nil {
			return nil, err
		}
		scope = map[string]eval.Value{"lib": library}
	}
	switch {
	case r.expression:
		return evalText(a, ev, "«string»", input, scope)
	case input == "-":
		text, err := io.ReadAll(io.LimitReader(a.stdin, eval.MaxStringLength+1))
		if err == nil {
			err = ev.CheckStringLength(0, int64(len(text)))
		}
		if err != nil {
			return nil, err
		}
		return evalText(a, ev, "«stdin»", string(text), scope)
	case strings.HasPrefix(input, "<") && strings.HasSuffix(input, ">"):
		return evalText(a, ev, "«string»", "import "+input, nil)
	}
	path, err := filepath.Abs(input)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(path); err != nil && strings.ContainsAny(input, " {\"") {
		return nil, diag.Errorf(diag.Range{}, "there is no file %q", input).WithFix("For an expression, use -E.")
	}
	if scope != nil {
		return ev.ImportScoped(path, scope)
	}
	return ev.Import(path)
}

func (r *evalRequest) callArguments(a *app, ev *eval.Evaluator) *eval.Attrs {
	var attrs []eval.Attr
	for _, argument := range slices.Backward(r.arguments) { // the last of a name wins
		var v eval.Value = eval.NewString(argument.value)
		if !argument.isString {
			v = eval.Lazy(0, nil, func(*eval.Evaluator) (eval.Value, error) {
				return evalText(a, ev, "«-arg "+argument.name+"»", argument.value, nil)
			})
		}
		attrs = append(attrs, eval.Attr{Name: eval.Intern(argument.name), Value: v})
	}
	return eval.NewAttrs(attrs)
}

func (r *evalRequest) format(ev *eval.Evaluator, v eval.Value) (text string, err error) {
	switch {
	case r.xml:
		return builtins.XML(ev, v)
	case r.raw:
		s, err := ev.CoerceString(0, v)
		if err != nil {
			return "", err
		}
		return s.Text(), nil
	case r.json:
		text, err = builtins.JSON(ev, v)
	default:
		text, err = ev.Print(v)
	}
	return text + "\n", err
}
