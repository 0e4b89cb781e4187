package engine

import (
	"os"

	"golang.org/x/sys/unix"
)

// newSpool makes a nameless file in memory, so that secrets in the engine's output touch no disk,
// and so that the engine can still report when the disk is full.
func newSpool() (*os.File, error) {
	fd, err := unix.MemfdCreate("firn-engine-output", unix.MFD_CLOEXEC)
	if err != nil {
		return newUnlinkedFile()
	}
	file := os.NewFile(uintptr(fd), "engine output")
	if err := file.Chmod(0o600); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
