// Package e2e tests firn as its users run it: the command, a real engine and real providers.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"firn/internal/testenv"
	"firn/internal/ui/cli"
)

// home is the home and the cache of every command in one run of the tests.
var home string

type withHome struct{ *testing.M }

func (m withHome) Run() int {
	var err error
	if home, err = os.MkdirTemp("", "firn-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(home)
	return m.M.Run()
}

// TestMain puts this binary on the PATH as firn.
func TestMain(m *testing.M) {
	testscript.Main(withHome{m}, map[string]func(){"firn": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// environment is all that a command under test inherits, so that no real credential reaches it.
func environment(engine string) []string {
	env := []string{
		"FIRN_ENGINE=" + engine, "HOME=" + home, "XDG_CACHE_HOME=" + filepath.Join(home, ".cache"),
		"CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true",
	}
	for _, name := range []string{"PATH", "TF_CLI_CONFIG_FILE", "NIX_CONFIG", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// openNixStore sets up the machine's store, which scripts that run side by side could not do safely.
var openNixStore = sync.OnceValue(func() error { return exec.Command("nix-store", "--init").Run() })

// TestScripts runs testdata/*.txtar on each engine. One topic on one engine is
// -run TestScripts/tofu/main-. A script has the engine's program in $FIRN_ENGINE, the conditions
// [tofu] and [terraform], and the repository in $REPOSITORY.
func TestScripts(t *testing.T) {
	t.Parallel()
	scripts, _ := filepath.Glob("testdata/*.txtar")
	testenv.EachEngine(t, func(t *testing.T, engine string) { runScripts(t, engine, scripts) })
}

func runScripts(t *testing.T, engine string, scripts []string) {
	repository, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testenv.Providers(t, "random", "local", "tls")
	testscript.Run(t, testscript.Params{
		Files:               scripts,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, environment(engine)...), "REPOSITORY="+repository)
			script := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
			if (strings.HasPrefix(script, "nix-") || strings.HasPrefix(script, "hosts-")) && openNixStore() != nil {
				testenv.Missing(env.T().(testing.TB), "Nix")
			}
			if strings.HasPrefix(script, "hosts-flake-") { // the others show that firn does not need this
				env.Setenv("NIX_CONFIG", env.Getenv("NIX_CONFIG")+"\nextra-experimental-features = nix-command flakes")
			}
			if needsNickel, _ := filepath.Match("script-nickel-*", filepath.Base(env.WorkDir)); needsNickel {
				testenv.Tool(env.T().(testing.TB), "nickel")
			}
			if needsSops, _ := filepath.Match("script-sops-*", filepath.Base(env.WorkDir)); needsSops {
				testenv.Tool(env.T().(testing.TB), "sops")
			}
			return nil
		},
		Condition: func(condition string) (bool, error) {
			if condition != "tofu" && condition != "terraform" {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			return filepath.Base(engine) == condition, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is the script command `exits CODE PROGRAM ARGS…`: exec, for one exit code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS…")
	}
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
}
