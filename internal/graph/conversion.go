package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Conversion is code that converts the value of other code to a type, which occurs in it once. The
// engines have no such function in common, so it is built up from those for each kind of type.
func Conversion(code string, ty cty.Type) string {
	switch {
	case ty == cty.DynamicPseudoType:
		return code
	case ty.IsPrimitiveType():
		return "to" + ty.FriendlyName() + "(" + code + ")"
	case ty.IsSetType():
		return "toset(" + Conversion(code, cty.List(ty.ElementType())) + ")"
	case ty.IsListType() && ty.HasDynamicTypes():
		return "tolist(" + code + ")"
	case ty.IsMapType() && ty.HasDynamicTypes():
		return "tomap(" + code + ")"
	}
	null := Native(Typed(cty.NullVal(ty)))
	var converted string
	var parts []string
	switch {
	case ty.IsListType():
		converted = "(true ? [for v in v : " + Conversion("v", ty.ElementType()) + "] : " + null + ")"
	case ty.IsMapType():
		converted = "(true ? { for k, v in v : k => " + Conversion("v", ty.ElementType()) + " } : " + null + ")"
	case ty.IsTupleType():
		for i, element := range ty.TupleElementTypes() {
			parts = append(parts, Conversion(fmt.Sprintf("v[%d]", i), element))
		}
		converted = "[" + strings.Join(parts, ", ") + "]"
	default:
		for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
			key := Native(Text(name))
			parts = append(parts, key+" = "+Conversion("v["+key+"]", ty.AttributeType(name)))
		}
		converted = "{ " + strings.Join(parts, ", ") + " }"
	}
	// A conditional would take the type of its failing branch into account.
	return "concat([for v in [" + code + "] : " + converted + " if v != null], [" + null + "])[0]"
}
