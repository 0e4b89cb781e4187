package contracts

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine/schema"
)

// Write puts the files in a folder, and removes the contracts that an earlier run left for types
// that are gone. It changes nothing if that would overwrite a file that it did not write.
func Write(dir string, files map[string]string) error {
	for name := range files {
		if !filepath.IsLocal(name) || strings.Count(name, "/") > 1 {
			return diag.Errorf(diag.Range{}, "a provider has a type that cannot be a file's name: %q", name)
		}
		target := filepath.Join(dir, name)
		if ours, err := isGenerated(target); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		} else if err == nil && !ours {
			return diag.Errorf(diag.Range{File: target}, "a contract would overwrite a file that firn did not write").
				WithFix("Move the file, or name another folder.")
		}
	}
	for name, text := range files {
		target := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(target, []byte(text), 0o666); err != nil {
			return err
		}
	}
	folders := []string{"provider"}
	for _, kind := range schema.Kinds {
		folders = append(folders, kind.String())
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // absent if there is no such type
		for _, entry := range entries {
			if files[folder+"/"+entry.Name()] != "" {
				continue
			}
			stale := filepath.Join(dir, folder, entry.Name())
			if ours, _ := isGenerated(stale); ours {
				if err := os.Remove(stale); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func isGenerated(name string) (bool, error) {
	file, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start, _ := bufio.NewReader(file).Peek(len(header)) // a shorter file is not ours
	return string(start) == header, nil
}
