package workspace

import (
	"os"
	"path/filepath"

	"firn/internal/engine"
	"firn/internal/source/envs"
)

// Inspect gives a workspace only for reading what earlier runs installed. It takes no lock, so
// nothing may be written through it, and it needs no Close.
func Inspect(dir string, env *envs.Env, eng *engine.Engine) *Workspace {
	w := &Workspace{Session: &engine.Session{Engine: eng, Dir: dir}, env: env, stateless: true}
	w.Session.DataDir = w.path(cacheFolder, ".check")
	own := w.path(cacheFolder, env.Name)
	if installedAt(own) > installedAt(w.Session.DataDir) {
		w.Session.DataDir = own
	}
	return w
}

// installedAt is when a data folder last changed, or 0.
func installedAt(dataDir string) int64 {
	for _, name := range []string{filepath.Join(dataDir, "modules", "modules.json"), dataDir} {
		if info, err := os.Stat(name); err == nil {
			return info.ModTime().UnixNano()
		}
	}
	return 0
}
