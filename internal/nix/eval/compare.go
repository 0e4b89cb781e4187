package eval

import (
	"firn/internal/nix/syntax"
)

// Equal compares two values as Nix compares the members of lists and sets, and as builtins.elem
// does: a value equals itself even if it is a function.
func (ev *Evaluator) Equal(a, b Value) (bool, error) {
	// Comparing the pointers of thunks is much faster than comparing any two values.
	if t, ok := a.(*Thunk); ok && b == t && t.env == nil && !IsUnknown(t.v) {
		return true, nil
	}
	if a == b {
		return true, ev.Seq(a)
	}
	a, err := ev.seq(a)
	if err != nil {
		return false, err
	}
	if b, err = ev.peek(b); err != nil {
		return false, err
	}
	return ev.equalValues(a, b)
}

// equalValues is a == b, for values that are not thunks.
func (ev *Evaluator) equalValues(a, b Value) (bool, error) {
	if ev.assumer != nil {
		if equal, decided, err := ev.assumer.Equal(a, b); decided || err != nil {
			return equal, err
		}
	}
	switch y := b.(type) {
	case *Unknown, *Namespace:
		return ev.equalStandIns(a, b)
	case *String:
		if x, ok := a.(*String); ok && x.text == y.text {
			return true, nil
		}
	}
	if ev.innermost != nil && isPlain(a) && isPlain(b) {
		if err := ev.Inspect(a, b); err != nil {
			return false, err
		}
	}
	switch x := a.(type) {
	case Int:
		if y, ok := b.(Float); ok {
			return Float(x) == y, nil
		}
		y, ok := b.(Int)
		return ok && x == y, nil
	case Float:
		y, ok := asFloat(b)
		return ok && float64(x) == y, nil
	case Bool, Null:
		return a == b, nil
	case *Path:
		y, ok := b.(*Path)
		return ok && x.text == y.text, nil
	case *List:
		if y, ok := b.(*List); ok && len(x.items) == len(y.items) {
			return ev.equalLists(x, y)
		}
	case *Attrs:
		if y, ok := b.(*Attrs); ok {
			return ev.equalAttrs(x, y)
		}
	case *Unknown, *Namespace:
		return ev.equalStandIns(a, b)
	}
	return false, nil
}

func isPlain(v Value) bool { return isScalar(v) && v != (Null{}) }

func (ev *Evaluator) equalStandIns(a, b Value) (_ bool, err error) {
	if a, err = ev.seq(a); err != nil {
		return false, err
	}
	if b, err = ev.seq(b); err != nil {
		return false, err
	}
	if plainlyDiffers(a, b) || plainlyDiffers(b, a) {
		return false, nil
	}
	if a, err = ev.Force(a); err != nil {
		return false, err
	}
	if b, err = ev.Force(b); err != nil {
		return false, err
	}
	return ev.equalValues(a, b)
}

// plainlyDiffers reports whether the type of a stand-in shows that it is not other.
func plainlyDiffers(standIn, other Value) bool {
	t, known := typeOfValue(other)
	switch standIn := standIn.(type) {
	case *Namespace:
		return known && t != SetType
	case *Unknown:
		if other == (Null{}) {
			return standIn.cannotFail() && standIn.leaf.NotNull
		}
		return known && standIn.cannotBe(t)
	}
	return false
}

// typeOfValue gives AnyType for what has no Type (null, a path, a function), and false for an unknown.
func typeOfValue(v Value) (Type, bool) {
	switch v.(type) {
	case *String:
		return StringType, true
	case Int, Float:
		return NumberType, true
	case Bool:
		return BoolType, true
	case *List:
		return ListType, true
	case *Attrs, *Namespace:
		return SetType, true
	case *Unknown:
		return AnyType, false
	}
	return AnyType, true
}

func (ev *Evaluator) equalLists(a, b *List) (bool, error) {
	outer, err := ev.EnterContainer(0)
	if err != nil {
		return false, err
	}
	defer ev.LeaveContainer(outer)
	for i, item := range a.items {
		if equal, err := ev.Equal(item, b.items[i]); !equal || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (ev *Evaluator) equalAttrs(a, b *Attrs) (bool, error) {
	outer, err := ev.EnterContainer(0)
	if err != nil {
		return false, err
	}
	defer ev.LeaveContainer(outer)
	derivations, err := ev.IsDerivation(a)
	if derivations {
		derivations, err = ev.IsDerivation(b)
	}
	if err != nil {
		return false, err
	}
	if derivations {
		if x, y := a.Find(symOutPath), b.Find(symOutPath); x != nil && y != nil {
			return ev.Equal(x.Value, y.Value)
		}
	}
	left, right := a.Unordered(), b.Unordered()
	if len(left) != len(right) {
		return false, nil
	}
	for i, attr := range left {
		if attr.Name != right[i].Name {
			return false, nil
		}
		if equal, err := ev.Equal(attr.Value, right[i].Value); !equal || err != nil {
			return false, err
		}
	}
	return true, nil
}

// Less is a < b.
func (ev *Evaluator) Less(pos syntax.Pos, a, b Value) (_ bool, err error) {
	if a, err = ev.Force(a); err != nil {
		return false, err
	}
	if b, err = ev.Force(b); err != nil {
		return false, err
	}
	switch x := a.(type) {
	case Int:
		switch y := b.(type) {
		case Int:
			return x < y, nil
		case Float:
			return Float(x) < y, nil
		}
	case Float:
		if y, ok := asFloat(b); ok {
			return float64(x) < y, nil
		}
	case *String:
		if y, ok := b.(*String); ok {
			if err := ev.readTexts(x, y); err != nil {
				return false, err
			}
			return x.text < y.text, ev.Inspect(x, y)
		}
	case *Path:
		if y, ok := b.(*Path); ok {
			return x.text < y.text, nil
		}
	case *List:
		if y, ok := b.(*List); ok {
			return ev.lessLists(pos, x.items, y.items)
		}
	}
	return false, ev.Fail(TypeError, pos, "cannot compare %s with %s", TypeName(a), TypeName(b)).about(a, b)
}

func (ev *Evaluator) lessLists(pos syntax.Pos, a, b []Value) (bool, error) {
	if err := ev.Enter(pos); err != nil {
		return false, err
	}
	defer ev.Leave()
	for i := range min(len(a), len(b)) {
		equal, err := ev.Equal(a[i], b[i])
		if err != nil {
			return false, err
		}
		if !equal {
			return ev.Less(pos, a[i], b[i])
		}
	}
	return len(a) < len(b), nil
}
