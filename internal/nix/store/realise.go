package store

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"firn/internal/diag"
)

//go:embed add.nix
var addFunction string

// addition is one object, as add.nix takes it.
type addition struct {
	Name       string          `json:"name"`
	Root       string          `json:"root,omitempty"`
	Recursive  bool            `json:"recursive"`
	Entries    map[string]bool `json:"entries"`
	File       string          `json:"file,omitempty"`
	References []string        `json:"references,omitempty"`
}

// Realise makes a store path exist, with all that it refers to.
func (s *Store) Realise(path string) error {
	if s.present[path] {
		return nil
	}
	var missing []string
	for _, needed := range s.closure(path) {
		switch {
		case onDisk(needed):
		case s.objects[needed] == nil:
			return fmt.Errorf("%s is not in the Nix store", needed)
		default:
			missing = append(missing, needed)
		}
	}
	if len(missing) > 0 {
		if err := s.add("add "+filepath.Base(path)+" to the Nix store", missing); err != nil {
			return err
		}
	}
	s.present[path] = true
	return nil
}

func (s *Store) add(purpose string, paths []string) error {
	dir, err := os.MkdirTemp("", "firn-texts-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	additions := make([]addition, len(paths))
	for i, path := range paths {
		o := s.objects[path]
		if o.source != nil {
			err = o.source.refusePrivate()
			additions[i] = addition{Name: o.name, Root: o.source.root, Recursive: o.source.recursive, Entries: o.source.entries}
		} else {
			additions[i] = addition{Name: o.name, File: filepath.Join(dir, strconv.Itoa(i)), References: s.references(path)}
			err = os.WriteFile(additions[i].File, []byte(o.content()), 0o600)
		}
		if err != nil {
			return err
		}
	}
	argument, err := json.Marshal(additions)
	if err != nil {
		return err
	}
	output, err := Evaluate(s.Context, purpose, addFunction, argument)
	if err != nil {
		return err
	}
	var added []string
	if err := json.Unmarshal(output, &added); err != nil {
		return fmt.Errorf("cannot %s: Nix's answer is unreadable: %w", purpose, err)
	}
	for _, path := range paths {
		if !slices.Contains(added, path) {
			return diag.Errorf(diag.Range{}, "cannot %s: Nix did not make %s", purpose, path).
				WithFix("If its files changed during the run, run the command again.")
		}
	}
	return nil
}

func (s *source) refusePrivate() error {
	for _, path := range append(slices.Sorted(maps.Keys(s.entries)), s.root) {
		if err := RefusePrivate(path); err != nil {
			return err
		}
	}
	return nil
}

// RefusePrivate is the error for copying a private file to the store, or nil for any other file and
// for one that is there already.
func RefusePrivate(path string) error {
	if strings.HasPrefix(path, Dir()+"/") || !IsPrivate(path) {
		return nil
	}
	return diag.Errorf(diag.Range{}, "%s may hold secrets, and everyone can read the Nix store", path).
		WithFix("Use a plain path (./file) in place of \"${./file}\", or leave the file out with builtins.path { filter = …; }.")
}

// Build makes an output of a derivation exist.
func (s *Store) Build(drvPath, output string) error {
	goal := drvPath + "!" + output
	if s.present[goal] {
		return nil
	}
	made, err := s.outputsOf(drvPath)
	if err != nil {
		return err
	}
	if err := s.Realise(drvPath); err != nil {
		return err
	}
	// A path on disk may be what an interrupted build left, so Nix is asked in any case.
	args, isNew := []string{"--realise", goal}, !onDisk(made.path(output))
	if isNew && s.OnBuild != nil {
		s.OnBuild(drvPath)
	}
	if isNew && s.BuildOptions != nil {
		args = append(args, s.BuildOptions()...)
	}
	if _, err := run(s.Context, "build "+filepath.Base(drvPath), "nix-store", args...); err != nil {
		return err
	}
	s.present[goal] = true
	return nil
}
