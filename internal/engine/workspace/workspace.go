// Package workspace is the project's folder as the engine sees it: the generated files, the data
// folder under .firn, init when it is needed, and the state that belongs to the environment.
package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/source/envs"
	"firn/internal/source/tffiles"
)

const cacheFolder = ".firn"

// Options says how to wait for another run in the same folder.
type Options struct {
	LockTimeout string
	Notify      func(string)
}

// Workspace is a project's folder, locked for one run in one environment.
type Workspace struct {
	// Session's DataDir and Workspace are final once Ready has said yes, or Init has succeeded.
	Session *engine.Session

	env       *envs.Env
	options   Options
	lock      *os.File
	files     map[string][]byte // as last given to Write
	stateless bool              // the engine is kept away from the backend
}

// Open locks the project in dir.
func Open(ctx context.Context, dir string, env *envs.Env, eng *engine.Engine, o Options) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
	w := &Workspace{Session: &engine.Session{Engine: eng, Dir: dir}, env: env, options: o}
	if err := w.acquire(ctx); err != nil {
		return nil, err
	}
	if err := w.use(false); err != nil {
		w.lock.Close()
		return nil, err
	}
	return w, nil
}

// Close removes what only this run needed, secrets included, and unlocks the project.
func (w *Workspace) Close() error {
	if w.lock == nil {
		return nil
	}
	// The main files stay: they keep a bare engine from planning with half of the configuration.
	err := w.removeGenerated(func(name string) bool { return name == "firn.tf.json" || name == "firn_override.tf.json" })
	err = errors.Join(err, w.editStoredSettings(withhold), w.lock.Close())
	w.lock = nil
	return err
}

func (w *Workspace) path(elements ...string) string {
	return filepath.Join(append([]string{w.Session.Dir}, elements...)...)
}

// use points the session at the environment's data folder, or at one with no backend. They are apart so
// that a check cannot disturb what a real init has set up.
func (w *Workspace) use(stateless bool) error {
	opening := w.Session.DataDir == ""
	if !opening && stateless == w.stateless {
		return nil
	}
	w.stateless = stateless
	w.Session.DataDir, w.Session.Workspace = w.path(cacheFolder, ".check"), ""
	if !stateless {
		w.Session.DataDir, w.Session.Workspace = w.path(cacheFolder, w.env.Name), workspaceName(w.env.Name)
		if r := w.record(); r.Backend != nil {
			w.Session.Workspace = r.Backend.Workspace
		}
		// `workspace select` leaves this file, and the engine would follow it to another state.
		if err := os.Remove(filepath.Join(w.Session.DataDir, "environment")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := w.editStoredSettings(restore); err != nil {
			return err
		}
	}
	if opening {
		return nil
	}
	return w.Write(w.files)
}

// workspaceName is the value of TF_WORKSPACE. It is unset for the default workspace, because a cloud
// block that names its workspace refuses any other value.
func workspaceName(env string) string {
	if env == envs.Default {
		return ""
	}
	return env
}

// noBackend replaces the project's backend by a state that never exists.
const noBackend = `{"//": "` + tffiles.Marker + `, to check without a state.",
"terraform": {"backend": {"local": {"path": "` + cacheFolder + `/.check/none.tfstate"}}}}
`

// Write makes these the only generated files in the project's folder.
func (w *Workspace) Write(files map[string][]byte) error {
	w.files = files
	if w.stateless {
		name, err := w.lastOverrideName()
		if err != nil {
			return err
		}
		files = map[string][]byte{name: []byte(noBackend)}
		maps.Copy(files, w.files)
	}
	for name := range files {
		path := w.path(name)
		if _, err := os.Lstat(path); err == nil && !tffiles.IsGenerated(path) {
			return diag.Errorf(diag.Range{File: path}, "firn needs to write %s, but that file is not one that it generated", name).
				WithFix("Give your file another name.")
		}
	}
	if err := w.removeGenerated(func(name string) bool { return files[name] != nil }); err != nil {
		return err
	}
	for name, content := range files {
		if err := writeFile(w.path(name), content); err != nil {
			return err
		}
	}
	return nil
}

// lastOverrideName is the name of an override file that the engine reads after all others.
func (w *Workspace) lastOverrideName() (string, error) {
	const suffix = "_firn_check_override.tf.json"
	entries, err := os.ReadDir(w.Session.Dir)
	last := "zzz"
	for _, entry := range entries {
		if _, _, ok := tffiles.SplitName(entry.Name()); ok && !strings.HasSuffix(entry.Name(), suffix) {
			last = max(last, entry.Name())
		}
	}
	for name := range w.files {
		last = max(last, name)
	}
	return last + suffix, err
}

func (w *Workspace) removeGenerated(keep func(name string) bool) error {
	entries, err := os.ReadDir(w.Session.Dir)
	for _, entry := range entries {
		name := entry.Name()
		if _, _, ok := tffiles.SplitName(name); ok && !keep(name) && tffiles.IsGenerated(w.path(name)) {
			err = errors.Join(err, os.Remove(w.path(name)))
		}
	}
	return err
}

// writeFile replaces a file in one step, so that a killed run leaves the old one or the new one.
func writeFile(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	temporary := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	err := os.WriteFile(temporary, content, 0o600)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return diag.Errorf(diag.Range{}, "cannot write %s", path).WithDetail("%v", err).
			WithFix("firn needs to write in the project's folder. Check its permissions and the free space.")
	}
	return nil
}
