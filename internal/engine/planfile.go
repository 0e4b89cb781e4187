package engine

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"os"
)

// makePrivate creates the file, or restricts it: the engine keeps the mode of a file that exists.
func makePrivate(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Chmod(0o600)
}

func removeIfEmpty(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		os.Remove(path)
	}
}

// isWhole reports whether a plan's file is complete: on a full disk the engine cuts it short, and
// reports success. It is a zip file, or JSON if it is encrypted.
func isWhole(path string) bool {
	content, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	_, err = zip.NewReader(bytes.NewReader(content), int64(len(content)))
	return err == nil || json.Valid(content)
}
