package engine

import (
	"math"
	"slices"
	"testing"

	"firn/internal/nix/heap"
)

func TestAnApplyIsRelaxedOnlyAfterASmallPlan(t *testing.T) {
	for _, peak := range []uint64{0, heap.Free() / 2, math.MaxUint64} {
		s := &Session{planPeak: peak}
		if env := slices.Concat(s.collectorForApply(), s.collectorForQuery()); len(env) > 0 {
			t.Errorf("after a plan of %d bytes: %v", peak, env)
		}
	}
	if env := (&Session{planPeak: 1}).collectorForApply(); !slices.Equal(env, relaxedCollector()) {
		t.Errorf("after a small plan: %v", env)
	}
}
