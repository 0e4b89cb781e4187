package terranix

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

const howToWire = "Give -terranix a file with the arguments of terranixConfiguration, such as " +
	"`{ inputs, ... }: { modules = [ ./config.nix ]; extraArgs = { … }; }`, or name the flake's attribute: -terranix=.#NAME."

// explainArguments stands in for _module.args. The module system asks that only for what no special
// argument gives, so a name that it lacks is an argument that nothing gives. nixpkgs' lib selects
// such a name, and the built-in one calls _missing with it.
func explainArguments(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	given, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	given = given.Update(attrs(attr("_missing", 0, eval.NewPrimop("_missing", 1, func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		name, err := ev.ForceText(pos, args[0])
		return nil, cmp.Or(err, missingArgument(ev, name, pos))
	}))))
	return &eval.Namespace{
		All: func(*eval.Evaluator) (eval.Value, error) { return given, nil },
		Member: func(_ *eval.Evaluator, name string, _ syntax.Pos) (eval.Value, bool, error) {
			a, ok := given.Get(name)
			return a.Value, ok, nil
		},
		Missing: missingArgument,
	}, nil
}

func missingArgument(ev *eval.Evaluator, name string, pos syntax.Pos) error {
	return ev.Fail(eval.ThrownError, pos, "a terranix module takes the argument `%s`, and nothing gives it", name).
		WithFix("Pass it in extraArgs. %s", howToWire)
}

// checkSettings gives the arguments of terranixConfiguration back, unless one of them is unknown.
func checkSettings(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	settings, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	known := []string{"modules", "extraArgs", "pkgs", "system", "strip_nulls"}
	for _, name := range settings.Names() {
		if setting, _ := settings.Get(name); !slices.Contains(known, name) {
			return nil, ev.Fail(eval.ThrownError, cmp.Or(setting.Pos, pos), "tf.terranix has no argument %s: it takes %s", name, strings.Join(known, ", ")).
				WithFix("%s", cmp.Or(diag.DidYouMean(name, known), "To give the modules an argument, put it into extraArgs."))
		}
	}
	return settings, nil
}

// explainCaller restates the failure to read a file as modules, if that file is a flake or the one that calls terranix.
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
	if filepath.Base(path.Text()) == "flake.nix" {
		return diag.Errorf(diag.Range{File: path.Text()}, "a flake is no terranix module").WithFix("%s", howToWire)
	}
	return err
}
