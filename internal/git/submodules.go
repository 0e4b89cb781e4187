package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Submodule is a folder that a repository records as a commit of another one.
type Submodule struct {
	Dir    string // from the top of the work tree that was asked about
	Commit string
}

// IsCheckedOut reports whether the work tree at root has the submodule's repository.
func (s Submodule) IsCheckedOut(root string) bool {
	dir := filepath.Join(root, s.Dir)
	return Root(dir) == dir
}

// Submodules lists those of a work tree, and theirs as far as they are checked out.
func Submodules(ctx context.Context, root string) ([]Submodule, error) {
	if _, err := os.Lstat(filepath.Join(root, ".gitmodules")); err != nil || Root(root) != root {
		return nil, nil
	}
	listing, err := Run(ctx, root, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var all []Submodule
	for _, direct := range submodulesIn(listing, 1) {
		inner, err := Submodules(ctx, filepath.Join(root, direct.Dir))
		if err != nil {
			return nil, err
		}
		all = append(all, direct)
		for _, s := range inner {
			all = append(all, Submodule{Dir: filepath.Join(direct.Dir, s.Dir), Commit: s.Commit})
		}
	}
	return all, nil
}

// SubmodulesAt lists those that one commit records, without theirs.
func SubmodulesAt(ctx context.Context, root, commit string) ([]Submodule, error) {
	listing, err := Run(ctx, root, "ls-tree", "-z", "-r", commit)
	return submodulesIn(listing, 2), err
}

func submodulesIn(listing string, commitColumn int) (found []Submodule) {
	for entry := range strings.SplitSeq(listing, "\x00") {
		if columns, dir, _ := strings.Cut(entry, "\t"); strings.HasPrefix(columns, "160000 ") {
			found = append(found, Submodule{Dir: dir, Commit: strings.Fields(columns)[commitColumn]})
		}
	}
	// One with a merge conflict is listed once for each side.
	return slices.CompactFunc(found, func(a, b Submodule) bool { return a.Dir == b.Dir })
}

// SubmoduleOf gives the innermost submodule of the work tree at root that a relative name lies in.
func SubmoduleOf(ctx context.Context, root, name string) (found Submodule, ok bool) {
	submodules, _ := Submodules(ctx, root)
	for _, s := range submodules {
		if strings.HasPrefix(name+"/", s.Dir+"/") {
			found, ok = s, true
		}
	}
	return found, ok
}
