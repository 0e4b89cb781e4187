package config

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// untypedMember is an attribute of an object that no schema describes. The names by which Nix and
// its library recognise special sets are absent.
func untypedMember(block addr.Block, instance, name string, pos syntax.Pos) (eval.Value, bool, error) {
	if strings.HasPrefix(name, "_") || name == "outPath" {
		return nil, false, nil
	}
	ref := &Reference{Block: block, Instance: instance, Attribute: name, Type: cty.DynamicPseudoType, Secret: block.Kind == addr.Ephemeral}
	return ref.Leaf(pos, false), true, nil
}
