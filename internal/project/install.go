package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/lockfile"
	"firn/internal/engine/schema"
	"firn/internal/engine/workspace"
	"firn/internal/lower"
)

// Init runs the engine's init because the user asked for it.
func (p *Project) Init(ctx context.Context, o engine.InitOptions) error {
	pass, _, err := p.evaluateOnce(ctx, Request{})
	if err != nil {
		return err
	}
	if pass.Config.Partial || pass.Program.SettingsFailed() {
		return pass.Diagnostics
	}
	needs := p.needs(pass)
	needs.Asked = true
	if err := p.init(ctx, pass, needs, o); err != nil {
		return err
	}
	p.installed = true
	// With the state at hand, shapes may reveal further providers and modules. Mistakes are for plan to report.
	if pass, err = p.Evaluate(ctx, Request{Guess: true}); pass == nil {
		return err
	}
	return nil
}

// Reinstall runs init again, for a state that has gained objects of a provider that is not installed.
func (p *Project) Reinstall(ctx context.Context, pass *Pass) error {
	return p.init(ctx, pass, p.needs(pass), engine.InitOptions{})
}

func (p *Project) needs(pass *Pass) workspace.Needs {
	backend, files := pass.Program.Backend()
	needs := workspace.Needs{
		Backend: backend, EnvSetsBackend: p.Env.NixFile != "" && slices.Contains(files, p.Env.NixFile),
		Files: p.Files.InitKey(), Modules: pass.Program.EngineModules(),
	}
	for _, r := range pass.Config.Requirements() {
		if r.Source != schema.BuiltinSource && r.Source != schema.FirnSource {
			needs.Providers = append(needs.Providers, r.Source+" "+r.Version)
		}
	}
	return needs
}

// install sees to what a pass needs, and reports whether evaluating again would now give more.
func (p *Project) install(ctx context.Context, pass *Pass) (bool, error) {
	if pass.Config.Partial || pass.Program.SettingsFailed() {
		if !p.installed { // without its settings, init could open the wrong state
			return false, pass.Diagnostics.Unique()
		}
		return false, nil
	}
	if err := p.refuseRemoteRuns(pass); err != nil {
		return false, err
	}
	needs, changed := p.needs(pass), false
	if !p.workspace.Ready(needs) {
		if err := p.init(ctx, pass, needs, engine.InitOptions{}); err != nil {
			return false, err
		}
		changed = true
	}
	p.installed = true
	p.keepsStateHere = !p.NoBackend && needs.Backend == "" && p.Files.Backend == "" && p.Env.BackendFile == ""
	if !pass.Config.Uninstalled {
		return changed, nil
	}
	if !changed && p.schemas != nil {
		return false, diag.Errorf(diag.Range{}, "a provider or module that this project needs is not installed, although init succeeded").
			WithFix("Delete .firn and run `firn init`.")
	}
	if _, err := p.Use(pass.Program.Layout(nil), lower.FileOptions{Outline: true, Sources: p.workspace.LockedProviders()}); err != nil {
		return false, err
	}
	var sources []string
	for _, r := range pass.Config.Requirements() {
		sources = append(sources, r.Source)
	}
	var err error
	p.schemas, err = p.loadSchemas(func() ([]byte, error) { return p.workspace.Schemas(ctx, sources) })
	return true, err
}

func (p *Project) init(ctx context.Context, pass *Pass, needs workspace.Needs, o engine.InitOptions) error {
	files, err := p.Use(pass.Program.Layout(nil), lower.FileOptions{Outline: true})
	if err != nil {
		return err
	}
	p.schemas, p.engineMod, p.state = nil, nil, nil
	err = p.workspace.Init(ctx, needs, o)
	failure, fromEngine := errors.AsType[*engine.Failure](err)
	if !fromEngine {
		return err
	}
	var located diag.List
	for _, d := range failure.Diagnostics {
		located = append(located, files.Locate(p.atProvider(pass, d))...)
	}
	return located.Unique()
}

// atProvider places a failure to install a provider at its entry in the lock file, if that is the
// cause, or else at the block that needs it.
func (p *Project) atProvider(pass *Pass, reported engine.Diagnostic) *diag.Diagnostic {
	d := reported.Diag()
	isSubject := func(source string) bool {
		full, short := "/"+strings.ToLower(source), "/"+strings.ToLower(reported.Subject)
		return strings.HasSuffix(full, short) || strings.HasSuffix(short, full)
	}
	if reported.Kind == engine.ProviderNotFound {
		for _, r := range pass.Config.Requirements() {
			if !isSubject(r.Source) {
				continue
			}
			d.Range, d.Summary = p.ev.Range(r.Pos), "cannot install the provider "+r.Source
			if r.Stated {
				return d.WithFix("Check terraform.required_providers.%s. After changing a version, run `firn init -upgrade`.", r.Name)
			}
			return d.WithFix(`If %q is spelt right, say where it comes from: terraform.required_providers.%s.source = "NAMESPACE/%[2]s";`, r.Name, r.Name)
		}
	} else if reported.Kind != engine.PinnedVersionGone && reported.Kind != engine.ChecksumMismatch {
		return d
	}
	pins, _ := lockfile.Read(p.workspace.LockFile())
	if i := slices.IndexFunc(pins, func(pin lockfile.Pin) bool { return isSubject(pin.Address) }); i >= 0 {
		d.Range = diag.Range{File: filepath.Join(p.Dir, engine.LockFile), Line: pins[i].Range.Start.Line, Column: 1}
		d.Fix = cmp.Or(d.Fix, "If no environment uses this provider any more, delete its entry from that file.")
	}
	return d
}

// refuseRemoteRuns stops a backend that would run the engine where firn cannot answer it.
func (p *Project) refuseRemoteRuns(pass *Pass) error {
	kind := p.Files.Backend
	if backend, _ := pass.Program.Backend(); backend != "" {
		var declared struct {
			Cloud   json.RawMessage
			Backend struct{ Remote json.RawMessage }
		}
		if _ = json.Unmarshal([]byte(backend), &declared); declared.Cloud != nil {
			kind = "cloud"
		} else if declared.Backend.Remote != nil {
			kind = "remote"
		}
	}
	if kind != "cloud" && kind != "remote" || p.NoBackend {
		return nil
	}
	if os.Getenv("TF_FORCE_LOCAL_BACKEND") != "" {
		return nil
	}
	return diag.Errorf(diag.Range{}, "the %s backend may run plans on its own machines, where firn cannot answer the engine's callbacks", kind).
		WithFix("Set TF_FORCE_LOCAL_BACKEND=1, which keeps only the state there. For remote runs, use the output of `firn export`.")
}

func (p *Project) loadSchemas(fetch func() ([]byte, error)) (*schema.Set, error) {
	return schema.Load(p.Session().DataDir, p.workspace.LockFile(), p.Session().Engine.Release, fetch)
}

// cachedSchemas gives the schemas if that takes no process, or nil.
func (p *Project) cachedSchemas() *schema.Set {
	if p.schemas == nil {
		p.schemas, _ = p.loadSchemas(func() ([]byte, error) { return nil, errors.ErrUnsupported })
	}
	return p.schemas
}

// Schemas gives the schemas of the project's providers, even if its configuration has mistakes.
func (p *Project) Schemas(ctx context.Context) (*schema.Set, error) {
	pass, err := p.Evaluate(ctx, Request{})
	if p.cachedSchemas() != nil || pass == nil {
		if p.schemas != nil {
			err = nil
		}
		return p.schemas, err
	}
	pass.Config.Uninstalled = true
	_, err = p.install(ctx, pass)
	return p.schemas, err
}
