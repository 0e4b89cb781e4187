package flakefile

import (
	"context"
	"os"
	"path/filepath"

	"firn/internal/diag"
	"firn/internal/git"
	"firn/internal/nix/store"
)

// AskForSubmodule is the advice for a file that a flake lacks because it lies in a submodule.
func AskForSubmodule(name string) string {
	return "It lies in the git submodule " + name + ". A flake has those only with `inputs.self.submodules = true;` in flake.nix."
}

// NotCheckedOut is the error for a submodule whose files a flake asks for, and the clone lacks.
func NotCheckedOut(dir string) *diag.Diagnostic {
	return diag.Errorf(diag.Range{}, "the git submodule %s is not checked out", dir).WithFix("Run `git submodule update --init --recursive`.")
}

// KeepsPrivate is the advice for a file that no source has, because the store is public.
func KeepsPrivate(name string) string {
	return "No build sees files that may hold secrets, such as " + name + ". Pass the values that are needed as arguments."
}

// AskToTrack is the advice for a file of the work tree at root that a source lacks. It is "" unless the
// file is there and git does not track it.
func AskToTrack(ctx context.Context, root, name string) string {
	path := filepath.Join(root, name)
	switch _, err := os.Lstat(path); {
	case err != nil, git.Root(root) != root, git.Tracks(ctx, path):
		return ""
	case store.IsPrivateEntry(name, nil), store.IsPrivate(path):
		return KeepsPrivate(name)
	case git.Ignores(ctx, filepath.Dir(path), filepath.Base(path)):
		return "Git ignores " + name + ", so Nix does not see it. If it holds no secret, run `git add -f` on it: every user can then read it in the store."
	}
	return "Nix sees only the files that git tracks. Run `git add` on " + name + "."
}
