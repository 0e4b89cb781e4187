package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/source/envs"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// backendRecord is the state that an init chose.
type backendRecord struct {
	Workspace string
	Location  string
	Flags     bool   // some settings came from -backend-config, and only the engine remembers them
	Settings  string // the digest of the settings files
}

// choice is the state that the configuration asks for now.
type choice struct {
	backend   *tffiles.Backend // nil: the engine's local files
	kind      string           // the backend's type
	configs   []string         // the arguments of -backend-config, the environment's file first
	settings  settings
	own       bool // the environment sets the backend
	workspace string
}

func (w *Workspace) choose(n Needs, flags []string) (*choice, error) {
	backend, err := tffiles.EffectiveBackend(w.Session.Dir, w.Session.Engine.Can(engine.ReadTofuFiles))
	if err != nil {
		return nil, err
	}
	c := &choice{backend: backend, kind: "local", own: n.EnvSetsBackend, workspace: workspaceName(w.env.Name)}
	if backend == nil {
		if w.env.BackendFile != "" || len(flags) > 0 {
			return nil, diag.Errorf(diag.Range{File: w.env.BackendFile}, "there are backend settings, but no backend").
				WithFix(`Declare its type, such as terraform.backend.s3 = { }; in infra.nix or backend "s3" {} in a terraform block.`)
		}
		return c, nil
	}
	c.kind, c.settings = backend.Type, backend.Settings
	if w.env.OverrideFile != "" && !c.own {
		if c.own, err = tffiles.SetsBackend(w.env.OverrideFile); err != nil {
			return nil, err
		}
	}
	if w.env.BackendFile != "" {
		c.configs = []string{backendFileOf(w.env)}
		given, err := w.readSettings(c.configs...)
		if err != nil {
			return nil, err
		}
		// A file of credentials alone leaves the environments in one place, so they need workspaces.
		p, known := places[c.kind]
		c.own = c.own || !known || slices.ContainsFunc(p.names(), given.has)
	}
	if c.own {
		c.workspace = ""
	}
	c.configs = append(c.configs, flags...)
	given, err := w.readSettings(c.configs...)
	c.settings = c.settings.with(given)
	for name := range c.settings { // a backend may quote its settings when it fails
		for pair := range slices.Chunk(secretsIn(name, c.settings.text(name)), 2) {
			w.Session.Secrets.AddText(pair[0])
		}
	}
	return c, err
}

// backendFileOf is relative, so that the project can move, and so that no "=" in its path is misread.
func backendFileOf(env *envs.Env) string {
	return filepath.Join("envs", filepath.Base(env.BackendFile))
}

func (w *Workspace) initWithState(ctx context.Context, n Needs, o engine.InitOptions, r *record) error {
	flags := o.BackendConfig
	c, err := w.choose(n, flags)
	if err != nil {
		return err
	}
	stored := exists(w.storedBackendFile())
	past := r.Backend
	if c.backend != nil && !stored && past != nil && past.Flags {
		past = nil
	}
	changing := o.Reconfigure || o.MigrateState
	if past != nil && past.Workspace != c.workspace && !o.Reconfigure && !w.hasStrandedState(c) {
		return w.backendChanged().WithFix("To take the state along, save it with `firn state pull` under the old settings. "+
			"Then run `%s -reconfigure`, and `firn state push` the saved file.", w.initCommand())
	}
	if past != nil && past.Flags && len(flags) == 0 && !changing {
		// The engine remembers the flags as long as it is given no settings at all.
		if past.Settings != w.settingsDigest(r.SettingsFiles) || w.env.BackendFile != "" && !slices.Contains(r.SettingsFiles, c.configs[0]) {
			return w.backendChanged()
		}
		return w.explain(w.run(ctx, o))
	}
	if len(flags) == 0 && !changing && c.backend != nil {
		if err := w.refuseToGuess(c, n.Asked || past != nil); err != nil {
			return err
		}
	}
	location := c.settings.location(w.Session.Dir, c.kind, c.workspace)
	if err := w.refuseSharedState(c, location); err != nil {
		return err
	}
	stranded := w.hasStrandedState(c) && (!stored || past != nil && past.Workspace != c.workspace)
	if stranded && !changing {
		return diag.Errorf(diag.Range{}, "the environment %s has a backend now, but its state is in %s", w.env.Name, w.formerStateFile()).
			WithFix("Run `%s -migrate-state` to move the state there, or `%[1]s -reconfigure` to leave it behind.", w.initCommand())
	}

	files := slices.DeleteFunc(slices.Clone(c.configs), func(config string) bool { return strings.Contains(config, "=") })
	if !stored {
		r.SettingsFiles = files // even if init fails, the engine may have stored their secrets
	}
	o.BackendConfig = c.configs
	push := stranded && o.MigrateState
	if c.backend != nil && w.hasLocalStates() && (o.Reconfigure || !stored || push) {
		if err := w.attach(ctx, c.backend, o); err != nil {
			return err
		}
		o.Reconfigure, o.MigrateState = false, false
	}
	former := w.Session.Workspace
	w.Session.Workspace = c.workspace
	if err := w.run(ctx, o); err != nil {
		w.Session.Workspace = former
		return w.explain(err)
	}
	if push {
		if err := w.pushFormerState(ctx); err != nil {
			return errors.Join(err, os.Remove(w.storedBackendFile()))
		}
	}
	r.SettingsFiles = files
	r.Backend = &backendRecord{Workspace: c.workspace, Location: location, Flags: len(flags) > 0, Settings: w.settingsDigest(files)}
	return w.noteFlags(len(flags) > 0)
}

