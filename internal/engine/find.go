package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"firn/internal/atomicfile"
	"firn/internal/diag"
)

// Engine is an installed OpenTofu or Terraform.
type Engine struct {
	Path string
	Release
}

// LockFile is where the engine pins the providers of the project in its folder.
const LockFile = ".terraform.lock.hcl"

// Find gives the engine that Installed finds, or else downloads the pinned OpenTofu.
// notify, which may be nil, is told of a download.
func Find(ctx context.Context, notify func(string)) (*Engine, error) {
	if engine, err := Installed(ctx); engine != nil || err != nil {
		return engine, err
	}
	if notify != nil {
		notify("Neither tofu nor terraform is installed: downloading OpenTofu " + PinnedVersion + ".")
	}
	path, err := download(ctx, PinnedVersion, mirrorOptions()...)
	if err != nil {
		return nil, err
	}
	return identify(ctx, path)
}

// Installed gives the program that FIRN_ENGINE names, else tofu, else terraform, else an earlier
// download, else nil.
func Installed(ctx context.Context) (*Engine, error) {
	if name := os.Getenv("FIRN_ENGINE"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return nil, diag.Errorf(diag.Range{}, "FIRN_ENGINE names %q, which is not a program that can be run", name).
				WithFix("Set it to tofu, terraform or the path of one of them, or unset it.")
		}
		return identify(ctx, path)
	}
	names := []string{"tofu", "terraform"}
	if downloaded, err := downloadPath(PinnedVersion); err == nil {
		names = append(names, downloaded)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return identify(ctx, path)
		}
	}
	return nil, nil
}

var versionLine = regexp.MustCompile(`(?m)^(OpenTofu|Terraform) v(\d+\.\d+\S*)`)

func identify(ctx context.Context, path string) (*Engine, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	cacheFile := versionCacheFile(path)
	cached, _ := os.ReadFile(cacheFile)
	match := versionLine.FindSubmatch(cached)
	if match == nil {
		cmd := exec.CommandContext(ctx, path, "version")
		cmd.Env = append(inheritedEnvironment(), "CHECKPOINT_DISABLE=1")
		output, err := cmd.CombinedOutput()
		if ctx.Err() != nil {
			return nil, ErrInterrupted
		}
		if match = versionLine.FindSubmatch(output); match == nil {
			if err != nil {
				output = fmt.Appendf(output, "(%v)", err)
			}
			return nil, diag.Errorf(diag.Range{}, "%s is neither OpenTofu nor Terraform", path).
				WithDetail("Asked for its version, it said: %.300s", output).
				WithFix("Set FIRN_ENGINE to a working tofu or terraform.")
		}
		if cacheFile != "" {
			_ = writeWithFolder(cacheFile, match[0], 0o644) // without the cache, the next run asks again
		}
	}
	engine := &Engine{Path: path, Release: Release{Version: string(match[2]), IsTofu: string(match[1]) == "OpenTofu"}}
	if !engine.Can(RunWithFirn) {
		return nil, diag.Errorf(diag.Range{}, "%s %s is too old: firn needs 1.8 or later", engine.Name(), engine.Version).
			WithFix("Upgrade %s, or name a newer engine in FIRN_ENGINE.", path)
	}
	return engine, nil
}

// smallestEngine tells an engine from a version manager's shim, whose version changes by folder.
const smallestEngine = 32 << 20

// versionCacheFile is where the program's version is remembered, or "" if it must be asked each time.
func versionCacheFile(path string) string {
	info, err := os.Stat(path)
	if err != nil || info.Size() < smallestEngine {
		return ""
	}
	dir, err := cacheDir()
	if err != nil {
		return ""
	}
	key := sha256.Sum256([]byte(path + "\x00" + strconv.FormatInt(info.Size(), 10) + "\x00" + info.ModTime().UTC().String()))
	return filepath.Join(dir, fmt.Sprintf("version-%x", key[:12]))
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "firn", "engine"), err
}

func writeWithFolder(path string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, content, mode)
}
