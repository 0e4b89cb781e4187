package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"firn/internal/testenv"
)

// crashProject takes two rounds, and calls back in each. Its files in $WORLD are the real objects.
const crashProject = `{ resource, var, lib, tf, ... }:
let
  seed = resource.terraform_data.seed.output;
  file = name: content: { filename = "${var.world}/${name}"; inherit content; };
in
{
  imports = [ ./backend.nix ];
  variable.world.type = "string";
  resource.terraform_data.seed = { input = "a,b,c,d"; provisioner.local-exec.command = "sleep 0.1"; };
  resource.local_file.first = file "first" "first";
  resource.local_file.loud = file "loud" (lib.toUpper seed);
  resource.terraform_data.slow = tf.forEach (lib.splitString "," seed) (name: _: {
    input = name;
    provisioner.local-exec.command = "sleep 0.1";
  });
  resource.local_file.word = tf.forEach (lib.splitString "," seed) (name: _:
    file name (lib.toUpper resource.terraform_data.slow.${name}.output));
}`

var crashWorld = map[string]string{"first": "first", "loud": "A,B,C,D", "a": "A", "b": "B", "c": "C", "d": "D"}

// crash is one apply that meets one fault.
type crash struct {
	*checkout
	world    string
	apply    *running
	database *testenv.Postgres
	orphans  []process // what was running when firn was killed
}

type fault struct {
	name     string
	prepare  func(*crash)      // optional
	strike   func(*crash) bool // reports whether its target was there
	repair   func(*crash)      // optional
	says     string            // a pattern for what happened, and then what to do
	keepsAll bool              // every real object must be in the state
}

const filler = "filler"

// progressLine is in the lines that begin and end the creation of an object.
const progressLine = ": Creat"

var faults = []fault{
	{name: "kill firn", keepsAll: true, strike: func(c *crash) bool {
		_ = c.apply.Process.Signal(syscall.SIGSTOP) // so that it starts nothing after the list is made
		c.orphans = c.descendants()
		return c.apply.Process.Kill() == nil
	}},
	{name: "interrupt", keepsAll: true, says: `(?s)interrupted.*Run the command again`, strike: func(c *crash) bool {
		return c.apply.Process.Signal(os.Interrupt) == nil
	}},
	{name: "interrupt twice", keepsAll: true, says: `(?s)interrupted.*Run the command again`, strike: func(c *crash) bool {
		hit := c.apply.Process.Signal(os.Interrupt) == nil
		time.Sleep(10 * time.Millisecond)
		_ = c.apply.Process.Signal(os.Interrupt)
		return hit
	}},
	{name: "kill the engine", says: `(?s)ended abruptly.*Run `, strike: func(c *crash) bool { return c.killDescendant(c.engine) }},
	{name: "kill a provider", says: `(?si)(plugin|provider).*run (it|the command) again`, strike: func(c *crash) bool {
		return c.killDescendant("terraform-provider-local")
	}},
	{
		name: "fill the disk", keepsAll: true, says: `(?si)no space left.*free`, prepare: (*crash).moveToSmallDisk,
		strike: func(c *crash) bool {
			return errors.Is(os.WriteFile(filepath.Join(c.dir, filler), make([]byte, 2*smallDisk), 0o600), syscall.ENOSPC)
		},
		repair: func(c *crash) { os.Remove(filepath.Join(c.dir, filler)) },
	},
	{
		name: "stop the backend", keepsAll: true, says: `(?si)(connect|EOF|terminat|pipe).*(state push|can be reached|run it again)`,
		prepare: func(c *crash) {
			c.database = testenv.PostgreSQL(c.t)
			c.env = append(c.env, "PG_CONN_STR="+c.database.URL())
			c.write("backend.nix", `{ terraform.backend.pg.schema_name = "states"; }`)
		},
		strike: func(c *crash) bool { c.database.Stop(); return true },
		repair: func(c *crash) { c.database.Start() },
	},
}

