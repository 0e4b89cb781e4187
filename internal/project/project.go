// Package project loads a project's folder: it evaluates the configuration, runs init when the
// configuration needs something that is not installed, and serves the engine's callbacks.
package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/engine/schema"
	"firn/internal/engine/workspace"
	"firn/internal/lower"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/nixbuild"
	"firn/internal/source/config"
	"firn/internal/source/envs"
	"firn/internal/source/nclfile"
	"firn/internal/source/nickel"
	"firn/internal/source/nixarg"
	"firn/internal/source/tffiles"
	"firn/internal/source/vars"

	"github.com/zclconf/go-cty/cty"
)

// MainFile is the Nix module that makes a folder a project.
const MainFile = "infra.nix"

// Options is what the command line says about a project.
type Options struct {
	Dir, Env, LibDir, Terranix string
	Vars                       []vars.Arg
	LocalFiles, OverrideFiles  []string
	// Pinned are the values of variables in a saved plan.
	Pinned map[string]cty.Value

	// Prompt asks for a variable that has no value. It is nil if nobody can be asked.
	Prompt func(*vars.Declaration) (string, error)
	// Notify and Warn may be called from any goroutine.
	Notify func(string)
	Warn   func(*diag.Diagnostic)

	LockTimeout string
	// NoBackend keeps the engine away from the state, and Nix from building.
	NoBackend bool
	// VariablesOptional makes a variable with no value unknown.
	VariablesOptional bool
	// LateVariables are unknown to Nix even if they have a value, so that the engine can give them another.
	LateVariables []string
	ShowTrace     bool
}

// Project is a folder, opened and locked for one run in one environment.
type Project struct {
	Options
	Env   *envs.Env
	Files *tffiles.Files

	ev          *eval.Evaluator
	lock        sync.Mutex // guards ev while the engine calls back
	workspace   *workspace.Workspace
	server      *provider.Server
	inputs      *vars.Inputs
	modules     []eval.Value
	moduleFiles []string
	nickel      *nickel.Project
	lib         eval.Value
	flake       eval.Value
	jobs        lower.Jobs
	builder     *nixbuild.Builder
	nix         *nixarg.Argument
	scratch     string
	export      exporting

	installed      bool // init has been run, or found not to be needed
	keepsStateHere bool // no backend is configured
	schemas        *schema.Set
	engineMod      map[string]*config.EngineModule
	state          *stored
	values         map[string]cty.Value
	reads          map[Read]bool
	said           map[string]bool
	// While the last pass is only a guess, its traces are kept back.
	guessing bool
	unsaid   []string
}

// Open locks the project and reads what is not Nix. It starts no engine.
func Open(ctx context.Context, o Options) (_ *Project, err error) {
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	if real, err := filepath.EvalSymlinks(o.Dir); err == nil {
		o.Dir = real // as Nix paths have it
	}
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
	if o.Warn == nil {
		o.Warn = func(*diag.Diagnostic) {}
	}
	p := &Project{Options: o, values: map[string]cty.Value{}, reads: map[Read]bool{}, said: map[string]bool{}}
	if p.Env, err = envs.Select(o.Dir, o.Env, os.Environ()); err != nil {
		return nil, err
	}
	if err := p.recallTerranix(); err != nil {
		return nil, err
	}
	if err := p.checkIsProject(); err != nil {
		return nil, err
	}
	found, err := engine.Find(ctx, o.Notify)
	if err != nil {
		return nil, err
	}
	if err := p.readFiles(found.Release); err != nil {
		return nil, err
	}
	p.ev = builtins.NewEvaluator(builtins.Options{Context: ctx, Trace: p.trace, Notify: o.Notify, Observe: p.observe, ShowTrace: o.ShowTrace})
	if err := errors.Join(p.findModules(), p.findNickel(false)); err != nil {
		return nil, err
	}
	if p.workspace, err = workspace.Open(ctx, o.Dir, p.Env, found, workspace.Options{LockTimeout: o.LockTimeout, Notify: o.Notify, Stateless: o.NoBackend}); err != nil {
		return nil, err
	}
	// Plans hold secrets, and a run that was killed has left its own here.
	p.scratch = p.workspace.Scratch()
	if err = errors.Join(p.rememberTerranix(), os.RemoveAll(p.scratch)); err == nil {
		p.server, err = provider.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.workspace.Close())
	}
	p.server.SetProgress(o.Notify)
	p.prepareBuilds()
	p.Session().Env = append(p.Session().Env, p.server.Env()...)
	return p, nil
}

// Close deletes temporary plans and unlocks the project.
func (p *Project) Close() error {
	p.server.Close()
	return errors.Join(os.RemoveAll(p.scratch), p.workspace.Close())
}

// Session is the engine, set up for this project and environment.
func (p *Project) Session() *engine.Session { return p.workspace.Session }

// Workspace is the project's folder as the engine sees it.
func (p *Project) Workspace() *workspace.Workspace { return p.workspace }

// Evaluator is the evaluator that the project's values belong to.
func (p *Project) Evaluator() *eval.Evaluator { return p.ev }

// Server is firn's own provider.
func (p *Project) Server() *provider.Server { return p.server }

// TempFile is a path for a file that Close deletes.
func (p *Project) TempFile(name string) (string, error) {
	return filepath.Join(p.scratch, name), os.MkdirAll(p.scratch, 0o700)
}

func (p *Project) checkIsProject() error {
	entries, err := os.ReadDir(p.Dir)
	if err != nil || p.Terranix != "" || nclfile.IsProject(p.Dir) {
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
	problem := diag.Errorf(diag.Range{}, "%s is not a project: it has no %s and no *.tf file", p.Dir, MainFile).
		WithFix("Run `firn init` to start one here, or name another folder with -chdir.")
	if slices.Contains(nixFiles, "config.nix") {
		problem.WithFix("For a terranix project, pass -terranix=config.nix. To start a new one, run `firn init`.")
	} else if _, err := os.Lstat(filepath.Join(p.Dir, nclfile.Main)); err == nil {
		problem.Fix = nickel.HowToAdopt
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
	if p.Env.VarFile != "" {
		args = append([]vars.Arg{{File: true, Text: p.Env.VarFile}}, args...)
	}
	p.inputs, err = vars.Collect(p.Dir, os.Environ(), args)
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

// trace prints each line once, though the configuration may be evaluated several times.
func (p *Project) trace(line string) {
	if p.guessing {
		p.unsaid = append(p.unsaid, line)
	} else if !p.said[line] {
		p.said[line] = true
		p.Notify(line)
	}
}

// WarnOnce gives a warning unless this run has given it already.
func (p *Project) WarnOnce(d *diag.Diagnostic) {
	if p.IsNew(d) {
		p.Warn(d)
	}
}

// IsNew reports whether this run meets a warning for the first time.
func (p *Project) IsNew(d *diag.Diagnostic) bool {
	key := "warning " + d.Address + d.Error()
	said := p.said[key]
	p.said[key] = true
	return !said
}
