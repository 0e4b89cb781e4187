package convert

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

type kind uint8

const (
	anyKind  kind = iota
	noKind        // there is no such value, like an element of []
	nullKind      // the null that has no type
	stringKind
	numberKind
	boolKind
	listKind
	setKind
	tupleKind
	mapKind
	objectKind
)

// typ is what is certain of a value before it is evaluated.
type typ struct {
	kind kind
	// parts are those members of an object, or elements of a tuple by their index, that have a type of
	// their own. rest is the type of any other, and is nil if there is none.
	parts map[string]typ
	rest  *typ
	// vague says that the engine's type is less certain than kind: a list may be a tuple, a map an
	// object, and a null may have no type.
	vague   bool
	notNull bool
	// whole says that a number is an integer. wide says that it may have more digits than a float of Nix.
	whole, wide bool
	// late says that Nix may not know even the value's outermost form while it evaluates.
	late   bool
	secret bool
	// literal says that the value is as if it were written out: tuples, objects, and nulls with no type.
	literal bool
	// carried says that the value reaches the engine as a reference or a call, which keeps its type.
	carried bool
}

var (
	nothing    = typ{kind: noKind}
	someString = typ{kind: stringKind, notNull: true}
	someNumber = typ{kind: numberKind, notNull: true}
	someWhole  = typ{kind: numberKind, notNull: true, whole: true}
	someBool   = typ{kind: boolKind, notNull: true}
	// fromEngine is a value that only the engine knows anything of.
	fromEngine = typ{late: true, carried: true}
)

func holding(k kind, element typ) typ { return typ{kind: k, rest: &element, notNull: true} }

func vaguely(t typ) typ {
	t.vague, t.literal = true, false
	return t
}

// declared is the type of a value that has been converted to ty. defaults may be nil.
func declared(ty cty.Type, defaults *typeexpr.Defaults) typ {
	if defaults == nil {
		defaults = &typeexpr.Defaults{}
	}
	part := func(name string, ty cty.Type) typ {
		t := declared(ty, defaults.Children[name])
		fallback, has := defaults.DefaultValues[name]
		t.notNull = has && !fallback.IsNull()
		return t
	}
	t := typ{parts: map[string]typ{}}
	switch {
	case ty.IsPrimitiveType():
		t.kind = map[cty.Type]kind{cty.String: stringKind, cty.Number: numberKind, cty.Bool: boolKind}[ty]
	case ty.IsCollectionType():
		if t.kind, t.rest = listKind, new(part("", ty.ElementType())); ty.IsSetType() {
			t.kind = setKind
		} else if ty.IsMapType() {
			t.kind = mapKind
		}
	case ty.IsObjectType():
		t.kind = objectKind
		for name, member := range ty.AttributeTypes() {
			t.parts[name] = part(name, member)
		}
	case ty.IsTupleType():
		t.kind = tupleKind
		for i, element := range ty.TupleElementTypes() {
			t.parts[strconv.Itoa(i)] = part(strconv.Itoa(i), element)
		}
	}
	return t
}

func (t typ) isPrimitive() bool {
	return t.kind == stringKind || t.kind == numberKind || t.kind == boolKind
}
func (t typ) isIndexed() bool   { return t.kind == listKind || t.kind == tupleKind }
func (t typ) isNixList() bool   { return t.isIndexed() || t.kind == setKind }
func (t typ) isKeyed() bool     { return t.kind == mapKind || t.kind == objectKind }
func (t typ) isContainer() bool { return t.isNixList() || t.isKeyed() }
func (t typ) isEmpty() bool     { return t.isContainer() && t.rest == nil && len(t.parts) == 0 }

// isStructure reports whether the engine's type is the one that a list or a set of Nix gets.
func (t typ) isStructure() bool { return (t.kind == tupleKind || t.kind == objectKind) && !t.vague }

// every reports whether a test holds for each of the type's parts.
func (t typ) every(test func(typ) bool) bool {
	for _, part := range t.parts {
		if !test(part) {
			return false
		}
	}
	return t.rest == nil || test(*t.rest)
}

// anywhere reports whether a test holds for the type, or for a part at any depth.
func (t typ) anywhere(test func(typ) bool) bool {
	return test(t) || !t.every(func(part typ) bool { return !part.anywhere(test) })
}

func (t typ) hasLate() bool   { return t.anywhere(func(part typ) bool { return part.late }) }
func (t typ) hasSecret() bool { return t.anywhere(func(part typ) bool { return part.secret }) }

// throughout changes the type and its parts at every depth.
func (t typ) throughout(change func(*typ)) typ {
	parts := make(map[string]typ, len(t.parts))
	for name, part := range t.parts {
		parts[name] = part.throughout(change)
	}
	if t.parts = parts; t.rest != nil {
		t.rest = new(t.rest.throughout(change))
	}
	change(&t)
	return t
}

