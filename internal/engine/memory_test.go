package engine

import (
	"math"
	"slices"
	"testing"
)

func TestAnApplyIsRelaxedOnlyAfterASmallPlan(t *testing.T) {
	for _, peak := range []uint64{0, freeMemory() / 2, math.MaxUint64} {
		if env := (&Session{planPeak: peak}).collectorForApply(); env != nil {
			t.Errorf("after a plan of %d bytes: %v", peak, env)
		}
	}
	if env := (&Session{planPeak: 1}).collectorForApply(); !slices.Equal(env, relaxedCollector()) {
		t.Errorf("after a small plan: %v", env)
	}
}
