package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/testenv"
)

func TestEveryKindOfChangeIsSeenBehindAWrapper(t *testing.T) {
	testenv.Providers(t, "local")
	testenv.EachEngine(t, func(t *testing.T, program string) {
		const file = "resource \"local_file\" \"f\" {\nfilename = \"f\"\ncontent = \"\"\n}\n"
		s := newSession(t, testenv.Wrapped(t, program), file)
		must(t, s.Init(t.Context(), InitOptions{}))
		for _, more := range []string{
			"",
			`output "o" { value = 1 }`,
			"", // only the output goes
			"resource \"terraform_data\" \"a\" {}\nimport {\nto = terraform_data.a\nid = \"x\"\n}",
		} {
			if configure(t, s, file+more); !plan(t, s).HasChanges {
				t.Errorf("no change for %q", more)
			}
			apply(t, s)
		}
		for _, drifted := range []bool{false, true} {
			got, err := s.Plan(t.Context(), PlanOptions{Out: "plan", RefreshOnly: true}, nil)
			if err != nil || got.Failed || got.HasChanges != drifted {
				t.Errorf("drifted: %v, but %+v, %v", drifted, got, err)
			}
			os.Remove(filepath.Join(s.Dir, "f"))
		}
	})
}

func TestAnEngineThatContradictsItselfIsNotBelieved(t *testing.T) {
	tofu := testenv.Tool(t, "tofu")
	for _, c := range []struct{ name, configuration, wrapper, want string }{
		{"drops the list", `resource "terraform_data" "a" {}`, `| grep -v planned_change`, "contradicts itself"},
		{"drops the outputs", `output "o" { value = 1 }`, `| grep -v '"type":"outputs"'; [ $1 != plan ] || exit 2`, "contradicts itself"},
		{"invents changes", ``, `; [ $1 != plan ] || exit 2`, "contradicts itself"},
		{"swallows all", `resource "terraform_data" "a" {}`, `| grep '^OpenTofu'; true`, "without a summary"},
		{"hides a failure", `output "o" { value = [][0] }`, `; true`, "Invalid index"},
	} {
		program := filepath.Join(t.TempDir(), "tofu")
		must(t, os.WriteFile(program, fmt.Appendf(nil, "#!/bin/sh\n%q \"$@\" %s\n", tofu, c.wrapper), 0o755))
		if got := plan(t, newSession(t, program, c.configuration)); !got.Failed || got.HasChanges || !strings.Contains(got.Diagnostics[0].Summary, c.want) {
			t.Errorf("a wrapper that %s: %+v", c.name, got)
		}
	}
}

func TestDestroyingOnlyDataSourcesIsNoContradiction(t *testing.T) {
	testenv.Providers(t, "local")
	testenv.EachEngine(t, func(t *testing.T, program string) {
		s := newSession(t, program, `data "local_file" "f" { filename = "main.tf" }`)
		must(t, s.Init(t.Context(), InitOptions{}))
		plan(t, s)
		apply(t, s)
		if got, err := s.Plan(t.Context(), PlanOptions{Out: "plan", Destroy: true}, nil); err != nil || got.Failed {
			t.Errorf("%+v, %v", got, err)
		}
	})
}

func TestWhatChangesNothingIsNoChange(t *testing.T) {
	testenv.Providers(t, "local", "random")
	testenv.EachEngine(t, func(t *testing.T, program string) {
		s := newSession(t, program, `
ephemeral "random_password" "p" { length = 8 }
data "local_file" "f" { filename = "main.tf" }
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "true ${length(ephemeral.random_password.p.result)}" }
}
output "none" { value = null }
check "c" {
  data "local_file" "scoped" { filename = "main.tf" }
  assert {
    condition     = data.local_file.scoped.content != ""
    error_message = "empty"
  }
}`)
		must(t, s.Init(t.Context(), InitOptions{}))
		plan(t, s)
		apply(t, s)
		code, err := s.Run(t.Context(), []string{"plan", "-detailed-exitcode"}, Streams{})
		must(t, err)
		if got := plan(t, s); got.Failed || got.HasChanges != (code == exitChanges) {
			t.Errorf("the engine's exit code is %d, but %+v", code, got)
		}
	})
}
