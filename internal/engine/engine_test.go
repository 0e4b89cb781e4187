package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/testenv"
)

func newSession(t *testing.T, program, configuration string) *Session {
	t.Helper()
	t.Setenv("FIRN_ENGINE", program)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("CHECKPOINT_DISABLE", "1")
	found, err := Find(t.Context(), nil)
	must(t, err)
	s := &Session{Engine: found, Dir: t.TempDir()}
	configure(t, s, configuration)
	return s
}

func configure(t *testing.T, s *Session, configuration string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.Dir, "main.tf"), []byte(configuration), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func plan(t *testing.T, s *Session) *Result {
	t.Helper()
	result, err := s.Plan(t.Context(), PlanOptions{Out: "plan"}, nil)
	must(t, err)
	return result
}

func apply(t *testing.T, s *Session) *Result {
	t.Helper()
	result, err := s.Apply(t.Context(), "plan", Common{}, nil)
	must(t, err)
	if result.Failed {
		t.Fatalf("apply failed: %+v", result.Diagnostics)
	}
	return result
}

func TestPlanAndStateAgreeOnAddresses(t *testing.T) {
	eachSetUp(t, func(t *testing.T, program string) {
		s := newSession(t, program, `
variable "keys" { type = set(string) }
variable "secret" { sensitive = true }
resource "terraform_data" "a" {
  for_each         = var.keys
  triggers_replace = { deep = [var.secret] }
}
output "hidden" {
  value     = var.secret
  sensitive = true
}`)
		// More than an environment variable or an argument holds.
		s.Variables.File = []byte(`keys = ["a.b[\"0\"]", "$${x} %%{y}", "é\n\\", "\u0007"]` + "\nsecret = \"" + strings.Repeat("s", 200_000) + "\"\n")
		t.Setenv("TF_CLI_ARGS_plan", "-destroy")
		t.Setenv("TF_WORKSPACE", "other")

		planned := plan(t, s)
		if planned.Failed || !planned.HasChanges || planned.Added != 4 || !slices.Equal(planned.OutputChanges, []string{"hidden"}) {
			t.Fatalf("plan: %+v", planned)
		}
		if info, err := os.Stat(filepath.Join(s.Dir, "plan")); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the plan is not private: %v, %v", info, err)
		}
		if output := apply(t, s).Outputs["hidden"]; !output.Sensitive || output.Value != nil {
			t.Errorf("a sensitive output has a value in the result")
		}
		_, err := os.Stat(filepath.Join(s.Dir, "terraform.tfstate")) // the default workspace's
		must(t, err)

		state, err := s.State(t.Context())
		must(t, err)
		if len(state.Objects) != 4 {
			t.Fatalf("the state has %d objects", len(state.Objects))
		}
		for _, o := range state.Objects {
			if !slices.Contains(planned.Changes, Change{Address: o.Address, Action: "create"}) {
				t.Errorf("%s is not in %v", o.Address, planned.Changes)
			}
			if o.Resource != "terraform_data.a" || !slices.Equal(o.SensitiveAttributes, []string{"triggers_replace"}) {
				t.Errorf("%s: resource %s, sensitive %v", o.Address, o.Resource, o.SensitiveAttributes)
			}
		}
		if again := plan(t, s); again.HasChanges || again.Failed {
			t.Errorf("second plan: %+v", again)
		}
	})
}

func TestMovesAndRemovalsAreChanges(t *testing.T) {
	eachSetUp(t, func(t *testing.T, program string) {
		s := newSession(t, program, "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"kept\" {}")
		plan(t, s)
		apply(t, s)
		keep := "lifecycle { destroy = false }"
		if s.Engine.Release == (Release{IsTofu: true, Version: "1.9.1"}) {
			keep = "" // it always forgets
		}
		configure(t, s, `
resource "terraform_data" "b" {}
moved {
  from = terraform_data.a
  to   = terraform_data.b
}
removed {
  from = terraform_data.kept
  `+keep+`
}`)
		got := plan(t, s)
		actions := map[string]string{}
		for _, c := range got.Changes {
			actions[c.Action] = c.PreviousAddress + ">" + c.Address
		}
		if !got.HasChanges || got.Forgotten != 1 || actions["move"] != "terraform_data.a>terraform_data.b" || actions["forget"] != ">terraform_data.kept" {
			t.Errorf("%+v", got)
		}
	})
}

func TestErrorsHavePlacesAndNoQuotations(t *testing.T) {
	eachSetUp(t, func(t *testing.T, program string) {
		s := newSession(t, program, "\nresource \"terraform_data\" \"a\" {\n  input = \"quoted\" +\n}\n")
		failure, ok := errors.AsType[*Failure](s.Init(t.Context(), InitOptions{}))
		if !ok {
			t.Fatal("init did not fail")
		}
		planned := plan(t, s)
		if _, err := os.Stat(filepath.Join(s.Dir, "plan")); !planned.Failed || err == nil {
			t.Errorf("failed = %v, and the empty plan file: %v", planned.Failed, err)
		}
		for _, found := range [][]Diagnostic{failure.Diagnostics, planned.Diagnostics} {
			d := found[len(found)-1]
			if d.Summary != "Invalid expression" || d.Range.File != "main.tf" || d.Range.Line != 3 || strings.Contains(d.Detail, "quoted") {
				t.Errorf("%+v", found)
			}
		}
	})
}

