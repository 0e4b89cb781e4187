package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"firn/internal/engine"
	"firn/internal/source/tffiles"
)

// A run that needs no state also works in a folder that cannot be written, such as one in the Nix
// store. The engine then runs in a shadow: a temporary folder of links to the project's files. The
// folders above the project are shadowed too, so that a module at ../name is found.

// mostNeighbours keeps a folder such as /nix/store from being shadowed entry by entry.
const mostNeighbours = 2000

func isReadOnly(dir string) bool {
	cache := unix.Access(filepath.Join(dir, cacheFolder), unix.W_OK)
	return unix.Access(dir, unix.W_OK) != nil || cache != nil && !errors.Is(cache, fs.ErrNotExist)
}

// makeShadow gives a temporary folder, below which dir has its shadow at its own path.
func makeShadow(dir string) (root string, err error) {
	if root, err = os.MkdirTemp("", "firn-check-"); err != nil {
		return "", err
	}
	err = os.MkdirAll(filepath.Join(root, dir), 0o700)
	if lock, readErr := os.ReadFile(filepath.Join(dir, engine.LockFile)); err == nil && readErr == nil {
		err = os.WriteFile(filepath.Join(root, dir, engine.LockFile), lock, 0o600)
	}
	for level := dir; err == nil; level = filepath.Dir(level) {
		entries, _ := os.ReadDir(level) // a folder above the project may be closed to this user
		if level != dir && len(entries) > mostNeighbours {
			entries = nil
		}
		for _, entry := range entries {
			path := filepath.Join(level, entry.Name())
			if level == dir && (entry.Name() == cacheFolder || tffiles.IsGenerated(path)) {
				continue
			}
			if failure := os.Symlink(path, filepath.Join(root, path)); !errors.Is(failure, fs.ErrExist) {
				err = errors.Join(err, failure)
			}
		}
		if level == filepath.Dir(level) {
			break
		}
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(root))
	}
	return root, nil
}
