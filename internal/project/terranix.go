package project

import (
	"errors"
	"os"
	"path/filepath"

	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/envs"
	"firn/internal/source/terranix"
)

func (p *Project) readTerranix(modules eval.Value, pos syntax.Pos) *terranix.Configuration {
	return terranix.New(terranix.Host{Ev: p.ev, Dir: p.Dir, Lib: p.lib, Inputs: p.flake, Realise: p.realise}, modules, pos)
}

// terranixModule is tf.terranix.
func (p *Project) terranixModule(s *config.Scope, modules eval.Value, pos syntax.Pos) eval.Value {
	return p.readTerranix(modules, pos).Module(s)
}

func (p *Project) terranixNote() string { return filepath.Join(p.Dir, ".firn", ".terranix") }

// rememberTerranix lets later commands in this folder do without the flag.
func (p *Project) rememberTerranix() {
	if p.Terranix != "" {
		_ = os.WriteFile(p.terranixNote(), []byte(p.Portable(p.Terranix)), 0o600) // without it, they ask for the flag
	}
}

// recallTerranix takes the last -terranix again, as long as the project has no infra.nix.
func (p *Project) recallTerranix() {
	if _, err := os.Lstat(filepath.Join(p.Dir, MainFile)); err == nil || p.Terranix != "" {
		return
	}
	name, _ := os.ReadFile(p.terranixNote())
	if _, err := os.Stat(p.Absolute(string(name))); err == nil {
		p.Terranix = string(name)
	}
}

// addTerranix makes the file that -terranix names the root's module.
func (p *Project) addTerranix() error {
	file := p.Absolute(p.Terranix)
	if _, err := os.Stat(file); err != nil {
		return diag.Errorf(diag.Range{}, "the terranix module %s does not exist", p.Terranix).
			WithFix("Name the file that you give to terranix. A relative path starts at the project's folder.")
	}
	module, err := p.ev.EvalString("{ tf, ... }: tf.terranix file", "-terranix", p.Dir, map[string]eval.Value{"file": eval.NewPath(file)})
	p.modules, p.moduleFiles = append(p.modules, module), append(p.moduleFiles, file)
	return err
}

// exportTerranix gives terranix's own JSON, for which it needs no engine, no provider and no lock.
// It gives nil if the project is more than that JSON can say.
func exportTerranix(o Options) (_ []byte, err error) {
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	p := &Project{Options: o, said: map[string]bool{}}
	if p.recallTerranix(); p.Terranix == "" {
		return nil, nil
	}
	if p.Env, err = envs.Select(o.Dir, o.Env, os.Environ()); err != nil {
		return nil, err
	}
	_, noLocals := os.Stat(filepath.Join(o.Dir, "terraform.tflocals"))
	if p.Env.NixFile+p.Env.LocalFile+p.Env.OverrideFile != "" || len(o.LocalFiles)+len(o.OverrideFiles) > 0 || noLocals == nil {
		return nil, nil
	}
	p.ev = builtins.NewEvaluator(builtins.Options{Trace: p.trace, Notify: o.Notify, ShowTrace: o.ShowTrace})
	if err := p.findModules(); err != nil {
		return nil, err
	}
	text, err := p.readTerranix(eval.NewPath(p.moduleFiles[0]), 0).JSON()
	if errors.Is(err, terranix.ErrComputed) {
		return nil, nil
	}
	return text, err
}
