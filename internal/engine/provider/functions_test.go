package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/testenv"
)

const requireProvider = `
terraform {
  required_providers {
    firn = { source = "` + Source + `" }
  }
}
`

// project is a folder in which a real engine runs against a Server.
type project struct {
	t           testing.TB
	engine, dir string
	server      *Server
}

func newProject(t testing.TB, engine string) *project {
	server, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return &project{t: t, engine: engine, dir: t.TempDir(), server: server}
}

func onEachEngine(t *testing.T, test func(t *testing.T, p *project)) {
	testenv.EachEngine(t, func(t *testing.T, engine string) { test(t, newProject(t, engine)) })
}

func (p *project) write(config string) {
	if err := os.WriteFile(filepath.Join(p.dir, "main.tf"), []byte(requireProvider+config), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Tool(p.t, p.engine), args...)
	cmd.Dir = p.dir
	cmd.Env = slices.Concat(os.Environ(), p.server.Env(), []string{"CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color"})
	return cmd
}

// try gives the engine's output with its line wrapping undone.
func (p *project) try(args ...string) (string, error) {
	out, err := p.command(args...).CombinedOutput()
	return strings.Join(strings.Fields(string(out)), " "), err
}

func (p *project) run(args ...string) string {
	p.t.Helper()
	out, err := p.try(args...)
	if err != nil {
		p.t.Fatalf("%s %v: %v\n%s", p.engine, args, err, out)
	}
	return out
}

func (p *project) fail(args ...string) string {
	p.t.Helper()
	out, err := p.try(args...)
	if err == nil {
		p.t.Fatalf("%s %v succeeded:\n%s", p.engine, args, out)
	}
	return out
}

