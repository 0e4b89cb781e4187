package view

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/diag"
)

func render(t *testing.T, name, content string, d *diag.Diagnostic) string {
	t.Helper()
	dir := t.TempDir()
	if name != "" {
		d.Range.File = filepath.Join(dir, name)
		if err := os.WriteFile(d.Range.File, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var text strings.Builder
	New(&text, &text, dir, false).Diagnostic(d)
	return text.String()
}

func TestDiagnosticMarksItsRange(t *testing.T) {
	at := diag.Range{Line: 2, Column: 13, EndLine: 2, EndColumn: 16}
	got := render(t, "infra.nix", "{\r\n\t\"日本é\".typ = 1;\r\n}", diag.Errorf(at, "no \x1b[2Jargument").WithFix(`Did you mean "type"?`))
	want := `Error: no argument

  infra.nix:2:13
  2 |   "日本é".typ = 1;
    |           ^^^
  Did you mean "type"?

`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRangesBeyondTheFileAreShown(t *testing.T) {
	for _, at := range []diag.Range{{Line: 9, Column: 1}, {Line: 1, Column: 9000, EndLine: 1, EndColumn: 2}, {Line: 1, EndLine: 7}, {}} {
		got := render(t, "a.nix", strings.Repeat("x", 5000), diag.Errorf(at, "wrong"))
		if !strings.Contains(got, "a.nix") || len(got) > 400 {
			t.Errorf("%+v:\n%s", at, got)
		}
	}
}

func TestVariableFilesAreNotQuoted(t *testing.T) {
	got := render(t, "prod.tfvars", `password = "hunter2`, diag.Errorf(diag.Range{Line: 1, Column: 12}, "unterminated"))
	if strings.Contains(got, "hunter2") || !strings.Contains(got, "prod.tfvars:1:12") {
		t.Error(got)
	}
}
