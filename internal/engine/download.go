package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/opentofu/tofudl"

	"firn/internal/diag"
)

// PinnedVersion is the OpenTofu that is downloaded when no engine is installed.
const PinnedVersion = "1.11.5"

func downloadPath(version string) (string, error) {
	dir, err := cacheDir()
	return filepath.Join(dir, "opentofu-"+version, "tofu"), err
}

// mirrorOptions honours FIRN_ENGINE_MIRROR. A mirror cannot change the key that releases are checked with.
func mirrorOptions() []tofudl.ConfigOpt {
	mirror := strings.TrimRight(os.Getenv("FIRN_ENGINE_MIRROR"), "/")
	if mirror == "" {
		return nil
	}
	return []tofudl.ConfigOpt{
		tofudl.ConfigAPIURL(mirror + "/api.json"),
		tofudl.ConfigDownloadMirrorURLTemplate(mirror + "/v{{ .Version }}/{{ .Artifact }}"),
	}
}

// download puts a release whose signature and checksum are right into the user's cache.
func download(ctx context.Context, version string, options ...tofudl.ConfigOpt) (string, error) {
	path, err := downloadPath(version)
	if err == nil {
		err = fetch(ctx, version, path, options)
	}
	switch {
	case ctx.Err() != nil:
		return "", ErrInterrupted
	case err != nil:
		return "", diag.Errorf(diag.Range{}, "no engine is installed, and OpenTofu %s could not be downloaded", version).
			WithDetail("%v", err).
			WithFix("Install OpenTofu (https://opentofu.org/docs/intro/install/) or Terraform, so that " +
				"tofu or terraform is on your PATH, or give the program's path in FIRN_ENGINE. conda-forge has both.")
	}
	return path, nil
}

func fetch(ctx context.Context, version, path string, options []tofudl.ConfigOpt) error {
	downloader, err := tofudl.New(options...)
	if err != nil {
		return err
	}
	program, err := downloader.Download(ctx, tofudl.DownloadOptVersion(tofudl.Version(version)))
	if err != nil {
		return err
	}
	if err := writeWithFolder(path, program, 0o755); err != nil {
		return fmt.Errorf("saving it: %w", err)
	}
	return nil
}
