package bridge

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/eval"
)

// TypedLiteral is Literal, with the conversions that give each part of the value its very type.
func TypedLiteral(v cty.Value) string {
	ty := v.Type()
	switch {
	case v.IsNull() && ty == cty.DynamicPseudoType, !v.IsNull() && ty.IsPrimitiveType():
		return Literal(v)
	case v.IsNull():
		return asTypeOf("null", ty)
	}
	keyed := ty.IsObjectType() || ty.IsMapType()
	var parts []string
	for key, element := range v.Elements() {
		part := TypedLiteral(element)
		if keyed {
			part = Literal(key) + " = " + part
		}
		parts = append(parts, part)
	}
	text := "[" + strings.Join(parts, ", ") + "]"
	if keyed {
		text = "{" + strings.Join(parts, ", ") + "}"
	}
	switch {
	case !ty.IsCollectionType():
		return text
	case len(parts) == 0 && ty.ElementType() != cty.DynamicPseudoType && ty.IsSetType():
		return "toset(" + asTypeOf(text, cty.List(ty.ElementType())) + ")"
	case len(parts) == 0 && ty.ElementType() != cty.DynamicPseudoType:
		return asTypeOf(text, ty)
	case ty.IsListType():
		return "tolist(" + text + ")"
	case ty.IsSetType():
		return "toset(" + text + ")"
	}
	return "tomap(" + text + ")"
}

// asTypeOf gives a type to null or to an empty collection. The engine has no way to name a type in
// an expression, but a conditional takes that of its other branch.
func asTypeOf(text string, ty cty.Type) string {
	return "(true ? " + text + " : " + TypedLiteral(example(ty)) + ")"
}

func example(ty cty.Type) cty.Value {
	switch {
	case ty == cty.String:
		return cty.StringVal("")
	case ty == cty.Number:
		return cty.Zero
	case ty == cty.Bool:
		return cty.False
	case ty.IsListType():
		return cty.ListVal([]cty.Value{example(ty.ElementType())})
	case ty.IsSetType():
		return cty.SetVal([]cty.Value{example(ty.ElementType())})
	case ty.IsMapType():
		return cty.MapVal(map[string]cty.Value{"a": example(ty.ElementType())})
	case ty.IsTupleType():
		var elements []cty.Value
		for _, element := range ty.TupleElementTypes() {
			elements = append(elements, example(element))
		}
		return cty.TupleVal(elements)
	case ty.IsObjectType():
		members := map[string]cty.Value{}
		for name, member := range ty.AttributeTypes() {
			members[name] = example(member)
		}
		return cty.ObjectVal(members)
	}
	return cty.NullVal(ty)
}

// FitsNix reports whether Nix can hold a value without changing a number or a string in it.
func FitsNix(v cty.Value) bool {
	for _, part := range cty.DeepValues(v) {
		switch {
		case !part.IsKnown():
			return false
		case part.IsNull():
		case part.Type() == cty.String && !utf8.ValidString(part.AsString()):
			return false
		case part.Type() == cty.Number:
			back, err := cty.ParseNumberVal(numberText(fromNumber(part.AsBigFloat())))
			if err != nil || part.AsBigFloat().IsInf() || !back.RawEquals(part) {
				return false
			}
		}
	}
	return true
}

func numberText(number eval.Value) string {
	if f, ok := number.(eval.Float); ok {
		return strconv.FormatFloat(float64(f), 'g', -1, 64)
	}
	return strconv.FormatInt(int64(number.(eval.Int)), 10)
}
