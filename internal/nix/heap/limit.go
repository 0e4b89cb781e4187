package heap

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
)

// Go cannot recover from running out of memory. Where the process has a limit, the heap is therefore
// collected more often as it nears it, and evaluation is told to stop while there is room left.

var exhausted, exhaust = context.WithCancelCause(context.Background())

// Exhausted ends when what is in use fills half of the memory that the process may have.
func Exhausted() context.Context { return exhausted }

// reservedSpace is the address space that the program, the runtime and their threads take beside the heap.
const reservedSpace = 1500 << 20

// Allowed is the memory that `ulimit -v` or the container leaves the heap, or math.MaxInt64.
func Allowed() uint64 {
	limit := uint64(math.MaxInt64)
	var space syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) == nil && space.Cur > reservedSpace && space.Cur < limit {
		limit = space.Cur - reservedSpace
	}
	return min(limit, ContainerLimit())
}

// ContainerLimit is the memory that the process's container may use, or math.MaxInt64.
func ContainerLimit() uint64 {
	limit := uint64(math.MaxInt64)
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if bytes, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			limit = min(limit, bytes)
		}
	}
	return limit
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
	if Live() > most {
		exhaust(fmt.Errorf("the evaluation needs more than %d MiB, which is half of the memory that firn may use", most>>20))
		return
	}
	runtime.AddCleanup(new(*byte), checkAfterCollection, most)
}
