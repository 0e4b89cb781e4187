// Package templates holds the starters of new projects. Each folder here is a template of the flake,
// and `firn init` writes the same files.
package templates

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
)

//go:embed all:default all:nickel all:nixos
var folders embed.FS

// Default names the starter that `firn init` writes unless it is told another.
const Default = "default"

// Starter is a template as `firn init` writes it.
type Starter struct {
	// About says what it is.
	About string
	// NeedsFlake says that the project reads its own flake, and so cannot run before that is locked.
	// The others are written without theirs, so that they need no Nix.
	NeedsFlake bool

	name string
}

var starters = map[string]Starter{
	Default:  {About: "a starter that needs no provider and no account"},
	"nickel": {About: "a starter in Nickel that needs no provider and no account"},
	"nixos":  {About: "a starter for NixOS hosts", NeedsFlake: true},
}

// Names lists the starters.
func Names() []string { return slices.Sorted(maps.Keys(starters)) }

// Find gives the starter of that name.
func Find(name string) (Starter, error) {
	starter, ok := starters[name]
	if !ok {
		return starter, diag.Errorf(diag.Range{}, "there is no template %q", name).
			WithFix("%s", cmp.Or(diag.DidYouMean(name, Names()), "The templates are: "+strings.Join(Names(), ", ")+"."))
	}
	starter.name = name
	return starter, nil
}

// Write puts the starter into dir, and lists its files. It writes nothing if one of them exists.
func (s Starter) Write(dir string) (names []string, err error) {
	err = fs.WalkDir(folders, s.name, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, s.name+"/")
		// firn adds its patterns to whatever .gitignore the folder has.
		if err != nil || entry.IsDir() || name == ".gitignore" || name == "flake.nix" && !s.NeedsFlake {
			return err
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return diag.Errorf(diag.Range{}, "the template would overwrite %s", name).WithFix("Move that file away, or start in an empty folder.")
		}
		names = append(names, name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		content, _ := folders.ReadFile(s.name + "/" + name) // the walk has just found it
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return nil, err
		}
	}
	return names, nil
}
