// Package store computes the paths that Nix would give to sources, texts and derivations, and
// remembers how each was made. Evaluation can so name and read them with no Nix installed, and
// writes nothing. Realise hands them to the real Nix when they must exist.
package store

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Store is the objects that one evaluation has made.
type Store struct {
	// Context ends the programs of Nix that the store starts.
	Context context.Context
	// OnBuild, if set, is told of each derivation before Nix builds it.
	OnBuild func(drvPath string)
	// BuildOptions, if set, gives more flags for such a build.
	BuildOptions func() []string

	objects map[string]*object
	present map[string]bool // what Realise has added or built
	scratch aterm           // for texts that are only hashed
}

// object is a source, a derivation, or else a text.
type object struct {
	name       string
	source     *source
	derivation *drv
	text       string
	references []string
}

func (o *object) content() string {
	if d := o.derivation; d != nil {
		return string(aterm{}.head(&d.form, d.inputs).tail(&d.form))
	}
	return o.text
}

// New makes an empty store.
func New() *Store {
	return &Store{Context: context.Background(), objects: map[string]*object{}, present: map[string]bool{}}
}

// AddText gives the path of a file with this text, which refers to the given store paths. It keeps the slice.
func (s *Store) AddText(name, text string, references []string) (string, error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	references = sortedSet(references)
	path := s.textPath(name, hexDigest([]byte(text)), references)
	if s.objects[path] == nil {
		s.objects[path] = &object{name: name, text: text, references: references}
	}
	return path, nil
}

// textPath takes the references sorted.
func (s *Store) textPath(name, digest string, references []string) string {
	s.scratch = append(s.scratch[:0], "text"...)
	for _, reference := range references {
		s.scratch = append(append(s.scratch, ':'), reference...)
	}
	return makePath(s.scratch, digest, name)
}

// Has reports whether this evaluation made the store path, or it is on disk.
func (s *Store) Has(storePath string) bool {
	return s.objects[storePath] != nil || onDisk(storePath)
}

func onDisk(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (s *Store) references(storePath string) []string {
	if o := s.objects[storePath]; o != nil {
		if o.derivation != nil {
			return o.derivation.references()
		}
		return o.references
	}
	return nil
}

// ReferencesIn lists the store paths that the text of a file in the store refers to.
func (s *Store) ReferencesIn(path, text string) []string {
	storePath, _, inStore := Split(path)
	if !inStore || !strings.Contains(text, Dir()+"/") {
		return nil
	}
	references := slices.Clone(s.references(storePath))
	if s.objects[storePath] == nil {
		// As in Nix, a path that the store does not know has none.
		listing, _ := run(s.Context, "list references", "nix-store", "--query", "--references", storePath)
		references = strings.Fields(string(listing))
	}
	return slices.DeleteFunc(references, func(reference string) bool {
		return !strings.Contains(text, reference[len(Dir())+1:][:digestLength])
	})
}

// closure lists the paths and all that they refer to, each after its references.
func (s *Store) closure(paths ...string) []string {
	var ordered []string
	seen := map[string]bool{}
	var visit func(path string)
	visit = func(path string) {
		if !seen[path] {
			seen[path] = true
			for _, reference := range s.references(path) {
				visit(reference)
			}
			ordered = append(ordered, path)
		}
	}
	for _, path := range paths {
		visit(path)
	}
	return ordered
}

// File is where the content of a path is found.
type File struct {
	Disk string // the file that holds it, or "" for a text
	Text string
	from *source
}

// Holds reports whether the entry of a folder on disk is part of what was located.
func (f File) Holds(name string) bool {
	return f.from == nil || f.from.holds(f.Disk+"/"+name)
}

// Locate finds a clean, absolute path: inside a source, that is the file that the source was made
// from. Any other path is its own place on disk.
func (s *Store) Locate(path string) (File, error) {
	storePath, rest, _ := Split(path)
	o := s.objects[storePath]
	switch {
	case o == nil:
		return File{Disk: path}, nil
	case o.source == nil && rest == "":
		return File{Text: o.content()}, nil
	case o.source != nil && o.source.holds(o.source.root+rest):
		return File{Disk: o.source.root + rest, from: o.source}, nil
	case o.source != nil:
		return File{}, &LeftOutError{Root: o.source.root, Name: rest[1:], from: o.source}
	}
	return File{}, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
}

// LeftOutError is the fs.ErrNotExist of a name that is no part of the source made from the folder Root.
type LeftOutError struct {
	Root, Name string
	from       *source
}

func (e *LeftOutError) Error() string { return e.Name + " is no part of the source in " + e.Root }
func (e *LeftOutError) Unwrap() error { return fs.ErrNotExist }

// HasFilesIn reports whether the source has anything in a folder, named from Root.
func (e *LeftOutError) HasFilesIn(dir string) bool {
	for path := range e.from.entries {
		if strings.HasPrefix(path, e.Root+"/"+dir+"/") {
			return true
		}
	}
	return false
}
