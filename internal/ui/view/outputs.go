package view

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"firn/internal/engine"
)

// Outputs writes one `name = value` for each output, and hides the sensitive ones unless asked.
func (v *View) Outputs(outputs map[string]engine.Output, showSensitive bool) error {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if outputs[name].Sensitive && !showSensitive {
			v.Printf("%s = <sensitive>\n", name)
			continue
		}
		v.Printf("%s = ", name)
		if err := v.Output(outputs[name]); err != nil {
			return fmt.Errorf("output %s: %w", name, err)
		}
	}
	return nil
}

// Output writes one output's value in the engine's syntax.
func (v *View) Output(output engine.Output) error {
	value, err := output.Cty()
	if err != nil {
		return err
	}
	v.Printf("%s\n", hclwrite.Format(hclwrite.TokensForValue(value).Bytes()))
	return nil
}

// JSON writes a value as one line, or over several if indented is set.
func (v *View) JSON(value any, indented bool) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	if indented {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	v.write(v.Out, text.String())
	return nil
}
