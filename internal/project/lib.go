package project

import (
	"firn/internal/config"
	"firn/internal/hclfile"
	"firn/internal/nix/eval"
	"firn/internal/nix/lib"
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
	p.lib = p.ev.Apply(chooser, eval.Null{})
	return err
}

// libFor is the lib argument of a scope whose tf argument is given.
func (p *Project) libFor() (func(tf eval.Value) eval.Value, error) {
	extend, err := p.ev.EvalString("tf: lib // { tfRef = tf.expr; }", "lib", p.Dir, map[string]eval.Value{"lib": p.lib})
	return func(tf eval.Value) eval.Value { return p.ev.Apply(extend, tf) }, err
}

// arguments are the module arguments beyond those that config itself gives.
func (p *Project) arguments(scope *config.Scope) map[string]eval.Value {
	return map[string]eval.Value{"inputs": p.flake, "nix": p.nix.For(scope)}
}
