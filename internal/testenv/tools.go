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

// Mirror is the folder of the file system mirror in TF_CLI_CONFIG_FILE, or "".
func Mirror() string {
	config, _ := os.ReadFile(os.Getenv("TF_CLI_CONFIG_FILE"))
	if found := mirrorPath.FindSubmatch(config); found != nil {
		return string(found[1])
	}
	return ""
}

// Providers requires that the file system mirror in TF_CLI_CONFIG_FILE has the named providers,
// so that no test asks a registry.
func Providers(t testing.TB, names ...string) {
	t.Helper()
	mirror := Mirror()
	for _, name := range names {
		if mirror == "" {
			Missing(t, "a provider mirror in TF_CLI_CONFIG_FILE")
		}
		if found, _ := filepath.Glob(filepath.Join(mirror, "*", "*", name)); len(found) == 0 {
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

// Oldest is the path of the oldest release of an engine that firn is tested with.
func Oldest(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("FIRN_TEST_OLDEST_ENGINES")
	if dir == "" {
		Missing(t, "the oldest "+name+" in FIRN_TEST_OLDEST_ENGINES")
	}
	return Tool(t, filepath.Join(dir, name))
}

// Wrapped is the path of a program that runs an engine as the wrapper of GitHub's setup actions does:
// as a child, with only the standard descriptors, with its output in a pipe, and with 0 for exit code 2.
func Wrapped(t testing.TB, engine string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(engine))
	script := "#!" + Tool(t, "bash") + "\n" + strconv.Quote(engine) + ` "$@" 3<&- 4<&- | cat
code=${PIPESTATUS[0]}
exit $((code == 2 ? 0 : code))
`
	if err := os.WriteFile(path, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}
