package config

import (
	"cmp"
	"errors"
	"slices"

	"firn/internal/diag"
	"firn/internal/engine/functions"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"

	"github.com/zclconf/go-cty/cty"
)

// checkFunction refuses the name of a function that the engine lacks.
func (c *Config) checkFunction(name string, pos syntax.Pos) error {
	if c.Functions == nil || !c.Functions.Lacks(name) {
		return nil
	}
	return eval.AsFault(eval.Undeclared, c.Errorf(pos, "the engine has no function %q", name).
		WithFix("%s", cmp.Or(diag.DidYouMean(name, c.Functions.Names()), `A provider's function is named "provider::PROVIDER::NAME".`)))
}

// functionCall is one tf.call. It has one of three fates:
//
//   - A pure function of known arguments is computed at once.
//   - Any other call is a leaf, which the engine computes.
//   - A callback can make calls that no expression of the engine could name beforehand, such as one for
//     each element of a late list. It computes those leaves itself, if their function is pure.
type functionCall struct {
	*Config
	name string
	args []eval.Value
	pos  syntax.Pos
	// operation is set if name is an operator, or convert.
	operation *operation
}

func (f functionCall) value() (eval.Value, error) {
	leaf := &eval.Leaf{Source: &Call{Function: f.name}, Args: f.args, Pos: f.pos}
	if f.operation != nil {
		leaf.Source = &Expression{Parts: f.operation.parts}
	}
	if f.name = functions.Bare(f.name); f.Functions == nil {
		return eval.NewLeaf(leaf), nil
	}
	// A result has no string context, so a call on a store path is left until that path is wanted.
	usesStore := false
	converter := f.Converter(nil)
	converter.Realise = func(*eval.String, syntax.Pos) error { usesStore = true; return nil }
	converter.Given = func(v eval.Value) (cty.Value, bool) {
		if ns, ok := v.(*eval.Namespace); ok {
			object, ok := ns.Tag.(*Object)
			return cty.DynamicVal, ok && object.Call == nil
		}
		return f.Typed(v)
	}
	result, left, err := f.apply(converter)
	switch {
	case errors.Is(err, errOnlyTheEngine):
		return eval.NewLeaf(leaf), nil
	case err != nil:
		return nil, err
	case !usesStore && bridge.FitsNix(result) && (!result.IsNull() || result.Type() == cty.DynamicPseudoType):
		return f.fromResult(result), nil
	}
	if leaf.Args, leaf.Compute = left, f.compute; result.Type().IsPrimitiveType() {
		leaf.Type, leaf.Shape = bridge.TypeOf(result.Type()), bridge.ShapeOf(result.Type())
	}
	return eval.NewLeaf(leaf), nil
}

// compute is eval.Leaf.Compute.
func (f functionCall) compute(k *eval.Knowledge) (eval.Value, error) {
	converter := f.Converter(k)
	converter.Given = f.Typed
	result, _, err := f.apply(converter)
	if errors.Is(err, errOnlyTheEngine) {
		return nil, f.Errorf(f.pos, "only the engine can compute %s of these arguments, and firn could not foresee them", f.name).
			WithFix("Make this call outside any function that is applied to late values.")
	}
	if err != nil || !result.IsWhollyKnown() {
		return nil, err
	}
	return f.fromResult(result), nil
}

var errOnlyTheEngine = errors.New("only the engine can compute this call")

func (f functionCall) catches() bool { return f.name == "try" || f.name == "can" }

