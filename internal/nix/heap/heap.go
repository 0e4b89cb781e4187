// Package heap paces the garbage collector for evaluation, which makes many small objects, and helps
// to use memory again without it.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const (
	// Headroom is the least that the heap may grow by between collections. By default a small heap
	// is collected each time it doubles, which can take half of an evaluation's time.
	Headroom = 128 << 20
	// smallestHeap is the size that the runtime takes a smaller heap for.
	smallestHeap = 4 << 20
)

// Pace sets the pace for the rest of the process, unless the user has set GOGC.
func Pace() {
	if os.Getenv("GOGC") == "" {
		adjust(struct{}{})
	}
}

// batchHeadroom replaces Headroom in a process that evaluates once and ends.
const batchHeadroom = 1 << 30

var batch atomic.Bool

// Batch lets the heap grow further before it is collected, for a command that keeps most of what
// it makes and runs no engine beside it for long.
func Batch() {
	if batch.Store(true); os.Getenv("GOGC") == "" {
		debug.SetGCPercent(100 * batchHeadroom / smallestHeap)
	}
}

var resident atomic.Bool

// Resident gives up the headroom, for a process that lives for hours and does little at a time.
func Resident() {
	resident.Store(true)
	Postpone(0) // sets the pace anew
}

// postponement holds until the collection after the one that it has the number of.
type postponement struct{ bytes, collections uint64 }

var (
	pacing    sync.Mutex
	isPaced   bool
	postponed postponement
)

// Postpone lets the heap grow by so many bytes before the next collection, for work that is known to
// keep nearly all that it makes. After that collection, the pace is as before.
func Postpone(bytes uint64) {
	pacing.Lock()
	defer pacing.Unlock()
	if isPaced {
		postponed = postponement{max(bytes, postponed.remaining()), collections()}
		setGrowth()
	}
}

func (p postponement) remaining() uint64 {
	if p.collections != collections() {
		return 0
	}
	return p.bytes
}

// Live is the bytes that the last collection found in use, or 0 before the first.
func Live() uint64 { return read("/gc/heap/live:bytes") }

func collections() uint64 { return read("/gc/cycles/total:gc-cycles") }

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// adjust runs again after each collection, when the object that it leaves behind is found dead.
func adjust(struct{}) {
	pacing.Lock()
	defer pacing.Unlock()
	isPaced = true
	setGrowth()
	runtime.AddCleanup(new(*byte), adjust, struct{}{})
}

func setGrowth() {
	size := max(Live(), smallestHeap)
	growth := max(size, min(2*size, 2*Headroom), Headroom, postponed.remaining())
	if resident.Load() {
		growth = max(size, postponed.remaining())
	} else if batch.Load() {
		growth = max(growth, batchHeadroom)
	}
	debug.SetGCPercent(int(100 * growth / size))
}
