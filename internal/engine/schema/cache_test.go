package schema_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/engine/schema/schematest"
)

// fixture is a project with a cache of its own.
type fixture struct {
	*testing.T
	dir, cache string
	engine     schema.Engine
	output     []byte
}

func newFixture(t *testing.T) *fixture {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(home, "tfrc"))
	base, _ := os.UserCacheDir()
	own := fmt.Sprintf(`"provider_schemas": {%q: {}, %q: {},`, schema.BuiltinSource, schema.FirnSource)
	f := &fixture{T: t, dir: t.TempDir(), cache: filepath.Join(base, "firn", "schemas"), engine: schematest.Tofu}
	f.output = bytes.Replace(schematest.DemoJSON, []byte(`"provider_schemas": {`), []byte(own), 1)
	f.lock("1.0.0", "h1:a")
	return f
}

func (f *fixture) write(name string, data []byte) {
	f.Helper()
	if err := os.WriteFile(name, data, 0o644); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) lockFile() string { return filepath.Join(f.dir, ".terraform.lock.hcl") }

func (f *fixture) lock(version, hash string) {
	f.write(f.lockFile(), fmt.Appendf(nil, "provider \"registry.opentofu.org/hashicorp/demo\" {\r\nversion = %q\r\nhashes = [%q]\r\n}\r\n", version, hash))
}

// load reports whether the engine had to be asked. Either way the schema must be right.
func (f *fixture) load() bool {
	f.Helper()
	fetched := false
	set, err := schema.Load(f.dir, f.lockFile(), f.engine, func() ([]byte, error) {
		fetched = true
		return f.output, nil
	})
	if err != nil {
		f.Error(err)
		return fetched
	}
	block, err := set.Type("registry.opentofu.org/hashicorp/demo", schema.Resource, "demo_server")
	if err != nil || block == nil || !block.Attributes["name"].Required || !set.Has(schema.FirnSource) {
		f.Errorf("demo_server is %v, %v", block, err)
	}
	return fetched
}

func (f *fixture) archive() string {
	f.Helper()
	names, _ := filepath.Glob(filepath.Join(f.cache, "demo-*"))
	if len(names) != 1 {
		f.Fatalf("the cache holds %v", names)
	}
	return names[0]
}

func TestCacheFollowsWhatTheSchemaDependsOn(t *testing.T) {
	f := newFixture(t)
	for name, change := range map[string]func(){
		"version": func() { f.lock("2.0.0", "h1:a") },
		"build":   func() { f.lock("1.0.0", "h1:b") },
		"engine":  func() { f.engine.Version = "1.12.0" },
	} {
		f.load()
		change()
		if !f.load() || f.load() {
			t.Errorf("another %s must be fetched, and only once", name)
		}
	}
}

func TestArchiveOfAnotherVersionIsRebuilt(t *testing.T) {
	f := newFixture(t)
	f.load()
	old, _ := os.ReadFile(f.archive())
	if err := os.Remove(f.archive()); err != nil {
		t.Fatal(err)
	}
	f.lock("2.0.0", "h1:a")
	f.load()
	f.write(f.archive(), old)
	if !f.load() {
		t.Error("it was trusted")
	}
}

func TestDamagedArchiveIsRebuilt(t *testing.T) {
	f := newFixture(t)
	f.load()
	good, _ := os.ReadFile(f.archive())
	rapid.Check(t, func(t *rapid.T) {
		damaged := bytes.Clone(good)
		at := rapid.IntRange(0, len(good)-1).Draw(t, "at")
		switch rapid.IntRange(0, 2).Draw(t, "how") {
		case 0:
			damaged[at] ^= rapid.ByteMin(1).Draw(t, "bits")
		case 1:
			damaged = damaged[:at]
		case 2:
			damaged = append(damaged[:at+1], good...)
		}
		f.write(f.archive(), damaged)
		if !f.load() || f.load() {
			t.Fatal("it must be fetched again, and only once")
		}
	})
}

func TestRunsAtOnceLeaveOneWholeArchive(t *testing.T) {
	f := newFixture(t)
	var runs sync.WaitGroup
	for range 16 {
		runs.Go(func() { f.load() })
	}
	runs.Wait()
	if f.archive(); f.load() {
		t.Error("the archive is not usable")
	}
}

func TestInitDuringFetchIsNotCached(t *testing.T) {
	f := newFixture(t)
	if _, err := schema.Load(f.dir, f.lockFile(), f.engine, func() ([]byte, error) {
		f.lock("2.0.0", "h1:a")
		return f.output, nil
	}); err != nil {
		t.Fatal(err)
	}
	if f.lock("1.0.0", "h1:a"); !f.load() {
		t.Error("the schema of 2.0.0 was kept for 1.0.0")
	}
}

func TestWithoutUserCacheTheProjectKeepsIt(t *testing.T) {
	f := newFixture(t)
	t.Setenv("HOME", f.lockFile())
	t.Setenv("XDG_CACHE_HOME", f.lockFile())
	if !f.load() || f.load() {
		t.Error("it must be fetched once")
	}
}

func TestProvidersUnderDevelopmentAreNotCached(t *testing.T) {
	f := newFixture(t)
	f.write(os.Getenv("TF_CLI_CONFIG_FILE"), []byte("# dev_overrides\n"))
	if f.load(); f.load() {
		t.Error("a comment turned the cache off")
	}
	f.write(os.Getenv("TF_CLI_CONFIG_FILE"), []byte("provider_installation {\ndev_overrides {}\n}\n"))
	if !f.load() {
		t.Error("the cache was used")
	}
}

func TestDamagedLockFile(t *testing.T) {
	f := newFixture(t)
	f.write(f.lockFile(), []byte("\n<<<<<<< HEAD\n"))
	_, err := schema.Load(f.dir, f.lockFile(), f.engine, nil)
	if d := diag.From(err); len(d) != 1 || d[0].Range.Line != 2 || !strings.Contains(d[0].Fix, "firn init") {
		t.Errorf("got %v", err)
	}
}
