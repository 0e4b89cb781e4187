package lower

import (
	"fmt"
	"maps"
	"slices"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

// The engine wants every field of an object-typed attribute, and a dynamic block wants
// every argument that its content names. These functions give a callback's result the form that
// the same value gets when it is known.

func elementType(ty cty.Type) cty.Type {
	if ty.IsListType() || ty.IsSetType() {
		return ty.ElementType()
	}
	return cty.NilType
}

func memberType(ty cty.Type, name string) cty.Type {
	if ty.IsMapType() {
		return ty.ElementType()
	} else if ty.IsObjectType() && ty.HasAttribute(name) {
		return ty.AttributeType(name)
	}
	return cty.NilType
}

// holdsObjects reports whether ty is a list of objects, for which one set may stand.
func holdsObjects(ty cty.Type) bool { return elementType(ty).IsObjectType() }

func needsFitting(ty cty.Type) bool {
	return ty.IsObjectType() || ty.IsCollectionType() && needsFitting(ty.ElementType())
}

func fit(v cty.Value, ty cty.Type) cty.Value {
	if !needsFitting(ty) || !v.IsKnown() || v.IsNull() || v.Type().IsPrimitiveType() {
		return v
	}
	if !graph.HasNames(v) {
		items := v.AsValueSlice()
		for i := range items {
			items[i] = fit(items[i], elementType(ty))
		}
		return cty.TupleVal(items)
	}
	if holdsObjects(ty) {
		return cty.TupleVal([]cty.Value{fit(v, ty.ElementType())})
	}
	fields := map[string]cty.Value{}
	if ty.IsObjectType() {
		for name := range ty.AttributeTypes() {
			fields[name] = cty.NullVal(cty.DynamicPseudoType)
		}
	}
	for name, field := range v.AsValueMap() {
		fields[name] = fit(field, memberType(ty, name))
	}
	return cty.ObjectVal(fields)
}

// settable lists the attributes of a block that a configuration may set.
func settable(block *schema.Block) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(block.Attributes)), func(name string) bool { return block.Attributes[name].ReadOnly() })
}

// fitBlocks makes a value for nested blocks the collection that a dynamic block goes through.
func fitBlocks(v cty.Value, name string, nested *schema.NestedBlock) (cty.Value, error) {
	switch {
	case !v.IsKnown():
		return v, nil
	case v.IsNull():
		return cty.EmptyTupleVal, nil
	case v.Type().IsPrimitiveType() || nested.Nesting == schema.NestingMap && !graph.HasNames(v):
		return cty.NilVal, fmt.Errorf("%q is a nested block, and cannot be a %s", name, v.Type().FriendlyName())
	case nested.Nesting == schema.NestingMap:
		bodies := map[string]cty.Value{}
		for label, body := range v.AsValueMap() {
			fitted, err := fitBody(body, name, nested.Block)
			if err != nil || !body.IsKnown() {
				return cty.DynamicVal, err
			}
			if !body.IsNull() {
				bodies[label] = fitted
			}
		}
		return cty.ObjectVal(bodies), nil
	case graph.HasNames(v):
		v = cty.TupleVal([]cty.Value{v})
	}
	var bodies []cty.Value
	for _, body := range v.AsValueSlice() {
		fitted, err := fitBody(body, name, nested.Block)
		if err != nil || !body.IsKnown() { // it may yet be null, so not even the length is known
			return cty.DynamicVal, err
		}
		if !body.IsNull() {
			bodies = append(bodies, fitted)
		}
	}
	return cty.TupleVal(bodies), nil
}

func fitBody(v cty.Value, blockName string, block *schema.Block) (cty.Value, error) {
	if !v.IsKnown() || v.IsNull() {
		return v, nil
	}
	if !graph.HasNames(v) {
		return cty.NilVal, fmt.Errorf("each %q block must be a set, not a %s", blockName, v.Type().FriendlyName())
	}
	given, fields := v.AsValueMap(), map[string]cty.Value{}
	field := func(name string) cty.Value {
		if v, ok := given[name]; ok {
			return v
		}
		return cty.NullVal(cty.DynamicPseudoType)
	}
	for _, name := range settable(block) {
		fields[name] = fit(field(name), block.Attributes[name].Type)
	}
	for _, name := range slices.Sorted(maps.Keys(block.Blocks)) {
		var err error
		if fields[name], err = fitBlocks(field(name), name, block.Blocks[name]); err != nil {
			return cty.NilVal, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, ok := fields[name]; !ok && !given[name].IsNull() {
			return cty.NilVal, &diag.Diagnostic{Summary: fmt.Sprintf("%q has no argument %q", blockName, name), Fix: diag.DidYouMean(name, slices.Collect(maps.Keys(fields)))}
		}
	}
	return cty.ObjectVal(fields), nil
}
