// Package schematest gives tests schemas: a made-up provider that has every kind of attribute and
// nesting, and the real providers' own.
package schematest

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/engine/schema"
	"firn/internal/testenv"
)

// DemoJSON is what the engine would print for the provider "demo".
//
//go:embed demo.json
var DemoJSON []byte

// Tofu is the engine that the schemas count as coming from.
var Tofu = schema.Engine{IsTofu: true, Version: "1.11.0"}

// Demo is the set that holds the provider "demo".
func Demo(t testing.TB) *schema.Set { return parse(t, DemoJSON) }

func parse(t testing.TB, output []byte) *schema.Set {
	t.Helper()
	set, err := schema.Parse(Tofu, output)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// Providers names the real providers to test with: those in FIRN_TEST_PROVIDERS, separated by
// commas, or else the small ones.
func Providers() []string {
	if names := os.Getenv("FIRN_TEST_PROVIDERS"); names != "" {
		return strings.Split(names, ",")
	}
	return []string{"local", "random", "time", "tls"}
}

// Real installs providers in a new folder, and gives the folder and their schemas.
func Real(t testing.TB, names ...string) (dir string, set *schema.Set) {
	t.Helper()
	tofu := testenv.Tool(t, "tofu")
	testenv.Providers(t, names...)
	dir = t.TempDir()
	var required strings.Builder
	for _, name := range names {
		fmt.Fprintf(&required, "%s = { source = \"hashicorp/%[1]s\" }\n", name)
	}
	text := "terraform {\nrequired_providers {\n" + required.String() + "}\n}\n"
	if err := os.WriteFile(filepath.Join(dir, "providers.tf"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(tofu, "-chdir="+dir, "init").CombinedOutput(); err != nil {
		t.Fatalf("init: %v\n%s", err, output)
	}
	output, err := exec.Command(tofu, "-chdir="+dir, "providers", "schema", "-json").Output()
	if err != nil {
		t.Fatal(err)
	}
	return dir, parse(t, output)
}
