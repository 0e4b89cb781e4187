package lockfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func entry(name, version, constraints string) string {
	if constraints != "" {
		constraints = "  constraints = \"" + constraints + "\"\n"
	}
	return "\nprovider \"h/n/" + name + "\" {\n  version = \"" + version + "\"\n" + constraints + "}\n"
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestRestore(t *testing.T) {
	const header = "# Maintained by init.\n"
	path := filepath.Join(t.TempDir(), "lock")
	write(t, path, header+entry("dropped", "1", "")+entry("loosened", "1", "~> 1")+entry("upgraded", "1", "~> 1"))
	former, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	write(t, path, header+entry("added", "1", "")+entry("loosened", "1", "")+entry("upgraded", "2", ""))
	err = Restore(path, former)
	want := header + entry("added", "1", "") + entry("dropped", "1", "") + entry("loosened", "1", "~> 1") + entry("upgraded", "2", "")
	if got, _ := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestReadTakesWhatEditorsSaveAndPlacesDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	write(t, path, "\ufeff"+strings.ReplaceAll(entry("a", "1", ""), "\n", "\r\n"))
	if pins, err := Read(path); err != nil || len(pins) != 1 || !strings.HasPrefix(pins[0].Text, "provider") {
		t.Errorf("%+v, %v", pins, err)
	}
	write(t, path, entry("a", "1", "")+"<<<<<<< HEAD\n")
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "lock:5:1: the provider lock file is damaged") {
		t.Error(err)
	}
}
