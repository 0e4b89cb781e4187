package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestACopyLeavesOutItself(t *testing.T) {
	project, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", project)
	shared, err := NewShared()
	if err != nil {
		t.Fatal(err)
	}
	shadow, err := shared.newTree(project)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.WriteFile(filepath.Join(project, "a"), nil, 0o600), shadow.copyProject()); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Lstat(filepath.Join(shadow.work(), "a")); err != nil || !info.Mode().IsRegular() {
		t.Errorf("the project's file was not copied: %v", err)
	}
	if info, err := os.Lstat(shadow.shadowOf(shared.dir)); err == nil && info.IsDir() {
		t.Error("the copy holds a copy of itself")
	}
}
