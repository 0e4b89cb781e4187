package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFind(t *testing.T) {
	dir, files := t.TempDir(), fstest.MapFS{}
	for _, name := range strings.Fields(`infra.nix a.test.nix .hidden.test.nix other/b.test.nix tests/c.test.nix tests/helper.nix
		tests/deep/er/d.test.nix tests/.old/e.test.nix tests/fixture/main.tf tests/fixture/f.test.nix`) {
		files[name] = &fstest.MapFile{}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	for named, want := range map[string]string{
		"":                       "a.test.nix tests/c.test.nix tests/deep/er/d.test.nix",
		"other other/b.test.nix": "other/b.test.nix",
		"tests/fixture":          "tests/fixture/f.test.nix",
	} {
		found, err := Find(dir, strings.Fields(named))
		if got := strings.ReplaceAll(strings.Join(found, " "), dir+string(filepath.Separator), ""); err != nil || got != want {
			t.Errorf("Find(%q) = %q, %v; want %q", named, got, err, want)
		}
	}
}
