package testenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// NixStoreEnv points Nix at an empty store in dir, with no binary cache and no flake registry.
func NixStoreEnv(dir string) []string {
	return []string{
		"NIX_STORE_DIR=" + filepath.Join(dir, "store"), "NIX_STATE_DIR=" + filepath.Join(dir, "var"),
		"NIX_LOG_DIR=" + filepath.Join(dir, "log"), "NIX_CONF_DIR=" + dir, "NIX_USER_CONF_FILES=", "NIX_REMOTE=local",
		"XDG_CACHE_HOME=" + filepath.Join(dir, "cache"), "NIX_CONFIG=" + nixConfig,
	}
}

//nolint:misspell // Nix spells its setting so.
const nixConfig = `experimental-features = nix-command flakes
sandbox = false
build-users-group =
substituters =
flake-registry =
fsync-metadata = false
gc-reserved-space = 0`

// NixDir makes a folder for a store. Its path is short and plain, as Nix and sshd need it, and it
// is removed although the store makes it read-only.
func NixDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "firn-nix-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		os.RemoveAll(dir)
	})
	return dir
}

// NixStore gives this test's process an empty store of its own, and returns the store's folder.
func NixStore(t testing.TB) string {
	t.Helper()
	Tool(t, "nix")
	for _, variable := range NixStoreEnv(NixDir(t)) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return os.Getenv("NIX_STORE_DIR")
}

// EachNix runs test with an empty store on the Nix in PATH, and on the oldest one supported, whose
// folder FIRN_TEST_OLD_NIX names.
func EachNix(t *testing.T, test func(t *testing.T, store string)) {
	t.Helper()
	t.Run("current", func(t *testing.T) { test(t, NixStore(t)) })
	t.Run("oldest", func(t *testing.T) {
		dir := os.Getenv("FIRN_TEST_OLD_NIX")
		if dir == "" {
			Missing(t, "Nix 2.8 in FIRN_TEST_OLD_NIX")
		}
		t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
		test(t, NixStore(t))
	})
}
