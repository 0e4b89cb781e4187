package vars

import (
	"fmt"
	"maps"
	"slices"

	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

// File is a .tfvars file that gives the engine these values. Unknown ones are left out.
func File(values map[string]cty.Value) []byte {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if v, _ := values[name].UnmarkDeep(); v.IsWhollyKnown() {
			text = fmt.Appendf(text, "%s = %s\n", name, graph.Format(v))
		}
	}
	return text
}
