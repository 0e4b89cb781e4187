// Package workspace is the project's folder as the engine sees it: the generated files, the data
// folder under .firn, init when it is needed, and the state that belongs to the environment.
package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"firn/internal/atomicfile"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/secrets"
	"firn/internal/source/envs"
	"firn/internal/source/tffiles"
)

const cacheFolder = ".firn"

// Options says how to wait for another run in the same folder.
type Options struct {
	LockTimeout string
	Notify      func(string)
	// Stateless is for a run that never opens the backend. It leaves no generated file of its own
	// behind, and works in a folder that cannot be written.
	Stateless bool
}

// mainFiles stay after a run with a state: they keep a bare engine from planning with half of the
// configuration.
var mainFiles = []string{"firn.tf.json", "firn_override.tf.json"}

// blocksFile does not stay, since it would be in the way of whoever deletes the main files to use the
// engine alone. The last one is kept in the cache folder, for those who want to read it.
const blocksFile = "firn_blocks.tf"

// noEncryption is for the runs of the engine that touch no state, and so need no key.
const noEncryption = "TF_ENCRYPTION="

// Workspace is a project's folder, locked for one run in one environment.
type Workspace struct {
	// Session's DataDir and Workspace are final once Ready has said yes, or Init has succeeded.
	Session *engine.Session

	env       *envs.Env
	options   Options
	lock      *os.File
	stateless bool   // the engine is kept away from the backend
	shadow    string // the temporary folder that Session.Dir lies in, if the project is read-only
	// found holds the main files as a stateless run found them, to put them back.
	found map[string][]byte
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
	w := &Workspace{Session: &engine.Session{Engine: eng, Dir: dir, Secrets: &secrets.Known{}}, env: env, options: o, stateless: o.Stateless}
	if o.Stateless && isReadOnly(dir) {
		if w.shadow, err = makeShadow(dir); err != nil {
			return nil, fmt.Errorf("the project's folder is read-only, and no temporary one can be made: %w", err)
		}
		w.Session.Dir = filepath.Join(w.shadow, dir)
	}
	if err := w.acquire(ctx); err != nil {
		return nil, errors.Join(err, os.RemoveAll(w.shadow))
	}
	if o.Stateless {
		w.withoutState()
	} else if err := errors.Join(keepOutOfGit(ctx, dir), w.withState()); err != nil {
		w.lock.Close()
		return nil, err
	}
	return w, nil
}

// Close removes what only this run needed, secrets included, and unlocks the project.
func (w *Workspace) Close() (err error) {
	if w.lock == nil {
		return nil
	}
	if w.stateless {
		err = w.Write(w.found)
	} else {
		if tffiles.IsGenerated(w.path(blocksFile)) {
			_ = os.Rename(w.path(blocksFile), w.path(cacheFolder, blocksFile)) // if it stays, it is removed below
		}
		err = errors.Join(w.removeGenerated(func(name string) bool { return slices.Contains(mainFiles, name) }), w.editStoredSettings(withhold))
	}
	err = errors.Join(err, w.lock.Close(), os.RemoveAll(w.shadow))
	w.lock = nil
	return err
}

// Scratch is a folder for the run's own temporary files. It may not exist yet.
func (w *Workspace) Scratch() string { return w.path(cacheFolder, ".plans") }

func (w *Workspace) path(elements ...string) string {
	return filepath.Join(append([]string{w.Session.Dir}, elements...)...)
}

// withState points the session at the environment's data folder.
func (w *Workspace) withState() error {
	w.Session.DataDir, w.Session.Workspace = w.path(cacheFolder, w.env.Name), workspaceName(w.env.Name)
	if r := w.record(); r.Backend != nil {
		w.Session.Workspace = r.Backend.Workspace
	}
	// `workspace select` leaves this file, and the engine would follow it to another state.
	if err := os.Remove(filepath.Join(w.Session.DataDir, "environment")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return w.editStoredSettings(restore)
}

// withoutState points it at a data folder with no backend. They are apart so that a check cannot
// disturb what a real init has set up.
func (w *Workspace) withoutState() {
	w.Session.DataDir, w.Session.Env = w.path(cacheFolder, ".check"), []string{noEncryption}
	w.found = map[string][]byte{}
	for _, name := range mainFiles {
		if content, err := os.ReadFile(w.path(name)); err == nil && tffiles.HasMarker(content) {
			w.found[name] = content
		}
	}
}

// workspaceName is the value of TF_WORKSPACE. It is unset for the default workspace, because a cloud
// block that names its workspace refuses any other value.
func workspaceName(env string) string {
	if env == envs.Default {
		return ""
	}
	return env
}

// Write makes these the only generated files in the project's folder.
func (w *Workspace) Write(files map[string][]byte) error {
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

// writeFile writes a private file, unless it has this content already.
func writeFile(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := atomicfile.Write(path, content, 0o600); err != nil {
		return diag.Errorf(diag.Range{}, "cannot write %s", path).WithDetail("%v", err).
			WithFix("firn needs to write in the project's folder. Check its permissions and the free space.")
	}
	return nil
}
