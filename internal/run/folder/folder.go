// Package folder is a project's folder, locked for one run of firn and ready for the engine.
//
// It joins the stages that come before a plan. Evaluate takes a table of facts through the sources,
// lowering, the passes and the checks, and runs init on the way if the configuration needs something
// that is not installed. Write prints a selection of the resulting graph, and answers the engine's
// calls from then on. Which facts to use and which blocks to select is for the caller to decide.
package folder

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"firn/internal/callback"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/engine/schema"
	"firn/internal/engine/workspace"
	"firn/internal/graph"
	"firn/internal/nix/nixbuild"
	"firn/internal/source/config"
	"firn/internal/source/nixarg"
	"firn/internal/source/project"
)

// Options says which project to open, and how.
type Options struct {
	project.Options
	LockTimeout string
	// NoBackend keeps the engine away from the state, and Nix from building. Only Decrypt then runs sops.
	NoBackend    bool
	Surroundings Surroundings
}

// Folder is an open project.
type Folder struct {
	*project.Project
	NoBackend bool

	around      Surroundings
	workspace   *workspace.Workspace
	server      *provider.Server
	callbacks   callback.Host
	builder     *nixbuild.Builder
	nixArgument *nixarg.Argument

	installed      bool // init has been run, or found not to be needed
	keepsStateHere bool // no backend is configured
	schemas        *schema.Set
	engineModules  map[string]*config.EngineModule
	state          *stored
	// probeOf names the probe of each question that an evaluation of this run has asked.
	probeOf map[string]string
	// moves are those that guesses follow.
	moves []graph.Move
}

// Open locks a project and reads what is not Nix. It starts no engine.
func Open(ctx context.Context, o Options) (*Folder, error) {
	o.Decrypt = o.Decrypt || o.opensBackend()
	p, err := project.New(o.Options)
	if err != nil {
		return nil, err
	} else if err := p.CheckIsProject(); err != nil {
		return nil, err
	}
	found, err := engine.Find(ctx, p.Notify)
	if err != nil {
		return nil, err
	}
	f := &Folder{Project: p, NoBackend: o.NoBackend, around: o.Surroundings}
	p.UsesState = o.opensBackend()
	p.Realises, p.OnRead, f.callbacks.RunsJobs = !o.NoBackend && !o.NoBuilds, f.callbacks.NoteRead, !o.NoBackend
	if err := p.Read(ctx, project.Reader{Engine: found.Release, Schemas: f.cachedSchemas}); err != nil {
		return nil, err
	}
	if f.workspace, err = workspace.Open(ctx, cmp.Or(f.around.Dir, p.Dir), p.Env, found, workspace.Options{LockTimeout: o.LockTimeout, Notify: p.Notify, Stateless: !p.UsesState}); err != nil {
		return nil, err
	}
	if err := f.start(ctx); err != nil {
		return nil, errors.Join(err, f.workspace.Close())
	}
	return f, nil
}

// start does what needs the lock.
func (f *Folder) start(ctx context.Context) (err error) {
	// Without a backend the folder may be read-only, and no state comes to depend on this run.
	if f.around.Dir == "" {
		if err := f.RememberTerranix(); err != nil && !f.NoBackend {
			return err
		}
	}
	// Plans hold secrets, and a run that was killed has left its own there.
	if err := os.RemoveAll(f.workspace.Scratch()); err != nil {
		return err
	}
	if f.server, err = provider.StartAs(ctx, provider.Source, f.around.Provider); err != nil {
		return err
	}
	f.server.SetProgress(f.Notify)
	f.prepareBuilds()
	f.builder.Instead = f.around.Build
	f.Session().Env = append(f.Session().Env, f.server.Env()...)
	return nil
}

// Close deletes temporary plans and unlocks the project.
func (f *Folder) Close() error {
	f.server.Close()
	return errors.Join(os.RemoveAll(f.workspace.Scratch()), f.workspace.Close())
}

// Session is the engine, set up for this project and environment.
func (f *Folder) Session() *engine.Session { return f.workspace.Session }

// Workspace is the folder as the engine sees it.
func (f *Folder) Workspace() *workspace.Workspace { return f.workspace }

// Server is firn's own provider.
func (f *Folder) Server() *provider.Server { return f.server }

// TempFile is a path for a file that Close deletes.
func (f *Folder) TempFile(name string) (string, error) {
	return filepath.Join(f.workspace.Scratch(), name), os.MkdirAll(f.workspace.Scratch(), 0o700)
}
