package engine

import (
	"os"
	"regexp"
	"strconv"
	"sync"

	"firn/internal/nix/heap"
)

// plentyOfMemory is how much must be free before the engine may trade some of it for time.
const plentyOfMemory = 8 << 30

// HasSpareMemory reports whether memory may be traded for time.
var HasSpareMemory = sync.OnceValue(func() bool { return freeMemory() >= plentyOfMemory })

// relaxedCollector is the environment that has the engine collect garbage less often. Collecting is
// about a third of a large plan's work. It is empty if the user has set the pace, or if memory may be short.
var relaxedCollector = sync.OnceValue(func() []string {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" || !HasSpareMemory() {
		return nil
	}
	return []string{"GOGC=400"}
})

// freeMemory is what Linux has available, within the container's limit. Elsewhere it is 0.
func freeMemory() uint64 {
	info, _ := os.ReadFile("/proc/meminfo")
	available := regexp.MustCompile(`MemAvailable:\s+(\d+) kB`).FindSubmatch(info)
	if available == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseUint(string(available[1]), 10, 64)
	return min(kilobytes<<10, heap.ContainerLimit())
}
