package builtins

import (
	"errors"

	"firn/internal/nix/eval"
	"firn/internal/nix/store"
)

// Restriction keeps an evaluator from acting, and lets an eval.Assumer stand before the builtins.
type Restriction struct {
	// NoBuilds refuses to build. NoStore also refuses to fetch, and to add anything to the store.
	NoBuilds, NoStore bool
	// Wrap gives the function to use in place of a builtin's own.
	Wrap func(name string, fn eval.Func) eval.Func
	// LateDerivation may give the result of derivationStrict, or else nil.
	LateDerivation func(*store.Derivation) eval.Value
}

var errNoStore = errors.New("it needs something that has not been fetched yet")

func (r Restriction) wrap(d definition) eval.Func {
	if r.Wrap == nil {
		return d.fn
	}
	return r.Wrap(d.name, d.fn)
}
