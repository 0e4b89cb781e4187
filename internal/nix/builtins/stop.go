package builtins

import (
	"context"
	"time"
	"weak"

	"firn/internal/nix/eval"
	"firn/internal/nix/heap"
)

// grace lets an engine that is stopping still get the answers to the calls that it has begun.
const grace = 500 * time.Millisecond

// stopWhenDue ends ev's evaluation soon after ctx ends, and before memory does.
func stopWhenDue(ctx context.Context, ev *eval.Evaluator) {
	handle := weak.Make(ev) // waiting must not keep a finished evaluation in memory
	stop := func(cause, fix string) {
		if ev := handle.Value(); ev != nil {
			ev.Stop(cause, fix)
		}
	}
	context.AfterFunc(ctx, func() {
		time.Sleep(grace)
		stop("the evaluation was interrupted", "")
	})
	context.AfterFunc(heap.Exhausted(), func() {
		stop(context.Cause(heap.Exhausted()).Error(), "Look for a value that grows without end, or that holds itself many times over.")
	})
}
