package eval

import (
	"math"
	"path"
	"strconv"
	"strings"

	"firn/internal/nix/syntax"
)

// Coercion says how a value is turned into a string. Zero is what "${v}" does.
type Coercion uint8

// The flags. builtins.toString is CoerceMore | KeepPaths.
const (
	CoerceMore Coercion = 1 << iota // also numbers, Booleans, null and lists
	KeepPaths                       // a path gives its own name and is not copied to the store
)

// CoerceString is "${v}".
func (ev *Evaluator) CoerceString(pos syntax.Pos, v Value) (*String, error) {
	return ev.Coerce(pos, v, 0)
}

// Coerce turns v into a string.
func (ev *Evaluator) Coerce(pos syntax.Pos, v Value, how Coercion) (*String, error) {
	given := v
	v, err := ev.Force(v)
	if err != nil {
		return ev.assumeCoerced(pos, given, how, err)
	}
	switch v := v.(type) {
	case *String:
		return v, nil
	case *Path:
		if how&KeepPaths != 0 {
			return NewString(v.text), nil
		}
		if ev.config.CopyToStore == nil {
			return nil, ev.Errorf(pos, "cannot copy '%s' to the store: this evaluator has none", v.text)
		}
		return ev.config.CopyToStore(ev, pos, v.text)
	case *Attrs:
		if s, err := ev.coerceAttrs(pos, v, how); s != nil || err != nil {
			return s, err
		}
	}
	if how&CoerceMore != 0 {
		if s, err := ev.coerceMore(pos, v, how); s != nil || err != nil {
			return s, err
		}
	}
	failure := ev.Fail(TypeError, pos, "cannot coerce %s to a string: %s", TypeName(v), Describe(v)).about(v)
	switch v.(type) {
	case Int, Float:
		failure.Fix = "Convert it with toString."
	case Bool, *List, *Attrs:
		failure.Fix = "Convert it first, for example with builtins.toJSON."
	}
	return nil, failure
}

// IsStringLike reports whether a set turns into a string: it has __toString or outPath.
func (a *Attrs) IsStringLike() bool { return a.Find(symToString) != nil || a.Find(symOutPath) != nil }

func (ev *Evaluator) coerceAttrs(pos syntax.Pos, attrs *Attrs, how Coercion) (*String, error) {
	if err := ev.Enter(pos); err != nil {
		return nil, err
	}
	defer ev.Leave()
	if attr := attrs.Find(symToString); attr != nil {
		v, err := ev.call1(pos, attr.Value, attrs)
		if err != nil {
			return nil, err
		}
		return ev.Coerce(pos, v, how)
	}
	if attr := attrs.Find(symOutPath); attr != nil {
		return ev.Coerce(pos, attr.Value, how)
	}
	return nil, nil
}

var emptyString, space, one = NewString(""), NewString(" "), NewString("1")

func (ev *Evaluator) coerceMore(pos syntax.Pos, v Value, how Coercion) (*String, error) {
	switch v := v.(type) {
	case Int:
		return NewString(strconv.FormatInt(int64(v), 10)), nil
	case Float:
		return NewString(formatFloat(float64(v), 'f')), nil
	case Bool:
		if v {
			return one, nil
		}
		return emptyString, nil
	case Null:
		return emptyString, nil
	case *List:
		return ev.coerceList(pos, v, how)
	}
	return nil, nil
}

func (ev *Evaluator) coerceList(pos syntax.Pos, list *List, how Coercion) (*String, error) {
	outer, err := ev.EnterContainer(pos)
	if err != nil {
		return nil, err
	}
	defer ev.LeaveContainer(outer)
	if len(list.items) == 0 {
		return emptyString, nil
	}
	start, length := len(ev.texts), 0
	defer func() { ev.texts = ev.texts[:start] }()
	for i, item := range list.items {
		item, err := ev.Force(item)
		if err != nil {
			return nil, err
		}
		s, err := ev.Coerce(pos, item, how)
		if err != nil {
			return nil, err
		}
		ev.texts, length = append(ev.texts, s), length+len(s.text)
		if err := ev.CheckStringLength(pos, int64(length)); err != nil {
			return nil, err
		}
		// Nix puts no space after an empty list.
		if inner, ok := item.(*List); i < len(list.items)-1 && (!ok || len(inner.items) > 0) {
			ev.texts = append(ev.texts, space)
		}
	}
	joined, err := ev.join(pos, false, ev.texts[start:]...)
	s, _ := joined.(*String)
	return s, err
}

// FormatFloat writes a float as Nix prints it: C's %g.
func FormatFloat(f float64) string { return formatFloat(f, 'g') }

func formatFloat(f float64, verb byte) string {
	switch {
	case math.IsNaN(f) && math.Signbit(f):
		return "-nan"
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	return strconv.FormatFloat(f, verb, 6, 64)
}

// CoercePath gives the absolute file name that v stands for, and the context of a string.
func (ev *Evaluator) CoercePath(pos syntax.Pos, v Value) (string, Context, error) {
	s, err := ev.Coerce(pos, v, KeepPaths)
	if err == nil {
		err = ev.readTexts(s)
	}
	if err != nil {
		return "", nil, err
	}
	if !strings.HasPrefix(s.text, "/") {
		return "", nil, ev.Errorf(pos, "string '%s' doesn't represent an absolute path", s.text).
			WithFix("Write a path without quotes, such as ./file.")
	}
	return path.Clean(s.text), s.Context(), nil
}
