package addr

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// BlockAt gives the block that a reference in the engine's language starts at, and how many of its
// steps name that block. It gives 0 steps for each.key, path.module and the like.
func BlockAt(t hcl.Traversal) (Block, int) {
	names, steps := []string{t.RootName()}, 2
	switch names[0] {
	case "each", "count", "self", "path", "terraform", "tofu":
		return Block{}, 0
	case "data", "ephemeral", "resource":
		steps = 3
	}
	for _, step := range t[1:min(steps, len(t))] {
		if attr, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attr.Name)
		}
	}
	if len(names) < steps {
		return Block{}, 0
	}
	return BlockOf(strings.Join(names, ".")), steps
}

// SelectedFrom gives the block that a reference takes an attribute from with no instance key.
func SelectedFrom(t hcl.Traversal) (Block, bool) {
	b, steps := BlockAt(t)
	if steps == 0 || steps == len(t) {
		return Block{}, false
	}
	_, isAttribute := t[steps].(hcl.TraverseAttr)
	return b, isAttribute
}
