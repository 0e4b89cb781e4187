package engine

import (
	"context"
	"os"

	"firn/internal/engine/pool"
)

// leaser is a method of the pool, which chooses the providers to attach.
type leaser func(pool.Project) *pool.Lease

// pooled runs a command that changes nothing, with providers attached from the pool, and reports whether there
// were any. If one of them fails, the command runs again without: then the engine reports the failure itself.
//
// An apply never goes through the pool, because its providers must outlive firn.
func (s *Session) pooled(ctx context.Context, attach leaser, run func(env []string)) (attached bool) {
	if os.Getenv("FIRN_PROVIDER_POOL") == "0" || wantsLog() || s.Overseer != nil {
		run(relaxedCollector())
		return false
	}
	lease := attach(pool.Project{Dir: s.Dir, DataDir: s.DataDir, Env: s.environment()})
	run(append(lease.Env, relaxedCollector()...))
	if healthy := lease.Close(); !healthy && ctx.Err() == nil {
		run(relaxedCollector())
	}
	return len(lease.Env) > 0
}
