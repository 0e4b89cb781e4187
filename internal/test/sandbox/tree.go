package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/source/tffiles"
)

const (
	cacheFolder = ".firn"
	stateFile   = "terraform.tfstate"
	// mostNeighbours keeps a folder such as /nix/store from being linked entry by entry.
	mostNeighbours = 2000
	// mostCopied is the size of the largest project that a test may need a copy of.
	mostCopied = 256 << 20
)

// tree is a shadow of the file system: each real path has its place below root. A place is a link to
// the real thing until it has to differ, so relative paths mean what they do in the project.
type tree struct {
	root, project string
	// scratch holds all shadows of the run. It may lie inside the project, as a pipeline's TMPDIR does.
	scratch string
	copied  bool
}

func (t *tree) shadowOf(path string) string { return filepath.Join(t.root, path) }

// work is the project's shadow, where the engine runs.
func (t *tree) work() string { return t.shadowOf(t.project) }

// original undoes shadowOf, and leaves any other path as it is.
func (t *tree) original(path string) string {
	if rest, ok := strings.CutPrefix(path, t.root+"/"); ok {
		return "/" + mockedCall.ReplaceAllString(rest, "")
	}
	return path
}

// isPrivate tells what the engine must not find in the project's shadow: states, caches, and files of
// variables, whose values it gets from firn.
func isPrivate(path string) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".json")
	return slices.Contains([]string{cacheFolder, ".terraform", "." + stateFile + ".lock.info", "errored.tfstate", "crash.log", "terraform.tfvars"}, name) ||
		strings.HasPrefix(name, stateFile) || strings.HasSuffix(name, ".auto.tfvars") || tffiles.IsGenerated(path)
}

// own makes a real folder's shadow a folder, so that its entries can be replaced.
func (t *tree) own(dir string) error {
	shadow := t.shadowOf(dir)
	if dir != filepath.Dir(dir) {
		if err := t.own(filepath.Dir(dir)); err != nil {
			return err
		}
	}
	if info, err := os.Lstat(shadow); err == nil && info.IsDir() {
		return nil
	}
	if err := errors.Join(os.RemoveAll(shadow), os.Mkdir(shadow, 0o700)); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // a folder above the project may be closed to this user
	if len(entries) > mostNeighbours && !strings.HasPrefix(dir+"/", t.project+"/") {
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { _, _, ok := tffiles.SplitName(e.Name()); return !ok })
	}
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); dir != t.project || !isPrivate(path) {
			if err := os.Symlink(path, t.shadowOf(path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// put gives a file other content in the shadow. It never writes through a link.
func (t *tree) put(path string, content []byte) error {
	if err := errors.Join(t.own(filepath.Dir(path)), os.RemoveAll(t.shadowOf(path))); err != nil {
		return err
	}
	return os.WriteFile(t.shadowOf(path), content, 0o600)
}

// start makes the project's shadow, with a lock file of its own.
func (t *tree) start() error {
	if err := t.own(t.project); err != nil {
		return err
	}
	path := filepath.Join(t.project, engine.LockFile)
	if lock, err := os.ReadFile(path); err == nil {
		return t.put(path, lock)
	}
	return os.RemoveAll(t.shadowOf(path))
}

// resetConfiguration gives the shadow the project's own configuration files, or none for a module alone.
func (t *tree) resetConfiguration(alone bool) error {
	entries, err := os.ReadDir(t.project)
	for _, entry := range entries {
		path := filepath.Join(t.project, entry.Name())
		if _, _, ok := tffiles.SplitName(entry.Name()); ok && !isPrivate(path) {
			if err = errors.Join(err, os.RemoveAll(t.shadowOf(path))); !alone {
				err = errors.Join(err, os.Symlink(path, t.shadowOf(path)))
			}
		}
	}
	// Without their list init runs again, after which the modules get this step's mocks.
	lists, _ := fs.Glob(os.DirFS(t.work()), manifestPattern)
	for _, list := range lists {
		err = errors.Join(err, os.RemoveAll(filepath.Join(t.work(), list)))
	}
	return err
}

func (t *tree) takeStateOf(other *tree) error {
	for _, name := range []string{stateFile, stateFile + ".d"} {
		if err := os.Rename(filepath.Join(other.work(), name), filepath.Join(t.work(), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// copyProject puts copies in place of the links to the project's files.
func (t *tree) copyProject() error {
	if t.copied {
		return nil
	}
	t.copied = true
	var size int64
	return filepath.WalkDir(t.project, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = t.copyEntry(path, entry, &size)
		}
		if errors.Is(err, fs.ErrNotExist) { // it was another process's temporary file
			return nil
		}
		return err
	})
}

// copyEntry copies one file or makes one folder, and adds to the size of all that is copied.
func (t *tree) copyEntry(path string, entry fs.DirEntry, size *int64) error {
	switch left := path != t.project && (isPrivate(path) || entry.Name() == ".git" || path == t.scratch); {
	case entry.IsDir() && left:
		return fs.SkipDir
	case entry.IsDir():
		return t.own(path)
	case !left && entry.Type() == fs.ModeSymlink:
		return t.copyLink(path)
	case left || !entry.Type().IsRegular():
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	} else if *size += info.Size(); *size > mostCopied {
		return diag.Errorf(diag.Range{}, "this test needs a copy of the project, which is larger than %d MiB", mostCopied>>20).
			WithDetail("Real providers and Nickel write files, so they work in a copy.").WithFix("Move large files, such as %s, out of the project's folder.", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return errors.Join(t.put(path, content), os.Chmod(t.shadowOf(path), info.Mode().Perm()|0o200))
}

// copyLink makes a link that leads into the project lead into its copy.
func (t *tree) copyLink(path string) error {
	if target, _ := filepath.EvalSymlinks(path); strings.HasPrefix(target+"/", t.project+"/") {
		return errors.Join(os.RemoveAll(t.shadowOf(path)), os.Symlink(t.shadowOf(target), t.shadowOf(path)))
	}
	return nil
}
