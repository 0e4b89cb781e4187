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
