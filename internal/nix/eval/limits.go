package eval

import "firn/internal/nix/syntax"

// The limits. A Go stack overflow cannot be recovered, and neither can running out of memory, so
// evaluation counts and fails first.
const (
	MaxCallDepth    = 10_000     // nested function calls, as in Nix
	MaxDepth        = 200_000    // nested thunks, and levels of a value that is walked
	MaxListLength   = 10_000_000 // elements
	MaxStringLength = 256 << 20  // bytes
)

// Enter counts one level of a recursive walk over a value. If it returns nil, call Leave afterwards.
func (ev *Evaluator) Enter(pos syntax.Pos) error {
	if ev.depth >= MaxDepth || ev.stopped.Load() != nil {
		return ev.tooDeep(pos)
	}
	ev.depth++
	return nil
}

// Leave undoes Enter.
func (ev *Evaluator) Leave() { ev.depth-- }

// Stop makes evaluation fail with this cause at its next call, and from then on. Unlike every other
// method, it may be called from any goroutine.
func (ev *Evaluator) Stop(cause, fix string) { ev.stopped.CompareAndSwap(nil, &stopCause{cause, fix}) }

type stopCause struct{ cause, fix string }

func (ev *Evaluator) tooDeep(pos syntax.Pos) error {
	if stopped := ev.stopped.Load(); stopped != nil {
		return ev.Fail(LimitError, pos, "%s", stopped.cause).WithFix("%s", stopped.fix)
	}
	return ev.Fail(LimitError, pos, "stack overflow: evaluation is nested more than %d levels deep", MaxDepth).
		WithFix("Look for a value that contains itself or never ends.")
}

func (ev *Evaluator) tooManyCalls(pos syntax.Pos) error {
	if ev.stopped.Load() != nil {
		return ev.tooDeep(pos)
	}
	return ev.Fail(LimitError, pos, "stack overflow: function calls are nested more than %d deep", MaxCallDepth).
		WithFix("Look for a recursion that never ends, or loop with builtins.foldl'.")
}

// CheckListLength fails if a list of n elements is past the limit.
func (ev *Evaluator) CheckListLength(pos syntax.Pos, n int64) error {
	if n > MaxListLength {
		return ev.Fail(LimitError, pos, "a list of %d elements is past the limit of %d", n, MaxListLength)
	}
	return nil
}

// CheckStringLength fails if a string of n bytes is past the limit.
func (ev *Evaluator) CheckStringLength(pos syntax.Pos, n int64) error {
	if n > MaxStringLength {
		return ev.Fail(LimitError, pos, "this string is past the limit of %d MiB", MaxStringLength>>20)
	}
	return nil
}
