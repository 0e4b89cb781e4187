package lower

import (
	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// partOfObject reads a term that selects from an object by known names and positions, or gives nil.
//
// In a trigger, the engine follows .name only into an object and ["name"] only into a map, and says nothing
// if a step does not fit. So where no schema tells which it is, the part has both addresses.
func partOfObject(t *eval.Term) (found []target) {
	switch {
	case t == nil:
	case t.Op == eval.TermLeaf:
		if r, ok := t.Leaf.Source.(*config.Reference); ok && (r.Block.Kind.HasType() || r.Block.Kind == addr.Module) {
			return []target{{block: r.Block, address: r.String()}}
		}
	case t.Op == eval.TermCall && t.Name == "elemAt":
		if index, known := t.Args[1].Value.(eval.Int); known {
			for _, whole := range partOfObject(t.Args[0]) {
				found = append(found, whole.then(addr.Index(cty.NumberIntVal(int64(index)))))
			}
		}
	case t.Op == eval.TermSelect:
		for _, whole := range partOfObject(t.Args[0]) {
			found = append(found, whole.member(t.Name, t.Args[0])...)
		}
	}
	return found
}

func (t target) then(step string) target {
	t.address += step
	return t
}

// member gives the addresses of a member of the target, whose value is of.
func (t target) member(name string, of *eval.Term) []target {
	asAttribute, asKey := t.then("."+name), t.then(addr.Index(cty.StringVal(name)))
	isObject := false
	if of.Shape != nil {
		_, isObject = of.Shape.Names()
	}
	_, err := addr.Parse(t.address)
	switch {
	case isObject, err == nil && t.address != t.block.String(): // the second is one instance
		return []target{asAttribute}
	case of.Type == eval.SetType, t.address == t.block.String():
		return []target{asKey}
	case !hclsyntax.ValidIdentifier(name):
		asKey.unreachable = name
		return []target{asKey}
	}
	return []target{asAttribute, asKey}
}
