package schema

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Member is one name in a body: an attribute or a nested block. It lets documentation and the
// editor walk every kind of nesting in one way.
type Member struct {
	Name      string
	Attribute *Attribute // nil for a nested block
	// Inner is what the member holds, if that has names of its own: a nested block, a nested_type,
	// or the fields of a type made of objects.
	Inner *NestedBlock
}

// Member finds an attribute or a nested block.
func (b *Block) Member(name string) (Member, bool) {
	if attribute := b.Attributes[name]; attribute != nil {
		return Member{Name: name, Attribute: attribute, Inner: attribute.inner()}, true
	}
	nested := b.Blocks[name]
	if nested != nil && nested.Variants != nil {
		labels := &Block{Blocks: map[string]*NestedBlock{}, Description: nested.Description}
		for label, body := range nested.Variants {
			labels.Blocks[label] = &NestedBlock{Block: body}
		}
		nested = &NestedBlock{Block: labels, Nesting: nested.Nesting}
	}
	return Member{Name: name, Inner: nested}, nested != nil
}

// Members lists the attributes and nested blocks by name.
func (b *Block) Members() []Member {
	names := b.Names()
	members := make([]Member, len(names))
	for i, name := range names {
		members[i], _ = b.Member(name)
	}
	return members
}

// Labels lists the labels that a block with variants takes, sorted.
func (n *NestedBlock) Labels() []string { return slices.Sorted(maps.Keys(n.Variants)) }

func (a *Attribute) inner() *NestedBlock {
	if a.Nested != nil {
		return a.Nested
	}
	nesting, object := NestingSingle, a.Type
	switch {
	case object.IsListType():
		nesting, object = NestingList, object.ElementType()
	case object.IsSetType():
		nesting, object = NestingSet, object.ElementType()
	case object.IsMapType():
		nesting, object = NestingMap, object.ElementType()
	}
	if !object.IsObjectType() {
		return nil
	}
	fields := newBlock()
	for name, ty := range object.AttributeTypes() {
		fields.Attributes[name] = &Attribute{Type: ty, Optional: !a.ReadOnly(), Computed: a.ReadOnly(), Sensitive: a.Sensitive}
	}
	return &NestedBlock{Block: fields, Nesting: nesting}
}

// Required reports whether a body must have the member.
func (m Member) Required() bool {
	if m.Attribute != nil {
		return m.Attribute.Required
	}
	return m.Inner.MinItems > 0
}

// ReadOnly reports whether only the provider sets the member.
func (m Member) ReadOnly() bool { return m.Attribute != nil && m.Attribute.ReadOnly() }

// Deprecated reports whether the provider advises against the member.
func (m Member) Deprecated() bool {
	if m.Attribute != nil {
		return m.Attribute.Deprecated
	}
	return m.Inner.Deprecated
}

// Description is the provider's documentation, which may be empty.
func (m Member) Description() string {
	if m.Attribute != nil {
		return m.Attribute.Description
	}
	return m.Inner.Description
}

// TypeName names a type for people, leaving out the fields of objects.
func TypeName(ty cty.Type) string {
	switch {
	case ty == cty.DynamicPseudoType:
		return "any"
	case ty.IsListType():
		return "list of " + TypeName(ty.ElementType())
	case ty.IsSetType():
		return "set of " + TypeName(ty.ElementType())
	case ty.IsMapType():
		return "map of " + TypeName(ty.ElementType())
	}
	return ty.FriendlyName()
}

// HoldsSensitive reports whether the provider marks a member of b, or anything inside it, as sensitive
// or write-only. b may be nil.
func (b *Block) HoldsSensitive(name string) bool {
	if b == nil {
		return false
	}
	m, _ := b.Member(name)
	if m.Attribute != nil && (m.Attribute.Sensitive || m.Attribute.WriteOnly) {
		return true
	}
	return m.Inner != nil && m.Inner.Block != nil && slices.ContainsFunc(m.Inner.Names(), m.Inner.HoldsSensitive)
}
