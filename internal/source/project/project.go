// Package project reads a project's folder: its Nix, Nickel and *.tf files, its environment and its
// variables. It starts no engine and knows no state. What it has read becomes the input of a
// configuration, and it keeps a list of all of it, so that a saved plan can tell when it is stale.
package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/schema"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/envs"
	"firn/internal/source/nclfile"
	"firn/internal/source/nickel"
	"firn/internal/source/tffiles"
	"firn/internal/source/vars"

	"github.com/zclconf/go-cty/cty"
)

// MainFile is the Nix module that makes a folder a project.
const MainFile = "infra.nix"

// Options is what the command line says about a project's sources.
type Options struct {
	Dir, Env, LibDir, Terranix string
	Vars                       []vars.Arg
	LocalFiles, OverrideFiles  []string
	// Pinned are the values of variables in a saved plan.
	Pinned map[string]cty.Value
	// WereEncrypted are the variables that a saved plan took from encrypted files.
	WereEncrypted []string
	// Decrypt has sops decrypt the files of variables that need it. Otherwise their values are unknown.
	Decrypt bool
	// SkipEncrypted leaves those files out instead.
	SkipEncrypted bool
	// VariablesOptional makes a variable with no value unknown.
	VariablesOptional bool
	// LateVariables are unknown to Nix even if they have a value, so that the engine can give them another.
	LateVariables []string
	// Time is builtins.currentTime for the whole run. If it is zero, the clock is asked once.
	Time      time.Time
	ShowTrace bool
	// Environ is read for variables and the environment's name. If it is nil, the process's own is.
	Environ []string
	// Alone, if set, is the root's only module, in place of the folder's files.
	Alone Module
	// NoBuilds refuses an import that needs a Nix build.
	NoBuilds bool

	// Prompt asks for a variable that has no value. It is nil if nobody can be asked.
	Prompt func(*vars.Declaration) (string, error)
	// Notify and Warn may be called from any goroutine.
	Notify func(string)
	Warn   func(*diag.Diagnostic)
}

// Project is the sources of a folder, in one environment.
type Project struct {
	Options
	*Messages
	Env   *envs.Env
	Files *tffiles.Files
	// Realises says that the store paths which the configuration mentions are built or fetched.
	Realises bool
	// UsesState says that the run opens the state, and does not only evaluate.
	UsesState bool
	// OnRead, if set, is told of each path that evaluation reads.
	OnRead func(path string)

	ev          *eval.Evaluator
	modules     []eval.Value
	terranix    eval.Value // what -terranix names
	moduleFiles []string
	nickel      *nickel.Project
	lib         eval.Value
	flake       eval.Value
	inputs      *vars.Inputs
	values      map[string]cty.Value
	secrets     []cty.Value
	reads       map[Read]bool
	release     engine.Release
	// outdatedTerranix is the remembered -terranix that this run's own is to replace.
	outdatedTerranix string
}

// New finds the project's folder and its environment. It reads none of its configuration yet.
func New(o Options) (_ *Project, err error) {
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	if real, err := filepath.EvalSymlinks(o.Dir); err == nil {
		o.Dir = real // as Nix paths have it
	}
	if o.Time.IsZero() {
		o.Time = time.Now()
	}
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
	if o.Warn == nil {
		o.Warn = func(*diag.Diagnostic) {}
	}
	p := &Project{Options: o, Messages: newMessages(o.Notify, o.Warn), values: map[string]cty.Value{}, reads: map[Read]bool{}}
	if p.Env, err = envs.Select(o.Dir, o.Env, o.Environ); err != nil {
		return nil, err
	}
	return p, p.recallTerranix()
}

// Reader is who reads a project.
type Reader struct {
	Engine engine.Release
	// Schemas gives those of the installed providers, or nil.
	Schemas func() *schema.Set
	// Editing says that it is an editor, for which nothing is written. Unsaved holds the texts that it has
	// in place of files.
	Editing bool
	Unsaved map[string]string
}

