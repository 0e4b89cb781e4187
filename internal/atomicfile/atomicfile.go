// Package atomicfile replaces files in one step, so that a reader, or a run that is killed, finds the
// old content or the new one.
package atomicfile

import (
	"io/fs"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write gives a file this content and mode. Unlike renameio.WriteFile it never keeps the mode of the
// old file, and never passes through the shared temporary folder: the content may be secret.
func Write(path string, content []byte, mode fs.FileMode) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
