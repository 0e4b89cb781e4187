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

// The same objects twice. In Nix each has a callback, because toUpper has no exact engine form.
const (
	scaleNix = `{ resource, lib, tf, ... }:
{
  resource.terraform_data.seed.input = "seed";
  resource.null_resource.item = tf.count %d (i: {
    triggers = { name = lib.toUpper "${resource.terraform_data.seed.output}-${toString i}"; };
  });
}`
	scaleHCL = `resource "terraform_data" "seed" { input = "seed" }
resource "null_resource" "item" {
  count = %d
  triggers = { name = upper("${terraform_data.seed.output}-${count.index}") }
}`
)

// BenchmarkScale runs firn and the engine alone, in turns, on the same objects.
func BenchmarkScale(b *testing.B) {
	engine := testenv.Tool(b, "tofu")
	testenv.Providers(b, "null")
	for _, n := range []int{1000, 10000} {
		for _, phase := range []string{"first-plan", "unchanged-plan", "apply"} {
			b.Run(fmt.Sprintf("%d/%s", n, phase), func(b *testing.B) {
				ours := newCheckout(b, engine, map[string]string{"infra.nix": fmt.Sprintf(scaleNix, n)})
				peer := newCheckout(b, engine, map[string]string{"main.tf": fmt.Sprintf(scaleHCL, n)})
				ours.firn("init")
				peer.must(engine, "init")
				args := []string{"plan"}
				switch phase {
				case "apply":
					args = []string{"apply", "-auto-approve"}
				case "unchanged-plan":
					args = append(args, "-detailed-exitcode")
					state := appliedState(b, engine, n)
					ours.write("terraform.tfstate", state)
					peer.write("terraform.tfstate", state)
				}
				var firn, alone, tuned tally
				for b.Loop() {
					firn.add(ours, "firn", args)
					alone.add(peer, engine, args)
					if phase != "apply" { // firn plans with this setting, so the engine gets a turn with it too
						tuned.add(peer, "env", append([]string{"GOGC=400", engine}, args...))
					} else {
						os.Remove(filepath.Join(ours.dir, "terraform.tfstate"))
						os.Remove(filepath.Join(peer.dir, "terraform.tfstate"))
					}
				}
				reportBeside(b, firn, alone)
				if phase != "apply" {
					report(b, map[string]time.Duration{"tuned-s": tuned.wall, "tuned-cpu-s": tuned.cpu})
				}
			})
		}
	}
}

// appliedState is the state of n objects. It is multiplied from one, as the engine's apply takes quadratic time.
func appliedState(b *testing.B, engine string, n int) string {
	one := newCheckout(b, engine, map[string]string{"main.tf": fmt.Sprintf(scaleHCL, 1)})
	one.must(engine, "init")
	one.must(engine, "apply", "-auto-approve")
	state := one.must(engine, "state", "pull")
	instance := regexp.MustCompile(`\{"index_key":0.*?"dependencies":\[.*?\]\}`).FindString(state)
	instances := make([]string, n)
	for i := range instances {
		instances[i] = strings.NewReplacer(`"index_key":0`, fmt.Sprintf(`"index_key":%d`, i), "SEED-0", fmt.Sprint("SEED-", i)).Replace(instance)
	}
	return strings.Replace(state, instance, strings.Join(instances, ","), 1)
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
