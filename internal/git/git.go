// Package git asks the git program about a repository.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root is the top of the work tree that dir lies in, or "". It runs nothing.
func Root(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// Run gives the output of a git command in dir, without the line end that closes it.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "--no-optional-locks"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s failed in %s: %w\n%s", args[0], dir, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Ignores reports whether git ignores every one of these files in dir, whether or not they exist.
func Ignores(ctx context.Context, dir string, names ...string) bool {
	ignored, err := Run(ctx, dir, append([]string{"check-ignore", "--no-index", "--"}, names...)...)
	return err == nil && strings.Count(ignored, "\n")+1 == len(names)
}

// IsDirty reports whether the tracked files of a work tree differ from its commit, or git cannot tell.
// Submodules count only if asked for, whatever git's settings say.
func IsDirty(ctx context.Context, root string, withSubmodules bool) bool {
	ignore := "all"
	if withSubmodules {
		ignore = "untracked"
	}
	changes, err := Run(ctx, root, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules="+ignore)
	return err != nil || changes != ""
}

// Tracks reports whether git tracks a file, or any file in a folder.
func Tracks(ctx context.Context, path string) bool {
	names, _ := Run(ctx, filepath.Dir(path), "ls-files", "--", ":(literal)"+filepath.Base(path))
	return names != ""
}
