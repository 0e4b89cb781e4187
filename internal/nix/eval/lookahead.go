package eval

type hole struct{}

// Term is an unknown restated as operations on leaves.
type Term struct{}

// IsTerm reports whether u is a leaf or a term.
func (u *Unknown) IsTerm() bool { return u.Leaf() != nil }

// Type is what is known of u's type.
func (u *Unknown) Type() Type { return AnyType }

// Leaves is the look-ahead.
func (ev *Evaluator) Leaves(Value, *Knowledge) ([]*Leaf, bool) { return nil, false }