// uncarried is the type of a value that no longer reaches the engine as it left it.
func (t typ) uncarried() typ { return t.throughout(func(part *typ) { part.carried = false }) }

// after is the type of a result that cannot be had before the outermost forms of some others.
func (t typ) after(inputs ...typ) typ {
	for _, input := range inputs {
		if t.secret = t.secret || input.secret; input.late {
			t = t.uncarried()
			t.late = true
		}
	}
	return t
}

// from is the type of a result that needs all of its inputs.
func (t typ) from(inputs ...value) typ {
	for _, input := range inputs {
		t = t.after(typ{late: input.hasLate(), secret: input.hasSecret()})
	}
	return t
}

// keepsType reports whether the value has its own type when it comes from Nix to the engine.
func (t typ) keepsType() bool {
	return t.carried || t.literal || t.kind == noKind || t.kind == nullKind ||
		t.notNull && (t.isPrimitive() || t.isStructure() && t.every(typ.keepsType))
}

// name is the engine's type as it is written, or "" if that is not certain.
func (t typ) name() string {
	if t.anywhere(func(part typ) bool {
		return part.vague || part.kind <= nullKind || part.isStructure() && part.rest != nil
	}) {
		return ""
	}
	var parts []string
	switch t.kind {
	case listKind, setKind, mapKind:
		return map[kind]string{listKind: "list", setKind: "set", mapKind: "map"}[t.kind] + "(" + t.rest.name() + ")"
	case tupleKind:
		for i := range len(t.parts) {
			parts = append(parts, t.parts[strconv.Itoa(i)].name())
		}
		return "tuple([" + strings.Join(parts, ", ") + "])"
	case objectKind:
		for _, name := range slices.Sorted(maps.Keys(t.parts)) {
			parts = append(parts, name+" = "+t.parts[name].name())
		}
		return "object({" + strings.Join(parts, ", ") + "})"
	}
	return map[kind]string{stringKind: "string", numberKind: "number", boolKind: "bool"}[t.kind]
}

// canBeNamed reports whether name gives a type that the engine can read.
func (t typ) canBeNamed() bool {
	return t.name() != "" && !t.anywhere(func(part typ) bool {
		return part.kind == objectKind && slices.ContainsFunc(slices.Collect(maps.Keys(part.parts)), func(name string) bool {
			return name == "for" || !hclsyntax.ValidIdentifier(name)
		})
	})
}

// inside gives a part what it inherits from its container.
func (t typ) inside(part typ) typ {
	part.literal = part.literal || t.literal
	return part.after(t)
}

// own is the type of one part by itself, which is nothing if there can be none of that name.
func (t typ) own(name string) typ {
	if part, ok := t.parts[name]; ok {
		return part
	} else if t.rest != nil {
		return *t.rest
	} else if t.isContainer() || t.kind == noKind {
		return nothing
	}
	return typ{}
}

// part is the type of the member or the element of a name.
func (t typ) part(name string) typ { return t.inside(t.own(name)) }

// element is the type of any member or element.
func (t typ) element() typ {
	all := t.own("\x00")
	for _, name := range slices.Sorted(maps.Keys(t.parts)) {
		all = either(all, t.parts[name])
	}
	return t.inside(all)
}

func sameParts(a, b typ) bool {
	return a.rest == nil && b.rest == nil && a.kind == b.kind && maps.EqualFunc(a.parts, b.parts, func(typ, typ) bool { return true })
}

// either is the type of a value that is one of two, with no conversion.
func either(a, b typ) typ {
	if a.kind == noKind {
		return b
	} else if b.kind == noKind {
		return a
	}
	var t typ
	switch {
	case a.kind == nullKind:
		t = vaguely(b)
	case b.kind == nullKind:
		t = vaguely(a)
	case a.kind == b.kind && a.isPrimitive():
		t = typ{kind: a.kind, vague: a.vague || b.vague, whole: a.whole && b.whole}
	case a.kind == b.kind && a.isContainer(), a.isIndexed() && b.isIndexed(), a.isKeyed() && b.isKeyed():
		t = typ{kind: min(a.kind, b.kind), vague: a.vague || b.vague || a.kind != b.kind, parts: map[string]typ{}}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(a.parts)), slices.Collect(maps.Keys(b.parts))) {
			if _, done := t.parts[name]; !done {
				t.parts[name] = either(a.own(name), b.own(name))
			}
		}
		if !sameParts(a, b) {
			t.rest = new(either(a.own("\x00"), b.own("\x00")))
		}
	default:
		t.secret = a.hasSecret() || b.hasSecret()
		t.late = a.hasLate() || b.hasLate()
	}
	t.notNull, t.wide = a.notNull && b.notNull, a.wide || b.wide
	t.late, t.secret = t.late || a.late || b.late, t.secret || a.secret || b.secret
	t.carried, t.literal = a.keepsType() && b.keepsType(), a.uncarried().keepsType() && b.uncarried().keepsType()
	return t
}
