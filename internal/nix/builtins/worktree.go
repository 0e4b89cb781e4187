package builtins

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/store"
)

// gitRoot is the top of the work tree that holds dir, or "".
func gitRoot(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func git(dir string, args ...string) (string, error) {
	output, err := exec.Command("git", append([]string{"--no-optional-locks", "-C", dir}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("git %s failed in %s: %w", args[0], dir, err)
	}
	return string(output), nil
}

// trackedFilter keeps what git tracks below root, or everything if root is not the top of a work tree.
func trackedFilter(root string) (store.Filter, error) {
	if gitRoot(root) != root {
		return keepAll, nil
	}
	listing, err := git(root, "ls-files", "-z")
	tracked := map[string]bool{}
	for name := range strings.SplitSeq(listing, "\x00") {
		for path := filepath.Join(root, name); path != root && !tracked[path]; path = filepath.Dir(path) {
			tracked[path] = true
		}
	}
	return func(path string, _ fs.FileMode) (bool, error) { return tracked[path], nil }, err
}

func keepAll(string, fs.FileMode) (bool, error) { return true, nil }

// flakeFilter keeps the files of a local flake's source.
func flakeFilter(root string) (store.Filter, error) {
	isTracked, err := trackedFilter(root)
	return func(path string, mode fs.FileMode) (bool, error) {
		keep, err := isTracked(path, mode)
		return keep && !store.IsPrivate(path), err
	}, err
}

// refusePrivateTree fails if the real Nix, told to fetch a local folder, would copy secrets.
func refusePrivateTree(root string, trackedOnly bool) (err error) {
	var isCopied store.Filter = keepAll
	if trackedOnly {
		if isCopied, err = trackedFilter(root); err != nil {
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
func commitInfo(root string) []eval.Attr {
	if gitRoot(root) != root {
		return nil
	}
	members := []eval.Attr{member("submodules", eval.Bool(false))}
	head, err := git(root, "log", "-1", "--no-show-signature", "--format=%H %ct")
	rev, timestamp, ok := strings.Cut(strings.TrimSpace(head), " ")
	if err != nil || !ok { // there is no commit yet
		return append(members, modifiedAt(0)...)
	}
	seconds, _ := strconv.ParseInt(timestamp, 10, 64)
	members = append(members, modifiedAt(seconds)...)
	if changes, err := git(root, "status", "--porcelain", "--untracked-files=no"); err != nil || changes != "" {
		return append(members, member("dirtyRev", eval.NewString(rev+"-dirty")), member("dirtyShortRev", eval.NewString(rev[:7]+"-dirty")))
	}
	revCount := eval.Lazy(0, nil, func(*eval.Evaluator) (eval.Value, error) {
		count, err := git(root, "rev-list", "--count", "HEAD")
		if err != nil {
			return nil, err
		}
		return parseJSON(count)
	})
	return append(members, member("rev", eval.NewString(rev)), member("shortRev", eval.NewString(rev[:7])), member("revCount", revCount))
}