// apply gives the result, which may be unknown, and the arguments that the engine would still need.
func (f functionCall) apply(converter *bridge.Converter) (result cty.Value, left []eval.Value, err error) {
	if f.catches() {
		return f.attempt(converter)
	} else if f.operation != nil {
		return f.operate(converter)
	}
	// Even a call that is left to the engine fails here if an argument does, so that a try around it can tell.
	args := make([]cty.Value, len(f.args))
	for i, arg := range f.args {
		if args[i], err = converter.ToCty(arg, f.pos); err != nil {
			return cty.NilVal, nil, err
		}
	}
	if functions.Miscounts(f.name, len(args)) {
		return cty.NilVal, nil, f.Ev.Errorf(f.pos, "%s cannot take %d arguments", f.name, len(args)).WithFault(eval.WrongType)
	} else if !functions.Computes(f.name, args) {
		return cty.NilVal, nil, errOnlyTheEngine
	}
	if result, err = functions.Call(f.name, args); err != nil {
		failure := f.Ev.Errorf(f.pos, "%v", err)
		if !cty.TupleVal(args).IsWhollyKnown() { // it fails whatever the late ones are
			failure = failure.WithFault(eval.WrongType)
		}
		return cty.NilVal, nil, failure
	}
	return result, f.args, nil
}

// attempt is apply for try and can. It drops the arguments that are sure to fail.
func (f functionCall) attempt(converter *bridge.Converter) (result cty.Value, left []eval.Value, err error) {
	if functions.Miscounts(f.name, len(f.args)) {
		return cty.NilVal, nil, f.Errorf(f.pos, "%s cannot take %d arguments", f.name, len(f.args)).
			WithFix(`Write tf.call "can" [ value ], or tf.call "try" [ value fallback ].`)
	}
	var failure error
	for _, arg := range f.args {
		v, err := converter.ToCty(arg, f.pos)
		if isDataError(err) {
			failure = err
			continue
		} else if err != nil {
			return cty.NilVal, nil, err
		}
		if left = append(left, arg); v.IsWhollyKnown() {
			result = v
			break
		} else if converter.Knowledge != nil {
			break // the others may be read only if this one fails
		}
	}
	switch known := len(left) == 1 && result != cty.NilVal; {
	case f.name == "can" && (known || len(left) == 0):
		return cty.BoolVal(known), left, nil
	case f.name == "can":
		return cty.UnknownVal(cty.Bool), left, nil
	case known:
		return result, left, nil
	case len(left) == 0:
		return cty.NilVal, nil, failure
	}
	return cty.DynamicVal, left, nil
}

// isDataError reports whether try and can catch an error. As in the engine, they catch what a value
// can cause, and not a name that is not declared. Nix's own errors count, since the engine catches
// the same ones when they come from a callback.
func isDataError(err error) bool {
	e, ok := errors.AsType[*eval.Error](err)
	return eval.FaultOf(err) == eval.Absent || ok && slices.Contains([]eval.ErrorKind{eval.GeneralError, eval.TypeError, eval.MissingAttrError, eval.ThrownError, eval.AssertionError}, e.Kind)
}

// Typed gives the engine's form of a list or a set that a function returned, if its Nix form does
// not tell it. The result of toset is a Nix list, and must still be a set when it goes to another
// function, or to an argument that takes any type.
func (c *Config) Typed(v eval.Value) (cty.Value, bool) {
	typed, ok := c.typed[v]
	return typed, ok
}

func (c *Config) fromResult(result cty.Value) eval.Value {
	v := bridge.FromCty(result, nil)
	c.noteResult(v, result)
	return v
}

// noteResult records what Typed and IsLiteral say of a result and its parts. It reports whether the Nix form tells all.
func (c *Config) noteResult(v eval.Value, result cty.Value) (plain bool) {
	plain = !result.Type().IsCollectionType()
	switch v := v.(type) {
	case *eval.List:
		for i, element := range result.AsValueSlice() {
			plain = c.noteResult(v.Items()[i], element) && plain
		}
	case *eval.Attrs:
		for name, member := range result.AsValueMap() {
			a, _ := v.Get(name)
			plain = c.noteResult(a.Value, member) && plain && !v.IsStringLike()
		}
	case *eval.String:
		c.NoteLiteral(v.Text())
		return true
	default:
		return !result.IsNull() || result.Type() == cty.DynamicPseudoType
	}
	if !plain {
		c.typed[v] = result
	}
	return plain
}
