package folder

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/emit"
	"firn/internal/engine"
	"firn/internal/engine/lockfile"
	"firn/internal/engine/schema"
	"firn/internal/engine/workspace"
	"firn/internal/graph"
	"firn/internal/rounds"
)

// Init runs the engine's init because the user asked for it.
func (f *Folder) Init(ctx context.Context, o engine.InitOptions) error {
	e, _, err := f.evaluateInstalled(ctx, Request{})
	if err != nil {
		return err
	}
	if !e.hasSettings() {
		return e.Diagnostics
	}
	needs := f.needs(e)
	needs.Asked = true
	if err := f.init(ctx, e, needs, o); err != nil {
		return err
	}
	f.installed = true
	// With the state at hand, shapes may reveal further providers and modules. Mistakes are for plan to report.
	if e, err = f.Evaluate(ctx, Request{Guess: true}); e == nil {
		return err
	}
	return nil
}

// Reinstall runs init again, for a state that has gained objects of a provider that is not installed.
func (f *Folder) Reinstall(ctx context.Context, e *Evaluation) error {
	return f.init(ctx, e, f.needs(e), engine.InitOptions{})
}

// hasSettings reports whether the terraform block was read, and so the backend is known.
func (e *Evaluation) hasSettings() bool {
	settings := e.Graph.Settings()
	return !e.Config.Partial && (settings == nil || !settings.Failed())
}

// EngineModules describes each call of an engine module from Nix, as far as init cares.
func (e *Evaluation) EngineModules() (calls []string) {
	for _, b := range e.Graph.Blocks {
		if source := b.FixedValue("source"); b.Address.Kind == addr.Module && source != nil {
			version := b.FixedValue("version")
			if version == nil {
				version = graph.Null
			}
			calls = append(calls, b.Address.Name+" "+graph.Native(source)+" "+graph.Native(version))
		}
	}
	return calls
}

func (f *Folder) needs(e *Evaluation) workspace.Needs {
	needs := workspace.Needs{Backend: emit.Backend(e.Graph), EnvSetsBackend: f.envSetsBackend(e), Files: f.Files.InitKey(), Modules: append(e.EngineModules(), f.readBySources(e)...)}
	for _, p := range e.Graph.Providers {
		if p.Needed && p.Source != schema.BuiltinSource && p.Source != schema.FirnSource {
			needs.Providers = append(needs.Providers, p.Source+" "+p.Version)
		}
	}
	for _, b := range f.Files.Blocks {
		if name, _, _ := strings.Cut(b.Provider, "."); name != "" && !b.NoBase && !slices.Contains(needs.WrittenProviders, e.Config.SourceOf(name)) {
			needs.WrittenProviders = append(needs.WrittenProviders, e.Config.SourceOf(name))
		}
	}
	return needs
}

// envSetsBackend reports whether the environment's own Nix file has a part in the backend's settings.
func (f *Folder) envSetsBackend(e *Evaluation) bool {
	for _, b := range e.Config.Blocks {
		if b.Address.Kind != addr.Terraform || !b.ReachesEngine() || len(b.Instances) == 0 {
			continue
		}
		for _, pos := range slices.Concat(b.Instances[0].Definitions("backend"), b.Instances[0].Definitions("cloud")) {
			if f.Env.NixFile != "" && e.Config.Ev.Range(pos).File == f.Env.NixFile {
				return true
			}
		}
	}
	return false
}

// install sees to what an evaluation needs, and reports whether evaluating again would now give more.
func (f *Folder) install(ctx context.Context, e *Evaluation) (bool, error) {
	if !e.hasSettings() {
		if !f.installed { // without its settings, init could open the wrong state
			return false, e.Diagnostics.Unique()
		}
		return false, nil
	}
	if err := f.refuseRemoteRuns(e); err != nil {
		return false, err
	}
	needs, changed := f.needs(e), false
	if !f.workspace.Ready(needs) {
		if err := f.init(ctx, e, needs, engine.InitOptions{}); err != nil {
			return false, err
		}
		changed = true
	}
	f.installed = true
	f.keepsStateHere = !f.NoBackend && needs.Backend == "" && f.Files.Backend == "" && f.Env.BackendFile == ""
	if !e.Uninstalled {
		return changed, nil
	}
	if !changed && f.schemas != nil {
		return false, diag.Errorf(diag.Range{}, "a provider or module that this project needs is not installed, although init succeeded").
			WithFix("Delete .firn and run `firn init`.")
	}
	return true, f.fetchSchemas(ctx, e)
}

func (f *Folder) fetchSchemas(ctx context.Context, e *Evaluation) error {
	if _, err := f.write(e, rounds.NewLayout(e.Graph).Outline(), f.workspace.LockedProviders(), nil); err != nil {
		return err
	}
	var sources []string
	for _, r := range e.Config.Requirements() {
		sources = append(sources, r.Source)
	}
	var err error
	f.schemas, err = f.loadSchemas(func() ([]byte, error) { return f.workspace.Schemas(ctx, sources) })
	return err
}

