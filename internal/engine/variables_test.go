package engine

import (
	"bytes"
	"os"
	"testing"
)

func TestOfferedVariablesCanBeReadAgainUntilWithdrawn(t *testing.T) {
	content := bytes.Repeat([]byte("more than a pipe holds\n"), 10_000)
	for name, offer := range map[string]func([]byte) (string, func(), error){"here": offer, "through pipes": offerThroughPipes} {
		temporary := t.TempDir()
		t.Setenv("TMPDIR", temporary)
		path, withdraw, err := offer(content)
		must(t, err)
		for range 20 {
			if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, content) {
				t.Fatalf("%s: read %d of %d bytes: %v", name, len(got), len(content), err)
			}
		}
		withdraw()
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("%s: left %v", name, left)
		}
	}
}
