package contract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// peek evaluates a value's outermost form, and reports whether it could.
func (c *checker) peek(v eval.Value, at place) (eval.Value, bool) {
	c.walk.Level = at.depth
	if c.abandoned = c.abandoned || c.walk.Exceeded(); c.abandoned {
		return nil, false
	}
	v, err := c.cfg.Plain(v, at.pos)
	return v, err == nil
}

// content is peek, with an object such as resource.T.N given as the set of its attributes.
func (c *checker) content(v eval.Value, at place) (eval.Value, bool) {
	v, ok := c.peek(v, at)
	if object, isObject := v.(*eval.Namespace); isObject {
		members, err := c.cfg.Members(object, at.pos)
		return members, err == nil
	}
	return v, ok
}

func isNull(v eval.Value) bool { return v == eval.Null{} }

// value checks that the engine can convert v to ty. nested has the rules of its members, if they
// have their own.
func (c *checker) value(v eval.Value, ty cty.Type, nested *schema.NestedBlock, at place) {
	v, ok := c.peek(v, at)
	if !ok {
		return
	}
	anything := ty == cty.DynamicPseudoType
	if holdsObjects(ty) && isSetLike(v) {
		ty = ty.ElementType()
	}
	switch v := v.(type) {
	case eval.Null:
	case *eval.Unknown:
		if !fits(lateType(v), ty) {
			c.wrongType(at, ty, describeLate(v))
		} else {
			c.cfg.Sketching(func() { c.lateValue(v, ty, nested, at) })
		}
		c.late(v, at)
	case *eval.Namespace:
		if !anything && !ty.IsObjectType() && !ty.IsMapType() {
			c.wrongType(at, ty, "the whole of "+v.Tag.String()).advise("Pick one of its attributes, such as .id.")
		}
	case *eval.List:
		if !anything && !isSequence(ty) || ty.IsTupleType() && ty.Length() != len(v.Items()) {
			c.wrongType(at, ty, "a list")
			return
		}
		for i, item := range v.Items() {
			c.value(item, elementType(ty, i), nested, at.element(fmt.Sprintf("[%d]", i), 0))
		}
	case *eval.Attrs:
		c.set(v, ty, nested, at)
	default:
		c.primitive(v, ty, at)
	}
}

func (c *checker) set(set *eval.Attrs, ty cty.Type, nested *schema.NestedBlock, at place) {
	switch {
	case set.IsStringLike():
		// Turning it into a string could build it, and the text decides nothing here.
		if !fits(cty.String, ty) {
			c.wrongType(at, ty, "a string")
		}
	case ty.IsObjectType():
		c.object(set, ty, nested, at)
	case ty.IsMapType() || ty == cty.DynamicPseudoType:
		for _, a := range set.Sorted() {
			c.value(a.Value, elementType(ty, 0), nested, at.element(fmt.Sprintf("[%q]", a.Name), a.Pos))
		}
	default:
		c.wrongType(at, ty, "a set")
	}
}

func (c *checker) object(set *eval.Attrs, ty cty.Type, nested *schema.NestedBlock, at place) {
	fields := slices.Sorted(maps.Keys(ty.AttributeTypes()))
	unset := slices.DeleteFunc(slices.Clone(fields), func(name string) bool {
		_, has := set.Get(name)
		return has
	})
	var given []string
	for _, a := range set.Sorted() {
		here := at.member(a)
		v, ok := c.peek(a.Value, here)
		switch {
		case !ok:
		case isNull(v):
			continue
		case !ty.HasAttribute(here.name):
			problem := c.errorf(here, "%s has no field %q", here.owner, here.name)
			problem.Fix = cmp.Or(diag.DidYouMean(here.name, fields), seeSchema(here.owner))
			// The engine drops a surplus field, as long as the object lacks none that it needs.
			if nested != nil || len(unset) == 0 {
				problem.Severity, problem.Detail = diag.Warning, "The engine ignores it."
			}
		case nested != nil:
			c.attribute(v, nested.Attributes[here.name], here)
		default:
			c.value(v, ty.AttributeType(here.name), nil, here)
		}
		given = append(given, here.name)
	}
	if nested != nil {
		c.missing(nested.Block, at, given)
	}
}

func (c *checker) primitive(v eval.Value, ty cty.Type, at place) {
	var from cty.Type
	switch v.(type) {
	case *eval.String, *eval.Path:
		from = cty.String
	case eval.Int, eval.Float:
		from = cty.Number
	case eval.Bool:
		from = cty.Bool
	default:
		return // a function, which lowering refuses
	}
	if !fits(from, ty) {
		c.wrongType(at, ty, eval.TypeName(v))
	} else if text, ok := v.(*eval.String); ok && (ty == cty.Number || ty == cty.Bool) {
		if _, err := convert.Convert(cty.StringVal(text.Text()), ty); err != nil {
			c.wrongType(at, ty, "the string "+eval.Describe(text))
		}
	}
}

func (c *checker) wrongType(at place, want cty.Type, got string) *finding {
	problem := c.errorf(at, "%q of %s must be %s, not %s", at.name, at.owner, describe(want), got)
	switch {
	case isSequence(want) && got != "a list":
		return problem.advise("Write a list: [ … ].")
	case want.IsMapType() || want.IsObjectType():
		return problem.advise("Write a set: { name = …; }.")
	case want == cty.String:
		return problem.advise("Give one string, or encode the value with builtins.toJSON.")
	case want == cty.Bool:
		return problem.advise("Write true or false.")
	}
	return problem.advise("Give it %s.", describe(want))
}

// describe names a type of the engine's in the words of Nix, where its sets are lists.
func describe(ty cty.Type) string {
	switch {
	case ty == cty.DynamicPseudoType:
		return "a value"
	case ty.IsTupleType():
		return fmt.Sprintf("a list of %d items", ty.Length())
	case isSequence(ty):
		return "a list of " + plural(ty.ElementType())
	case ty.IsMapType():
		return "a set of " + plural(ty.ElementType())
	case ty.IsObjectType():
		return "a set"
	case ty == cty.Bool:
		return "a Boolean"
	}
	return "a " + ty.FriendlyName()
}

func plural(ty cty.Type) string {
	switch {
	case isSequence(ty):
		return "lists"
	case ty.IsMapType():
		return "sets"
	}
	return describe(ty)[len("a "):] + "s"
}

// holdsObjects reports whether ty is a list of objects, for which one set may stand.
func holdsObjects(ty cty.Type) bool {
	return (ty.IsListType() || ty.IsSetType()) && ty.ElementType().IsObjectType()
}

// isSetLike reports whether v is a set, now or after apply.
func isSetLike(v eval.Value) bool {
	switch v := v.(type) {
	case *eval.Attrs, *eval.Namespace:
		return true
	case *eval.Unknown:
		return lateType(v).IsObjectType() || lateType(v).IsMapType()
	}
	return false
}

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsSetType() || ty.IsTupleType() }

func elementType(ty cty.Type, index int) cty.Type {
	switch {
	case ty.IsTupleType():
		return ty.TupleElementType(index)
	case ty.IsCollectionType():
		return ty.ElementType()
	}
	return cty.DynamicPseudoType
}
