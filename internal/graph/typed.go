package graph

import "github.com/zclconf/go-cty/cty"

// Typed is a known value with the conversions that give each of its parts its very type.
func Typed(v cty.Value) Expr {
	ty := v.Type()
	switch {
	case v.IsNull() && ty == cty.DynamicPseudoType, !v.IsNull() && ty.IsPrimitiveType():
		return Literal{Value: v}
	case v.IsNull():
		return asTypeOf(Null, ty)
	}
	var list List
	var object Object
	for key, element := range v.Elements() {
		if HasNames(v) {
			object.Members = append(object.Members, Member{Name: key.AsString(), Value: Typed(element)})
		} else {
			list.Items = append(list.Items, Typed(element))
		}
	}
	var plain Expr = list
	if HasNames(v) {
		plain = object
	}
	switch lacksType := ty.IsCollectionType() && v.LengthInt() == 0 && ty.ElementType() != cty.DynamicPseudoType; {
	case lacksType && ty.IsSetType():
		return Op("toset(@)", asTypeOf(plain, cty.List(ty.ElementType())))
	case lacksType:
		return asTypeOf(plain, ty)
	case ty.IsListType():
		return Op("tolist(@)", plain)
	case ty.IsSetType():
		return Op("toset(@)", plain)
	case ty.IsMapType():
		return Op("tomap(@)", plain)
	}
	return plain
}

// asTypeOf gives a type to null or to an empty collection. The engine has no way to name a type in
// an expression, but a conditional takes that of its other branch.
func asTypeOf(e Expr, ty cty.Type) Expr { return Op("(true ? @ : @)", e, Typed(example(ty))) }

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