// Read reads the project's files. Nix files are read later, when they are evaluated.
func (p *Project) Read(ctx context.Context, r Reader) error {
	p.release = r.Engine
	options := builtins.Options{Context: ctx, Trace: p.trace, Notify: p.Notify, Observe: p.observe, Time: p.Time, ShowTrace: p.ShowTrace}
	options.NoBuilds = p.NoBuilds
	if r.Editing {
		options.Observe, options.ReadFile = nil, func(file string) (string, bool) {
			text, ok := r.Unsaved[file]
			return text, ok
		}
	}
	if p.ev = builtins.NewEvaluator(options); p.Alone != nil {
		return p.readAlone()
	} else if err := p.readFiles(r.Engine); err != nil {
		return err
	}
	if p.SkipEncrypted {
		p.inputs.SkipEncrypted()
	} else if p.Decrypt {
		if err := p.inputs.Decrypt(ctx); err != nil {
			return err
		}
	}
	return errors.Join(p.findModules(), p.findNickel(r))
}

// Input is the part of a configuration's input that the sources give. open names variables to leave
// unknown although they have a value.
func (p *Project) Input(ctx context.Context, open map[string]bool) (config.Input, error) {
	lib, err := p.libFor()
	return config.Input{
		Ev: p.ev, Dir: p.Dir, Env: p.Env.Name, Modules: p.modules, Lib: lib, Files: p.Files, Engine: p.release,
		Args:     func(*config.Scope) map[string]eval.Value { return map[string]eval.Value{"inputs": p.flake} },
		Variable: func(d *vars.Declaration) (cty.Value, string, error) { return p.variable(d, open[d.Name]) },
		Realise:  p.realise, Terranix: p.terranixModule, Nickel: p.nickel.Source(ctx),
	}, err
}

func (p *Project) realise(s *eval.String, _ syntax.Pos) error {
	if !p.Realises {
		return nil
	}
	return builtins.Realise(p.ev, s)
}

// CheckIsProject refuses a folder that has no configuration.
func (p *Project) CheckIsProject() error {
	entries, err := os.ReadDir(p.Dir)
	if err != nil || p.Alone != nil || p.Terranix != "" || nclfile.IsProject(p.Dir) {
		return err
	}
	var nixFiles []string
	for _, entry := range entries {
		_, _, isEngines := tffiles.SplitName(entry.Name())
		if entry.Name() == MainFile || isEngines && !tffiles.IsGenerated(filepath.Join(p.Dir, entry.Name())) {
			return nil
		} else if filepath.Ext(entry.Name()) == ".nix" {
			nixFiles = append(nixFiles, entry.Name())
		}
	}
	problem := diag.Errorf(diag.Range{}, "%s is not a project: it has no %s, %s or *.tf file", p.Dir, MainFile, nclfile.Main).
		WithFix("Run `firn init` to start one here, or name another folder with -chdir.")
	if slices.Contains(nixFiles, "config.nix") {
		problem.WithFix("For a terranix project, pass -terranix=config.nix. To start a new one, run `firn init`.")
	} else if _, err := os.Lstat(filepath.Join(p.Dir, nclfile.Main)); err == nil {
		problem.Summary, problem.Fix = p.Dir+" is not a project: firn does not evaluate its "+nclfile.Main, nickel.HowToAdopt
	}
	return problem
}

func (p *Project) readFiles(release engine.Release) (err error) {
	ahead := func(own string, given []string) []string {
		if own == "" {
			return given
		}
		return append([]string{own}, given...)
	}
	if p.Files, err = tffiles.Load(p.Dir, release.Can(engine.ReadTofuFiles), ahead(p.Env.LocalFile, p.LocalFiles), ahead(p.Env.OverrideFile, p.OverrideFiles)); err != nil {
		return err
	}
	args := p.Vars
	if p.Env.SecretsFile != "" {
		args = append([]vars.Arg{{File: true, Text: p.Env.SecretsFile, MustBeEncrypted: true}}, args...)
	}
	if p.Env.VarFile != "" {
		args = append([]vars.Arg{{File: true, Text: p.Env.VarFile}}, args...)
	}
	p.inputs, err = vars.Collect(p.Dir, p.Environ, args)
	return err
}

// findModules lists the root's Nix modules.
func (p *Project) findModules() error {
	for _, file := range []string{filepath.Join(p.Dir, MainFile), p.Env.NixFile} {
		if p.Terranix != "" && file != p.Env.NixFile {
			if err := p.addTerranix(); err != nil {
				return err
			}
		} else if _, err := os.Lstat(file); err == nil {
			p.modules, p.moduleFiles = append(p.modules, eval.NewPath(file)), append(p.moduleFiles, file)
		}
	}
	p.flake = builtins.FlakeInputs(p.ev, p.Dir)
	return p.loadLib()
}
