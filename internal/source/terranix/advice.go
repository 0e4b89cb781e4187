package terranix

import (
	"errors"
	"os"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

const howToWire = "Give -terranix a file with the arguments of terranixConfiguration, such as " +
	"`{ inputs, ... }: { modules = [ ./config.nix ]; extraArgs = { … }; }`, or name the flake's attribute: -terranix=.#NAME."

// explainArguments stands in for _module.args. The module system asks that only for what no special
// argument gives, so a name that it lacks is an argument that nothing gives.
func explainArguments(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	given, err := ev.ForceAttrs(pos, args[0])
	return &eval.Namespace{
		All: func(*eval.Evaluator) (eval.Value, error) { return given, nil },
		Member: func(ev *eval.Evaluator, name string, pos syntax.Pos) (eval.Value, bool, error) {
			if a, ok := given.Get(name); ok {
				return a.Value, true, nil
			}
			return nil, false, ev.Fail(eval.ThrownError, pos, "a terranix module takes the argument `%s`, and nothing gives it", name).
				WithFix("Pass it in extraArgs. %s", howToWire)
		},
	}, err
}

// explainCaller restates the failure to read a file as modules, if that file is the one that calls terranix.
func explainCaller(given eval.Value, err error) error {
	path, isFile := given.(*eval.Path)
	if _, failed := errors.AsType[*eval.Error](err); !failed || !isFile || eval.StoppedOn(err) != nil {
		return err
	}
	text, _ := os.ReadFile(path.Text())
	for i, line := range strings.Split(string(text), "\n") {
		code, _, _ := strings.Cut(line, "#")
		if column := strings.Index(code, "terranixConfiguration"); column >= 0 {
			return diag.Errorf(diag.Range{File: path.Text(), Line: i + 1, Column: column + 1}, "this file calls terranix, and firn needs what it passes there").
				WithDetail("Read as a module, it fails: %s", diag.From(err)[0].Summary).WithFix("%s", howToWire)
		}
	}
	return err
}
