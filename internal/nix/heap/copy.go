package heap

import (
	"io"
	"sync"
)

type buffer [32 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// Copy is io.Copy without a new buffer for each call, which is many times the size of most Nix files.
func Copy(w io.Writer, r io.Reader) (int64, error) {
	b := buffers.Get().(*buffer)
	defer buffers.Put(b)
	return io.CopyBuffer(w, struct{ io.Reader }{r}, b[:]) // a file's own WriteTo would not use it
}
