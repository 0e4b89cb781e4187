package e2e

import (
	"path/filepath"
	"testing"

	"firn/internal/testenv"
)

// onEverySetUp are the scripts that between them use each ability and each kind of diagnostic that
// a round depends on.
var onEverySetUp = []string{
	"testdata/engine-saved-plan-with-variables.txtar", "testdata/engine-pins.txtar", "testdata/engine-lock-mismatch-advice.txtar",
	"testdata/rounds-plain-hcl.txtar", "testdata/rounds-waiting-is-not-deleting.txtar", "testdata/main-late-error.txtar",
}

func TestOldestEngines(t *testing.T) {
	t.Parallel()
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		runScripts(t, testenv.Oldest(t, filepath.Base(engine)), onEverySetUp)
	})
}

func TestWrappedEngines(t *testing.T) {
	t.Parallel()
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		runScripts(t, testenv.Wrapped(t, engine), []string{onEverySetUp[0], "testdata/rounds-waiting-is-not-deleting.txtar"})
	})
}
