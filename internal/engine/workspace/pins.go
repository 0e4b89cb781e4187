package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/atomicfile"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/lockfile"
	"firn/internal/engine/schema"
	"firn/internal/source/envs"
	"firn/internal/source/tffiles"
)

// All environments share the lock file, and each may need other providers. The engine's init drops the
// pin of a provider that it finds no use for, and its other commands refuse a pin that is not
// installed. So while init runs, one more file requires every provider that is pinned.

const (
	pinsFile = "zzz_firn_pins_override.tf.json"
	// pinName starts the names that the file gives the providers.
	pinName = "firn-pinned-"
)

// LockedProviders lists the providers in the lock file, by their full addresses.
func (w *Workspace) LockedProviders() []string {
	pins, _ := lockfile.Read(w.LockFile()) // the engine reports a damaged one
	return pins.Addresses()
}

// LockFile is the path of the lock file that the engine uses.
func (w *Workspace) LockFile() string { return w.path(engine.LockFile) }

// initKeepingPins runs an init so that the lock file loses no provider. Only an upgrade in a project
// without environments lets unused ones go.
func (w *Workspace) initKeepingPins(used []string, o engine.InitOptions, init func(engine.InitOptions) error) error {
	if bundle := w.Session.Engine.Bundle(); bundle != "" && o.LockFile == "" && len(o.PluginDirs) == 0 {
		return w.initFromBundle(bundle, used, o, init)
	}
	before, _ := lockfile.Read(w.LockFile())
	if release := w.Session.Engine; !slices.ContainsFunc(before, func(pin lockfile.Pin) bool { return pin.IsFrom(release.Registry()) }) {
		// The other engine made this file, and init is about to convert it.
		before = slices.DeleteFunc(before, func(pin lockfile.Pin) bool { return pin.IsFrom(release.OtherRegistry()) })
	}
	if all, _ := envs.List(w.Session.Dir); len(before) == 0 || o.Upgrade && len(all) == 1 && w.env.Name == envs.Default {
		return init(o)
	}
	if o.Upgrade {
		// Only this environment knows the constraints of its providers, so no others may be upgraded.
		if err := errors.Join(init(o), lockfile.Restore(w.LockFile(), before)); err != nil {
			return err
		}
		o = engine.InitOptions{PluginDirs: o.PluginDirs, LockTimeout: o.LockTimeout, NoLock: o.NoLock}
	}
	err := w.initRequiring(before, used, o, init)
	if err == nil && o.LockFile == "" {
		err = lockfile.Restore(w.LockFile(), before) // the engine forgets constraints that it did not see
	}
	return err
}

// initRequiring runs an init that also installs the providers of these pins.
func (w *Workspace) initRequiring(pins lockfile.Pins, used []string, o engine.InitOptions, init func(engine.InitOptions) error) error {
	required := map[string]string{}
	for _, pin := range pins {
		// The engine would warn of the second name once for each block that uses the first.
		if !slices.ContainsFunc(used, func(source string) bool { return isPinOf(pin, source) }) {
			required[pin.Address] = ""
		}
	}
	if err := writeFile(w.path(pinsFile), requiring(required)); err != nil {
		return err
	}
	err := init(o)
	if failure, ok := errors.AsType[*engine.Failure](err); ok { // the engine warns that a provider has two names
		failure.Diagnostics = slices.DeleteFunc(failure.Diagnostics, func(d engine.Diagnostic) bool {
			return d.Warning && strings.Contains(d.Detail, pinName)
		})
	}
	return errors.Join(err, os.Remove(w.path(pinsFile)))
}

func isPinOf(pin lockfile.Pin, source string) bool {
	return strings.HasSuffix("/"+pin.Address, "/"+strings.ToLower(source))
}

// requiring is a configuration that requires these sources, each with its constraint, and nothing else.
func requiring(constraints map[string]string) []byte {
	type requirement struct {
		Source  string `json:"source"`
		Version string `json:"version,omitempty"`
	}
	required := map[string]requirement{}
	for i, source := range slices.Sorted(maps.Keys(constraints)) {
		required[fmt.Sprint(pinName, i)] = requirement{source, constraints[source]}
	}
	text, _ := json.Marshal(required)
	return fmt.Appendf(nil, `{"//": "%s.", "terraform": {"required_providers": %s}}`+"\n", tffiles.Marker, text)
}

// withProvidersAlone runs the engine in a folder that requires the pinned providers and these sources.
// It has no backend, state, encryption or variable, so it needs no credentials.
func (w *Workspace) withProvidersAlone(sources []string, run func(*engine.Session) error) error {
	pins, err := lockfile.Read(w.LockFile())
	if err != nil {
		return err
	}
	dir := w.path(cacheFolder, ".alone")
	session := &engine.Session{Engine: w.Session.Engine, Dir: dir, DataDir: filepath.Join(dir, "data"), Env: append(slices.Clone(w.Session.Env), noEncryption)}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(session.DataDir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	required := map[string]string{}
	for _, pin := range pins {
		required[pin.Address] = pin.Constraints
	}
	for _, source := range sources {
		if !slices.ContainsFunc(pins, func(pin lockfile.Pin) bool { return isPinOf(pin, source) }) {
			required[source] = ""
		}
	}
	lock, _ := os.ReadFile(w.LockFile())
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, "main.tf.json"), requiring(required), 0o600),
		os.WriteFile(filepath.Join(dir, engine.LockFile), lock, 0o600),
		os.Symlink(filepath.Join(w.Session.DataDir, "providers"), filepath.Join(session.DataDir, "providers")),
	)
	if err != nil {
		return err
	}
	return run(session)
}

// Schemas is the engine's JSON of the providers' schemas. With a state, it is that of the files last
// written. Without, it is that of the pinned providers and of sources.
func (w *Workspace) Schemas(ctx context.Context, sources []string) (output []byte, err error) {
	if !w.stateless {
		return w.Session.Schemas(ctx)
	}
	err = w.withProvidersAlone(append(slices.Clone(sources), schema.BuiltinSource, schema.FirnSource), func(s *engine.Session) error {
		output, err = s.Schemas(ctx)
		return err
	})
	return output, err
}

// FetchProviders runs the engine's `providers lock` or `providers mirror` for every pinned provider,
// of whichever environment. In the project itself, the engine would try to fetch firn's own too.
// Paths in args must be absolute.
func (w *Workspace) FetchProviders(ctx context.Context, args []string, streams engine.Streams) (code int, err error) {
	if len(w.LockedProviders()) == 0 {
		w.options.Notify("This project uses no provider that has to be fetched.")
		return 0, nil
	}
	err = w.withProvidersAlone(nil, func(s *engine.Session) error {
		if code, err = s.Run(ctx, args, streams); err != nil || code != 0 {
			return err
		}
		lock, err := os.ReadFile(filepath.Join(s.Dir, engine.LockFile))
		if old, _ := os.ReadFile(w.LockFile()); err != nil || slices.Equal(old, lock) {
			return err
		}
		if w.shadow != "" {
			return diag.Errorf(diag.Range{}, "cannot write %s: the project's folder is read-only", engine.LockFile)
		}
		return atomicfile.Write(w.LockFile(), lock, 0o644)
	})
	return code, err
}
