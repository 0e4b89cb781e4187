package builtins

import (
	"context"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"firn/internal/git"
	"firn/internal/nix/eval"
	"firn/internal/nix/flakefile"
	"firn/internal/nix/store"
)

// trackedFilter keeps what git tracks below root and in the given submodules, or everything if root
// is not the top of a work tree.
func trackedFilter(root string, submodules ...string) (store.Filter, error) {
	if git.Root(root) != root {
		return keepAll, nil
	}
	tracked := map[string]bool{}
	for _, dir := range append([]string{root}, submodules...) {
		listing, err := git.Run(context.Background(), dir, "ls-files", "-z")
		if err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(listing, "\x00") {
			for path := filepath.Join(dir, name); path != root && !tracked[path]; path = filepath.Dir(path) {
				tracked[path] = true
			}
		}
	}
	return func(path string, _ fs.FileMode) (bool, error) { return tracked[path], nil }, nil
}

// submoduleFolders lists the submodules of a work tree that are checked out. The error names one that is not.
func submoduleFolders(root string) (folders []string, err error) {
	submodules, err := git.Submodules(context.Background(), root)
	for _, s := range submodules {
		if dir := filepath.Join(root, s.Dir); s.IsCheckedOut(root) {
			folders = append(folders, dir)
		} else {
			err = flakefile.NotCheckedOut(dir)
		}
	}
	return folders, err
}

func keepAll(string, fs.FileMode) (bool, error) { return true, nil }

// flakeFilter keeps the files of a local flake's source.
func flakeFilter(root string, submodules ...string) (store.Filter, error) {
	isTracked, err := trackedFilter(root, submodules...)
	return func(path string, mode fs.FileMode) (bool, error) {
		keep, err := isTracked(path, mode)
		return keep && !store.IsPrivate(path), err
	}, err
}

// refusePrivateTree fails if the real Nix, told to fetch a local folder, would copy secrets.
func refusePrivateTree(root string, trackedOnly, withSubmodules bool) (err error) {
	var isCopied store.Filter = keepAll
	var submodules []string
	if withSubmodules {
		submodules, _ = submoduleFolders(root) // Nix reports one that is missing
	}
	if trackedOnly {
		if isCopied, err = trackedFilter(root, submodules...); err != nil {
			return err
		}
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fileError(path, err)
		}
		if copied, _ := isCopied(path, entry.Type()); copied {
			return store.RefusePrivate(path)
		} else if entry.IsDir() && path != root {
			return fs.SkipDir
		}
		return nil
	})
}

// commitInfo is what Nix tells of a work tree: rev if it is clean, and dirtyRev if not.
func commitInfo(root string, withSubmodules bool) []eval.Attr {
	if git.Root(root) != root {
		return nil
	}
	members := []eval.Attr{member("submodules", eval.Bool(withSubmodules))}
	head, err := git.Run(context.Background(), root, "log", "-1", "--no-show-signature", "--format=%H %ct")
	rev, timestamp, ok := strings.Cut(strings.TrimSpace(head), " ")
	if err != nil || !ok { // there is no commit yet
		return append(members, modifiedAt(0)...)
	}
	seconds, _ := strconv.ParseInt(timestamp, 10, 64)
	members = append(members, modifiedAt(seconds)...)
	if git.IsDirty(context.Background(), root, withSubmodules) {
		return append(members, member("dirtyRev", eval.NewString(rev+"-dirty")), member("dirtyShortRev", eval.NewString(rev[:7]+"-dirty")))
	}
	revCount := eval.Lazy(0, nil, func(*eval.Evaluator) (eval.Value, error) {
		count, err := git.Run(context.Background(), root, "rev-list", "--count", "HEAD")
		if err != nil {
			return nil, err
		}
		return parseJSON(count)
	})
	return append(members, member("rev", eval.NewString(rev)), member("shortRev", eval.NewString(rev[:7])), member("revCount", revCount))
}