// attach sets up the backend from an empty folder. In the project's own, the engine would insist on
// moving every local state into it, those of other environments too.
func (w *Workspace) attach(ctx context.Context, backend *tffiles.Backend, o engine.InitOptions) error {
	empty := filepath.Join(w.Session.DataDir, "attach")
	if err := os.MkdirAll(empty, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(empty)
	if err := writeFile(filepath.Join(empty, backend.FileName), []byte(backend.Text)); err != nil {
		return err
	}
	only := engine.InitOptions{Reconfigure: true, LockTimeout: o.LockTimeout, NoLock: o.NoLock}
	for _, config := range o.BackendConfig {
		if !strings.Contains(config, "=") {
			config, _ = filepath.Rel(empty, hclfile.In(w.Session.Dir, config))
		}
		only.BackendConfig = append(only.BackendConfig, config)
	}
	// The backend's settings, and those of the encryption, may read variables.
	var declarations []byte
	for name := range w.Session.Variables.Values {
		declarations = fmt.Appendf(declarations, "variable %q {}\n", name)
	}
	if err := writeFile(filepath.Join(empty, "variables.tf"), declarations); err != nil {
		return err
	}
	session := engine.Session{
		Engine: w.Session.Engine, Dir: empty, DataDir: w.Session.DataDir, Env: w.Session.Env, Variables: w.Session.Variables, Secrets: w.Session.Secrets,
	}
	return session.Init(ctx, only)
}

func (w *Workspace) hasLocalStates() bool {
	workspaces, _ := os.ReadDir(w.path("terraform.tfstate.d"))
	return holdsState(w.path("terraform.tfstate")) || slices.ContainsFunc(workspaces, func(entry os.DirEntry) bool {
		return holdsState(w.path(settings{}.localStateFile(entry.Name())))
	})
}

// holdsState reports whether a state file has anything in it, or is one that firn cannot read.
func holdsState(path string) bool {
	text, _ := os.ReadFile(path)
	state, err := engine.ParseState(text)
	return err != nil || len(state.Objects)+len(state.Outputs) > 0
}

// formerStateFile is where the environment's state is while it has no backend.
func (w *Workspace) formerStateFile() string {
	return settings{}.localStateFile(workspaceName(w.env.Name))
}

// hasStrandedState reports whether the backend would hide a local state of the environment.
func (w *Workspace) hasStrandedState(c *choice) bool {
	former := w.path(w.formerStateFile())
	if c.kind == "local" && filepath.Clean(hclfile.In(w.Session.Dir, c.settings.localStateFile(c.workspace))) == former {
		return false
	}
	return holdsState(former)
}

func (w *Workspace) pushFormerState(ctx context.Context) error {
	var messages bytes.Buffer
	former := w.formerStateFile()
	code, err := w.Session.Run(ctx, []string{"state", "push", "-no-color", former}, engine.Streams{Out: io.Discard, Err: &messages})
	if err != nil {
		return err
	}
	if code != 0 {
		return diag.Errorf(diag.Range{}, "cannot move %s to the backend", former).WithDetail("%s", strings.TrimSpace(messages.String()))
	}
	return os.Rename(w.path(former), w.path(former+".backup"))
}

func (w *Workspace) initCommand() string {
	if w.env.Name == envs.Default && len(w.env.Files()) == 0 {
		if all, _ := envs.List(w.Session.Dir); len(all) == 1 {
			return "firn init"
		}
	}
	return "firn init -env=" + w.env.Name
}

func (w *Workspace) backendChanged() *diag.Diagnostic {
	return diag.Errorf(diag.Range{}, "the backend of the environment %s has changed", w.env.Name).
		WithFix("Run `%s -migrate-state` to copy the state to the new backend, or `%[1]s -reconfigure` to use what is there. "+
			"Repeat any -backend-config.", w.initCommand())
}

// explain replaces the engine's advice about a changed backend by firn's.
func (w *Workspace) explain(err error) error {
	if engine.FailedWith(err, engine.BackendChanged) {
		return w.backendChanged()
	}
	return err
}
