package project

import (
	"errors"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/source/tffiles"
	"firn/internal/source/vars"
)

// Module gives a Nix module, as an evaluator has it. arguments are those of Project.Arguments.
type Module func(ev *eval.Evaluator, arguments map[string]eval.Value) (eval.Value, error)

// Evaluator is the one that Read has made.
func (p *Project) Evaluator() *eval.Evaluator { return p.ev }

// Arguments are the module arguments that do not depend on the configuration.
func (p *Project) Arguments() map[string]eval.Value {
	return map[string]eval.Value{"lib": p.lib, "inputs": p.flake}
}

// readAlone makes Options.Alone the whole configuration. The folder gives only its flake.
func (p *Project) readAlone() (err error) {
	p.Files, p.flake = &tffiles.Files{}, builtins.FlakeInputs(p.ev, p.Dir)
	p.inputs, err = vars.Given(p.Dir, p.Vars)
	if err := errors.Join(err, p.loadLib()); err != nil {
		return err
	}
	module, err := p.Alone(p.ev, p.Arguments())
	p.modules = []eval.Value{module}
	return err
}
