package folder

import (
	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/provider"
	"firn/internal/graph"
	"firn/internal/nix/nixbuild"
)

// Surroundings stand in for the parts of the world that a run acts on. Each that is zero is the real one.
type Surroundings struct {
	// Dir is where the engine works and keeps the state, in place of the project's folder and its backend.
	Dir string
	// Pass gives the selection to write in place of each.
	Pass func(*graph.Selection) *graph.Selection
	// Provider gives what to serve in place of firn's own provider.
	Provider provider.Substitute
	// Build gives the result of a Nix build without running it.
	Build func(nixbuild.Request) string
	// Output gives a value in place of an output of the Nix module at an address.
	Output func(module, name string) (cty.Value, bool)
}

func (o Options) opensBackend() bool { return !o.NoBackend && o.Surroundings.Dir == "" }
