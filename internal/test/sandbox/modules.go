package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// The engine finds each module through a list that init writes. After init, the list is made to lead
// to the shadow's copies.

const (
	manifestPattern = cacheFolder + "/*/modules/modules.json"
	// outputsFile has a name that makes it the last override.
	outputsFile = "~firn_override.tf"
	callSuffix  = "~firn-call-"
)

var mockedCall = regexp.MustCompile(callSuffix + `\d+`)

// module is an entry of that list.
type module struct {
	Key, Source string
	Version     string `json:",omitempty"`
	Dir         string
}

func (m module) isDownloaded() bool { return m.Key != "" && !tffiles.IsLocal(m.Source) }

func readManifest(path string) ([]module, error) {
	var manifest struct{ Modules []module }
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	return manifest.Modules, err
}

func (s *Sandbox) manifestFile() string {
	return filepath.Join(s.folder.Session().DataDir, "modules", "modules.json")
}

func (s *Sandbox) writeManifest(modules []module) error {
	text, err := json.Marshal(struct{ Modules []module }{modules})
	return errors.Join(err, os.MkdirAll(filepath.Dir(s.manifestFile()), 0o700), os.WriteFile(s.manifestFile(), text, 0o600))
}

// downloadedIn lists the modules that a project has fetched, in any environment.
func downloadedIn(project string) (found []module) {
	lists, _ := fs.Glob(os.DirFS(project), manifestPattern)
	for _, list := range lists {
		modules, _ := readManifest(filepath.Join(project, list))
		for _, m := range modules {
			if m.Dir = hclfile.In(project, m.Dir); m.isDownloaded() {
				found = append(found, m)
			}
		}
	}
	return found
}

// offerModules tells init of those that are fetched already. It checks the source and the version of each.
func (s *Sandbox) offerModules() error {
	var offered []module
	for _, m := range slices.Backward(s.shared.modules) {
		if !slices.ContainsFunc(offered, func(other module) bool { return other.Key == m.Key }) {
			offered = append(offered, m)
		}
	}
	return s.writeManifest(offered)
}

// adoptModules moves each module that init has found into the shadow, and gives it its mocks.
func (s *Sandbox) adoptModules() error {
	modules, err := readManifest(s.manifestFile())
	if err != nil {
		return err
	}
	for i, m := range modules {
		if m.Key == "" {
			continue
		}
		dir := hclfile.In(s.tree.work(), m.Dir)
		fetched := slices.ContainsFunc(modules, func(outer module) bool { return outer.isDownloaded() && strings.HasPrefix(m.Key+".", outer.Key+".") })
		if !fetched {
			dir = s.tree.original(dir)
		} else if m.Dir = dir; m.isDownloaded() && !slices.Contains(s.shared.modules, m) {
			s.shared.modules = append(s.shared.modules, m)
		}
		if _, err := os.Stat(dir); err != nil {
			continue // it was only offered, and its folder has gone
		}
		if err := s.tree.own(dir); err != nil {
			return err
		}
		place, err := s.mockOutputs(m.Key, dir, i)
		if err != nil {
			return err
		}
		if modules[i].Dir = s.tree.shadowOf(place); !fetched && place == dir { // path.module stays what it is in an apply
			modules[i].Dir, _ = filepath.Rel(s.tree.project, dir)
		}
	}
	if err := s.writeManifest(modules); err != nil {
		return err
	}
	return s.disarmModules()
}

// mockOutputs gives a call whose outputs are mocked a folder of its own beside dir, since other calls
// may share that. It gives the folder that the call has.
func (s *Sandbox) mockOutputs(key, dir string, number int) (string, error) {
	files, err := tffiles.Load(dir, s.folder.Session().Engine.Can(engine.ReadTofuFiles), nil, nil)
	if err != nil {
		return "", err
	}
	address := s.Display("module." + strings.ReplaceAll(key, ".", ".module."))
	var overrides []byte
	for _, b := range files.Blocks {
		if b.Kind != "output" {
			continue
		} else if value, mocked := s.Output(address, b.Name); mocked {
			overrides = fmt.Appendf(overrides, "output %q {\n  value = %s\n}\n", b.Name, graph.Format(value))
		}
	}
	if overrides == nil {
		return dir, nil
	}
	place := fmt.Sprint(dir, callSuffix, number)
	entries, err := os.ReadDir(dir)
	err = errors.Join(err, os.RemoveAll(s.tree.shadowOf(place)), s.tree.put(filepath.Join(place, outputsFile), overrides))
	for _, entry := range entries {
		err = errors.Join(err, os.Symlink(filepath.Join(dir, entry.Name()), s.tree.shadowOf(filepath.Join(place, entry.Name()))))
	}
	return place, err
}

func (s *Sandbox) disarmModules() error {
	modules, err := readManifest(s.manifestFile())
	done := map[string]bool{}
	for _, m := range modules {
		if dir, inShadow := strings.CutPrefix(hclfile.In(s.tree.work(), m.Dir), s.tree.root); err == nil && m.Key != "" && inShadow && !done[dir] {
			done[dir], err = true, s.disarm(dir, func(string) bool { return false })
		}
	}
	return err
}
