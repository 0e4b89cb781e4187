package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/lockfile"
)

// Shared is what the sandboxes of one run have in common, so that nothing is downloaded twice.
type Shared struct {
	dir string

	installing sync.Mutex // guards what follows, and the folder of providers
	pins       lockfile.Pins
	modules    []module
}

// NewShared makes the run's temporary folder.
func NewShared() (*Shared, error) {
	if os.Getenv("TF_REATTACH_PROVIDERS") != "" {
		return nil, diag.Errorf(diag.Range{}, "a test cannot keep the providers in TF_REATTACH_PROVIDERS from running").WithFix("Unset that variable.")
	}
	dir, err := os.MkdirTemp("", "firn-test-")
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir) // as the engine gives the folders of modules
	}
	if err != nil {
		return nil, err
	}
	s := &Shared{dir: dir}
	return s, errors.Join(os.Mkdir(s.providers(), 0o700), os.WriteFile(s.noSettings(), nil, 0o600))
}

// Close deletes the files of all sandboxes.
func (s *Shared) Close() error { return os.RemoveAll(s.dir) }

func (s *Shared) providers() string { return filepath.Join(s.dir, "providers") }

// noSettings is an empty file in place of the engine's own settings, which hold tokens and dev_overrides.
func (s *Shared) noSettings() string { return filepath.Join(s.dir, "empty.tfrc") }

func (s *Shared) newTree(project string) (*tree, error) {
	dir, err := os.MkdirTemp(s.dir, "")
	if err != nil {
		return nil, err
	}
	t := &tree{root: filepath.Join(dir, "root"), project: project, scratch: s.dir}
	if err := t.start(); err != nil {
		return nil, err
	}
	s.borrowFrom(project)
	cache := filepath.Join(t.work(), cacheFolder)
	return t, errors.Join(os.Mkdir(cache, 0o700), os.Symlink(s.providers(), filepath.Join(cache, ".providers")))
}

// borrowFrom lets init find what the project has installed already. Whatever fails here is fetched instead.
func (s *Shared) borrowFrom(project string) {
	s.installing.Lock()
	defer s.installing.Unlock()
	pins, _ := lockfile.Read(filepath.Join(project, engine.LockFile))
	for _, pin := range pins {
		place := filepath.Join(pin.Address, pin.Version, runtime.GOOS+"_"+runtime.GOARCH)
		if installed, err := filepath.EvalSymlinks(filepath.Join(project, cacheFolder, ".providers", place)); err == nil && filepath.IsLocal(place) {
			_ = os.MkdirAll(filepath.Dir(filepath.Join(s.providers(), place)), 0o700)
			_ = os.Symlink(installed, filepath.Join(s.providers(), place))
		}
	}
	s.modules = append(s.modules, downloadedIn(project)...)
}
