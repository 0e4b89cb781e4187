package heap

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestPostponeHoldsForOneCollection(t *testing.T) {
	t.Setenv("GOGC", "")
	const far = 8 * Headroom
	goal := func() uint64 { return read("/gc/heap/goal:bytes") }
	runtime.GC()
	Pace()
	Postpone(far)
	Postpone(far / 2)
	if goal() < far {
		t.Fatalf("the next collection is at %d bytes", goal())
	}
	runtime.GC()
	for deadline := time.Now().Add(10 * time.Second); goal() > 2*Headroom; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("after a collection, the next is still at %d bytes", goal())
		}
	}
}

func TestAResidentProcessKeepsItsHeapSmall(t *testing.T) {
	t.Setenv("GOGC", "")
	runtime.GC()
	Pace()
	Resident()
	defer resident.Store(false)
	if goal := read("/gc/heap/goal:bytes"); goal > Headroom/2 {
		t.Errorf("the next collection is at %d bytes", goal)
	}
}

func TestWorkApartRunsOutOfMemoryAlone(t *testing.T) {
	const most = 32 << 20
	outer := Exhausted()
	runtime.GC()
	checkAfterCollection(most)
	for range 2 {
		Apart(func() {
			if Exhausted().Err() != nil {
				t.Fatal("the work is stopped before it starts")
			}
			large := make([]byte, 2*most)
			for deadline := time.Now().Add(10 * time.Second); Exhausted().Err() == nil; runtime.GC() {
				if time.Now().After(deadline) {
					t.Fatal("the work is not stopped")
				}
			}
			runtime.KeepAlive(large)
		})
	}
	if outer.Err() != nil || Exhausted() != outer {
		t.Error("the work around it is stopped too")
	}
}

func TestArenaKeepsItsValuesApartUntilReset(t *testing.T) {
	var a Arena[int]
	first := a.New(-1)
	var made [][]int
	for n := range chunkLength + 2 {
		made = append(made, a.Clone(slices.Repeat([]int{n}, n)))
	}
	for n, items := range made {
		if _ = append(items, -2); !slices.Equal(items, slices.Repeat([]int{n}, n)) {
			t.Fatalf("the slice of %d values has become %v", n, items)
		}
	}
	if a.Reset(); a.New(0) != first {
		t.Error("the memory is not used again")
	}
}
