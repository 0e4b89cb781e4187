package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// checkout is a project in a temporary folder, for the tests that a script cannot express.
type checkout struct {
	t      testing.TB
	dir    string
	engine string
	env    []string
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
	stdout, stderr bytes.Buffer
}

// start starts a program in the project.
func (c *checkout) start(program string, args ...string) *running {
	c.t.Helper()
	r := &running{Cmd: exec.Command(program, args...)}
	r.Dir, r.Env, r.Stdout, r.Stderr = c.dir, c.env, &r.stdout, &r.stderr
	if err := r.Start(); err != nil {
		c.t.Fatal(err)
	}
	return r
}

func (r *running) wait() outcome {
	_ = r.Wait() // the exit code tells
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
