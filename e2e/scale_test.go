package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"firn/internal/testenv"
)

// scaleProject is the same objects twice. In Nix each has a callback, because toUpper has no exact engine form.
type scaleProject struct {
	name     string
	sizes    []int
	nix, hcl func(n int) string
}

const (
	scaleNix = `{ resource, lib, tf, ... }:
let
  seed = resource.terraform_data.seed;
  item = late: i: { triggers.name = lib.toUpper "${late}-${toString i}"; };
  blocks = n: body: lib.listToAttrs (lib.genList (i: { name = "n${toString i}"; value = body i; }) n);
in
{ resource.terraform_data.seed.input = "seed"; %s }`
	seedHCL = "resource \"terraform_data\" \"seed\" { input = \"seed\" }\n"
	itemHCL = "resource \"null_resource\" %q {\n %s\n triggers = { name = upper(\"${%s}-%s\") }\n}\n"
)

var scaleProjects = []scaleProject{
	{"one-input", []int{1000, 10000}, func(n int) string {
		return fmt.Sprintf(`resource.null_resource.item = tf.count %d (item seed.output);`, n)
	}, func(n int) string {
		return fmt.Sprintf(itemHCL, "item", fmt.Sprint("count = ", n), "terraform_data.seed.output", "${count.index}")
	}},
	{"own-inputs", []int{1000}, func(n int) string {
		return fmt.Sprintf(`resource.null_resource.base = tf.count %d (item seed.output);
resource.null_resource.item = tf.count %[1]d (i: item (lib.elemAt resource.null_resource.base i).id i);`, n/2)
	}, func(n int) string {
		count := fmt.Sprint("count = ", n/2)
		return fmt.Sprintf(itemHCL, "base", count, "terraform_data.seed.output", "${count.index}") +
			fmt.Sprintf(itemHCL, "item", count, "null_resource.base[count.index].id", "${count.index}")
	}},
	{"own-blocks", []int{1000, 10000}, func(n int) string {
		return fmt.Sprintf(`resource.null_resource = blocks %d (item seed.output);`, n)
	}, func(n int) string {
		return blocksHCL(n, func(int) string { return "terraform_data.seed.output" })
	}},
	{"own-both", []int{1000, 10000}, func(n int) string { // ten layers, of which only the first can be batched
		return fmt.Sprintf(`resource.null_resource = blocks %d (i:
  item (if i < %d then seed.output else resource.null_resource."n${toString (i - %[2]d)}".id) i);`, n, n/10)
	}, func(n int) string {
		return blocksHCL(n, func(i int) string {
			if i < n/10 {
				return "terraform_data.seed.output"
			}
			return fmt.Sprintf("null_resource.n%d.id", i-n/10)
		})
	}},
}

func blocksHCL(n int, input func(i int) string) string {
	var blocks strings.Builder
	for i := range n {
		fmt.Fprintf(&blocks, itemHCL, fmt.Sprint("n", i), "", input(i), fmt.Sprint(i))
	}
	return blocks.String()
}

// BenchmarkScale runs firn and the engine alone, in turns, on the same objects.
func BenchmarkScale(b *testing.B) {
	engine := testenv.Tool(b, "tofu")
	testenv.Providers(b, "null")
	for _, project := range scaleProjects {
		for _, n := range project.sizes {
			b.Run(fmt.Sprintf("%s/%d", project.name, n), func(b *testing.B) {
				ours := newCheckout(b, engine, map[string]string{"infra.nix": fmt.Sprintf(scaleNix, project.nix(n))})
				peer := newCheckout(b, engine, map[string]string{"main.tf": seedHCL + project.hcl(n)})
				peer.env = append(peer.env, strings.Fields(os.Getenv("FIRN_TEST_PEER_ENV"))...)
				ours.firn("init")
				peer.must(engine, "init")
				phase := func(name string, fromNothing bool, args ...string) {
					b.Run(name, func(b *testing.B) {
						ours.t, peer.t = b, b
						if _, err := os.Stat(filepath.Join(ours.dir, "terraform.tfstate")); err != nil && !fromNothing {
							ours.firn("apply", "-auto-approve")
						}
						var firn, alone tally
						for b.Loop() {
							if fromNothing {
								os.Remove(filepath.Join(ours.dir, "terraform.tfstate"))
								os.Remove(filepath.Join(peer.dir, "terraform.tfstate"))
							} else { // an empty plan on firn's state shows that the objects are the same
								peer.write("terraform.tfstate", ours.read("terraform.tfstate"))
							}
							firn.add(ours, "firn", args)
							alone.add(peer, engine, args)
						}
						reportBeside(b, firn, alone)
					})
				}
				phase("first-plan", true, "plan")
				phase("apply", true, "apply", "-auto-approve")
				phase("unchanged-plan", false, "plan", "-detailed-exitcode")
			})
		}
	}
}