// TestCrashes meets each fault once. FIRN_TEST_CRASHES=200 runs that many, each with its own seed.
func TestCrashes(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "local")
	// How much a whole apply prints, and how long it takes, are the scale for the moments.
	clean := newCrash(t, "tofu")
	started := time.Now()
	steps := strings.Count(clean.firn("apply", "-auto-approve"), progressLine)
	duration := time.Since(started)

	for seed := range testenv.Count(t, "FIRN_TEST_CRASHES", len(faults)) {
		f, engine := faults[seed%len(faults)], testenv.Engines[seed%len(testenv.Engines)]
		t.Run(fmt.Sprintf("%d %s %s", seed, f.name, engine), func(t *testing.T) {
			t.Parallel()
			c, random := newCrash(t, engine), rand.New(rand.NewPCG(uint64(seed), 0))
			if f.prepare != nil {
				f.prepare(c)
			}
			c.apply = c.start("firn", "apply", "-auto-approve", "-parallelism=2")
			// Most of an apply's time is planning. So the first fault of each kind, and half of the
			// others, follow a progress line, and hit the engine while it changes objects.
			if seed >= len(faults) && random.IntN(2) == 0 {
				time.Sleep(time.Duration(random.Int64N(int64(duration))))
			} else {
				c.apply.await(t, progressLine, 1+random.IntN(steps))
			}
			for !c.apply.hasEnded() && !f.strike(c) {
				time.Sleep(5 * time.Millisecond)
			}
			c.recoverFrom(f)
		})
	}
}

func newCrash(t *testing.T, engine string) *crash {
	c := &crash{world: t.TempDir()}
	c.checkout = newCheckout(t, testenv.Tool(t, engine), map[string]string{"infra.nix": crashProject, "backend.nix": "{ }"})
	c.env = append(c.env, "TF_VAR_world="+c.world, "TMPDIR="+home)
	return c
}

var rescuedState = regexp.MustCompile(`It is in (\S+) now`)

// recoverFrom does what the message says, and checks that the next apply converges.
func (c *crash) recoverFrom(f fault) {
	o := c.apply.wait()
	c.t.Logf("exit code %d\n%s", o.code, o.stderr)
	// A signal may come before firn has begun, and any fault after it is done.
	if o.code != 0 && (o.code > 0 || o.String() != "") && !regexp.MustCompile(f.says).MatchString(o.stderr) {
		c.t.Errorf("the message does not match %s", f.says)
	}
	for _, orphan := range c.orphans {
		eventually(c.t, orphan.command+" to end", func() bool {
			return !slices.ContainsFunc(c.processes(), func(p process) bool { return p.pid == orphan.pid })
		})
	}
	if f.repair != nil {
		f.repair(c)
	}
	if rescued := rescuedState.FindStringSubmatch(o.stderr); rescued != nil {
		c.must("cp", rescued[1], "terraform.tfstate")
	} else if strings.Contains(o.stderr, "firn state push errored.tfstate") {
		wantText(c.t, c.try("plan").stderr, "could not save its state")
		c.firn("state", "push", "errored.tfstate")
	}
	if made, _ := filepath.Glob(filepath.Join(c.world, "*")); f.keepsAll && len(made) > 0 {
		wantText(c.t, c.firn("state", "pull"), made...)
	}
	c.firn("apply", "-auto-approve")
	for name, want := range crashWorld {
		if got, err := os.ReadFile(filepath.Join(c.world, name)); string(got) != want {
			c.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	c.firn("plan", "-detailed-exitcode")
}

const smallDisk = 1 << 20

// moveToSmallDisk mounts a file system of its own over the project, so that only that is filled.
func (c *crash) moveToSmallDisk() {
	if exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("size=", smallDisk), "tmpfs", c.dir).Run() != nil {
		testenv.Missing(c.t, "the right to mount a tmpfs")
	}
	c.t.Cleanup(func() { _ = exec.Command("umount", "-l", c.dir).Run() })
	c.write("infra.nix", crashProject)
	c.write("backend.nix", "{ }")
}

type process struct {
	pid, parent int
	command     string
}

// processes lists those that are alive.
func (c *crash) processes() []process {
	output, err := exec.Command("ps", "-Aww", "-o", "pid=,ppid=,stat=,args=").Output()
	if err != nil {
		c.t.Fatal(err)
	}
	var all []process
	for line := range bytes.Lines(output) {
		var p process
		var status string
		if _, err := fmt.Sscan(string(line), &p.pid, &p.parent, &status, &p.command); err == nil && status[0] != 'Z' {
			all = append(all, p)
		}
	}
	return all
}

// descendants lists the processes below the firn that this test started.
func (c *crash) descendants() []process {
	all, found := c.processes(), []process{{pid: c.apply.Process.Pid}}
	for i := 0; i < len(found); i++ {
		for _, p := range all {
			if p.parent == found[i].pid {
				found = append(found, p)
			}
		}
	}
	return found[1:]
}

func (c *crash) killDescendant(program string) bool {
	for _, p := range c.descendants() {
		if strings.Contains(p.command, program) {
			return syscall.Kill(p.pid, syscall.SIGKILL) == nil
		}
	}
	return false
}
