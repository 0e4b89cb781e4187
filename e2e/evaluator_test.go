package e2e

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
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

// BenchmarkEvaluator runs `firn eval` and nix-instantiate in turn on testdata/evaluator, and checks
// that they print the same. See docs/benchmarks/evaluator.md.
func BenchmarkEvaluator(b *testing.B) {
	nix, libDir := testenv.Tool(b, "nix-instantiate"), os.Getenv("FIRN_TEST_NIXPKGS_LIB")
	if libDir == "" {
		b.Skip("FIRN_TEST_NIXPKGS_LIB must name the lib folder of nixpkgs")
	}
	// The test binary is not built as the command is.
	firn := filepath.Join(b.TempDir(), "firn")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", firn, "../cmd/firn").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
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
			args := []string{"--eval", "--strict", "testdata/evaluator/" + c.name + ".nix", "--argstr", "libDir", libDir, "--arg", "n", strconv.Itoa(n)}
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				ours, theirs = evaluationCost{}, evaluationCost{}
				for b.Loop() {
					if got, want := ours.measure(b, append([]string{firn, "eval"}, args...)), theirs.measure(b, append([]string{nix}, args...)); got != want {
						b.Fatalf("firn prints %s, and Nix %s", got, want)
					}
				}
				b.ReportMetric(0, "ns/op")
				for program, cost := range map[string]evaluationCost{"firn": ours, "nix": theirs} {
					b.ReportMetric(cost.cpuSeconds, "cpu-s-"+program)
					b.ReportMetric(cost.wallSeconds, "wall-s-"+program)
					b.ReportMetric(cost.peakMiB, "MiB-"+program)
				}
			})
		}
		if ours.peakMiB > 0 {
			cpuMean, wallMean, cases = cpuMean*ours.cpuSeconds/theirs.cpuSeconds, wallMean*ours.wallSeconds/theirs.wallSeconds, cases+1
		}
	}
	fmt.Printf("geometric mean of firn's time over Nix's: %.2f in CPU time, %.2f in wall time\n", math.Pow(cpuMean, 1/cases), math.Pow(wallMean, 1/cases))
}
