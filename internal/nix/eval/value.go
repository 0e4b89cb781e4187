package eval

import (
	"slices"
	"sync/atomic"
)

// Value is a Nix value, or a stand-in for one: a *Thunk, an *Unknown or a *Namespace.
type Value interface{ isValue() }

// The values that have no identity.
type (
	// Int is a Nix integer.
	Int int64
	// Float is a Nix float.
	Float float64
	// Bool is true or false.
	Bool bool
	// Null is null.
	Null struct{}
)

// String is a Nix string: bytes, and the store objects that they refer to.
type String struct {
	text    string
	context *Context
	symbol  atomic.Uint32 // one more than its Symbol, once that was asked for
}

// NewString makes a string without context.
func NewString(s string) *String { return &String{text: s} }

// NewStringWithContext makes a string that refers to store objects.
func NewStringWithContext(s string, context Context) *String {
	if len(context) == 0 {
		return NewString(s)
	}
	return &String{text: s, context: new(context)}
}

// Text is the string's bytes.
func (s *String) Text() string { return s.text }

// Context is what the string refers to, or nil.
func (s *String) Context() Context {
	if s.context == nil {
		return nil
	}
	return *s.context
}

// Path is a Nix path.
type Path struct{ text string }

// NewPath makes a path from an absolute, clean file name.
func NewPath(abs string) *Path { return &Path{text: abs} }

// Text is the absolute file name.
func (p *Path) Text() string { return p.text }

// List is a Nix list. An operation that builds a list or a set never returns its operand, even if that
// is equal: the host tells by identity what was only passed on.
type List struct {
	items []Value // beyond its length it may have room for ++, which is free while it is nil
}

// NewList makes a list. It keeps the slice.
func NewList(items []Value) *List { return &List{items: slices.Clip(items)} }

// Items are the elements, not yet forced. The caller must not change the slice.
func (l *List) Items() []Value { return slices.Clip(l.items) }

// MakeList makes a list of n elements, which the caller fills through Items before it shares the
// list. A short list takes one allocation.
func MakeList(n int) *List {
	switch n {
	case 1:
		b := new(inline[List, [1]Value])
		b.head.items = b.room[:]
		return &b.head
	case 2:
		b := new(inline[List, [2]Value])
		b.head.items = b.room[:]
		return &b.head
	case 3:
		b := new(inline[List, [3]Value])
		b.head.items = b.room[:]
		return &b.head
	}
	return &List{items: make([]Value, n)}
}

// inline puts a header and the array that it points to in one allocation.
type inline[Head, Room any] struct {
	head Head
	room Room
}

func (Int) isValue()        {}
func (Float) isValue()      {}
func (Bool) isValue()       {}
func (Null) isValue()       {}
func (*String) isValue()    {}
func (*Path) isValue()      {}
func (*List) isValue()      {}
func (*Attrs) isValue()     {}
func (*Lambda) isValue()    {}
func (*Builtin) isValue()   {}
func (*Thunk) isValue()     {}
func (*Unknown) isValue()   {}
func (*Namespace) isValue() {}

// TypeName names a value's type for a message: "a set", "an integer".
func TypeName(v Value) string {
	switch v := settled(v).(type) {
	case Int:
		return "an integer"
	case Float:
		return "a float"
	case Bool:
		return "a Boolean"
	case Null:
		return "null"
	case *String:
		if v.context != nil {
			return "a string with context"
		}
		return "a string"
	case *Path:
		return "a path"
	case *List:
		return "a list"
	case *Attrs, *Namespace:
		return "a set"
	case *Lambda:
		return "a function"
	case *Builtin:
		if len(v.applied) > 0 {
			return "the partially applied built-in function '" + v.name + "'"
		}
		return "the built-in function '" + v.name + "'"
	case *Unknown:
		return "a value known after apply"
	}
	return "a thunk"
}

// IsFunction reports whether a forced value is a lambda or a builtin. A set with __functor is not.
func IsFunction(v Value) bool {
	switch v.(type) {
	case *Lambda, *Builtin:
		return true
	}
	return false
}
