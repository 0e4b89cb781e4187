// Package nixtest makes random Nix programs, and compares what firn and the real Nix make of them.
package nixtest

import (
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

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/testenv"
)

//go:embed outcome.nix
var outcomeFunction string

// The outcomes of a program, apart from the hash of its value.
const (
	caught = "caught" // an error that tryEval catches
	failed = "failed" // any other
)

const (
	batchSize     = 500
	maxMismatches = 25
)

// Comparison says what programs see as `lib`, which is null unless these are set.
type Comparison struct {
	OurLib   func(*eval.Evaluator) (eval.Value, error)
	TheirLib string // an expression
}

// Run requires that each program gives the same value as in Nix, with the same contexts, or fails
// as it does there. It tells which programs gave a value.
func (c Comparison) Run(t *testing.T, programs []string) (succeeded []bool) {
	t.Helper()
	testenv.NixStore(t)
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
			succeeded = append(succeeded, want != caught && want != failed)
			if got, _ := ours("hash", i); got != want {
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

// theirOutcomes uses `nix repl`: unlike nix-instantiate, it goes on after an error.
func (c Comparison) theirOutcomes(t *testing.T, dir string, n int) []string {
	var lines strings.Builder
	fmt.Fprintf(&lines, "r = let o = %s \"hash\"; in i: \"#${toString i} ${o i}\"\n", c.theirFunction(dir))
	for i := range n {
		fmt.Fprintf(&lines, "r %d\n", i)
	}
	fmt.Fprintf(&lines, "\"#${toString %d} end\"\n", n)
	repl := exec.Command(testenv.Tool(t, "nix"), "--extra-experimental-features", "nix-command flakes", "repl")
	repl.Stdin, repl.Env = strings.NewReader(lines.String()), append(os.Environ(), "HOME="+t.TempDir(), "NO_COLOR=1")
	output, err := repl.Output()
	outcomes := slices.Repeat([]string{failed}, n+1)
	last := -1
	for _, match := range reportedOutcome.FindAllSubmatch(output, -1) {
		last, _ = strconv.Atoi(string(match[1]))
		outcomes[last] = string(match[2])
	}
	if last != n {
		next, _ := os.ReadFile(filepath.Join(dir, fmt.Sprintf("%d.nix", last+1)))
		t.Fatalf("nix repl ended (%v) at or after:\n%s", err, next)
	}
	return outcomes[:n]
}

func (c Comparison) theirText(dir string, program int) string {
	output, _ := exec.Command("nix-instantiate", "--eval", "--raw", "--extra-experimental-features", "flakes",
		"--expr", fmt.Sprintf(`%s "text" %d`, c.theirFunction(dir), program)).CombinedOutput()
	return string(output[max(0, strings.LastIndex(string(output), "error:")):])
}
