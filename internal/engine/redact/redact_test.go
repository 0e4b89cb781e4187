package redact

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/engine"
	"firn/internal/testenv"
)

// Every secret has "hunter" in it, in any case, or is the number below.
const configuration = `
variable "word" { sensitive = true }
variable "number" {
  sensitive = true
  default   = 918273645
}
variable "public" { default = "visible-variable" }
provider "tls" {
  proxy {
    url      = "http://127.0.0.1:1"
    username = "u"
    password = "hunter-provider"
  }
}
resource "terraform_data" "echo" {
  for_each = toset(["a b"])
  input    = { derived = upper(var.word), lines = "one\n\n}\n${var.word}\nEOT\n", big = 12345678901234567890 }
}
resource "terraform_data" "keys" {
  triggers_replace = [{ (var.word) = [var.number] }, "visible-neighbour"]
}
resource "local_sensitive_file" "constant" {
  filename = "visible-name"
  content  = "hunter-constant"
}
module "inner" {
  source = "./inner"
  token  = "hunter-argument"
}
output "secret" {
  value     = { (var.word) = 1 }
  sensitive = true
}
output "public" { value = var.public }
`

const inner = `
variable "token" {
  sensitive = true
  default   = "hunter-default"
}
resource "terraform_data" "deep" { triggers_replace = var.token }
`

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func hasSecret(text string) bool {
	return strings.Contains(strings.ToLower(text), "hunter") || strings.Contains(text, "918273645")
}

func TestNoSecretSurvives(t *testing.T) {
	testenv.Providers(t, "local", "tls")
	testenv.EachEngine(t, func(t *testing.T, program string) {
		t.Setenv("FIRN_ENGINE", program)
		ctx := t.Context()
		s := &engine.Session{Engine: check(engine.Find(ctx, nil)), Dir: t.TempDir(), Env: []string{"CHECKPOINT_DISABLE=1"}}
		check(0, os.Mkdir(filepath.Join(s.Dir, "inner"), 0o755))
		check(0, os.WriteFile(filepath.Join(s.Dir, "main.tf"), []byte(configuration), 0o644))
		check(0, os.WriteFile(filepath.Join(s.Dir, "inner", "main.tf"), []byte(inner), 0o644))
		check(0, s.Init(ctx, engine.InitOptions{}))

		inspect := func(what, planFile string, color bool) {
			raw := check(s.ShowJSON(ctx, planFile))
			if !hasSecret(string(raw)) {
				t.Fatalf("%s: the engine's JSON has no secret to take out", what)
			}
			text := check(s.ShowText(ctx, planFile, color, false))
			if MayEcho(text) {
				text = Text(text, Echoes(check(Parse(raw))))
			}
			document := check(Parse(raw))
			Secrets(document)
			redacted := string(check(json.Marshal(document)))
			for _, shown := range []string{redacted, text} {
				if hasSecret(shown) || !strings.Contains(shown, "visible-neighbour") {
					t.Errorf("%s:\n%s", what, shown)
				}
			}
			for _, public := range []string{"visible-variable", "visible-name", "12345678901234567890"} {
				if !strings.Contains(redacted, public) {
					t.Errorf("%s: %s is gone", what, public)
				}
			}
		}
		plan := func(word string, destroy bool) {
			s.Variables.File = []byte(`word = "` + word + `"`)
			if result := check(s.Plan(ctx, engine.PlanOptions{Out: "plan", Destroy: destroy}, nil)); result.Failed {
				t.Fatalf("%+v", result.Diagnostics)
			}
		}
		plan("hunter1", false)
		inspect("create", "plan", false)
		check(s.Apply(ctx, "plan", engine.Common{}, nil))
		inspect("state", "", false)
		plan("hunter2", false)
		inspect("change", "plan", true)
		plan("hunter2", true)
		inspect("destroy", "plan", false)
	})
}

func TestAVariablesTextIsFoundWithoutAMark(t *testing.T) {
	document := check(Parse([]byte(`{
		"variables": {"name": {"value": "hunter2-horse"}},
		"configuration": {"root_module": {"variables": {"name": {"sensitive": true}}}},
		"resource_changes": [{"address": "a.b", "change": {"before": {"id": "users/hunter2-horse", "region": "eu"}}}]}`)))
	Secrets(document)
	if got := string(check(json.Marshal(document))); hasSecret(got) || !strings.Contains(got, `"eu"`) {
		t.Error(got)
	}
}
