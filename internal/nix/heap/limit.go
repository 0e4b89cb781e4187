package heap

import (
	"context"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// Go cannot recover from running out of memory. Where the process has a limit, the heap is therefore
// collected more often as it nears it, and evaluation is told to stop while there is room left.

type alarm struct {
	ctx   context.Context
	raise context.CancelCauseFunc
}

var currentAlarm atomic.Pointer[alarm]

func init() { currentAlarm.Store(newAlarm()) }

func newAlarm() *alarm {
	ctx, raise := context.WithCancelCause(context.Background())
	return &alarm{ctx, raise}
}

// Exhausted ends when what is in use fills half of the memory that the process may have.
func Exhausted() context.Context { return currentAlarm.Load().ctx }

// Apart runs work that leaves little behind, and then collects. If memory runs short meanwhile, that
// ends only what the work itself got from Exhausted.
func Apart(work func()) {
	outer := currentAlarm.Swap(newAlarm())
	work()
	runtime.GC()
	currentAlarm.Store(outer)
}

// reservedSpace is the address space that the program, the runtime and their threads take beside the heap.
const reservedSpace = 1500 << 20

// Allowed is the memory that `ulimit -v` or the container leaves the heap, or math.MaxInt64.
func Allowed() uint64 {
	limit := uint64(math.MaxInt64)
	var space syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) == nil && space.Cur > reservedSpace && space.Cur < limit {
		limit = space.Cur - reservedSpace
	}
	return min(limit, containerLimit())
}

// containerLimit is the memory that the process's container may use, or math.MaxInt64.
func containerLimit() uint64 {
	limit := uint64(math.MaxInt64)
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if bytes, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			limit = min(limit, bytes)
		}
	}
	return limit
}

// Free is what Linux has available, within the container's limit. Elsewhere it is 0.
func Free() uint64 {
	info, _ := os.ReadFile("/proc/meminfo")
	available := regexp.MustCompile(`MemAvailable:\s+(\d+) kB`).FindSubmatch(info)
	if available == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseUint(string(available[1]), 10, 64)
	return min(kilobytes<<10, containerLimit())
}

// Watch starts to watch the heap for Exhausted, unless the user has set GOMEMLIMIT.
func Watch() {
	limit := Allowed()
	if limit == math.MaxInt64 || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetMemoryLimit(int64(limit / 3 * 2))
	checkAfterCollection(limit / 2)
}

func checkAfterCollection(most uint64) {
	// The alarm is read first, so that an outer one never meets the heap of work that ran apart.
	if alarm := currentAlarm.Load(); Live() > most {
		alarm.raise(fmt.Errorf("the evaluation needs more than %d MiB, which is half of the memory that firn may use", most>>20))
	}
	runtime.AddCleanup(new(*byte), checkAfterCollection, most)
}
