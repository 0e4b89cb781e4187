package e2e

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"firn/internal/testenv"
)

// evaluationCost is the least of several runs, since other work on the machine only ever adds.
type evaluationCost struct{ cpuSeconds, wallSeconds, peakMiB float64 }

func (c *evaluationCost) measure(b *testing.B, command []string) (output string) {
	cmd, start := exec.CommandContext(b.Context(), command[0], command[1:]...), b.Elapsed()
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("%v: %v", command, err)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	run := evaluationCost{(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), (b.Elapsed() - start).Seconds(), peak}
	if c.peakMiB == 0 {
		*c = run
	}
	*c = evaluationCost{min(c.cpuSeconds, run.cpuSeconds), min(c.wallSeconds, run.wallSeconds), min(c.peakMiB, run.peakMiB)}
	return string(out)
}

// buildCommand builds firn, since the test binary is not built as the command is.
func buildCommand(b *testing.B) string {
	firn := filepath.Join(b.TempDir(), "firn")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", firn, "../cmd/firn").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return firn
}

// evaluateInTurn runs `firn eval` and nix-instantiate with the same arguments, and checks that they print the same.
func evaluateInTurn(b *testing.B, firn string, args ...string) (ours, theirs evaluationCost) {
	nix, args := testenv.Tool(b, "nix-instantiate"), append([]string{"--eval", "--strict"}, args...)
	for b.Loop() {
		if got, want := ours.measure(b, append([]string{firn, "eval"}, args...)), theirs.measure(b, append([]string{nix}, args...)); got != want {
			b.Fatalf("firn prints %s, and Nix %s", got, want)
		}
	}
	reportCosts(b, ours, theirs)
	return ours, theirs
}

func reportCosts(b *testing.B, ours, theirs evaluationCost) {
	b.ReportMetric(0, "ns/op")
	for program, cost := range map[string]evaluationCost{"firn": ours, "nix": theirs} {
		b.ReportMetric(cost.cpuSeconds, "cpu-s-"+program)
		b.ReportMetric(cost.wallSeconds, "wall-s-"+program)
		b.ReportMetric(cost.peakMiB, "MiB-"+program)
	}
}

// BenchmarkEvaluator runs the programs in testdata/evaluator. See docs/benchmarks/evaluator.md.
func BenchmarkEvaluator(b *testing.B) {
	libDir := os.Getenv("FIRN_TEST_NIXPKGS_LIB")
	if libDir == "" {
		b.Skip("FIRN_TEST_NIXPKGS_LIB must name the lib folder of nixpkgs")
	}
	firn := buildCommand(b)
	cpuMean, wallMean, cases := 1.0, 1.0, 0.0
	for _, c := range []struct {
		name  string
		sizes []int // the last counts towards the mean
	}{
		{"misc", []int{1}},
		{"modules", []int{1000, 10_000}},
		{"updates", []int{10_000, 100_000}},
		{"strings", []int{10_000, 100_000}},
		{"recursion", []int{500_000, 5_000_000}},
	} {
		var ours, theirs evaluationCost
		for _, n := range c.sizes {
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				ours, theirs = evaluateInTurn(b, firn, "testdata/evaluator/"+c.name+".nix", "--argstr", "libDir", libDir, "--arg", "n", strconv.Itoa(n))
			})
		}
		if ours.peakMiB > 0 {
			cpuMean, wallMean, cases = cpuMean*ours.cpuSeconds/theirs.cpuSeconds, wallMean*ours.wallSeconds/theirs.wallSeconds, cases+1
		}
	}
	fmt.Printf("geometric mean of firn's time over Nix's: %.2f in CPU time, %.2f in wall time\n", math.Pow(cpuMean, 1/cases), math.Pow(wallMean, 1/cases))
}

// BenchmarkNixpkgs computes the derivation paths of NixOS systems and of packages.
func BenchmarkNixpkgs(b *testing.B) {
	nixpkgs := os.Getenv("FIRN_TEST_NIXPKGS")
	if nixpkgs == "" {
		b.Skip("FIRN_TEST_NIXPKGS must name a checkout of nixpkgs")
	}
	firn := buildCommand(b)
	for _, c := range []struct {
		name string
		n    int
	}{{"systems", 1}, {"systems", 3}, {"systems", 10}, {"packages", 260}, {"packages", 2000}} {
		b.Run(fmt.Sprintf("%s-%d", c.name, c.n), func(b *testing.B) {
			evaluateInTurn(b, firn, "testdata/evaluator/nixpkgs/"+c.name+".nix", "--argstr", "nixpkgs", nixpkgs, "--arg", "n", strconv.Itoa(c.n))
		})
	}
	b.Run("hosts-10", func(b *testing.B) { checkHostsInTurn(b, firn, nixpkgs, 10) })
}

// checkHostsInTurn sets `firn check` on a project with n hosts, and with no cache, beside nix-instantiate on their systems.
func checkHostsInTurn(b *testing.B, firn, nixpkgs string, n int) {
	const folder = "testdata/evaluator/nixpkgs"
	nix := testenv.Tool(b, "nix-instantiate")
	var ours, theirs evaluationCost
	for b.Loop() {
		dir := b.TempDir()
		project := fmt.Sprintf(`{ nix, ... }: { resource.terraform_data.hosts.input = builtins.genList (index:
			(nix.nixos { file = ./systems/system.nix; specialArgs = { inherit index; nixpkgs = %q; }; }).toplevel) %d; }`, nixpkgs, n)
		if err := errors.Join(os.CopyFS(filepath.Join(dir, "systems"), os.DirFS(folder)), os.WriteFile(filepath.Join(dir, "infra.nix"), []byte(project), 0o600)); err != nil {
			b.Fatal(err)
		}
		verdict := ours.measure(b, []string{firn, "-chdir=" + dir, "check"})
		if previews, _ := filepath.Glob(filepath.Join(dir, ".firn", ".check", "previews", "*")); len(previews) != n || strings.TrimSpace(verdict) != "The configuration is valid." {
			b.Fatalf("firn made %d previews, and said %q", len(previews), verdict)
		}
		theirs.measure(b, []string{nix, "--eval", "--strict", folder + "/systems.nix", "--argstr", "nixpkgs", nixpkgs, "--arg", "n", strconv.Itoa(n)})
	}
	reportCosts(b, ours, theirs)
}
