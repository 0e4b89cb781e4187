// Package testenv gives tests the real programs and servers that they run against.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// Missing ends a test that lacks something: it is skipped, except in CI, where it fails.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing, and CI must run every test", what)
	}
	t.Skipf("%s is missing; scripts/test installs it", what)
}

// Tool is the path of a program that the test needs.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Engines are the programs that firn can drive.
var Engines = []string{"tofu", "terraform"}

// EachEngine runs test once for each engine, with the path of its program.
func EachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Helper()
	for _, name := range Engines {
		t.Run(name, func(t *testing.T) { test(t, Tool(t, name)) })
	}
}

var mirrorPath = regexp.MustCompile(`path\s*=\s*"([^"]+)"`)

// Providers requires that the file system mirror in TF_CLI_CONFIG_FILE has the named providers,
// so that no test asks a registry.
func Providers(t testing.TB, names ...string) {
	t.Helper()
	config, _ := os.ReadFile(os.Getenv("TF_CLI_CONFIG_FILE"))
	mirror := mirrorPath.FindSubmatch(config)
	for _, name := range names {
		if mirror == nil {
			Missing(t, "a provider mirror in TF_CLI_CONFIG_FILE")
		}
		if found, _ := filepath.Glob(filepath.Join(string(mirror[1]), "*", "*", name)); len(found) == 0 {
			Missing(t, "the provider "+name)
		}
	}
}

// Count is the size of a sample: the number in the environment variable, or else quick.
func Count(t testing.TB, variable string, quick int) int {
	t.Helper()
	text := os.Getenv(variable)
	if text == "" {
		return quick
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("%s must be a number: %v", variable, err)
	}
	return n
}
