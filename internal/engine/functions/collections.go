package functions

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var (
	anything = cty.DynamicPseudoType
	anyList  = cty.List(cty.DynamicPseudoType)

	errNotAList = errors.New("the argument must be a list")
)

func isOrdered(v cty.Value) bool { return v.Type().IsListType() || v.Type().IsTupleType() }

func isList(v cty.Value) bool { return isOrdered(v) || v.Type().IsSetType() }

func equalTo(v cty.Value) func(cty.Value) bool {
	return func(other cty.Value) bool { return v.Equals(other).True() }
}

var allTrue = define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(!slices.ContainsFunc(args[0].AsValueSlice(), func(v cty.Value) bool { return !v.RawEquals(cty.True) })), nil
}, param("list", cty.List(cty.Bool)))

var anyTrue = define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(slices.ContainsFunc(args[0].AsValueSlice(), cty.True.RawEquals)), nil
}, param("list", cty.List(cty.Bool)))

var index = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	if !isOrdered(args[0]) {
		return cty.NilVal, errNotAList
	}
	i := slices.IndexFunc(args[0].AsValueSlice(), equalTo(args[1]))
	if i < 0 {
		return cty.NilVal, errors.New("the list does not have that value")
	}
	return cty.NumberIntVal(int64(i)), nil
}, param("list", anything), param("value", anything))

var length = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case v.Type() == cty.String:
		return stdlib.Strlen(v)
	case v.CanIterateElements():
		return cty.NumberIntVal(int64(v.LengthInt())), nil
	}
	return cty.NilVal, errors.New("the argument must be a string, a list or a set")
}, function.Parameter{Name: "value", Type: anything, AllowDynamicType: true})

var lookup = function.New(&function.Spec{
	Params:   []function.Parameter{param("inputMap", anything), param("key", cty.String)},
	VarParam: &function.Parameter{Name: "default", Type: anything, AllowNull: true, AllowDynamicType: true},
	Type:     function.StaticReturnType(anything),
	Impl: func(args []cty.Value, _ cty.Type) (_ cty.Value, err error) {
		ty, key, fallback := args[0].Type(), args[1].AsString(), cty.NilVal
		switch {
		case !ty.IsMapType() && !ty.IsObjectType():
			return cty.NilVal, errors.New("the first argument must be a map")
		case len(args) > 3:
			return cty.NilVal, errors.New("it takes two or three arguments")
		case len(args) == 3 && ty.IsMapType():
			if fallback, err = convert.Convert(args[2], ty.ElementType()); err != nil {
				return cty.NilVal, function.NewArgError(2, err)
			}
		case len(args) == 3:
			fallback = args[2]
		}
		if v, ok := args[0].AsValueMap()[key]; ok {
			return v, nil
		} else if len(args) == 2 {
			return cty.NilVal, fmt.Errorf("the map has no key %q", key)
		}
		return fallback, nil
	},
})

var matchKeys = define(anything, func(args []cty.Value) (cty.Value, error) {
	common, _ := convert.UnifyUnsafe([]cty.Type{args[1].Type(), args[2].Type()})
	if common == cty.NilType {
		return cty.NilVal, errors.New("keys and searchset must have the same type")
	}
	keys, keysErr := convert.Convert(args[1], common)
	wanted, wantedErr := convert.Convert(args[2], common)
	if err := errors.Join(keysErr, wantedErr); err != nil {
		return cty.NilVal, err
	}
	values, search := args[0].AsValueSlice(), wanted.AsValueSlice()
	if keys.LengthInt() != len(values) {
		return cty.NilVal, errors.New("values and keys must have the same length")
	}
	var found []cty.Value
	for i, key := range keys.AsValueSlice() {
		if slices.ContainsFunc(search, equalTo(key)) {
			found = append(found, values[i])
		}
	}
	if len(found) == 0 {
		return cty.ListValEmpty(args[0].Type().ElementType()), nil
	}
	return cty.ListVal(found), nil
}, param("values", anyList), param("keys", anyList), param("searchset", anyList))

var one = define(anything, func(args []cty.Value) (cty.Value, error) {
	switch list := args[0]; {
	case !isList(list) || list.LengthInt() > 1:
		return cty.NilVal, errors.New("the argument must be a list of at most one element")
	case list.LengthInt() == 1:
		return list.AsValueSlice()[0], nil
	case list.Type().IsTupleType():
		return cty.NullVal(anything), nil
	default:
		return cty.NullVal(list.Type().ElementType()), nil
	}
}, param("list", anything))

var sum = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	errNotNumbers := errors.New("the argument must be a list of one or more numbers")
	if !isList(args[0]) || args[0].LengthInt() == 0 {
		return cty.NilVal, errNotNumbers
	}
	var total cty.Value
	for i, v := range args[0].AsValueSlice() {
		number, err := convert.Convert(v, cty.Number)
		switch {
		case err != nil || number.IsNull():
			return cty.NilVal, errNotNumbers
		case i == 0:
			total = number
		default:
			total = total.Add(number)
		}
	}
	return total, nil
}, param("list", anything))

var listsByName = cty.Map(cty.List(cty.String))

var transpose = define(listsByName, func(args []cty.Value) (cty.Value, error) {
	keysOf := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, errors.New("the map must not hold null")
		}
		for _, v := range list.AsValueSlice() {
			keysOf[v.AsString()] = append(keysOf[v.AsString()], key)
		}
	}
	if len(keysOf) == 0 {
		return cty.MapValEmpty(listsByName.ElementType()), nil
	}
	lists := map[string]cty.Value{}
	for name, keys := range keysOf {
		lists[name] = cty.ListVal(keys)
	}
	return cty.MapVal(lists), nil
}, param("values", listsByName))
