package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"firn/internal/testenv"
)

// cost is what one run of a command took, its own children included.
type cost struct {
	wall, cpu time.Duration
	megabytes float64
}

// medianCost runs a command several times.
func medianCost(c *checkout, runs int, program string, args ...string) cost {
	c.t.Helper()
	var walls, cpus []time.Duration
	peak := 0.0
	for range runs {
		started := time.Now()
		o := c.start(program, args...).wait()
		if o.code != 0 {
			c.t.Fatalf("%s %v: %s", program, args, o)
		}
		walls, cpus = append(walls, time.Since(started)), append(cpus, o.state.UserTime()+o.state.SystemTime())
		peak = max(peak, float64(o.state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	return cost{middle(walls), middle(cpus), peak}
}

func middle(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func (c cost) String() string {
	return fmt.Sprintf("%v, CPU %v, %.0f MB", c.wall.Round(time.Millisecond), c.cpu.Round(time.Millisecond), c.megabytes)
}

// BenchmarkContracts measures check and the language server on examples/aws, beside the engine.
func BenchmarkContracts(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads memory use as Linux reports it")
	}
	tofu := testenv.Tool(b, "tofu")
	testenv.Providers(b, "aws")
	runs := testenv.Count(b, "FIRN_TEST_RUNS", 3)
	ours := newCheckout(b, tofu, nil)
	if err := os.CopyFS(ours.dir, os.DirFS("../examples/aws")); err != nil {
		b.Fatal(err)
	}
	b.Logf("firn check, first run: %v", medianCost(ours, 1, "firn", "check"))
	theirs := newCheckout(b, tofu, map[string]string{"main.tf.json": ours.firn("export")})
	theirs.must(tofu, "init")

	check, validate := medianCost(ours, 21, "firn", "check"), medianCost(theirs, runs, tofu, "validate")
	b.Logf("firn check: %v; tofu validate: %v", check, validate)
	b.ReportMetric(float64(validate.wall)/float64(check.wall), "validate/check")
	b.ReportMetric(check.megabytes, "check-MB")

	text := ours.read("infra.nix")
	line := strings.Count(text[:strings.LastIndex(text, "}")], "\n")
	ours.write("infra.nix", text[:strings.LastIndex(text, "}")]+"\n}\n")
	e := newEditor(ours)
	e.open("infra.nix")
	e.await("infra.nix", "")
	typed := []string{"resource.aws_", "resource.aws_instance.other = { ", "output.other.value = resource.aws_instance.web."}
	times := make([][]time.Duration, len(typed))
	const edits = 10_000
	var memory []string
	for edit := 1; edit <= edits; edit++ {
		started := time.Now()
		// No two edits are alike, so that nothing kept by name or by text can stay small by luck.
		if len(e.offers("infra.nix", line, fmt.Sprintf("locals.n%d = 1; %s", edit, typed[edit%len(typed)]))) < 50 {
			b.Fatalf("too few completions after %q", typed[edit%len(typed)])
		}
		times[edit%len(typed)] = append(times[edit%len(typed)], time.Since(started))
		if edit%100 == 0 {
			e.setLine("infra.nix", uint32(line), fmt.Sprintf("resource.aws_vpc.other.n%d = 1;", edit))
			e.await("infra.nix", fmt.Sprintf(`no argument "n%d"`, edit))
		}
		if edit%1000 == 0 {
			memory = append(memory, strconv.Itoa(residentMegabytes(b, e.process.Process.Pid)))
		}
	}
	e.ok(e.server.Shutdown(b.Context()))
	e.ok(e.server.Exit(b.Context()))
	e.ok(e.process.Wait())
	b.Logf("the server and its evaluations: CPU %v for each edit", (e.process.ProcessState.UserTime()+e.process.ProcessState.SystemTime())/edits)
	schema := medianCost(theirs, runs, tofu, "providers", "schema", "-json")
	b.Logf("tofu providers schema -json: %v", schema)
	slowest := time.Duration(0)
	for i, text := range typed {
		b.Logf("edit and completion after %q: %v, the first %v", text, middle(times[i]), times[i][0])
		slowest = max(slowest, middle(times[i]))
	}
	b.ReportMetric(float64(schema.wall)/float64(slowest), "schema/completion")
	b.Logf("the server's MB after each 1,000 edits: %s", strings.Join(memory, " "))
}

func residentMegabytes(b *testing.B, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, resident int
	if _, scanErr := fmt.Sscan(string(status), &size, &resident); err != nil || scanErr != nil {
		b.Fatal(err, scanErr)
	}
	return resident * os.Getpagesize() >> 20
}
