package hclfile

import (
	"os"
	"path/filepath"

	"firn/internal/diag"
)

// In is path as seen from the folder dir.
func In(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Place names a range in running text, relative to the working directory if it lies inside.
func Place(r diag.Range) string {
	if wd, err := os.Getwd(); err == nil {
		if short, err := filepath.Rel(wd, r.File); err == nil && filepath.IsLocal(short) {
			r.File = short
		}
	}
	return r.String()
}
