// Package schema describes what blocks may hold: the types of the installed providers, read from
// the engine and cached, and the engine's own blocks.
package schema

import (
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
)

// Kind is the sort of object that a provider's type describes.
type Kind uint8

// The kinds.
const (
	Resource Kind = iota
	Data
	Ephemeral
)

// Kinds lists every kind.
var Kinds = []Kind{Resource, Data, Ephemeral}

// String is the top-level key under which objects of the kind are declared.
func (k Kind) String() string {
	return [...]string{"resource", "data", "ephemeral"}[k]
}

// KindOf is the kind that a top-level key declares.
func KindOf(key string) (Kind, bool) {
	for _, kind := range Kinds {
		if kind.String() == key {
			return kind, true
		}
	}
	return 0, false
}

// Nesting says how many of a nested block there may be, and how they are collected.
type Nesting uint8

// The nesting modes. A group is like a single block, except that an absent block reads as an empty one.
const (
	NestingSingle Nesting = iota
	NestingGroup
	NestingList
	NestingSet
	NestingMap
)

// Block is the schema of one body. It is shared, and must not be changed.
type Block struct {
	Attributes  map[string]*Attribute
	Blocks      map[string]*NestedBlock
	Description string
	Deprecated  bool
	// Open bodies take arguments of any other name too, as a module call does.
	Open bool

	once    sync.Once
	implied cty.Type
}

// Attribute is one argument or result.
type Attribute struct {
	Type   cty.Type     // always set, also when Nested is
	Nested *NestedBlock // the members, where each has rules of its own (nested_type)

	Required, Optional, Computed     bool
	Sensitive, WriteOnly, Deprecated bool
	Description                      string
	Choices                          []string // if not empty, the only words that it may be
}

// ReadOnly reports whether only the provider sets the attribute.
func (a *Attribute) ReadOnly() bool { return a.Computed && !a.Optional && !a.Required }

// NestedBlock is a block inside another. A zero MaxItems means no limit.
type NestedBlock struct {
	*Block
	Nesting            Nesting
	MinItems, MaxItems int
	// Variants are the bodies by label, where the label picks a schema: backends and provisioners.
	Variants map[string]*Block
}

// Names lists the attributes and nested blocks, sorted.
func (b *Block) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(b.Attributes)), maps.Keys(b.Blocks))
	slices.Sort(names)
	return slices.Compact(names)
}

// ImpliedType is the type of the object that the engine makes of such a body.
func (b *Block) ImpliedType() cty.Type {
	b.once.Do(func() {
		members := make(map[string]cty.Type, len(b.Attributes)+len(b.Blocks))
		for name, attribute := range b.Attributes {
			members[name] = attribute.Type
		}
		for name, nested := range b.Blocks {
			members[name] = nested.Type()
		}
		b.implied = cty.Object(members)
	})
	return b.implied
}

// Type is the type of all the blocks of this name together.
func (n *NestedBlock) Type() cty.Type {
	// Blocks whose types differ are collected in a tuple or an object, which no one type describes.
	if (n.Nesting == NestingList || n.Nesting == NestingMap) && n.ImpliedType().HasDynamicTypes() {
		return cty.DynamicPseudoType
	}
	return n.collection()
}

func (n *NestedBlock) collection() cty.Type {
	switch element := n.ImpliedType(); n.Nesting {
	case NestingList:
		return cty.List(element)
	case NestingSet:
		return cty.Set(element)
	case NestingMap:
		return cty.Map(element)
	default:
		return element
	}
}

// HoldsOne reports whether there can be no more than one such block.
func (n *NestedBlock) HoldsOne() bool {
	return n.Nesting == NestingSingle || n.Nesting == NestingGroup || n.MaxItems == 1
}
