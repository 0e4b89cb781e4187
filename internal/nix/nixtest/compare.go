// Package nixtest makes random Nix programs, and compares what firn and the real Nix make of them.
package nixtest

import (
	"bufio"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/testenv"
)

//go:embed outcome.nix
var outcomeFunction string

// The outcomes of a program, apart from the hash of its value.
const (
	caught    = "caught"    // an error that tryEval catches
	failed    = "failed"    // any other
	undecided = "undecided" // Nix crashed or hung, as some regular expressions make it
)

const (
	batchSize     = 500
	maxMismatches = 25
	patience      = 10 * time.Second
)

// Comparison says what programs see as `lib`, which is null unless these are set.
type Comparison struct {
	OurLib   func(*eval.Evaluator) (eval.Value, error)
	TheirLib string // an expression
	Settings string // more lines of nix.conf, for both
}

// Run requires that each program gives the same value as in Nix, with the same contexts, or fails
// as it does there. It tells which programs gave a value.
func (c Comparison) Run(t *testing.T, programs []string) (succeeded []bool) {
	t.Helper()
	testenv.NixStore(t)
	t.Setenv("NIX_CONFIG", os.Getenv("NIX_CONFIG")+"\n"+c.Settings)
	// Programs take the dirOf their folder, and copy it to the store: they must stay among their own.
	dir, mismatches := filepath.Join(t.TempDir(), strings.Repeat("up/", 10)), 0
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "outcome.nix", outcomeFunction)
	for batch := range slices.Chunk(programs, batchSize) {
		for i, program := range batch {
			write(t, dir, fmt.Sprintf("%d.nix", i), "lib: "+program)
		}
		ours := c.evaluator(t, dir)
		for i, want := range c.theirOutcomes(t, dir, len(batch)) {
			succeeded = append(succeeded, want != caught && want != failed && want != undecided)
			if got, _ := ours("hash", i); want == undecided {
				t.Logf("Nix gave no answer for %s", batch[i])
			} else if got != want {
				_, shown := ours("text", i)
				t.Errorf("%s\nfirn: %s\nNix:  %s", batch[i], shown, c.theirText(dir, i))
				if mismatches++; mismatches == maxMismatches {
					t.FailNow()
				}
			}
		}
	}
	return succeeded
}

func write(t *testing.T, dir, name, content string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (c Comparison) evaluator(t *testing.T, dir string) func(form string, program int) (outcome, shown string) {
	ev := builtins.NewEvaluator(builtins.Options{HashPrivateFiles: true})
	var lib eval.Value = eval.Null{}
	outcome, err := ev.Import(filepath.Join(dir, "outcome.nix"))
	if err == nil && c.OurLib != nil {
		lib, err = c.OurLib(ev)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(form string, program int) (string, string) {
		text, err := ev.ForceText(0, ev.Apply(outcome, lib, eval.NewString(form), eval.Int(program)))
		if err != nil {
			return failed, fmt.Sprintf("%v (catchable: %t)", err, eval.IsCatchable(err))
		}
		return text, text
	}
}

func (c Comparison) theirFunction(dir string) string {
	if c.TheirLib == "" {
		c.TheirLib = "null"
	}
	return fmt.Sprintf("import (/. + %q) (%s)", filepath.Join(dir, "outcome.nix"), c.TheirLib)
}

var reportedOutcome = regexp.MustCompile(`"#(\d+) (\w+)"`)

func (c Comparison) theirOutcomes(t *testing.T, dir string, n int) []string {
	outcomes := make([]string, n+1)
	for from := 0; outcomes[n] == ""; from++ {
		if from = c.runRepl(t, dir, from, outcomes); from < n {
			outcomes[from] = undecided
		}
	}
	return outcomes[:n]
}

// runRepl uses `nix repl` because, unlike nix-instantiate, it goes on after an error. It gives the
// number of the last program that it started.
func (c Comparison) runRepl(t *testing.T, dir string, from int, outcomes []string) int {
	var lines, log strings.Builder
	fmt.Fprintf(&lines, "r = let o = %s \"hash\"; in i: \"#${toString i} ${o i}\"\n", c.theirFunction(dir))
	for i := from; i < len(outcomes); i++ {
		fmt.Fprintf(&lines, "\"#${toString %d} %s\"\nr %d\n", i, failed, i)
	}
	repl := exec.Command(testenv.Tool(t, "nix"), "repl")
	repl.Stdin, repl.Stderr = strings.NewReader(lines.String()), &log
	repl.Env = append(os.Environ(), "HOME="+t.TempDir(), "NO_COLOR=1")
	output, err := repl.StdoutPipe()
	if err == nil {
		err = repl.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(6*patience, func() { _ = repl.Process.Kill() })
	defer watchdog.Stop()
	last := -1
	for scanner := bufio.NewScanner(output); scanner.Scan(); {
		if match := reportedOutcome.FindStringSubmatch(scanner.Text()); match != nil {
			last, _ = strconv.Atoi(match[1])
			outcomes[last] = match[2]
			watchdog.Reset(patience)
		}
	}
	if err := repl.Wait(); last < 0 {
		t.Fatalf("nix repl gave nothing (%v): %s", err, &log)
	}
	return last
}

func (c Comparison) theirText(dir string, program int) string {
	output, _ := exec.Command("nix-instantiate", "--eval", "--raw",
		"--expr", fmt.Sprintf(`%s "text" %d`, c.theirFunction(dir), program)).CombinedOutput()
	return string(output[max(0, strings.LastIndex(string(output), "error:")):])
}
