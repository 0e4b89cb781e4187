// Package terranix reads modules by terranix's rules, and gives them to firn as one ordinary module,
// or as the JSON that terranix would print.
//
// It works in four steps. settings.nix finds the modules, and evaluate.nix runs the module system.
// merge.go merges the engine's keys. module.go and json.go write the result, in which strings are
// templates of the engine. What a reference is during all that is the subject of references.go.
package terranix

import (
	_ "embed"
	"slices"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/tffiles"
)

//go:embed evaluate.nix
var evaluateSource string

//go:embed settings.nix
var settingsSource string

var labels = tffiles.Labels

// Host is what a project gives to its terranix modules.
type Host struct {
	Ev     *eval.Evaluator
	Dir    string
	Lib    eval.Value
	Inputs eval.Value // of the flake
	// Realise puts what a string refers to into the Nix store. It may be nil.
	Realise func(*eval.String, syntax.Pos) error
	// RequireWorkdir is told the workdir of a configuration of terranix's flake-parts module, and may refuse it.
	RequireWorkdir func(string) error
}

// Configuration is a set of terranix modules, evaluated as far as it is read.
type Configuration struct {
	Host
	*references
	pos       syntax.Pos
	evaluated eval.Value
	// undecided has the definitions behind each merge that needs a real value.
	undecided map[*eval.Unknown][]definition
}

// New takes a module, a list of them, the arguments of terranixConfiguration, or its result.
func New(host Host, modules eval.Value, pos syntax.Pos) *Configuration {
	c := &Configuration{Host: host, references: newReferences(host), pos: pos, undecided: map[*eval.Unknown][]definition{}}
	c.evaluated = eval.Suspend(pos, []eval.Value{modules}, func(ev *eval.Evaluator) (eval.Value, error) {
		given, err := ev.Force(modules)
		if err != nil {
			return nil, err
		}
		settingsOf, err := ev.EvalString(settingsSource, "«terranix settings»", host.Dir, nil)
		if err != nil {
			return nil, err
		}
		evaluate, err := ev.EvalString(evaluateSource, "«terranix»", host.Dir, nil)
		if err != nil {
			return nil, err
		}
		evaluated, err := ev.Call(pos, evaluate, c.toolbox(), settingsOf, given)
		return evaluated, explainCaller(given, err)
	})
	return c
}

// toolbox is the first argument of evaluate.nix.
func (c *Configuration) toolbox() eval.Value {
	// A flake that cannot be read matters only to a module that asks for `inputs`.
	byName, err := c.Ev.ForceAttrs(c.pos, c.Inputs)
	if err != nil {
		byName = attrs()
	}
	var keys []eval.Value
	for _, key := range sortedKeys() {
		keys = append(keys, eval.NewString(key))
	}
	return attrs(
		attr("lib", 0, c.Lib), attr("inputs", 0, c.Inputs), attr("inputsByName", 0, byName), attr("keys", 0, eval.NewList(keys)),
		attr("explainArguments", 0, eval.NewBuiltin("_module.args", 1, explainArguments)),
		attr("checkSettings", 0, eval.NewPrimop("terranixConfiguration", 1, checkSettings)),
		attr("takesAnyMember", 0, eval.NewPrimop("takesAnyMember", 1, func(ev *eval.Evaluator, _ syntax.Pos, args []eval.Value) (eval.Value, error) {
			function, err := ev.Force(args[0])
			lambda, ok := function.(*eval.Lambda)
			return eval.Bool(!ok || lambda.TakesAnyMember()), err
		})),
		attr("requireWorkdir", 0, eval.NewPrimop("workdir", 1, func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
			workdir, err := ev.ForceText(pos, args[0])
			if err != nil {
				return nil, err
			}
			return eval.Null{}, c.RequireWorkdir(workdir)
		})),
		attr("merge", 0, eval.NewBuiltin("merge", 2, c.mergeKey)),
		attr("reference", 0, eval.NewBuiltin("lib.tfRef", 1, func(_ *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
			return c.reference("", args[0], pos)
		})),
	)
}

func sortedKeys() []string {
	var keys []string
	for key := range labels {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// key is the merged value of one key of the engine.
func (c *Configuration) key(name string) eval.Value {
	return c.member(c.member(c.evaluated, "config", c.pos), name, c.pos)
}

func (c *Configuration) stripsNulls() (bool, error) {
	return c.Ev.ForceBool(c.pos, c.member(c.evaluated, "stripNulls", c.pos))
}

// isWritten tells the members of a set from what only serves the module system.
func isWritten(name string) bool { return name != "__functor" && name != "_module" && name != "_ref" }

func attr(name string, pos syntax.Pos, v eval.Value) eval.Attr {
	return eval.Attr{Name: eval.Intern(name), Pos: pos, Value: v}
}

func attrs(members ...eval.Attr) *eval.Attrs { return eval.NewAttrs(members) }
