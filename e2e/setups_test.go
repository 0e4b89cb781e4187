package e2e

import (
	"os"
	"os/exec"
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

func TestCheckInAReadOnlyFolder(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random")
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		c := newCheckout(t, engine, map[string]string{
			"a site/infra.nix": `{ module, ... }: { resource.random_pet.a = { }; module.m.source = "../shared"; output.o.value = module.m.o; }`,
			"a site/main.tf":   `output "hcl" { value = file("../shared/main.tf") }`,
			"shared/main.tf":   `output "o" { value = 1 }`,
		})
		// Permissions do not bind root, so it gets a mount of its own.
		command := []string{"sh", "-c", `chmod -R a-w .; firn -chdir="a site" check; code=$?; chmod -R u+w .; exit $code`}
		if os.Geteuid() == 0 {
			command = []string{testenv.Tool(t, "unshare"), "--mount", "sh", "-c", `mount --bind -o ro . "$PWD" && firn -chdir="$PWD/a site" check`}
			if exec.Command(command[0], "--mount", "true").Run() != nil {
				testenv.Missing(t, "the right to mount")
			}
		}
		wantText(t, c.start(command[0], command[1:]...).wait().String(), "The configuration is valid")
		if left, _ := os.ReadDir(filepath.Join(c.dir, "a site")); len(left) != 2 {
			t.Errorf("the folder was written to: %v", left)
		}
		c.write("a site/main.tf", `output "hcl" { value = random_pet.a.nope }`)
		wantText(t, c.start(command[0], command[1:]...).wait().stderr, "\n  main.tf:1", "nope")
	})
}
