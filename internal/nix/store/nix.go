package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/nixcmd"
)

// shownLogLines is how much of a failed command's output goes into the error.
const shownLogLines = 30

// HasNix reports whether the real Nix is installed.
func HasNix() bool {
	_, err := exec.LookPath("nix-instantiate")
	return err == nil
}

// run runs one of Nix's programs. The purpose completes "cannot …".
func run(ctx context.Context, purpose, program string, args ...string) ([]byte, error) {
	var log bytes.Buffer
	output, err := nixcmd.Run(ctx, &log, program, args...)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, diag.Errorf(diag.Range{}, "cannot %s: that needs Nix, and %s is not on the PATH", purpose, program).
			WithFix("Install Nix (https://nixos.org/download). A file needs no Nix as a plain path (./file) or as its text (builtins.readFile ./file).")
	} else if err != nil {
		lines := strings.Split(strings.TrimSpace(log.String()), "\n")
		return nil, diag.Errorf(diag.Range{}, "cannot %s: %s failed (%v)", purpose, program, err).
			WithDetail("%s", strings.Join(lines[max(0, len(lines)-shownLogLines):], "\n"))
	}
	return output, nil
}

// Evaluate has the real Nix apply a function to a value, and gives the result as JSON. The value
// travels in a private file, so no text of the user's is ever read as code.
func Evaluate(ctx context.Context, purpose, function string, argument json.RawMessage) ([]byte, error) {
	dir, err := os.MkdirTemp("", "firn-nix-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "argument.json")
	if err := os.WriteFile(file, argument, 0o600); err != nil {
		return nil, err
	}
	expression := fmt.Sprintf("{ file }: (%s) (builtins.fromJSON (builtins.readFile file))", function)
	return run(ctx, purpose, "nix-instantiate", "--eval", "--strict", "--json", "--read-write-mode",
		"--argstr", "file", file, "--expr", expression)
}

// FlakeMetadata has the real Nix fetch and lock a flake, and gives its description as JSON.
func FlakeMetadata(ctx context.Context, reference string) ([]byte, error) {
	return run(ctx, "fetch the flake "+reference, "nix", "flake", "metadata", "--json", "--no-write-lock-file", "--", reference)
}
