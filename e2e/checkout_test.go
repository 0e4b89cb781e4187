package e2e

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// checkout is a project in a temporary folder, for the tests that a script cannot express.
type checkout struct {
	t      testing.TB
	dir    string
	engine string
	env    []string
	stdin  io.Reader
}

// newCheckout writes files, given by their relative names, into a new folder.
func newCheckout(t testing.TB, engine string, files map[string]string) *checkout {
	t.Helper()
	c := &checkout{t: t, dir: t.TempDir(), engine: engine, env: environment(engine)}
	for name, content := range files {
		c.write(name, content)
	}
	return c
}

func (c *checkout) write(name, content string) {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func (c *checkout) read(name string) string {
	c.t.Helper()
	content, err := os.ReadFile(filepath.Join(c.dir, name))
	if err != nil {
		c.t.Fatal(err)
	}
	return string(content)
}

// outcome is what a command that has ended left behind.
type outcome struct {
	stdout, stderr string
	code           int
	state          *os.ProcessState
}

func (o outcome) String() string { return o.stdout + o.stderr }

// running is a command that has been started.
type running struct {
	*exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(chunk []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(chunk)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// start starts a program in the project.
func (c *checkout) start(program string, args ...string) *running {
	c.t.Helper()
	r := &running{Cmd: exec.Command(program, args...), ended: make(chan struct{})}
	r.Dir, r.Env, r.Stdin, r.Stdout, r.Stderr = c.dir, c.env, c.stdin, &r.stdout, &r.stderr
	if err := r.Start(); err != nil {
		c.t.Fatal(err)
	}
	go func() {
		_ = r.Wait() // the exit code tells
		close(r.ended)
	}()
	c.t.Cleanup(func() { // for a test that fails halfway
		_ = r.Process.Signal(os.Interrupt)
		<-r.ended
	})
	return r
}

func (r *running) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// await waits until the command has printed a text n times.
func (r *running) await(t testing.TB, text string, n int) {
	t.Helper()
	eventually(t, text, func() bool {
		ended, output := r.hasEnded(), r.stdout.String()+r.stderr.String()
		seen := strings.Count(output, text) >= n
		if ended && !seen {
			t.Fatalf("it ended before it had printed %q %d times:\n%s", text, n, output)
		}
		return seen
	})
}

func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func (r *running) wait() outcome {
	<-r.ended
	return outcome{r.stdout.String(), r.stderr.String(), r.ProcessState.ExitCode(), r.ProcessState}
}

// try runs firn, which may fail.
func (c *checkout) try(args ...string) outcome {
	c.t.Helper()
	return c.start("firn", args...).wait()
}

// must runs a program that must succeed, and gives its standard output.
func (c *checkout) must(program string, args ...string) string {
	c.t.Helper()
	o := c.start(program, args...).wait()
	if o.code != 0 {
		c.t.Fatalf("%s %s: exit code %d\n%s", program, strings.Join(args, " "), o.code, o)
	}
	return o.stdout
}

// firn runs firn, which must succeed, and gives its standard output.
func (c *checkout) firn(args ...string) string {
	c.t.Helper()
	return c.must("firn", args...)
}

func wantText(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}
