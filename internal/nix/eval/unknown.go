package eval

import (
	"firn/internal/nix/syntax"
)

// Type is what is known of an unknown's type. Unless a leaf says NotNull, it may also be null.
type Type uint8

// The types. They are Nix's: the engine's sets are lists, and its maps and objects are sets.
const (
	AnyType Type = iota
	StringType
	NumberType
	BoolType
	ListType
	SetType
)

// LeafSource is the host's description of a leaf.
type LeafSource interface{ String() string }

// Shape is a leaf's type in depth. It lets selections from the leaf be terms.
type Shape interface {
	// Type is the type of the value itself.
	Type() Type
	// Attr is the shape of a member of a set, or nil if the type does not allow that member.
	Attr(name string) Shape
	// Elem is the shape of an element of a list, or nil if the type does not allow that index.
	Elem(index int64) Shape
	// Each is the shape that all elements of a list, or all members of a set, have.
	Each() Shape
	// Names lists the members of a set, if the type fixes them.
	Names() (names []string, fixed bool)
}

// Leaf is a value that only the host can supply.
type Leaf struct {
	Source  LeafSource
	Key     string  // equal keys mean the same leaf; empty for a leaf with Args
	Args    []Value // what the host needs to compute it
	Type    Type
	Shape   Shape // optional
	NotNull bool
	Pos     syntax.Pos
	// Repeats, if set, gives the value of the program that the leaf repeats, or nil. Only sketching asks.
	Repeats func() Value
	// Configured, if set, gives the set of the program whose names the leaf is likely to have, or nil.
	Configured func() Value
	// Compute, if set, gives the value from the Args under k, or nil if k is not enough. The look-ahead
	// lists what the Args need in place of such a leaf, where it cannot name the leaf itself.
	Compute func(k *Knowledge) (Value, error)
}

// Unknown is a value that depends on leaves: a leaf itself, or a computation that stopped.
type Unknown struct {
	leaf *Leaf // the leaf itself, or the one that the computation is stuck on

	// A computation that stopped.
	code  *code
	env   *env
	ev    *Evaluator
	under *Knowledge // what it already had when it stopped

	term    *Term // see Term
	derived bool

	hole    *hole    // for a value that the look-ahead made up
	standIn *standIn // for one that sketching made up
	sketch  *Sketch
}

// NewLeaf makes the unknown that stands for a leaf.
func NewLeaf(l *Leaf) *Unknown { return &Unknown{leaf: l} }

// AsUnknown gives v if it is an unknown, or else nil. v must be in its outermost form, as Peek gives it.
func AsUnknown(v Value) *Unknown {
	u, _ := v.(*Unknown)
	return u
}

// IsUnknown reports whether AsUnknown gives one.
func IsUnknown(v Value) bool { return AsUnknown(v) != nil }

// Leaf is nil unless u is a bare leaf.
func (u *Unknown) Leaf() *Leaf {
	if u.code != nil {
		return nil
	}
	return u.leaf
}

// Pos is where the unknown arose.
func (u *Unknown) Pos() syntax.Pos {
	if u.code != nil && u.code.pos != 0 {
		return u.code.pos
	}
	if u.leaf != nil {
		return u.leaf.Pos
	}
	return 0
}

// cannotFail reports whether u is a plain reference. A leaf with Args fails if they do.
func (u *Unknown) cannotFail() bool { return u.Leaf() != nil && len(u.leaf.Args) == 0 }

// cannotBe reports whether u is a plain reference whose type rules out t.
func (u *Unknown) cannotBe(t Type) bool {
	return u.cannotFail() && u.leaf.Type != AnyType && u.leaf.Type != t
}

// stop is the error that unwinds evaluation when it needs the content of an unknown.
type stop Unknown

func (s *stop) Error() string {
	if s.leaf == nil || s.leaf.Source == nil {
		return "a value is known only after apply"
	}
	return s.leaf.Source.String() + " is known only after apply"
}

// StoppedOn gives the unknown whose content was needed, or nil if err is not the stop error.
func StoppedOn(err error) *Unknown {
	s, _ := err.(*stop) //nolint:errorlint // adopt unwraps a stop as soon as Go code returns it
	return (*Unknown)(s)
}

// suspendOn turns a stop into the unknown for a thunk that is waiting. Other errors pass.
func (ev *Evaluator) suspendOn(err error, t *Thunk) (Value, error) {
	on := StoppedOn(err)
	if on == nil {
		return nil, err
	}
	c, e := ev.computation(t)
	return &Unknown{leaf: on.leaf, code: c, env: e, ev: ev}, nil
}