func mustContain(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// echo answers each call with its arguments, and remembers the last ones for each key.
type echo struct {
	mu   sync.Mutex
	last map[string]cty.Value
}

func (e *echo) handle(_ context.Context, _, key string, args cty.Value) (cty.Value, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.last[key] = args
	return args, nil
}

func (e *echo) got(key string) cty.Value {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.last[key]
}

func TestArgumentsAndResultsCrossUnchanged(t *testing.T) {
	onEachEngine(t, func(t *testing.T, p *project) {
		e := &echo{last: map[string]cty.Value{}}
		p.server.SetHandler(e.handle)
		large := strings.Repeat("0123456789abcdef", 5<<16) // past gRPC's default limit of 4 MiB
		if err := os.WriteFile(filepath.Join(p.dir, "large"), []byte(large), 0o600); err != nil {
			t.Fatal(err)
		}
		p.write(`
resource "terraform_data" "late" { input = "x" }
resource "terraform_data" "observer" {
  count = length([provider::firn::observe("observed", [terraform_data.late.id, "early"])]) - 1
}
locals {
  numbers = [9007199254740993, -9223372036854775808, 123456789012345678901234567890, 0.1, 1.5]
}
output "partly" { value = provider::firn::eval("partly", [{ early = "known", late = terraform_data.late.id }])[0].early }
output "unknown" { value = provider::firn::eval("unknown", terraform_data.late.output) }
output "nulls" { value = jsonencode(provider::firn::eval("nulls", [null, tostring(null)])) }
output "exact" { value = provider::firn::eval("numbers", local.numbers) == local.numbers }
output "large" { value = provider::firn::eval("large", [file("large")])[0] == file("large") }
output "marked" { value = nonsensitive(issensitive(provider::firn::eval("marked", [sensitive("s")]))) }
`)
		mustContain(t, p.run("plan", "-out=plan"), `partly = "known"`, "unknown = (known after apply)",
			"nulls = jsonencode( [ + null, + null, ] )", "exact = true", "large = true", "marked = true", "1 to add")
		if got := e.got("unknown"); got.IsKnown() {
			t.Errorf("a wholly unknown argument arrived as %#v", got)
		}
		if got := e.got("observed").AsValueSlice(); got[0].IsKnown() || got[1].AsString() != "early" {
			t.Errorf("a partly known argument arrived as %#v", got)
		}
		if got := e.got("numbers").AsValueSlice()[0].AsBigFloat().Text('f', -1); got != "9007199254740993" {
			t.Errorf("2^53+1 arrived as %s", got)
		}
		if got := e.got("marked"); !got.RawEquals(cty.TupleVal([]cty.Value{cty.StringVal("s")})) {
			t.Errorf("a sensitive argument arrived as %#v", got)
		}

		mustContain(t, p.run("apply", "plan"), `unknown = "x"`)
		state, err := os.ReadFile(filepath.Join(p.dir, "terraform.tfstate"))
		if err != nil || strings.Contains(string(state), "firn") {
			t.Errorf("the state mentions the provider (%v):\n%s", err, state)
		}
	})
}

func TestABareTextArrivesAsOneInput(t *testing.T) {
	onEachEngine(t, func(t *testing.T, p *project) {
		e := &echo{last: map[string]cty.Value{}}
		p.server.SetHandler(e.handle)
		p.write(`
resource "terraform_data" "late" {}
output "word" { value = provider::firn::eval_text("word", "é") }
output "empty" { value = provider::firn::eval_text("empty", "") }
output "null" { value = provider::firn::eval_text("null", tostring(null)) }
output "late" { value = provider::firn::eval_text("late", terraform_data.late.id) }
`)
		mustContain(t, p.run("plan"), "late = (known after apply)")
		for key, text := range map[string]cty.Value{"word": cty.StringVal("é"), "empty": cty.StringVal(""), "null": cty.NullVal(cty.String)} {
			if got := e.got(key); !got.RawEquals(cty.TupleVal([]cty.Value{cty.TupleVal([]cty.Value{text, cty.False})})) {
				t.Errorf("%s arrived as %#v", key, got)
			}
		}
		if got := e.got("late"); got != cty.NilVal {
			t.Errorf("an unknown text was sent, as %#v", got)
		}
	})
}

func TestAFailedCallFailsOnlyItsObject(t *testing.T) {
	onEachEngine(t, func(t *testing.T, p *project) {
		p.server.SetHandler(func(_ context.Context, _, key string, args cty.Value) (cty.Value, error) {
			switch {
			case !args.IsWhollyKnown():
				return cty.DynamicVal, nil
			case key == "error":
				return cty.NilVal, errors.New("no such \xff thing")
			case key == "panic":
				panic("hunter2")
			}
			return cty.StringVal("fine"), nil
		})
		p.write(`
resource "terraform_data" "late" {}
resource "terraform_data" "each" {
  for_each = toset(["error", "panic", "fine"])
  input    = provider::firn::eval(each.key, [terraform_data.late.id])
}`)
		out := p.fail("apply", "-auto-approve")
		mustContain(t, out, "no such \uFFFD thing", "firn has a bug", `each["fine"]: Creation complete`)
		if strings.Contains(out, "hunter2") {
			t.Errorf("the value of a panic was shown:\n%s", out)
		}
	})
}

func TestCallsAreStillAnsweredAfterAnInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	server, err := Start(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	server.SetHandler(func(ctx context.Context, _, _ string, _ cty.Value) (cty.Value, error) {
		return cty.BoolVal(ctx.Err() != nil), nil
	})
	interrupt()
	p := &project{t: t, engine: "tofu", dir: t.TempDir(), server: server}
	p.write(`output "interrupted" { value = provider::firn::eval("k", []) }`)
	mustContain(t, p.run("plan"), "interrupted = true")
}

func TestEnvKeepsTheUsersAttachedProviders(t *testing.T) {
	t.Setenv(reattachVariable, `{"example.com/a/b":{"Pid":7}}`)
	mustContain(t, newProject(t, "").server.Env()[0], `"example.com/a/b":{"Pid":7}`, Source)

	t.Setenv(reattachVariable, "nonsense")
	if _, err := Start(t.Context()); err == nil || !strings.Contains(err.Error(), reattachVariable) {
		t.Errorf("got %v for a value that is not JSON", err)
	}
}

func TestALongTemporaryFolderStillGivesASocket(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	if err := os.Mkdir(long, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", long)
	server := newProject(t, "").server
	if info, err := os.Stat(server.dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder: %v, %v", info, err)
	}
}

// BenchmarkPlan plans the same 1,000 objects with a callback in each, and with a built-in function.
func BenchmarkPlan(b *testing.B) {
	for _, value := range []struct{ name, format string }{
		{"native", `element([var.x, "k%d"], 0)`},
		{"callback", `provider::firn::eval("k%d", [var.x])[0]`},
	} {
		b.Run(value.name, func(b *testing.B) {
			p := newProject(b, "tofu")
			p.server.SetHandler((&echo{last: map[string]cty.Value{}}).handle)
			var config strings.Builder
			config.WriteString(`variable "x" { default = "x" }` + "\n")
			for i := range 1000 {
				fmt.Fprintf(&config, `resource "terraform_data" "r%d" { input = `+value.format+" }\n", i, i)
			}
			p.write(config.String())
			var engineCPU time.Duration
			for b.Loop() {
				plan := p.command("plan", "-json")
				if err := plan.Run(); err != nil {
					b.Fatal(err)
				}
				engineCPU += plan.ProcessState.UserTime() + plan.ProcessState.SystemTime()
			}
			b.ReportMetric(engineCPU.Seconds()/float64(b.N), "engine-cpu-s/op")
		})
	}
}
