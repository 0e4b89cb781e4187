package engine

import (
	"os"
	"sync"
	"syscall"

	"firn/internal/nix/heap"
)

// plentyOfMemory is how much must be free before the engine may trade some of it for time.
const plentyOfMemory = 8 << 30

// HasSpareMemory reports whether memory may be traded for time.
var HasSpareMemory = sync.OnceValue(func() bool { return heap.Free() >= plentyOfMemory })

// relaxedCollector is the environment that has the engine collect garbage less often. Collecting is
// about a third of a large plan's work. It is empty if the user has set the pace, or if memory may be short.
var relaxedCollector = sync.OnceValue(func() []string {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" || !HasSpareMemory() {
		return nil
	}
	return []string{"GOGC=400"}
})

// safeShare is how many times its largest process a plan must fit into the free memory, for its apply to be relaxed.
const safeShare = 16

// collectorForApply is relaxedCollector if this session's plans have shown that there is ample room for
// it. Running out of memory in an apply would lose state.
func (s *Session) collectorForApply() []string {
	if s.planPeak == 0 || s.planPeak > heap.Free()/safeShare {
		return nil
	}
	return relaxedCollector()
}

// collectorForQuery relaxes the collector further where an apply's would be. A query is short, and keeps less than the plan did.
func (s *Session) collectorForQuery() []string {
	if s.collectorForApply() == nil {
		return nil
	}
	return []string{"GOGC=800"}
}

// peakMemory is the most that Linux saw a process or any one of its children use, in bytes.
func peakMemory(state *os.ProcessState) uint64 {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	if !ok {
		return 0
	}
	return uint64(usage.Maxrss) << 10
}
