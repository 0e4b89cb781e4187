package eval

import (
	"cmp"
	"slices"

	"firn/internal/nix/syntax"
)

// The limits. A Go stack overflow cannot be recovered, and neither can running out of memory, so
// evaluation counts and fails first.
const (
	MaxCallDepth    = 10_000     // nested function calls, as in Nix
	MaxDepth        = 200_000    // nested thunks, and levels of a value that is walked
	MaxListLength   = 10_000_000 // elements
	MaxStringLength = 256 << 20  // bytes
	MaxWalked       = 10_000_000 // lists and sets in a value that is compared or written as text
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
func (ev *Evaluator) Stop(cause, fix string) {
	ev.stopped.CompareAndSwap(nil, &stopCause{cause: cause, fix: fix})
}

// Stopped gives the error of Stop, or nil if that has not been called.
func (ev *Evaluator) Stopped(pos syntax.Pos) error {
	if ev.stopped.Load() == nil {
		return nil
	}
	return ev.tooDeep(pos)
}

type stopCause struct {
	cause, fix string
	pos        syntax.Pos
}

func (ev *Evaluator) tooDeep(pos syntax.Pos) error {
	if stopped := ev.stopped.Load(); stopped != nil {
		stopped.pos = cmp.Or(stopped.pos, pos) // what fails after the first is only its echo
		return ev.Fail(LimitError, stopped.pos, "%s", stopped.cause).WithFix("%s", stopped.fix)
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

// TooLarge is the error for a value past a limit of size. It is costly to reach, and does not depend
// on who asks, so a thunk remembers it.
func (ev *Evaluator) TooLarge(pos syntax.Pos, format string, args ...any) *Error {
	err := ev.Fail(LimitError, pos, format, args...)
	err.lasting = true
	return err
}

func (ev *Evaluator) rememberIfTooLarge(t *Thunk, err error) {
	if e, ok := err.(*Error); ok && e.lasting { //nolint:errorlint // as in adopt
		if ev.tooLarge == nil {
			ev.tooLarge = map[*Thunk]Error{}
		}
		copied := *e
		copied.frames, copied.within = slices.Clip(e.frames), slices.Clip(e.within)
		ev.tooLarge[t] = copied
	}
}

// Walk is the progress of a walk over the lists and sets of one value. A value that holds a part
// several times can have far more of them than fit in memory.
type Walk struct{ depth, containers int }

// EnterContainer is Enter for a list or a set. If it succeeds, hand its result to LeaveContainer.
func (ev *Evaluator) EnterContainer(pos syntax.Pos) (outer Walk, err error) {
	outer = ev.walk
	containers := 1 // a thunk or a call since the last container starts another walk
	if outer.depth == ev.depth && outer.depth > 0 {
		containers += outer.containers
	}
	if containers > MaxWalked {
		return outer, ev.TooLarge(pos, "this value is past the limit of %d lists and sets", MaxWalked).
			WithFix("Look for a value that holds itself many times over.")
	}
	if err = ev.Enter(pos); err == nil {
		ev.walk = Walk{ev.depth, containers}
	}
	return outer, err
}

// LeaveContainer undoes EnterContainer.
func (ev *Evaluator) LeaveContainer(outer Walk) {
	if ev.Leave(); outer.depth == ev.depth {
		outer.containers = ev.walk.containers
	}
	ev.walk = outer
}

// CheckListLength fails if a list of n elements is past the limit.
func (ev *Evaluator) CheckListLength(pos syntax.Pos, n int64) error {
	if n > MaxListLength {
		return ev.TooLarge(pos, "a list of %d elements is past the limit of %d", n, MaxListLength)
	}
	return nil
}

// CheckStringLength fails if a string of n bytes is past the limit.
func (ev *Evaluator) CheckStringLength(pos syntax.Pos, n int64) error {
	if n > MaxStringLength {
		return ev.TooLarge(pos, "this string is past the limit of %d MiB", MaxStringLength>>20)
	}
	return nil
}
