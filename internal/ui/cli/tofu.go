package cli

import (
	"context"
	"slices"
	"strings"

	"firn/internal/check/policy"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/rounds"
	"firn/internal/run"
	"firn/internal/run/folder"

	"github.com/spf13/cobra"
)

func init() {
	register(groupEngine, engineCommand("tofu ARGS…", "Run the engine itself in the prepared project"))
	register(groupEngine, engineCommand("state SUBCOMMAND", "List, show, move or remove objects in the state", "state"))
	register(groupEngine, engineCommand("import ADDRESS ID", "Bring an existing object into the state", "import"))
	register(groupEngine, engineCommand("force-unlock ID", "Release the lock of a run that has died", "force-unlock"))
}

func engineCommand(use, short string, prefix ...string) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, DisableFlagParsing: true,
			PersistentPreRun: func(*cobra.Command, []string) {}, // -chdir may be among the arguments
			RunE: func(cmd *cobra.Command, args []string) error {
				args, err := takeGlobalFlags(cmd.Root(), args)
				if err != nil {
					return err
				}
				if err := a.enter(); err != nil {
					return err
				}
				return a.runEngine(cmd.Context(), slices.Concat(prefix, args))
			},
		}
	}
}

// takeGlobalFlags applies firn's global flags, and leaves the other arguments to the engine.
func takeGlobalFlags(root *cobra.Command, args []string) (rest []string, err error) {
	var own []string
	for len(args) > 0 && args[0] != "--" {
		flag := lookup(root, args[0])
		if flag == nil || root.PersistentFlags().Lookup(flag.Name) == nil {
			rest, args = append(rest, args[0]), args[1:]
			continue
		}
		n := width(flag, args)
		own, args = append(own, args[:n]...), args[n:]
	}
	if err := root.ParseFlags(withTwoDashes(root, own)); err != nil {
		return nil, flagError(root, err)
	}
	return append(rest, args...), nil
}

// What the engine's commands need of the project.
var (
	needNoProject   = []string{"fmt", "version", "login", "logout", "metadata"}
	needVariables   = []string{"plan", "apply", "destroy", "refresh", "import", "console"}
	changeObjects   = []string{"apply", "destroy", "refresh"}
	helpFlags       = []string{"-h", "-help", "--help"}
	errFlagsLeading = diag.Errorf(diag.Range{}, "the engine's command must come before its flags").WithFix("Write `firn tofu COMMAND FLAGS…`.")
)

func (a *app) runEngine(ctx context.Context, args []string) error {
	asksForHelp := slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(helpFlags, arg) })
	if len(args) == 0 || asksForHelp || slices.Contains(needNoProject, args[0]) || len(args) == 1 && (args[0] == "state" || args[0] == "-version") {
		found, err := engine.Find(ctx, a.view.Notify)
		if err != nil {
			return err
		}
		return a.passThrough(ctx, &engine.Session{Engine: found, Dir: a.dir}, args)
	}
	if strings.HasPrefix(args[0], "-") || args[0] == "" {
		return errFlagsLeading
	}
	if args[0] == "test" {
		return a.runEngineTests(ctx, args)
	}
	if len(args) > 1 && args[0] == "providers" && (args[1] == "lock" || args[1] == "mirror") {
		return a.fetchProviders(ctx, args)
	}
	p, prepared, err := a.prepare(ctx, func(o *folder.Options) {
		if !slices.Contains(needVariables, args[0]) {
			withoutVariables(o)
		}
	})
	if err != nil {
		return err
	}
	defer p.Close()
	if (args[0] == "apply" || args[0] == "destroy") && policy.Exist(prepared.Config) {
		return diag.Errorf(diag.Range{}, "the engine's own %s is refused, because it would pass the project's policies by", args[0]).WithFix("Run `firn %s`.", args[0])
	}
	runs, err := restateAddresses(ctx, prepared.Addresses(p), args)
	if err != nil {
		return err
	}
	args, waiting := runs[0], prepared.Deferred
	if args[0] == "apply" || args[0] == "refresh" { // the state only suggests what waits; a plan knows
		round, err := run.Plan(ctx, p, run.Request{}, "", silentUI{a.newHumanUI(p, &planFlags{})})
		if err != nil {
			return err
		}
		waiting = round.Deferred
	}
	if args[0] == "import" && len(args) > 2 { // its flags come before the address and the id
		if err := run.PrepareImport(ctx, p, args[len(args)-2], silentUI{a.newHumanUI(p, &planFlags{})}); err != nil {
			return err
		}
	}
	if len(waiting) > 0 && slices.Contains(changeObjects, args[0]) {
		return waitingNotes(diag.Errorf(diag.Range{}, "the engine's own %s is refused while something waits", args[0]), waiting)
	}
	if len(waiting) > 0 && args[0] == "plan" {
		a.warn(waitingNotes(diag.Warnf(diag.Range{}, "this plan leaves out what waits"), waiting))
	}
	if args[0] == "show" || args[0] == "apply" {
		if saved, err := run.ReadSaved(args[len(args)-1]); err == nil { // anything else is for the engine to judge
			saved.Serve(p)
		}
	}
	return a.passAllThrough(ctx, p.Session(), runs)
}

func waitingNotes(d *diag.Diagnostic, waiting []rounds.Deferred) *diag.Diagnostic {
	for _, w := range waiting {
		w = w.ForPeople()
		d.WithNote(w.Position, "%s waits for %s", w.Address, strings.Join(w.WaitsFor, ", "))
	}
	return d.WithDetail("The engine cannot see a definition that waits, and would take its objects for deleted.").
		WithFix("Use firn's own plan, apply and destroy, which hold them.")
}

func (a *app) passThrough(ctx context.Context, session *engine.Session, args []string) error {
	a.passFlags(session, args)
	return exitWith(session.Run(ctx, args, a.streams()))
}

// passFlags hands firn's own -no-color and -input on to the engine.
func (a *app) passFlags(session *engine.Session, args []string) {
	if !a.view.Color() && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		session.Env = append(session.Env, "TF_CLI_ARGS=-no-color")
	}
	if !a.input {
		session.Env = append(session.Env, "TF_INPUT=0")
	}
}

func (a *app) streams() engine.Streams {
	return engine.Streams{In: a.stdin, Out: a.view.Out, Err: a.view.Err}
}

func exitWith(code int, err error) error {
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}
