package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"firn/internal/engine"
	"firn/internal/source/tffiles"
)

// Needs is what init must have set up for a configuration.
type Needs struct {
	Providers      []string // "source version-constraint"
	Modules        []string // "name source version"
	Backend        string   // as JSON, if Nix declares one
	EnvSetsBackend bool     // the environment's Nix file does
	Files          string   // tffiles' InitKey
	// WrittenProviders are the sources of those that blocks of *.tf files use.
	WrittenProviders []string
	// Asked is true if the user ran `firn init`, and so accepts the defaults of a backend's settings.
	Asked bool
}

// record is what the last init in a data folder did. It holds no secret.
type record struct {
	Installed *installation  // nil until an init has succeeded
	Backend   *backendRecord // nil until one has set up the backend
	// SettingsFiles are the files that the backend's secrets are read from.
	SettingsFiles []string
}

type installation struct {
	Providers, Modules []string
	Fingerprint        string
}

const recordFile = "firn-init.json"

func readRecord(dataDir string) (r record) {
	if text, err := os.ReadFile(filepath.Join(dataDir, recordFile)); err != nil || json.Unmarshal(text, &r) != nil {
		return record{}
	}
	return r
}

func (w *Workspace) record() record { return readRecord(w.Session.DataDir) }

func (w *Workspace) save(r record) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(w.Session.DataDir, recordFile), text)
}

// Ready reports whether a past init covers n. It starts no process.
func (w *Workspace) Ready(n Needs) bool {
	r := w.record()
	covers := func(have, want []string) bool {
		return !slices.ContainsFunc(want, func(item string) bool { return !slices.Contains(have, digest(item)) })
	}
	return r.Installed != nil && covers(r.Installed.Providers, n.Providers) && covers(r.Installed.Modules, n.Modules) &&
		r.Installed.Fingerprint == w.fingerprint(n, r)
}

// fingerprint covers all that must be exactly as it was after init.
func (w *Workspace) fingerprint(n Needs, r record) string {
	lock, _ := os.ReadFile(w.LockFile())
	parts := []string{w.Session.Engine.Path, fmt.Sprint(w.Session.Engine.Version), n.Files, string(lock)}
	if bundle := w.Session.Engine.Bundle(); bundle != "" { // the engine's own path may be a link that stays
		parts = append(parts, bundle)
	}
	if !w.stateless {
		parts = append(parts, n.Backend, fmt.Sprint(n.EnvSetsBackend, w.env.BackendFile != ""), w.settingsDigest(r.SettingsFiles))
	}
	parts = append(parts, fmt.Sprint(exists(w.storedBackendFile())))
	for _, provider := range w.LockedProviders() {
		parts = append(parts, fmt.Sprint(exists(filepath.Join(w.Session.DataDir, "providers", provider))))
	}
	return digest(append(parts, w.moduleKeys()...)...)
}

// Init runs the engine's init on the files last written. Unless o says so, it never changes which
// state the environment has.
func (w *Workspace) Init(ctx context.Context, n Needs, o engine.InitOptions) error {
	o.NoBackend = w.stateless
	if o.LockTimeout == "" {
		o.LockTimeout = w.options.LockTimeout
	}
	if err := w.makeDataDir(); err != nil {
		return err
	}
	r := w.record()
	r.Installed = nil
	err := w.initKeepingPins(n.WrittenProviders, o, func(o engine.InitOptions) error {
		if w.stateless {
			return w.initWithoutState(ctx, o)
		}
		return w.initWithState(ctx, n, o, &r)
	})
	if err == nil {
		r.Installed = &installation{Providers: digests(n.Providers), Modules: digests(n.Modules), Fingerprint: w.fingerprint(n, r)}
	}
	return errors.Join(err, w.save(r))
}

// makeDataDir gives every environment the same folder of providers, which may weigh gigabytes.
func (w *Workspace) makeDataDir() error {
	const shared = ".providers"
	err := errors.Join(os.MkdirAll(w.Session.DataDir, 0o700), os.MkdirAll(w.path(cacheFolder, shared), 0o700))
	// Without links, each environment installs its own.
	_ = os.Symlink(filepath.Join("..", shared), filepath.Join(w.Session.DataDir, "providers"))
	return err
}

// noBackend is a state that never exists.
const noBackend = `{"terraform": {"backend": {"local": {"path": "` + cacheFolder + `/.check/none.tfstate"}}}}`

// initWithoutState skips the backend. The engine then takes the one that the data folder has, or else
// the local files, which may be encrypted.
func (w *Workspace) initWithoutState(ctx context.Context, o engine.InitOptions) error {
	o.BackendConfig, o.MigrateState, o.Reconfigure = nil, false, false
	if !exists(w.storedBackendFile()) && w.hasLocalStates() {
		if err := w.attach(ctx, &tffiles.Backend{FileName: "backend.tf.json", Text: noBackend}, o); err != nil {
			return err
		}
	}
	return w.Session.Init(ctx, o)
}

// run is init in the session's workspace, where it also finds the providers that only the state needs.
func (w *Workspace) run(ctx context.Context, o engine.InitOptions) error {
	err := w.Session.Init(ctx, o)
	if w.Session.Workspace == "" || !engine.FailedWith(err, engine.NoSuchWorkspace) {
		return err
	}
	// Only init needs the workspace to exist. The backend makes it when it is first used.
	inDefault := *w.Session
	inDefault.Workspace = ""
	return inDefault.Init(ctx, o)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// digests stand in for the needs themselves, as a module's source may hold a password.
func digests(items []string) []string {
	sums := make([]string, len(items))
	for i, item := range items {
		sums[i] = digest(item)
	}
	return sums
}
