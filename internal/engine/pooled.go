package engine

import (
	"context"
	"math"
	"os"

	"firn/internal/engine/pool"
)

// pooled runs a command that changes nothing, with the large providers attached from the pool.
// If one of them fails, the command runs again without: then the engine reports the failure itself.
//
// An apply never goes through the pool, because its providers must outlive firn.
func (s *Session) pooled(ctx context.Context, run func(env []string)) {
	if os.Getenv("FIRN_PROVIDER_POOL") == "0" || wantsLog() || s.Overseer != nil {
		run(relaxedCollector())
		return
	}
	lease := s.pool.Lease(pool.Project{Dir: s.Dir, DataDir: s.DataDir, Env: s.environment()})
	if len(lease.Env) > 0 {
		s.planPeak = math.MaxUint64
	}
	run(append(lease.Env, relaxedCollector()...))
	if healthy := lease.Close(); !healthy && ctx.Err() == nil {
		run(relaxedCollector())
	}
}