const readersNix = `{ resource, lib, ... }:
let
  costly = lib.foldl' (text: _: builtins.hashString "sha256" text) (lib.toUpper resource.terraform_data.seed.output) (lib.genList (i: i) 300000);
  reader = i: { name = "n${toString i}"; value.input = lib.toUpper "${costly}-${toString i}"; };
in
{ resource.terraform_data = { seed.input = "seed"; } // lib.listToAttrs (lib.genList reader %d); }`

// BenchmarkReaders plans one reader of a costly late value, and twenty, in turns.
func BenchmarkReaders(b *testing.B) {
	engine := testenv.Tool(b, "tofu")
	applied := func(readers int) *checkout {
		c := newCheckout(b, engine, map[string]string{"infra.nix": fmt.Sprintf(readersNix, readers)})
		c.firn("apply", "-auto-approve")
		return c
	}
	withOne, withTwenty := applied(1), applied(20)
	var one, twenty tally
	for b.Loop() {
		one.add(withOne, "firn", []string{"plan", "-detailed-exitcode"})
		twenty.add(withTwenty, "firn", []string{"plan", "-detailed-exitcode"})
	}
	report(b, map[string]time.Duration{"one-cpu-s": one.cpu, "twenty-cpu-s": twenty.cpu})
	b.ReportMetric(twenty.cpu.Seconds()/one.cpu.Seconds(), "ratio")
}

// tally adds up runs of a command. cpu includes its children; own and peakMB are its process alone.
type tally struct {
	wall, cpu, own time.Duration
	peakMB         float64
}

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+)`)

func (total *tally) add(c *checkout, program string, args []string) {
	started := time.Now()
	r := c.start(program, args...)
	var own time.Duration
	for proc := fmt.Sprintf("/proc/%d/", r.Process.Pid); !r.hasEnded(); time.Sleep(20 * time.Millisecond) {
		var user, system time.Duration // in hundredths of a second
		if stat, _ := os.ReadFile(proc + "stat"); len(stat) > 0 {
			_, _ = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
			own = (user + system) * 10 * time.Millisecond
		}
		status, _ := os.ReadFile(proc + "status")
		if m := peakMemory.FindSubmatch(status); m != nil {
			kB, _ := strconv.ParseFloat(string(m[1]), 64)
			total.peakMB = max(total.peakMB, kB/1024)
		}
	}
	o := r.wait()
	if o.code != 0 {
		c.t.Fatalf("%s %v: exit code %d\n%.2000s", program, args, o.code, o.stderr+o.stdout)
	}
	total.wall += time.Since(started)
	total.cpu += o.state.UserTime() + o.state.SystemTime()
	total.own += own
}

func reportBeside(b *testing.B, firn, alone tally) {
	report(b, map[string]time.Duration{
		"firn-s": firn.wall, "engine-s": alone.wall, "firn-cpu-s": firn.cpu, "engine-cpu-s": alone.cpu, "firn-own-cpu-s": firn.own,
	})
	b.ReportMetric(firn.peakMB, "firn-own-MB")
}

func report(b *testing.B, sums map[string]time.Duration) {
	b.ReportMetric(0, "ns/op")
	for unit, sum := range sums {
		b.ReportMetric(sum.Seconds()/float64(b.N), unit)
	}
}

// BenchmarkProviderPool plans examples/aws with the pool and without, where the engine starts the provider itself.
func BenchmarkProviderPool(b *testing.B) {
	c, _ := newAWSExample(b)
	c.firn("apply", "-auto-approve")
	for name, args := range map[string][]string{"unchanged": {"firn", "plan"}, "one-change": {"firn", "plan", "-var=ttl=60"}} {
		b.Run(name, func(b *testing.B) {
			var with, without tally
			for b.Loop() {
				with.add(c, "env", args)
				without.add(c, "env", append([]string{"FIRN_PROVIDER_POOL=0"}, args...))
			}
			report(b, map[string]time.Duration{"pool-s": with.wall, "pool-cpu-s": with.cpu, "no-pool-s": without.wall, "no-pool-cpu-s": without.cpu})
		})
	}
}