func (f *Folder) init(ctx context.Context, e *Evaluation, needs workspace.Needs, o engine.InitOptions) error {
	files, err := f.Write(e, rounds.NewLayout(e.Graph).Outline())
	if err != nil {
		return err
	}
	f.schemas, f.engineModules, f.state = nil, nil, nil
	err = f.workspace.Init(ctx, needs, o)
	failure, fromEngine := errors.AsType[*engine.Failure](err)
	if !fromEngine {
		return err
	}
	var located diag.List
	for _, d := range failure.Diagnostics {
		located = append(located, files.locate(f.atProvider(e, d), d.Kind)...)
	}
	return located.Unique()
}

// atProvider places a failure to install a provider at its entry in the lock file, if that is the
// cause, or else at the block that needs it.
func (f *Folder) atProvider(e *Evaluation, reported engine.Diagnostic) *diag.Diagnostic {
	d := reported.Diag()
	isSubject := func(source string) bool {
		full, short := "/"+strings.ToLower(source), "/"+strings.ToLower(reported.Subject)
		return strings.HasSuffix(full, short) || strings.HasSuffix(short, full)
	}
	if reported.Kind == engine.ProviderNotFound {
		for _, r := range e.Config.Requirements() {
			if !isSubject(r.Source) {
				continue
			}
			d.Range, d.Summary = e.Config.Ev.Range(r.Pos), "cannot install the provider "+r.Source
			if bundle := f.Session().Engine.Bundle(); bundle != "" {
				return d.WithFix("This engine has only the providers in %s. Add this one to `providers` in flake.nix, or to withPlugins. "+
					"If it is there, see that terraform.required_providers.%s fits its source and its version.", bundle, r.Name)
			}
			if r.Stated {
				return d.WithFix("Check terraform.required_providers.%s. After changing a version, run `firn init -upgrade`.", r.Name)
			}
			return d.WithFix(`If %q is spelt right, say where it comes from: terraform.required_providers.%s.source = "NAMESPACE/%[2]s";`, r.Name, r.Name)
		}
	} else if reported.Kind != engine.PinnedVersionGone && reported.Kind != engine.ChecksumMismatch {
		return d
	}
	pins, _ := lockfile.Read(f.workspace.LockFile())
	if i := slices.IndexFunc(pins, func(pin lockfile.Pin) bool { return isSubject(pin.Address) }); i >= 0 {
		d.Range = diag.Range{File: filepath.Join(f.Dir, engine.LockFile), Line: pins[i].Range.Start.Line, Column: 1}
		d.Fix = cmp.Or(d.Fix, "If no environment uses this provider any more, delete its entry from that file.")
	}
	return d
}

// refuseRemoteRuns stops a backend that would run the engine where firn cannot answer it.
func (f *Folder) refuseRemoteRuns(e *Evaluation) error {
	kind := f.Files.Backend
	if settings := e.Graph.Settings(); settings != nil {
		if backend, _ := settings.Body.Argument("backend").(graph.Object); len(backend.Members) > 0 {
			kind = backend.Members[0].Name
		} else if settings.Body.Argument("cloud") != nil {
			kind = "cloud"
		}
	}
	if kind != "cloud" && kind != "remote" || !f.UsesState {
		return nil
	}
	if os.Getenv("TF_FORCE_LOCAL_BACKEND") != "" {
		return nil
	}
	return diag.Errorf(diag.Range{}, "the %s backend may run plans on its own machines, where firn cannot answer the engine's callbacks", kind).
		WithFix("Set TF_FORCE_LOCAL_BACKEND=1, which keeps only the state there. For remote runs, use the output of `firn export`.")
}

func (f *Folder) loadSchemas(fetch func() ([]byte, error)) (*schema.Set, error) {
	return schema.Load(f.Session().DataDir, f.workspace.LockFile(), f.Session().Engine.Release, fetch)
}

// cachedSchemas gives the schemas if that takes no process, or nil.
func (f *Folder) cachedSchemas() *schema.Set {
	if f.schemas == nil {
		f.schemas, _ = f.loadSchemas(func() ([]byte, error) { return nil, errors.ErrUnsupported })
	}
	return f.schemas
}

// Schemas gives the schemas of the project's providers, even if its configuration has mistakes.
func (f *Folder) Schemas(ctx context.Context) (*schema.Set, error) {
	e, err := f.Evaluate(ctx, Request{})
	switch {
	case f.cachedSchemas() != nil:
		return f.schemas, nil
	case e == nil || !e.hasSettings():
		return nil, err
	}
	err = f.fetchSchemas(ctx, e)
	return f.schemas, err
}
