package suite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/source/hclfile"
	"firn/internal/source/nclfile"
	"firn/internal/source/project"
	"firn/internal/source/tffiles"
)

// Suffix ends the name of each file of tests.
const Suffix = ".test.nix"

// Find lists the files of tests: those named, those below the folders named, or else the project's own.
func Find(dir string, named []string) (files []string, err error) {
	if len(named) == 0 {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		files = testsAmong(dir, entries)
		if info, err := os.Stat(filepath.Join(dir, "tests")); err == nil && info.IsDir() {
			named = []string{"tests"}
		}
	}
	for _, name := range named {
		path := filepath.Clean(hclfile.In(dir, name))
		found := []string{path}
		if info, err := os.Stat(path); err != nil {
			return nil, diag.Errorf(diag.Range{}, "there is no file of tests at %s", name).WithFix("Check its name. To pick tests by their own names, use -run=REGEX.")
		} else if info.IsDir() {
			if found, err = below(path, false); err != nil {
				return nil, err
			}
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// below lists the tests of a folder and its subfolders. Those of a project inside it are that project's own.
func below(dir string, isInner bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil || isInner && slices.ContainsFunc(entries, marksProject) {
		return nil, err
	}
	files := testsAmong(dir, entries)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			inner, err := below(filepath.Join(dir, entry.Name()), true)
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		}
	}
	return files, nil
}

func marksProject(entry os.DirEntry) bool {
	_, _, isConfiguration := tffiles.SplitName(entry.Name())
	return isConfiguration || entry.Name() == project.MainFile || entry.Name() == nclfile.Main
}

func testsAmong(dir string, entries []os.DirEntry) (files []string) {
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, Suffix) && !strings.HasPrefix(name, ".") && !entry.IsDir() {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}
