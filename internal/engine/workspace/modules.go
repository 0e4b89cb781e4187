package workspace

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/engine"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// InstalledModule is an entry of the engine's list of modules.
type InstalledModule struct {
	Key string // the names of the calls that lead to it, joined by dots
	Dir string
}

// InstalledModules lists the engine modules that init has installed.
func (w *Workspace) InstalledModules() []InstalledModule {
	var manifest struct{ Modules []InstalledModule }
	text, _ := os.ReadFile(filepath.Join(w.Session.DataDir, "modules", "modules.json"))
	_ = json.Unmarshal(text, &manifest) // without it, init is run
	return manifest.Modules
}

// moduleKeys tells what each installed module needs. One in a local folder changes at any time.
func (w *Workspace) moduleKeys() []string {
	keys := map[string]string{}
	var all []string
	for _, m := range w.InstalledModules() {
		dir := hclfile.In(w.Session.Dir, m.Dir)
		if _, seen := keys[dir]; seen || m.Key == "" {
			continue
		}
		keys[dir] = fmt.Sprint(exists(dir))
		if !strings.HasPrefix(dir, w.path(cacheFolder)) {
			if files, err := tffiles.Load(dir, w.Session.Engine.Can(engine.ReadTofuFiles), nil, nil); err == nil {
				keys[dir] = files.InitKey()
			}
		}
		all = append(all, keys[dir])
	}
	slices.Sort(all)
	return all
}
