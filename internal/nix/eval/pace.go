package eval

import "firn/internal/nix/heap"

// A large evaluation keeps nine tenths of what it makes, so a collection takes a fifth to a third of
// its time and frees next to nothing. There are two signs of one, and each puts off the collector once.

const (
	// NixpkgsHeap is room enough for a NixOS system, or for some hundred packages.
	NixpkgsHeap = 1 << 30
	// slabHeap is also what Nix takes before it first collects.
	slabHeap = 384 << 20
)

// countLoaded notices as much code and data as only nixpkgs has.
func (ev *Evaluator) countLoaded(bytes int) {
	const muchCode, largeHeap = 2 << 20, 64 << 20
	if ev.loaded += bytes; !ev.isLarge && ev.loaded >= muchCode && heap.Live() >= largeHeap {
		ev.isLarge = true
		heap.Postpone(NixpkgsHeap)
	}
}

// countSlab notices that the heap is mostly slabs, which are seldom freed, just before it is first collected.
func (a *allocator) countSlab(bytes int) {
	const manySlabs = heap.Headroom / 4 * 3
	if a.spent += bytes; a.spent >= manySlabs && a.spent-bytes < manySlabs {
		heap.Postpone(slabHeap)
	}
}
