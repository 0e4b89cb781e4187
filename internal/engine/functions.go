package engine

import (
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
)

// FunctionLister gives a function that runs the engine for the names of its functions.
func (e *Engine) FunctionLister(ctx context.Context) func() ([]string, error) {
	return func() ([]string, error) {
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
	}
}