const slowSecond = `
resource "terraform_data" "first" {}
resource "terraform_data" "second" {
  input = terraform_data.first.id
  provisioner "local-exec" { command = "echo waiting; exec sleep 600" }
}`

// eachSetUp runs test on each engine as it comes, behind a wrapper, and in its oldest release.
func eachSetUp(t *testing.T, test func(t *testing.T, program string)) {
	testenv.EachEngine(t, func(t *testing.T, program string) {
		t.Run("plain", func(t *testing.T) { test(t, program) })
		t.Run("wrapped", func(t *testing.T) { test(t, testenv.Wrapped(t, program)) })
		t.Run("oldest", func(t *testing.T) { test(t, testenv.Oldest(t, filepath.Base(program))) })
	})
}

func TestInterruptedApplySavesItsState(t *testing.T) {
	eachSetUp(t, func(t *testing.T, program string) {
		s := newSession(t, program, slowSecond)
		plan(t, s)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		stopping := 0
		_, err := s.Apply(ctx, "plan", Common{}, func(e Event) {
			if strings.HasSuffix(e.Message, ": waiting") {
				cancel()
			}
			if e.Kind == Stopping {
				stopping++
			}
		})
		if !errors.Is(err, ErrInterrupted) || stopping != 1 {
			t.Fatalf("error %v, told %d times", err, stopping)
		}
		state, err := s.State(t.Context())
		must(t, err)
		if len(state.Objects) != 2 || !state.Objects[1].Tainted {
			t.Errorf("%+v", state.Objects)
		}
	})
}

func TestAPanicIsNotAPlanWithChanges(t *testing.T) {
	program := filepath.Join(t.TempDir(), "tofu")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\n[ $1 = version ] && exec echo OpenTofu v1.11.0\necho 'fatal error: out of memory' >&2\nexit 2\n"), 0o755))
	got := plan(t, newSession(t, program, ""))
	if !got.Failed || got.HasChanges || !strings.Contains(got.Diagnostics[0].Detail, "out of memory") {
		t.Errorf("%+v", got)
	}
}

func TestAPlanThatIsCutShortHasFailed(t *testing.T) {
	program := filepath.Join(t.TempDir(), "tofu")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\n[ $1 = version ] && exec echo OpenTofu v1.11.0\nprintf PK >plan\necho '{\"type\":\"change_summary\"}'\n"), 0o755))
	if got := plan(t, newSession(t, program, "")); !got.Failed || !strings.Contains(got.Diagnostics[0].Summary, "only in part") {
		t.Errorf("%+v", got)
	}
}

func TestADumpedStateIsKept(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	stream := newEventStream(nil)
	for _, chunk := range []string{`{"type":"log","state":{"vers`, "ion\":4}}\n"} {
		_, _ = stream.Write([]byte(chunk))
	}
	path := strings.Fields(rescueState(stream.unsavedState).Detail)[3]
	if content, err := os.ReadFile(path); string(content) != `{"version":4}` {
		t.Errorf("%s holds %q (%v)", path, content, err)
	}
}

func TestMigrationOverwritesOnlyWhenForced(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, program string) {
		stateIn := func(path string) string {
			return "resource \"terraform_data\" \"a\" {}\nterraform {\n  backend \"local\" { path = \"" + path + "\" }\n}"
		}
		s := newSession(t, program, "")
		objects := map[string]string{}
		for _, path := range []string{"taken", "old"} {
			configure(t, s, stateIn(path))
			must(t, s.Init(t.Context(), InitOptions{Reconfigure: true}))
			plan(t, s)
			apply(t, s)
			objects[path] = objectIn(t, s, path)
		}
		configure(t, s, stateIn("taken"))
		if err := s.Init(t.Context(), InitOptions{MigrateState: true}); err == nil || !strings.Contains(err.Error(), "-force-copy") {
			t.Errorf("onto another state: %v", err)
		}
		configure(t, s, stateIn("free"))
		must(t, s.Init(t.Context(), InitOptions{MigrateState: true}))
		if objectIn(t, s, "taken") != objects["taken"] || objectIn(t, s, "free") != objects["old"] {
			t.Error("the state went to the wrong place")
		}
		configure(t, s, stateIn("taken"))
		must(t, s.Init(t.Context(), InitOptions{MigrateState: true, ForceCopy: true}))
		if objectIn(t, s, "taken") != objects["old"] {
			t.Error("a forced copy was not made")
		}
	})
}

// objectIn gives the attributes, with their random id, of the one object in a state file.
func objectIn(t *testing.T, s *Session, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Dir, path))
	must(t, err)
	state, err := ParseState(text)
	must(t, err)
	return string(state.Objects[0].Attributes)
}

func TestProvidersTraceOnlyForALog(t *testing.T) {
	testenv.Providers(t, "null")
	testenv.EachEngine(t, func(t *testing.T, program string) {
		s := newSession(t, program, `
resource "null_resource" "a" {
  provisioner "local-exec" { command = "test $TF_LOG_SDK = off" }
}`)
		must(t, s.Init(t.Context(), InitOptions{}))
		plan(t, s)
		apply(t, s)

		logFile := filepath.Join(s.Dir, "log")
		t.Setenv("TF_LOG_PROVIDER", "trace")
		t.Setenv("TF_LOG_PATH", logFile)
		plan(t, s)
		log, err := os.ReadFile(logFile)
		must(t, err)
		if !strings.Contains(string(log), "tf_rpc=ReadResource") {
			t.Errorf("the provider's trace is not in the log:\n%.2000s", log)
		}
	})
}
