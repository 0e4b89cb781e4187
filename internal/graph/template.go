package graph

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/pieces"

	"github.com/zclconf/go-cty/cty"
)

// Templates are all the blocks that one definition may declare.
type Templates struct {
	List []Template
	// Partial says that it may declare others too, which could not be sketched.
	Partial bool
}

// Varying is a tf.forEach, a tf.count, or a definition with a late shape. Its templates stand for any key
// and any late value, so they have the guards of what it declared once and does not declare now. They
// are only those of resources and engine modules, and have no Arguments.
type Varying struct {
	// Patterns match the blocks that it could declare.
	Patterns  []addr.Pattern
	Display   string
	At        diag.Range
	Templates Templates
	// Repeated says that it is a tf.forEach or a tf.count. If it calls a Nix module, Declared are the
	// prefixes of the instances that it has now, or that another Varying describes.
	Repeated bool
	Declared []string
}

// Matches reports whether the definition could declare a block.
func (v Varying) Matches(b addr.Block) bool {
	return slices.ContainsFunc(v.Patterns, func(p addr.Pattern) bool { return p.Matches(b) })
}

// Template is a block that a definition may declare, or an instance of one, with holes for what is late.
type Template struct {
	Kind addr.Kind
	Type string
	// Name is the engine's name of the block, with the prefixes of the Nix modules that it lies in.
	Name   pieces.Text
	Repeat Repeat
	// Key is the instance's key, or the digits of its index. It is nil unless Repeat is set.
	Key pieces.Text
	// Display is the address as the user would write it, with * for what is late.
	Display string
	At      diag.Range
	Times   Times
	// Provider is NAME or NAME.ALIAS. It is empty for a kind that has none, and if it is late.
	Provider string

	// Arguments is a SetSketch of all but the meta-arguments.
	Arguments Sketch
	// Reads match the blocks that its arguments and its depends_on refer to.
	Reads []addr.Pattern
	// Block is set for a resource or an engine module. It has no instances, but the guards and triggers
	// that can be told from an instance's key, and the least body that is valid.
	Block *Block
}

// Times is how many there are of something.
type Times string

// The times.
const (
	Once      Times = "one"
	Optional  Times = "optional"
	AnyNumber Times = "any"
)

// Matches reports whether a block may be the template's.
func (t Template) Matches(b addr.Block) bool {
	return b.Kind == t.Kind && b.Type == t.Type && t.Name.Matches(b.Name)
}

// Sketch is what is certain about a value. It is the value as Nix gives it, before the engine converts it to the argument's type.
type Sketch struct {
	Kind SketchKind
	// Value is a known string, number, Boolean or null.
	Value cty.Value
	// Text is the known pieces of a string.
	Text pieces.Text
	// Parts are the elements of a list, in order, or the members of a set.
	Parts []SketchPart
	// MayBeNull says that it may also be null, which leaves an argument unset.
	MayBeNull bool
	// Secret says that it goes into a sensitive argument. Nothing else is then said of it.
	Secret bool
}

// SketchKind says which of a sketch's fields is set.
type SketchKind uint8

// The kinds of sketch.
const (
	LateSketch  SketchKind = iota // none: it may be anything
	KnownSketch                   // Value
	TextSketch                    // Text
	ListSketch                    // Parts
	SetSketch                     // Parts, with names
)

// SketchPart stands for some elements of a list or members of a set. A member that has a part with
// its whole name and Once fits that part. Any other fits one of the parts whose Name it matches.
type SketchPart struct {
	Name  pieces.Text
	Times Times
	Value Sketch
}
