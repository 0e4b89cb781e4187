package project

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/lower"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/vars"

	"github.com/zclconf/go-cty/cty"
)

// Request says with which values for its shapes the configuration is to be evaluated.
type Request struct {
	Facts map[string]lower.Fact
	// Guess takes the values that Facts lacks from the state.
	Guess   bool
	Destroy bool
	Targets []addr.Address
	Missed  map[string][]*eval.Leaf
	// Export lowers for an engine that runs without firn.
	Export bool
}

// Pass is one evaluation of the project.
type Pass struct {
	Config  *config.Config
	Program *lower.Program
	// Diagnostics are all that it found, warnings included.
	Diagnostics diag.List
}

// Guessed reports whether any shape rests on a value from the state.
func (pass *Pass) Guessed() bool {
	for _, probe := range pass.Program.Probes {
		if probe.Guessed {
			return true
		}
	}
	return false
}

// Evaluate evaluates the project, after init if that is needed. If the configuration has mistakes,
// it gives them as the error, and the pass too.
func (p *Project) Evaluate(ctx context.Context, r Request) (*Pass, error) {
	// Each install can reveal more: a module's outputs may decide which types are declared.
	for range 16 {
		pass, again, err := p.evaluateOnce(ctx, r)
		if err != nil {
			return nil, err
		}
		changed, err := p.install(ctx, pass)
		if err != nil {
			return nil, err
		}
		if !changed && !again {
			return pass, p.check(pass)
		}
	}
	return nil, fmt.Errorf("the providers and modules that this project needs keep changing with each init")
}

// evaluateOnce says again if the pass wanted the state before there was a backend to ask.
func (p *Project) evaluateOnce(ctx context.Context, r Request) (pass *Pass, again bool, err error) {
	lib, err := p.libFor()
	if err != nil {
		return nil, false, err
	}
	state := sync.OnceValue(func() *stored {
		if p.NoBackend || !p.installed {
			again = !p.NoBackend
			return index(&engine.State{})
		}
		var snapshot *stored
		if snapshot, err = p.stored(ctx); err != nil {
			return index(&engine.State{})
		}
		return snapshot
	})
	in := config.Input{
		Ev: p.ev, Dir: p.Dir, Env: p.Env.Name, Modules: p.modules, Lib: lib, Args: p.arguments, Files: p.Files,
		EngineModule: p.engineModule, Variable: p.variable, Realise: p.realise,
		Functions: p.Session().Engine.Functions(ctx),
		Stored:    func() []addr.Block { return state().blocks },
		Targets:   r.Targets, Terranix: p.terranixModule, Nickel: p.nickel.Source(ctx), Untyped: p.export.untyped,
	}
	if schemas := p.cachedSchemas(); schemas != nil {
		in.Schemas = schemas
	}
	options := lower.Options{
		Facts: r.Facts, Guess: r.Guess, Destroy: r.Destroy, Missed: r.Missed, Export: r.Export, Lock: &p.lock, IsTofu: p.Session().Engine.Can(engine.EvaluateSettings),
		State: func(c *config.Config, ref *config.Reference) (lower.Fact, bool) {
			fact, ok := state().fact(c, ref)
			p.guessing = p.guessing || ok && r.Guess && !r.Destroy
			return fact, ok
		},
	}
	if !p.NoBackend {
		options.Jobs = &p.jobs
	}
	p.guessing, p.unsaid = false, nil
	program := lower.Lower(in, options)
	p.Session().Variables = engine.Variables{Values: p.values, File: vars.File(p.values)}
	return &Pass{Config: program.Config, Program: program, Diagnostics: slices.Concat(program.Diagnostics, checkOverrides(program.Config))}, again, err
}

// check adds the contracts' findings to the pass's own, and gives the warnings if there is no error.
func (p *Project) check(pass *Pass) error {
	var declared []string
	for _, v := range pass.Config.Variables {
		declared = append(declared, v.Name)
	}
	if !pass.Config.Partial && !pass.Diagnostics.HasErrors() {
		pass.Diagnostics = append(pass.Diagnostics, p.inputs.Undeclared(declared)...)
	}
	pass.checkContracts()
	if err := pass.Diagnostics.Err(); err != nil || pass.Guessed() {
		return err
	}
	p.WarnOf(pass)
	return nil
}

// WarnOf gives the last pass's warnings and traces. Evaluate does so itself, unless the pass is only a guess.
func (p *Project) WarnOf(pass *Pass) {
	lines := p.unsaid
	p.guessing, p.unsaid = false, nil
	for _, line := range lines {
		p.trace(line)
	}
	for _, warning := range pass.Diagnostics {
		if warning.Severity == diag.Warning {
			p.WarnOnce(warning)
		}
	}
}

func (p *Project) variable(d *vars.Declaration) (cty.Value, string, error) {
	if pinned, ok := p.Pinned[d.Name]; ok {
		p.setVariable(d, pinned)
		if slices.ContainsFunc(p.Vars, func(arg vars.Arg) bool { return !arg.File && strings.HasPrefix(arg.Text, d.Name+"=") }) {
			if given, _, err := p.inputs.Value(d, nil); err != nil || !given.RawEquals(pinned) {
				return cty.NilVal, "", diag.Errorf(diag.Range{}, "-var cannot change var.%s of a saved plan", d.Name).WithFix("Leave it out, or make a new plan.")
			}
		}
		return pinned, "the saved plan", nil
	}
	late, unknown := slices.Contains(p.LateVariables, d.Name), cty.UnknownVal(d.Constraint().WithoutOptionalAttributesDeep())
	if p.export.open[d.Name] || (p.VariablesOptional || late) && !p.inputs.Has(d) {
		return unknown, "", nil
	}
	v, source, err := p.inputs.Value(d, p.Prompt)
	if err == nil {
		p.setVariable(d, v)
	}
	if late {
		return unknown, "", err
	}
	return v, source, err
}

// setVariable keeps a variable's value for the engine.
func (p *Project) setVariable(d *vars.Declaration, v cty.Value) {
	p.values[d.Name] = v
	if secrets := p.Session().Secrets; d.IsSecret() && secrets != nil {
		secrets.Add(v)
	}
}

func (p *Project) realise(s *eval.String, _ syntax.Pos) error {
	if p.NoBackend && !p.export.builds {
		return nil
	}
	return builtins.Realise(p.ev, s)
}

// Use writes a layout's files for the engine, and serves its calls from then on. others are asked
// for the callbacks that the layout's own program lacks.
func (p *Project) Use(layout *lower.Layout, o lower.FileOptions, others ...*lower.Program) (*lower.Files, error) {
	if len(layout.AllWaits()) > 0 || len(layout.Program.Config.Targets) > 0 {
		o.Sources = p.workspace.LockedProviders()
	}
	files, err := layout.Files(o)
	if err != nil {
		return nil, err
	}
	programs := append([]*lower.Program{layout.Program}, others...)
	p.server.SetHandler(func(ctx context.Context, function, key string, args cty.Value) (cty.Value, error) {
		if function == "observe" {
			files.Observe(key, args)
			return cty.True, nil
		}
		i := slices.IndexFunc(programs, func(program *lower.Program) bool { return program.Serves(key) })
		result, err := programs[max(i, 0)].Call(ctx, key, args)
		if err == nil {
			p.Session().Secrets.Derive(args, result)
		}
		return result, err
	})
	return files, p.workspace.Write(files.Contents)
}
