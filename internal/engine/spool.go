package engine

import (
	"errors"
	"io"
	"os"
)

// newUnlinkedFile makes a private file that disappears with the last process that has it open.
func newUnlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "firn-engine-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// follower copies what another process appends to a file.
type follower struct {
	file   *os.File
	offset int64
	to     io.Writer
	buffer [64 << 10]byte
}

func newFollower(to io.Writer) (*follower, error) {
	file, err := newSpool()
	return &follower{file: file, to: to}, err
}

// drain copies all that is new, and reports whether there was any.
func (f *follower) drain() (bool, error) {
	start := f.offset
	for {
		n, err := f.file.ReadAt(f.buffer[:], f.offset)
		f.offset += int64(n)
		_, _ = f.to.Write(f.buffer[:n]) // a closed terminal is no reason to abandon the engine
		if errors.Is(err, io.EOF) {
			return f.offset > start, nil
		}
		if err != nil {
			return false, err
		}
	}
}
