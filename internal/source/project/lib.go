package project

import (
	"cmp"
	"path/filepath"

	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/lib"
	"firn/internal/nix/store"
	"firn/internal/source/hclfile"
)

// loadLib picks the library: the one that -lib names, else the flake's, else the built-in one.
func (p *Project) loadLib() (err error) {
	if p.LibDir != "" {
		p.lib, err = lib.Load(p.ev, hclfile.In(p.Dir, p.LibDir))
		return err
	}
	builtin, err := lib.Builtin(p.ev)
	if err != nil {
		return err
	}
	const choose = "_: inputs.nixpkgs-lib.lib or inputs.nixpkgs.lib or builtin"
	chooser, err := p.ev.EvalString(choose, "lib", p.Dir, map[string]eval.Value{"inputs": p.flake, "builtin": builtin})
	chosen := p.ev.Apply(chooser, eval.Null{})
	p.lib = eval.Lazy(0, []eval.Value{chosen, builtin}, func(ev *eval.Evaluator) (eval.Value, error) {
		v, err := ev.Force(chosen)
		if err == nil {
			return v, nil
		}
		cause := diag.From(err)[0]
		at := diag.Range{File: filepath.Join(builtins.FindFlake(p.Dir), "flake.nix")}
		if cause.Range.File != "lib" && !cause.Range.IsZero() {
			at = cause.Range
		}
		if store.HasNix() {
			return nil, diag.Errorf(at, "cannot take lib from the flake's nixpkgs: %s", cause.Summary).WithDetail("%s", cause.Detail).
				WithFix("%s", cmp.Or(cause.Fix, "Name a checkout of nixpkgs with -lib=DIR, or give this project a flake.nix of its own."))
		}
		// A repository's flake must not make Nix a requirement of a project that builds nothing.
		p.WarnOnce(diag.Warnf(at, "lib is the built-in one, not that of the flake's nixpkgs").WithDetail("%s", cause.Summary).
			WithFix("Install Nix, or name a checkout of nixpkgs with -lib=DIR."))
		return ev.Force(builtin)
	})
	return err
}

// libFor is the lib argument of a scope whose tf argument is given.
func (p *Project) libFor() (func(tf eval.Value) eval.Value, error) {
	extend, err := p.ev.EvalString("tf: lib // { tfRef = tf.expr; }", "lib", p.Dir, map[string]eval.Value{"lib": p.lib})
	return func(tf eval.Value) eval.Value { return p.ev.Apply(extend, tf) }, err
}
