package engine

import (
	"slices"
	"strings"
	"testing"
)

func TestKindsOfRealDiagnostics(t *testing.T) {
	eachSetUp(t, func(t *testing.T, program string) {
		if strings.HasSuffix(t.Name(), "wrapped") {
			return // a wrapper changes no wording
		}
		const guarded = `
resource "terraform_data" "kept" {
  for_each         = toset(["a b"])
  triggers_replace = "old"
  lifecycle { prevent_destroy = true }
}`
		s := newSession(t, program, guarded)
		plan(t, s)
		apply(t, s)
		stale, err := s.Apply(t.Context(), "plan", Common{}, nil)
		must(t, err)
		targeted, err := s.Plan(t.Context(), PlanOptions{Out: "plan", Targets: []string{"terraform_data.kept"}}, nil)
		must(t, err)
		configure(t, s, strings.Replace(guarded, "old", "new", 1)+`
resource "terraform_data" "seed" { input = "b" }
resource "terraform_data" "keyed" { for_each = toset([terraform_data.seed.id]) }
resource "terraform_data" "counted" { count = length(terraform_data.seed.id) }
resource "terraform_data" "indexed" { input = { a = 1 }[terraform_data.seed.input] }`)
		failed := plan(t, s)
		configure(t, s, `resource "null_resource" "a" {}`)
		found := slices.Concat(stale.Diagnostics, targeted.Diagnostics, failed.Diagnostics, plan(t, s).Diagnostics)
		for _, want := range []Diagnostic{
			{Kind: StalePlan}, {Kind: Targeting}, {Kind: MissingIndex}, {Kind: NeedsInit},
			{Kind: UnknownInstances, Subject: "for_each"}, {Kind: UnknownInstances, Subject: "count"},
			{Kind: DestroyPrevented, Subject: `terraform_data.kept["a b"]`},
		} {
			if !slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Kind == want.Kind && d.Subject == want.Subject }) {
				t.Errorf("no kind %d about %q in %+v", want.Kind, want.Subject, found)
			}
		}
	})
}

func TestAdviceNamesFirn(t *testing.T) {
	for _, c := range []struct{ summary, detail, want string }{
		{"Module not installed", "Run \"tofu init\", or\n  terraform state push x. The terraform block stays.", "\"firn init\", or\n  firn state push x. The terraform block"},
		{"Error acquiring the state lock", "write .lock.info: no space left\non device", "Free some space"},
		{"EOF", "", "can be reached"},
		{"Failed to save state", "Error saving state: EOF", "can be reached"},
		{"Failed to load plugin schemas", "failed to retrieve schema: Plugin did not\nrespond", "Run the command again"},
		{"Error acquiring the state lock", "Lock Info:\n  ID:  1-2\n  Operation: OperationTypeApply\n  Who:  ci@runner\n  Created: noon", "`firn force-unlock 1-2`"},
	} {
		if got := (Diagnostic{Summary: c.summary, Detail: c.detail}).classified().Diag().Error(); !strings.Contains(got, c.want) {
			t.Errorf("%q is missing from:\n%s", c.want, got)
		}
	}
}
