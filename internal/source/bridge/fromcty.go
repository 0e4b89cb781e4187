// Package bridge converts between Nix and the engine: values in both directions, and terms to the
// engine's expressions where those mean exactly the same.
package bridge

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/eval"
	"firn/internal/pieces"
)

// FromCty converts an engine value: whole numbers within 64 bits are integers, and sets are lists.
// Marks are dropped. unknown makes the stand-in for each unknown part; in its path, the elements of
// a set go by position. A set whose order or length is not settled yet is one unknown.
func FromCty(v cty.Value, unknown func(path cty.Path, ty cty.Type) eval.Value) eval.Value {
	if v.ContainsMarked() {
		v, _ = v.UnmarkDeep()
	}
	return fromCty(v, nil, unknown)
}

func fromCty(v cty.Value, path cty.Path, unknown func(cty.Path, cty.Type) eval.Value) eval.Value {
	ty := v.Type()
	switch {
	case !v.IsKnown():
		return unknown(slices.Clone(path), ty)
	case v.IsNull():
		return eval.Null{}
	case ty == cty.String:
		return eval.NewString(v.AsString())
	case ty == cty.Bool:
		return eval.Bool(v.True())
	case ty == cty.Number:
		return fromNumber(v.AsBigFloat())
	case ty.IsObjectType(), ty.IsMapType():
		attrs := make([]eval.Attr, 0, v.LengthInt())
		for key, member := range v.Elements() {
			var step cty.PathStep = cty.IndexStep{Key: key}
			if ty.IsObjectType() {
				step = cty.GetAttrStep{Name: key.AsString()}
			}
			attrs = append(attrs, eval.Attr{Name: eval.Intern(key.AsString()), Value: fromCty(member, append(path, step), unknown)})
		}
		return eval.NewAttrs(attrs)
	}
	elements := v.AsValueSlice()
	if ty.IsSetType() && !v.IsWhollyKnown() && !isOrderSettled(elements) {
		return unknown(slices.Clone(path), ty)
	}
	items := make([]eval.Value, len(elements))
	for i, element := range elements {
		items[i] = fromCty(element, append(path, cty.IndexStep{Key: cty.NumberIntVal(int64(i))}), unknown)
	}
	return eval.NewList(items)
}

func fromNumber(n *big.Float) eval.Value {
	if i, accuracy := n.Int64(); accuracy == big.Exact {
		return eval.NewInt(i)
	}
	f, _ := n.Float64()
	return eval.Float(f)
}

// isOrderSettled reports whether the known parts of a set's elements already keep them apart and in order.
func isOrderSettled(elements []cty.Value) bool {
	for i := 1; i < len(elements); i++ {
		if !differEarly(elements[i-1], elements[i]) {
			return false
		}
	}
	return true
}

// differEarly follows cty, which orders objects by their attributes in the order of their names.
func differEarly(a, b cty.Value) bool {
	if !a.Type().IsObjectType() || !a.IsKnown() || !b.IsKnown() || a.IsNull() || b.IsNull() {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(a.Type().AttributeTypes())) {
		x, y := a.GetAttr(name), b.GetAttr(name)
		if !x.IsWhollyKnown() || !y.IsWhollyKnown() {
			return false
		}
		if !x.RawEquals(y) {
			// The order is that of the text behind the hash, which has only ten digits of a number.
			return x.Hash() != y.Hash()
		}
	}
	return false
}

// TypeOf is the Nix type of the values of an engine type.
func TypeOf(ty cty.Type) eval.Type {
	switch {
	case ty == cty.String:
		return eval.StringType
	case ty == cty.Number:
		return eval.NumberType
	case ty == cty.Bool:
		return eval.BoolType
	case ty.IsListType(), ty.IsSetType(), ty.IsTupleType():
		return eval.ListType
	case ty.IsMapType(), ty.IsObjectType():
		return eval.SetType
	}
	return eval.AnyType
}

// KindsOf are the kinds of the values of an engine type, apart from null.
func KindsOf(ty cty.Type) eval.Kinds { return TypeOf(ty).Kinds() }

// KindsFor are the kinds of which some values convert to an engine type, apart from null. Among the
// sets are those that turn into strings.
func KindsFor(ty cty.Type) eval.Kinds {
	const text = eval.StringKind | eval.PathKind | eval.SetKind
	switch {
	case ty == cty.String:
		return text | eval.NumberKinds | eval.BoolKind
	case ty.IsPrimitiveType():
		return text | KindsOf(ty)
	case ty == cty.DynamicPseudoType:
		return eval.AllKinds &^ eval.NullKind
	}
	return KindsOf(ty)
}

// Normalized is what stays known of a string that the engine has normalized. Beside late text, only ASCII stays as it is.
func Normalized(text eval.Pieces) eval.Pieces {
	if len(text) == 1 {
		return text.Map(cty.NormalizeString)
	}
	kept := make([]eval.Pieces, len(text))
	for i, piece := range text {
		if kept[i] = (eval.Pieces{piece}); strings.ContainsFunc(piece, func(r rune) bool { return r >= utf8.RuneSelf }) {
			kept[i] = eval.Pieces{"", ""}
		}
		if i < len(text)-1 {
			kept[i] = append(kept[i], "")
		}
	}
	return pieces.Concat(kept...)
}

// ShapeOf describes an engine type in depth, for a leaf's Shape.
func ShapeOf(ty cty.Type) eval.Shape { return shape{ty} }

type shape struct{ ty cty.Type }

func (s shape) Type() eval.Type { return TypeOf(s.ty) }

func (s shape) Attr(name string) eval.Shape {
	switch {
	case s.Type() == eval.AnyType:
		return s
	case s.ty.IsMapType():
		return shape{s.ty.ElementType()}
	case s.ty.IsObjectType() && s.ty.HasAttribute(name):
		return shape{s.ty.AttributeType(name)}
	}
	return nil
}

func (s shape) Each() eval.Shape {
	if s.ty.IsCollectionType() {
		return shape{s.ty.ElementType()}
	}
	return shape{cty.DynamicPseudoType}
}

func (s shape) Names() ([]string, bool) {
	if !s.ty.IsObjectType() {
		return nil, false
	}
	return slices.Collect(maps.Keys(s.ty.AttributeTypes())), true
}

func (s shape) Elem(index int64) eval.Shape {
	switch {
	case s.Type() == eval.AnyType:
		return s
	case s.ty.IsListType(), s.ty.IsSetType():
		return shape{s.ty.ElementType()}
	case s.ty.IsTupleType() && index >= 0 && index < int64(s.ty.Length()):
		return shape{s.ty.TupleElementType(int(index))}
	}
	return nil
}
