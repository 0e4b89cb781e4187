package eval

import (
	"firn/internal/nix/syntax"
)

// Peek forces v symbolically, whatever the mode. It never stops, and may give an unknown or a namespace.
func (ev *Evaluator) Peek(v Value) (Value, error) { return ev.peek(v) }

// Force gives the content of v: never a thunk, an unknown or a namespace. Within Resolve it
// resolves unknowns. An unknown that remains gives the stop error, which the caller passes up.
func (ev *Evaluator) Force(v Value) (Value, error) {
	if t, ok := v.(*Thunk); ok {
		if t.env == nil {
			v = t.v
		} else {
			var err error
			if v, err = ev.run(t); err != nil {
				return nil, err
			}
		}
	}
	switch v.(type) {
	case *Unknown, *Namespace:
		return ev.forceStandIn(v)
	}
	return v, nil
}

func (ev *Evaluator) forceStandIn(v Value) (Value, error) {
	v, err := ev.known(v)
	if namespace, ok := v.(*Namespace); ok {
		return ev.allMembers(namespace)
	}
	return v, err
}

// known is Force, except that it leaves a namespace as it is.
func (ev *Evaluator) known(v Value) (Value, error) {
	v, err := ev.reduce(v)
	if u, ok := v.(*Unknown); ok {
		return nil, (*stop)(u)
	}
	return v, err
}

// Seq forces v only to see whether it fails, as builtins.seq does. A bare leaf cannot fail, so it passes.
func (ev *Evaluator) Seq(v Value) error {
	_, err := ev.seq(v)
	return err
}

// seq is known, except that it leaves a plain reference as it is, even if its value is at hand:
// what does not need a leaf symbolically must not ask for it later.
func (ev *Evaluator) seq(v Value) (Value, error) {
	v, err := ev.reduceToLeaf(v)
	if u, ok := v.(*Unknown); !ok || u.cannotFail() {
		return v, err
	}
	v, err = ev.reduce(v)
	if u, ok := v.(*Unknown); ok && !u.cannotFail() {
		return nil, (*stop)(u)
	}
	return v, err
}

// ForceDeep forces v and everything in it, as builtins.deepSeq does.
func (ev *Evaluator) ForceDeep(pos syntax.Pos, v Value) error {
	return ev.forceDeep(pos, v, map[Value]bool{})
}

func (ev *Evaluator) forceDeep(pos syntax.Pos, v Value, seen map[Value]bool) error {
	v, err := ev.seq(v)
	if err != nil {
		return err
	}
	switch v.(type) {
	case *Attrs, *List, *Namespace:
	default:
		return nil
	}
	if seen[v] {
		return nil
	}
	seen[v] = true
	if v, err = ev.Force(v); err != nil {
		return err
	}
	if err := ev.Enter(pos); err != nil {
		return err
	}
	defer ev.Leave()
	switch v := v.(type) {
	case *List:
		for _, item := range v.items {
			if err := ev.forceDeep(pos, item, seen); err != nil {
				return err
			}
		}
	case *Attrs:
		for _, attr := range v.Unordered() {
			if err := ev.forceDeep(pos, attr.Value, seen); err != nil {
				return ev.addFrame(err, frame{pos: attr.Pos, kind: attributeFrame, text: attr.Name.String()})
			}
		}
	}
	return nil
}

func forceAs[T Value](ev *Evaluator, pos syntax.Pos, v Value, want string) (T, error) {
	v, err := ev.Force(v)
	result, ok := v.(T)
	if err == nil && !ok {
		err = ev.Expected(pos, want, v)
	}
	return result, err
}

// ForceBool forces v, which must be a Boolean.
func (ev *Evaluator) ForceBool(pos syntax.Pos, v Value) (bool, error) {
	if b, ok := v.(Bool); ok {
		return bool(b), nil
	}
	b, err := forceAs[Bool](ev, pos, v, "a Boolean")
	return bool(b), err
}

// ForceInt forces v, which must be an integer.
func (ev *Evaluator) ForceInt(pos syntax.Pos, v Value) (int64, error) {
	if i, ok := settled(v).(Int); ok {
		return int64(i), nil
	}
	i, err := forceAs[Int](ev, pos, v, "an integer")
	return int64(i), err
}

// ForceFloat forces v, which must be a float or an integer.
func (ev *Evaluator) ForceFloat(pos syntax.Pos, v Value) (float64, error) {
	v, err := ev.Force(v)
	if err != nil {
		return 0, err
	}
	if f, ok := asFloat(v); ok {
		return f, nil
	}
	return 0, ev.Expected(pos, "a float", v)
}

// ForceString forces v, which must be a string.
func (ev *Evaluator) ForceString(pos syntax.Pos, v Value) (*String, error) {
	if s, ok := settled(v).(*String); ok {
		return s, nil
	}
	return forceAs[*String](ev, pos, v, "a string")
}

// ForceText forces v, which must be a string without context.
func (ev *Evaluator) ForceText(pos syntax.Pos, v Value) (string, error) {
	s, err := ev.forcePlainString(pos, v)
	if err != nil {
		return "", err
	}
	return s.text, nil
}

// ForceSymbol is ForceText for the name of a member.
func (ev *Evaluator) ForceSymbol(pos syntax.Pos, v Value) (Symbol, error) {
	s, err := ev.forcePlainString(pos, v)
	if err != nil {
		return 0, err
	}
	return s.Symbol(), nil
}

func (ev *Evaluator) forcePlainString(pos syntax.Pos, v Value) (*String, error) {
	s, err := ev.ForceString(pos, v)
	switch {
	case err != nil:
		return nil, err
	case s.context != nil:
		return nil, ev.Errorf(pos, "the string '%s' is not allowed to refer to a store path (such as '%s')", s.text, (*s.context)[0].Path)
	case ev.assumer != nil:
		return s, ev.assumer.Name(s.text)
	}
	return s, nil
}

// ForceList forces v, which must be a list, and gives its items. The caller must not change them.
func (ev *Evaluator) ForceList(pos syntax.Pos, v Value) ([]Value, error) {
	if list, ok := settled(v).(*List); ok {
		return list.Items(), nil
	}
	list, err := forceAs[*List](ev, pos, v, "a list")
	if err != nil {
		return nil, err
	}
	return list.Items(), nil
}

// ForceAttrs forces v, which must be a set.
func (ev *Evaluator) ForceAttrs(pos syntax.Pos, v Value) (*Attrs, error) {
	if attrs, ok := settled(v).(*Attrs); ok {
		return attrs, nil
	}
	return forceAs[*Attrs](ev, pos, v, "a set")
}

// ForceFunction forces v, which must be a function or a set with __functor.
func (ev *Evaluator) ForceFunction(pos syntax.Pos, v Value) (Value, error) {
	v, err := ev.Force(v)
	if err != nil || IsFunction(v) {
		return v, err
	}
	if attrs, ok := v.(*Attrs); ok && attrs.Find(symFunctor) != nil {
		return v, nil
	}
	return nil, ev.Expected(pos, "a function", v)
}

// IsDerivation reports whether a set has type = "derivation".
func (ev *Evaluator) IsDerivation(attrs *Attrs) (bool, error) {
	attr := attrs.Find(symType)
	if attr == nil {
		return false, nil
	}
	v, err := ev.Force(attr.Value)
	s, ok := v.(*String)
	return ok && s.text == "derivation", err
}
