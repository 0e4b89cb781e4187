package store

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nix-community/go-nix/pkg/nar"
	"github.com/nix-community/go-nix/pkg/nixhash"

	"firn/internal/nix/heap"
)

// Filter decides whether a file below the root of a source belongs to it. Its path is on disk.
type Filter func(path string, mode fs.FileMode) (bool, error)

// source is a file or tree on disk, as it would be copied to the store.
type source struct {
	root      string
	recursive bool
	entries   map[string]bool // the paths below root that belong to it
}

func (s *source) holds(path string) bool { return path == s.root || s.entries[path] }

// Source says which files to take.
type Source struct {
	Name   string
	Root   File   // as Locate gave it
	Filter Filter // may be nil
	Flat   bool   // hash the content of one file, not an archive
}

// AddSource gives the path that a copy of the files would have, and their hash.
func (s *Store) AddSource(spec Source) (string, *nixhash.Hash, error) {
	if err := CheckName(spec.Name); err != nil {
		return "", nil, err
	}
	src := &source{root: spec.Root.Disk, recursive: !spec.Flat, entries: map[string]bool{}}
	digest := sha256.New()
	var err error
	if spec.Flat {
		err = copyFile(digest, src.root)
	} else {
		err = src.archive(digest, spec)
	}
	if err != nil {
		return "", nil, err
	}
	hash := nixhash.MustNewHash(nixhash.SHA256, digest.Sum(nil))
	path := Content{Hash: hash, Recursive: src.recursive}.Path(spec.Name)
	if s.objects[path] == nil && path != src.root {
		s.objects[path] = &object{name: spec.Name, source: src}
	}
	return path, hash, nil
}

func (s *source) archive(w io.Writer, spec Source) error {
	archive, err := nar.NewWriter(w)
	if err != nil {
		return err
	}
	defer archive.Close()
	// go-nix's own walk refuses a socket before a filter can leave it out.
	err = filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path != s.root {
			keep := spec.Root.from == nil || spec.Root.from.holds(path)
			if keep && spec.Filter != nil {
				keep, err = spec.Filter(path, entry.Type())
			}
			if err == nil && !keep && entry.IsDir() {
				return fs.SkipDir
			}
			if err != nil || !keep {
				return err
			}
			s.entries[path] = true
		}
		return writeEntry(archive, path, filepath.Join("/", strings.TrimPrefix(path, s.root)), entry)
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

func writeEntry(archive *nar.Writer, path, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return archive.WriteHeader(&nar.Header{Path: name, Type: nar.TypeDirectory})
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return archive.WriteHeader(&nar.Header{Path: name, Type: nar.TypeSymlink, LinkTarget: target})
	}
	header := &nar.Header{Path: name, Type: nar.TypeRegular, Size: info.Size(), Executable: info.Mode()&0o100 != 0}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	return copyFile(archive, path)
}

func copyFile(w io.Writer, path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = heap.Copy(w, file)
	return err
}
