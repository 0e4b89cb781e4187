package engine

import (
	"os"
	"path/filepath"
)

// Bundle is the folder of the providers that come with the engine, or "". nixpkgs' withPlugins puts it
// beside the engine's bin folder. Its path is in the Nix store, and so changes whenever a provider does.
func (e *Engine) Bundle() string {
	program, err := filepath.EvalSymlinks(e.Path)
	if err != nil {
		return ""
	}
	bundle := filepath.Join(program, "..", "..", "libexec", "terraform-providers")
	if _, err := os.Stat(bundle); err != nil {
		return ""
	}
	return bundle
}
