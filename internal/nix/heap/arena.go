package heap

// Arena hands out values that all end at one time, and then uses their memory again.
// The zero value is empty.
type Arena[T any] struct {
	chunks [][]T
	next   int // the first chunk that is not in use
	free   []T // the rest of the one before it
}

const chunkLength = 256

// Reset ends all values.
func (a *Arena[T]) Reset() { a.next, a.free = 0, nil }

// New gives a copy of v.
func (a *Arena[T]) New(v T) *T {
	item := &a.Make(1)[0]
	*item = v
	return item
}

// Clone gives a copy of items.
func (a *Arena[T]) Clone(items []T) []T { return append(a.Make(len(items))[:0], items...) }

// Make gives n values, which are not zeroed.
func (a *Arena[T]) Make(n int) []T {
	if n > len(a.free) {
		if n > chunkLength {
			return make([]T, n)
		}
		if a.next == len(a.chunks) {
			a.chunks = append(a.chunks, make([]T, chunkLength))
		}
		a.free = a.chunks[a.next]
		a.next++
	}
	items := a.free[:n:n]
	a.free = a.free[n:]
	return items
}
