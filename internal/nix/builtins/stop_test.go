package builtins_test

import (
	"context"
	"testing"

	"firn/internal/nix/builtins"
)

func TestTheEndOfItsContextEndsAnEvaluation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := newSession(t, folder(t), builtins.Options{Context: ctx})
	s.wantError(`let f = n: if n < 2 then n else f (n - 1) + f (n - 2); in (tryEval (f 80)).success`, "interrupted")
}
