package builtins

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"firn/internal/nix/store"
)

// The kinds of thing that evaluation reads.
const (
	observedEnv   = "env"   // a variable
	observedFile  = "file"  // a file's content
	observedDir   = "dir"   // a folder's listing
	observedType  = "type"  // whether there is a file, and of what type
	observedTree  = "tree"  // everything below a path
	observedFlake = "flake" // what git tracks below a path
)

const absent = "absent"

func digestOf(text string) string {
	digest := sha256.Sum256([]byte(text))
	return hex.EncodeToString(digest[:])
}

// Rehash is today's hash of something that Options.Observe was told of. It leaves out the files
// that differ between two clones of one project, such as state and plans.
func Rehash(kind, name string) string {
	switch kind {
	case observedEnv:
		return digestOf(os.Getenv(name))
	case observedFile:
		if text, err := readRegular(name); err == nil {
			return digestOf(text)
		}
	case observedDir:
		if entries, err := os.ReadDir(name); err == nil {
			return listingDigest(name, entries)
		}
	case observedType:
		if info, err := os.Lstat(name); err == nil {
			target, err := os.Stat(name)
			if err != nil {
				target = info
			}
			return typeName(info.Mode()) + " " + typeName(target.Mode())
		}
	case observedTree:
		return treeDigest(name, func(path string, _ fs.FileMode) (bool, error) { return !isPerClone(path), nil })
	case observedFlake:
		if filter, err := flakeFilter(name); err == nil {
			return treeDigest(name, filter)
		}
	}
	return absent
}

func isPerClone(path string) bool { return filepath.Base(path) == ".git" || store.IsPrivate(path) }

func listingDigest(dir string, entries []fs.DirEntry) string {
	var listing strings.Builder
	for _, entry := range entries {
		if !isPerClone(filepath.Join(dir, entry.Name())) {
			listing.WriteString(entry.Name() + "/" + typeName(entry.Type()) + "/")
		}
	}
	return digestOf(listing.String())
}

func treeDigest(root string, filter store.Filter) string {
	_, hash, err := store.New().AddSource(store.Source{Name: "tree", Root: store.File{Disk: root}, Filter: filter})
	if err != nil {
		return absent
	}
	return hex.EncodeToString(hash.Digest())
}

// observes is false for the store, which cannot change.
func (h *host) observes(name string) bool {
	return h.Observe != nil && !strings.HasPrefix(name, store.Dir()+"/")
}

func (h *host) observe(kind, name string) {
	if h.observes(name) {
		h.Observe(kind, name, Rehash(kind, name))
	}
}

func (h *host) getenv(name string) string {
	h.observe(observedEnv, name)
	return os.Getenv(name)
}
