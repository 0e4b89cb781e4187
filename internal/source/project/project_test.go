package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/source/config"
	"firn/internal/source/vars"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folderWith makes a folder from pairs of a file's name and its content.
func folderWith(t *testing.T, files ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "café au lait")
	for pair := range slices.Chunk(files, 2) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, pair[0])), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, pair[0]), []byte(pair[1]), 0o644))
	}
	return dir
}

func load(t *testing.T, o Options) (*Project, *config.Config) {
	t.Helper()
	p, err := New(o)
	must(t, err)
	must(t, p.Read(t.Context(), Reader{Engine: engine.Release{IsTofu: true, Version: "1.11.5"}}))
	in, err := p.Input(t.Context(), nil)
	must(t, err)
	c := config.New(in)
	c.Load()
	return p, c
}

func TestWhatIsAProject(t *testing.T) {
	for file, advice := range map[string]string{"infra.nix": "", "main.tf": "", "config.nix": "-terranix=config.nix", "notes.txt": "firn init"} {
		p, err := New(Options{Dir: folderWith(t, file, "")})
		must(t, err)
		if err := p.CheckIsProject(); (err == nil) != (advice == "") || err != nil && !strings.Contains(diag.From(err)[0].Fix, advice) {
			t.Errorf("a folder with %s gives %v, want the advice %q", file, err, advice)
		}
	}
}

func TestSourcesOfAVariable(t *testing.T) {
	dir := folderWith(t, MainFile, `{ variable.size.default = "default"; }`, "envs/prod.tfvars", `size = "prod"`)
	flag, pinned := []vars.Arg{{Text: "size=flag"}}, map[string]cty.Value{"size": cty.StringVal("pinned")}
	for want, o := range map[string]Options{
		"default": {Dir: dir, Env: "default"},
		"prod":    {Dir: dir, Env: "prod"},
		"flag":    {Dir: dir, Env: "prod", Vars: flag},
		"pinned":  {Dir: dir, Env: "prod", Pinned: pinned},
	} {
		if p, c := load(t, o); len(c.Diagnostics) > 0 || !p.Values()["size"].RawEquals(cty.StringVal(want)) {
			t.Errorf("the value is %#v, want %s %v", p.Values()["size"], want, c.Diagnostics)
		}
	}
	if _, c := load(t, Options{Dir: dir, Env: "prod", Vars: flag, Pinned: pinned}); len(c.Diagnostics) != 1 || !strings.Contains(c.Diagnostics[0].Summary, "-var cannot change") {
		t.Errorf("-var beside a saved plan gives %v", c.Diagnostics)
	}
}

// A saved plan is stale in another clone only if something that it was made from differs.
func TestReadsTellAStalePlan(t *testing.T) {
	files := []string{MainFile, `{ locals.${builtins.readFile ./name.txt} = 1; }`, "name.txt", "a", "main.tf", "", "unread.txt", ""}
	planned, c := load(t, Options{Dir: folderWith(t, files...)})
	must(t, c.Diagnostics.Err())
	for changed, want := range map[string]string{
		"unread.txt": "", "name.txt": "name.txt", "main.tf": "main.tf", "added.tf": "the list of the project's files",
	} {
		clone, _ := load(t, Options{Dir: folderWith(t, append(slices.Clone(files), changed, "# changed")...)})
		var stale []string
		for _, read := range planned.Reads(nil) {
			if clone.Rehash(read) != read.Hash {
				stale = append(stale, read.String())
			}
		}
		if got := strings.Join(stale, ", "); got != want {
			t.Errorf("a change of %s makes %q stale, want %q", changed, got, want)
		}
	}
}

func TestTracesOfAGuessAreKeptBack(t *testing.T) {
	var said []string
	m := newMessages(func(line string) { said = append(said, line) }, nil)
	m.trace("once")
	m.KeepTraces()
	m.trace("refuted")
	m.DropTraces()
	m.KeepTraces()
	m.trace("once")
	m.trace("confirmed")
	m.ReleaseTraces()
	if !slices.Equal(said, []string{"once", "confirmed"}) {
		t.Errorf("it said %q", said)
	}
}
