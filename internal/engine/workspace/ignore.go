package workspace

import (
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/git"
	"firn/internal/source/hclfile"
)

//go:embed generated.gitignore
var generatedPatterns string

const secretPatterns = `
# States and saved plans hold secrets.
*.tfstate
*.tfstate.*
.terraform.tfstate.lock.info
*.plan
*.tfplan
`

// Ignore adds firn's files, states and plans to the .gitignore in dir, unless git ignores them already.
func Ignore(ctx context.Context, dir string) (changed bool, err error) {
	if git.Ignores(ctx, dir, append(slices.Clone(mainFiles), "terraform.tfstate")...) {
		return false, nil
	}
	return addPatterns(filepath.Join(dir, ".gitignore"), generatedPatterns+secretPatterns)
}

// keepOutOfGit sees to it that the generated files are not committed, though `firn init` never ran.
// In a repository it changes no tracked file, which would make a pipeline's checkout dirty.
func keepOutOfGit(ctx context.Context, dir string) error {
	if git.Root(dir) == "" { // one may be started later
		_, err := addPatterns(filepath.Join(dir, ".gitignore"), generatedPatterns+secretPatterns)
		return err
	}
	if git.Ignores(ctx, dir, append(slices.Clone(mainFiles), blocksFile)...) {
		return nil
	}
	exclude, err := git.Run(ctx, dir, "rev-parse", "--git-path", "info/exclude")
	if err != nil {
		return nil // where git does not run, nothing is committed
	}
	_, err = addPatterns(hclfile.In(dir, exclude), generatedPatterns)
	return err
}

// addPatterns appends to a file of patterns, unless it names the generated files already.
func addPatterns(path, patterns string) (changed bool, err error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	text := string(content)
	if slices.Contains(strings.Fields(text), blocksFile) {
		return false, nil
	}
	if text != "" {
		text = strings.TrimSuffix(text, "\n") + "\n\n"
	}
	return true, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text+patterns), 0o644))
}
