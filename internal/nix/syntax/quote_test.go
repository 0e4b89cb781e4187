package syntax_test

import (
	"testing"

	"firn/internal/nix/syntax"
)

func TestQuoteName(t *testing.T) {
	for name, want := range map[string]string{"": `""`, "a-b'": "a-b'", "or": "or", "in": `"in"`, "1a": `"1a"`, "é": `"é"`} {
		if got := syntax.QuoteName(name); got != want {
			t.Errorf("%q is written as %s, want %s", name, got, want)
		}
	}
}
