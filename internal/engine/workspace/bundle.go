package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"firn/internal/atomicfile"
	"firn/internal/engine"
	"firn/internal/engine/lockfile"
)

// initFromBundle runs an init for an engine that comes with its providers. Whatever chose that engine
// has pinned them, so the lock file only records what they are, and is made anew. A provider that the
// bundle has stays in it, because another environment may use it.
func (w *Workspace) initFromBundle(bundle string, used []string, o engine.InitOptions, init func(engine.InitOptions) error) error {
	former, err := os.ReadFile(w.LockFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	before, _ := lockfile.Read(w.LockFile()) // a damaged one is replaced too
	before = slices.DeleteFunc(before, func(pin lockfile.Pin) bool {
		return !pin.IsFrom(w.Session.Engine.Registry()) && pin.IsFrom(w.Session.Engine.OtherRegistry()) || !exists(filepath.Join(bundle, pin.Address))
	})
	if err := os.RemoveAll(w.LockFile()); err != nil {
		return err
	}
	o.PluginDirs = []string{bundle}
	if err := w.initRequiring(before, used, o, init); err != nil {
		if former != nil {
			err = errors.Join(err, atomicfile.Write(w.LockFile(), former, 0o644))
		}
		return err
	}
	after, err := lockfile.Read(w.LockFile())
	for _, pin := range after {
		if i := slices.Index(before.Addresses(), pin.Address); i >= 0 && before[i].Version != pin.Version {
			w.options.Notify(fmt.Sprintf("The engine now comes with %s %s, in place of %s.", pin.Address, pin.Version, before[i].Version))
		}
	}
	return err
}
