package nclfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"firn/internal/source/tffiles"
)

// IsProject reports whether firn evaluates the main.ncl in dir. It leaves alone one that its user
// exports by hand, which has contracts of its own or lies beside its export.
func IsProject(dir string) bool {
	main := filepath.Join(dir, Main)
	if _, err := os.Lstat(main); err != nil {
		return false
	}
	s := Load(dir, main)
	imports := func(test func(*File) bool) bool { return slices.ContainsFunc(s.Files, test) }
	if s.ImportsSchema {
		// After `firn schema -nickel .`, a clone may lack schema.ncl, but then it lacks the types too.
		return len(exports(dir)) == 0 || !imports(func(f *File) bool { return f.Absent && filepath.Dir(f.Path) == filepath.Join(dir, "resource") })
	}
	return len(exports(dir)) == 0 && slices.ContainsFunc(s.Files[0].Fields, declaresBlocks) &&
		!imports(func(f *File) bool { return strings.HasSuffix(f.Path, Schema) || filepath.Base(f.Path) == "all.ncl" })
}

func declaresBlocks(f *Field) bool {
	return f.Name == "config" && slices.ContainsFunc(f.Fields, func(key *Field) bool {
		_, isKey := tffiles.Labels[key.Name]
		return isKey
	})
}

// exports lists the files in dir that could be an export of main.ncl.
func exports(dir string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir) // the project reports a folder that cannot be read
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if (strings.HasSuffix(path, ".tf.json") || strings.HasSuffix(path, ".tofu.json")) && !tffiles.IsGenerated(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// LacksExport reports whether dir has a main.ncl, but no file that could have come from it and from its
// imports as they are now.
func LacksExport(dir string) bool {
	sources := Load(dir, filepath.Join(dir, Main)).Files
	if sources[0].Absent {
		return false
	}
	types := inside(inside(sources[0].Fields, "config"), "resource")
	return !slices.ContainsFunc(exports(dir), func(path string) bool {
		exported := modified(path)
		return hasResourceOf(path, types) && !slices.ContainsFunc(sources, func(f *File) bool { return modified(f.Path).After(exported) })
	})
}

// modified is the zero time for a file that is absent.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// inside lists what is written in the fields of one name.
func inside(fields []*Field, name string) (inner []*Field) {
	for _, f := range fields {
		if f.Name == name {
			inner = append(inner, f.Fields...)
		}
	}
	return inner
}

// hasResourceOf reports whether a JSON file has one of the resources that are written under these
// types. Where Nickel code computes them all, any file may.
func hasResourceOf(path string, types []*Field) bool {
	var file struct {
		Resource map[string]map[string]json.RawMessage
	}
	text, _ := os.ReadFile(path)
	_ = json.Unmarshal(text, &file) // the project reports a file that cannot be read
	named := false
	for _, t := range types {
		for _, written := range t.Fields {
			named = named || !t.Interpolated
			for name := range file.Resource[t.Name] {
				if written.Matches(name) {
					return true
				}
			}
		}
	}
	return !named
}
