package engine

import (
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"

	"firn/internal/engine/functions"
)

// Functions tells which functions the engine has. It runs the engine only for an uncommon name.
func (e *Engine) Functions(ctx context.Context) *functions.Catalog {
	return functions.NewCatalog(func() ([]string, error) {
		cmd := exec.CommandContext(ctx, e.Path, "metadata", "functions", "-json")
		cmd.Env = append(inheritedEnvironment(), "CHECKPOINT_DISABLE=1")
		output, err := cmd.Output()
		if err != nil {
			return nil, err
		}
		var listed struct {
			Signatures map[string]json.RawMessage `json:"function_signatures"`
		}
		err = json.Unmarshal(output, &listed)
		return slices.Sorted(maps.Keys(listed.Signatures)), err
	})
}
