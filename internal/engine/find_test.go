package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opentofu/tofudl"
	"github.com/opentofu/tofudl/mockmirror"

	"firn/internal/testenv"
)

func versionScript(version string) []byte { return []byte("#!/bin/sh\necho " + version + "\n") }

// withoutEngines leaves one empty folder on the PATH, and gives it.
func withoutEngines(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("FIRN_ENGINE", "")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("FIRN_ENGINE_MIRROR", fmt.Sprintf("http://127.0.0.1:%d", testenv.FreePort(t)))
	return dir
}

func TestFindPrefersTheNamedEngineThenTofu(t *testing.T) {
	dir := withoutEngines(t)
	for _, step := range []struct{ install, says, named, want string }{
		{"terraform", "Terraform v1.9.2", "", "Terraform 1.9.2"},
		{"tofu", "OpenTofu v1.10.0-rc1", "", "OpenTofu 1.10.0-rc1"},
		{"other", "Terraform v2.0.0", "other", "Terraform 2.0.0"},
		{"other", "Terraform v1.5.7", "other", "Terraform 1.5.7 is too old"},
		{"other", "hello", "other", "is neither OpenTofu nor Terraform"},
	} {
		must(t, os.WriteFile(filepath.Join(dir, step.install), versionScript(step.says), 0o755))
		t.Setenv("FIRN_ENGINE", step.named)
		found, err := Find(t.Context(), nil)
		got := fmt.Sprint(err)
		if err == nil {
			got = found.Name() + " " + found.Version
		}
		if !strings.Contains(got, step.want) {
			t.Errorf("got %s, want %s", got, step.want)
		}
	}
}

func TestWithoutANetworkFindSaysHowToInstall(t *testing.T) {
	withoutEngines(t)
	if _, err := Find(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "Install OpenTofu") {
		t.Errorf("got %v", err)
	}
}

func TestDownloadVerifiesTheSignature(t *testing.T) {
	withoutEngines(t)
	const version = "1.0.0" // the only one that the mirror has
	mirror := mockmirror.NewFromBinary(t, versionScript("OpenTofu v1.11.0"))
	t.Setenv("FIRN_ENGINE_MIRROR", strings.TrimSuffix(mirror.APIURL(), "api.json"))

	if _, err := download(t.Context(), version, mirrorOptions()...); err == nil || !strings.Contains(strings.ToLower(err.Error()), "signature") {
		t.Fatalf("a release signed with another key: %v", err)
	}
	if path, _ := downloadPath(version); !os.IsNotExist(os.Remove(path)) {
		t.Error("the refused release is in the cache")
	}

	path, err := download(t.Context(), version, append(mirrorOptions(), tofudl.ConfigGPGKey(mirror.GPGKey()))...)
	must(t, err)
	pinned, _ := downloadPath(PinnedVersion)
	must(t, os.Rename(filepath.Dir(path), filepath.Dir(pinned)))
	if found, err := Find(t.Context(), nil); err != nil || found.Path != pinned {
		t.Errorf("the download is not found again: %+v, %v", found, err)
	}
}
