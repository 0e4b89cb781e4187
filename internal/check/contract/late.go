package contract

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// lateType is as much as is known of the type of a late value.
func lateType(u *eval.Unknown) cty.Type {
	if leaf := u.Leaf(); leaf != nil {
		if reference, ok := leaf.Source.(*config.Reference); ok && reference.Type != cty.NilType {
			return reference.Type
		}
	}
	switch u.Type() {
	case eval.StringType:
		return cty.String
	case eval.NumberType:
		return cty.Number
	case eval.BoolType:
		return cty.Bool
	case eval.ListType:
		return cty.List(cty.DynamicPseudoType)
	case eval.SetType:
		return cty.Map(cty.DynamicPseudoType)
	}
	return cty.DynamicPseudoType
}

func describeLate(u *eval.Unknown) string {
	if leaf := u.Leaf(); leaf != nil {
		return leaf.Source.String() + ", which is " + describe(lateType(u))
	}
	return describe(lateType(u)) + " that is known after apply"
}

// fits reports whether some value of one type converts to the other.
func fits(from, to cty.Type) bool {
	switch {
	case from == cty.DynamicPseudoType || to == cty.DynamicPseudoType:
		return true
	case from.IsPrimitiveType() || to.IsPrimitiveType():
		return from.IsPrimitiveType() && to.IsPrimitiveType() && (from == to || from == cty.String || to == cty.String)
	case isSequence(from) != isSequence(to):
		return false
	case from.IsCollectionType() && to.IsCollectionType():
		return fits(from.ElementType(), to.ElementType())
	}
	return true
}

// late checks what a late value reads.
func (c *checker) late(u *eval.Unknown, at place) {
	var leaves []*eval.Leaf
	if u.Leaf() != nil {
		leaves = append(leaves, u.Leaf())
		c.deprecatedRead(u.Leaf(), at)
	} else if at.stored && c.hasEphemeral && c.template == nil && at.late == 0 { // a stand-in may seem to read more than it will
		leaves, _ = c.cfg.Ev.Leaves(u, nil)
	}
	for _, leaf := range leaves {
		if reference, ok := leaf.Source.(*config.Reference); ok && at.stored && c.isEphemeral(reference.Block) {
			c.errorf(at, "%q of %s is kept in the state, so it cannot take the ephemeral %s", at.name, at.owner, reference).
				advise("Use a write-only argument, whose name usually ends in _wo.")
		}
	}
}

func (c *checker) isEphemeral(b addr.Block) bool {
	return b.Kind == addr.Ephemeral || b.Kind == addr.Variable &&
		slices.ContainsFunc(c.cfg.Variables, func(v *config.Variable) bool { return v.Ephemeral && v.Name == b.Name })
}

func (c *checker) deprecatedRead(leaf *eval.Leaf, at place) {
	reference, ok := leaf.Source.(*config.Reference)
	if !ok || c.cfg.Loaded(reference.Block) == nil {
		return
	}
	block, _ := c.cfg.Loaded(reference.Block).Schema() // the block's own check reports an error
	if block == nil {
		return
	}
	if attribute := block.Attributes[reference.Attribute]; attribute != nil && attribute.Deprecated {
		problem := c.warnf(at, "%s is deprecated", reference)
		problem.Detail, problem.Fix = attribute.Description, seeSchema(typePath(reference.Block))
	}
}
