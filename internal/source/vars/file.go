package vars

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/source/bridge"
)

// File is a .tfvars file that gives the engine these values. Unknown ones are left out.
func File(values map[string]cty.Value) []byte {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if v, _ := values[name].UnmarkDeep(); v.IsWhollyKnown() {
			text = fmt.Appendf(text, "%s = %s\n", name, bridge.Literal(v))
		}
	}
	return text
}
