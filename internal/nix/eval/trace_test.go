package eval

import (
	"fmt"
	"strings"
	"testing"

	"firn/internal/diag"
)

func traceOf(t *testing.T, showTrace bool) string {
	files := map[string]string{
		"/lib.nix":  "rec {\n  outer = x: inner 3 x;\n  inner = n: x: if n == 0 then x.secret else inner (n - 1) x;\n}",
		"/user.nix": "lib:\nlet f = x:\n  lib.outer x;\nin f { }",
	}
	ev := New(Config{
		ShowTrace:  showTrace,
		IsLibrary:  func(file string) bool { return file == "/lib.nix" },
		ReadSource: func(path string) (string, string, error) { return path, files[path], nil },
	})
	lib, _ := ev.Import("/lib.nix")
	user, _ := ev.Import("/user.nix")
	_, err := ev.Call(0, user, lib)
	e, ok := err.(*Error) //nolint:errorlint // it must not be wrapped
	if !ok {
		t.Fatalf("got %v", err)
	}
	if redacted := Redacted(e); strings.Contains(redacted.Error(), "secret") || redacted.Range != e.Diagnostic().Range {
		t.Errorf("redacted: %v", redacted)
	}
	d := diag.From(err)[0]
	text := d.Error()
	for _, note := range d.Notes {
		text += fmt.Sprintf("\n%s %s", note.Range, note.Text)
	}
	return text
}

func TestTraces(t *testing.T) {
	const head = "/user.nix:3:3: attribute 'secret' missing\n/lib.nix:3:32 raised here\n"
	if got, want := traceOf(t, false), head+"/user.nix:4:4 while calling 'f'"; got != want {
		t.Errorf("short trace:\n%s\nwant\n%s", got, want)
	}
	want := head + "/lib.nix:3:46 while calling 'inner' (3 times)\n/lib.nix:2:14 while calling 'inner'\n" +
		"/user.nix:3:3 while calling 'outer'\n/user.nix:4:4 while calling 'f'\n while calling a function"
	if got := traceOf(t, true); got != want {
		t.Errorf("full trace:\n%s\nwant\n%s", got, want)
	}
}
