package nixbuild

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"firn/internal/diag"
	"firn/internal/git"
	"firn/internal/nix/flakefile"
	"firn/internal/nix/store"
)

// maxSourceSize stops a source that is by mistake a home folder, or holds disk images.
const maxSourceSize = 2 << 30

// selection is which files of a tree count as its source.
type selection uint8

const (
	allFiles     selection = iota // outside git
	trackedFiles                  // as Nix reads a flake in git: tracked files, as they are on disk
	visibleFiles                  // those, and untracked ones that git does not ignore
	commitFiles                   // the files of one commit
)

// tree is a folder of source files.
type tree struct {
	root   string
	files  selection
	commit string // for commitFiles
	// submodules selects the files of git submodules in the same way.
	submodules bool
	// readers is the group and other read permission of the file that is built. An untracked file
	// that fewer may read, such as a key or a local_sensitive_file, is left out.
	readers fs.FileMode
	stored  bool // copy it to the store, not to the cache
}

// copier writes the public files of a tree to a new folder.
type copier struct {
	tree
	to      string
	size    int64
	omitted []string
}

func (t tree) copyTo(ctx context.Context, dir string) (omitted []string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	c := &copier{tree: t, to: dir}
	switch t.files {
	case allFiles:
		err = c.walk()
	case commitFiles:
		err = c.committed(ctx, "", c.commit)
	case visibleFiles, trackedFiles:
		err = c.workTrees(ctx)
	}
	return c.omitted, err
}

func (c *copier) workTrees(ctx context.Context) (err error) {
	var submodules []git.Submodule
	if c.submodules {
		if submodules, err = git.Submodules(ctx, c.root); err != nil {
			return err
		}
	}
	err = c.workTree(ctx, "")
	for _, s := range submodules {
		if s.IsCheckedOut(c.root) {
			err = errors.Join(err, c.workTree(ctx, s.Dir))
		} else if c.files == trackedFiles { // a plain file has not asked for it, and may not need it
			return flakefile.NotCheckedOut(filepath.Join(c.root, s.Dir))
		}
	}
	return err
}

func (c *copier) workTree(ctx context.Context, dir string) error {
	if err := c.listed(ctx, dir, true, "--cached"); err != nil || c.files == trackedFiles {
		return err
	}
	return c.listed(ctx, dir, false, "--others", "--exclude-standard")
}

// committed copies a commit of the repository in dir.
func (c *copier) committed(ctx context.Context, dir, commit string) error {
	if err := c.archive(ctx, dir, commit); err != nil || !c.submodules {
		return err
	}
	repository := filepath.Join(c.root, dir)
	submodules, err := git.SubmodulesAt(ctx, repository, commit)
	for _, s := range submodules {
		if !s.IsCheckedOut(repository) {
			return flakefile.NotCheckedOut(filepath.Join(repository, s.Dir))
		}
		err = errors.Join(err, c.committed(ctx, filepath.Join(dir, s.Dir), s.Commit))
	}
	return err
}

func (c *copier) walk() error {
	return filepath.WalkDir(c.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == c.root {
			return err
		}
		name, _ := filepath.Rel(c.root, path)
		if !entry.IsDir() {
			return c.fromDisk(name, false)
		}
		if info, err := entry.Info(); err != nil || entry.Name() == ".git" || store.IsPrivate(path) || c.isHidden(info) {
			c.omitted = append(c.omitted, name)
			return filepath.SkipDir
		}
		return nil
	})
}

func (c *copier) isHidden(info fs.FileInfo) bool { return c.readers != 0 && info.Mode()&0o044 == 0 }

func (c *copier) listed(ctx context.Context, dir string, tracked bool, flags ...string) error {
	names, err := git.Run(ctx, filepath.Join(c.root, dir), append([]string{"ls-files", "-z"}, flags...)...)
	if err != nil {
		return err
	}
	previous := ""
	for name := range strings.SplitSeq(names, "\x00") {
		// A file with a merge conflict is listed once for each side.
		if name != "" && name != previous {
			if err := c.fromDisk(filepath.Join(dir, name), tracked); err != nil {
				return err
			}
		}
		previous = name
	}
	return nil
}

func (c *copier) fromDisk(name string, tracked bool) error {
	path := filepath.Join(c.root, name)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil // deleted, and not yet committed
	case err != nil:
		return err
	case store.IsPrivateEntry(name, nil), store.IsPrivate(path), !tracked && c.isHidden(info):
		c.omitted = append(c.omitted, name)
		return nil
	case !tracked && info.Name() == ".terraform.lock.hcl":
		return nil // The engine rewrites it between rounds, which must not change a build.
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return c.link(name, target)
	case !info.Mode().IsRegular():
		return nil // a submodule or a socket
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return c.file(name, info, file)
}

func (c *copier) archive(ctx context.Context, dir, commit string) error {
	content, err := git.Run(ctx, filepath.Join(c.root, dir), "archive", "--format=tar", "--prefix="+strings.TrimPrefix(dir+"/", "/"), commit)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(strings.NewReader(content)); err == nil; {
		var header *tar.Header
		switch header, err = entries.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case store.IsPrivateEntry(header.Name, nil), !filepath.IsLocal(header.Name):
			c.omitted = append(c.omitted, header.Name)
		case header.Typeflag == tar.TypeSymlink:
			err = c.link(header.Name, header.Linkname)
		case header.Typeflag == tar.TypeReg:
			content, _ := io.ReadAll(entries) // It is in memory; a fault in it stops the next entry.
			if store.IsPrivateEntry(header.Name, content) {
				c.omitted = append(c.omitted, header.Name)
			} else {
				err = c.file(header.Name, header.FileInfo(), bytes.NewReader(content))
			}
		}
	}
	return err
}

func (c *copier) destination(name string) (string, error) {
	path := filepath.Join(c.to, name)
	return path, os.MkdirAll(filepath.Dir(path), 0o700)
}

func (c *copier) link(name, target string) error {
	path, err := c.destination(name)
	if err != nil {
		return err
	}
	return os.Symlink(target, path)
}

func (c *copier) file(name string, info fs.FileInfo, content io.Reader) error {
	if c.size += info.Size(); c.size > maxSourceSize {
		return diag.Errorf(diag.Range{}, "the source in %s is larger than 2 GiB, counted up to %s", c.root, name).
			WithFix("Move the Nix files to a folder of their own, or put them in git so that only tracked files count.")
	}
	path, err := c.destination(name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|info.Mode()&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
