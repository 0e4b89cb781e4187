package view

import (
	"fmt"
	"strings"
	"testing"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/rounds"
	"firn/internal/run"
)

func markdown(round *run.Round, diff string) string {
	var text strings.Builder
	New(&text, &text, "/", true).Markdown(round, "prod", diff)
	return text.String()
}

func TestCodeSpansCannotBeClosed(t *testing.T) {
	for text, want := range map[string]string{
		"@all <b>":     "`@all <b>`",
		"`a` ``b":      "``` `a` ``b ```",
		"a\n\n# title": "`a  # title`",
	} {
		if got := code(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAHugePlanFitsACommentAndLeadsWithItsDeletions(t *testing.T) {
	round := &run.Round{Result: &engine.Result{HasChanges: true}}
	for i := range 10_000 {
		address := fmt.Sprintf("aws_instance.web[%d]", i)
		round.Result.Changes = append(round.Result.Changes, engine.Change{Address: address, Action: "create"})
		round.Deferred = append(round.Deferred, rounds.Deferred{Address: address, WaitsFor: []string{address}, Held: []string{address}})
		round.Warnings = append(round.Warnings, diag.Warnf(diag.Range{}, "%s is deprecated", address))
	}
	round.Result.Changes = append(round.Result.Changes, engine.Change{Address: "aws_db_instance.main", Action: "delete"})
	got := markdown(round, strings.Repeat("  + a = \"`````\"\n", 100_000))
	if len(got) > 65_536 {
		t.Errorf("%d bytes", len(got))
	}
	for _, want := range []string{"\n\n- **delete** `aws_db_instance.main`\n", "#### Warnings\n\n- `aws_instance.web[0] is deprecated`\n", " more\n", "cut here", "\n``````diff\n+   a", "\n``````\n\n</details>\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func TestNoChangesIsNeverSaidWhileSomethingWaits(t *testing.T) {
	round := &run.Round{Number: 1, Result: &engine.Result{}, Deferred: []rounds.Deferred{{Address: "a.*", WaitsFor: []string{"b.c.id"}}}}
	const diff = "\n\x1b[1mNo changes.\x1b[0m Your infrastructure matches the configuration.\n"
	var text strings.Builder
	New(&text, &text, "/", true).Plan(round, diff)
	for _, got := range []string{text.String(), markdown(round, diff)} {
		if strings.Contains(got, "No changes") || !strings.Contains(got, "0 to destroy") || !strings.Contains(got, "b.c.id") {
			t.Error(got)
		}
	}
}
