package convert

import (
	"maps"
	"slices"
	"strings"
)

// result is the type of a call's result, apart from whether it is late or secret.
func (c call) result() typ {
	args := make([]typ, len(c.args), len(c.args)+3)
	for i, arg := range c.args {
		args[i] = arg.typ
	}
	if c.expands { // any number of them, which a second one stands for
		last := vaguely(args[len(args)-1].element())
		args = append(args[:len(args)-1], last, last)
	}
	all, elements := nothing, nothing
	for _, arg := range args {
		all, elements = either(all, arg), either(elements, arg.element())
	}
	given := len(args)
	args = args[:max(given, 3)] // a call with too few fails
	first := args[0]

	switch c.name {
	case "length", "index", "ceil", "floor", "signum":
		return someWhole
	case "max", "min", "abs":
		return typ{kind: numberKind, notNull: true, whole: all.whole, wide: all.wide || all.kind != numberKind}
	case "sum":
		return typ{kind: numberKind, notNull: true, whole: elements.whole, wide: !elements.whole}
	case "pow", "log", "parseint":
		return typ{kind: numberKind, notNull: true, wide: true}
	case "range":
		return holding(listKind, typ{kind: numberKind, notNull: true, whole: all.whole, wide: !all.whole})
	case "tostring":
		return typ{kind: stringKind, notNull: first.notNull}
	case "tonumber":
		return typ{kind: numberKind, notNull: first.notNull, whole: first.whole, wide: first.wide}
	case "tobool":
		return typ{kind: boolKind, notNull: first.notNull}
	case "can", "contains", "alltrue", "anytrue", "fileexists", "issensitive":
		return someBool
	case "format", "jsonencode", "yamlencode", "abspath", "base64gzip", "bcrypt", "pathexpand", "plantimestamp", "timestamp", "uuid":
		return someString
	case "formatlist":
		return holding(listKind, someString)
	case "fileset":
		return holding(setKind, someString)
	case "regexall":
		return vaguely(holding(listKind, typ{}))
	case "jsondecode", "yamldecode":
		return typ{literal: true}
	case "try":
		return all.uncarried()
	case "sensitive", "nonsensitive":
		return first.uncarried()
	case "element":
		return first.element()
	case "one":
		return either(first.element(), typ{kind: nullKind}).throughout(func(part *typ) { part.literal, part.carried = false, false })
	case "lookup":
		return lookupResult(first, args[2], given == 3)
	case "coalesce":
		if all.isPrimitive() {
			all.notNull = true
			return all
		}
	case "coalescelist":
		if all.isIndexed() {
			return all.uncarried()
		}
	case "keys":
		return sequenceLike(first, someString)
	case "values", "slice", "reverse":
		return sequenceLike(first, first.element())
	case "flatten":
		return holding(tupleKind, leavesOf(first.element()))
	case "concat":
		if slices.ContainsFunc(args[:given], typ.isStructure) {
			return holding(tupleKind, elements)
		}
		t := holding(listKind, common(elements))
		t.vague = all.kind != listKind || all.vague
		return t
	case "merge":
		return mergeResult(args[:given], c.expands)
	case "zipmap":
		t := sequenceLike(args[1], args[1].element())
		t.kind = map[kind]kind{listKind: mapKind, tupleKind: objectKind}[t.kind]
		return t
	case "distinct":
		return holding(listKind, common(elements))
	case "tolist", "toset", "tomap":
		t := holding(map[string]kind{"tolist": listKind, "toset": setKind, "tomap": mapKind}[c.name], common(elements))
		// A tuple that may be empty gives no type to the elements.
		t.notNull, t.vague = first.notNull, first.vague || first.isStructure() && first.rest != nil
		return t
	case "setunion", "setintersection", "setsubtract":
		return vaguely(holding(setKind, common(elements)))
	default:
		if strings.HasPrefix(c.name, "file") {
			return someString
		}
		return c.fixedResult()
	}
	return typ{}
}

// sequenceLike is a list if of is a list, a set or a map, and a tuple if it is a tuple or an object.
func sequenceLike(of, element typ) typ {
	if of.isStructure() {
		return holding(tupleKind, element)
	}
	t := holding(listKind, element)
	t.vague = of.vague || !of.isContainer()
	return t
}

// common is the type of elements once the engine has given them all one type.
func common(elements typ) typ {
	if changeOf(elements, elements) != unchanged || elements.kind <= nullKind {
		return typ{}.after(elements)
	}
	return elements.throughout(func(part *typ) {
		part.carried, part.literal, part.vague = false, false, part.vague || part.isStructure() && part.rest != nil
	})
}

func leavesOf(t typ) typ {
	if t.isNixList() && t.notNull {
		return leavesOf(t.element())
	} else if t.isNixList() { // a null list stays in the result
		return vaguely(either(leavesOf(t.element()), typ{kind: nullKind}).uncarried())
	}
	return t
}

func lookupResult(in, fallback typ, hasFallback bool) typ {
	found := in.element()
	switch {
	case !hasFallback:
		return found
	case in.isStructure():
		return either(found, fallback)
	case in.kind == mapKind && !in.vague: // the fallback is converted to the type of the elements
		return found.throughout(func(part *typ) { part.notNull, part.whole = false, false })
	case found.isPrimitive() && (fallback.kind == found.kind || fallback.kind == nullKind):
		return vaguely(either(found, fallback).uncarried())
	}
	return typ{literal: in.literal && fallback.uncarried().keepsType()}
}

func mergeResult(args []typ, expands bool) typ {
	t := typ{kind: objectKind, notNull: true, parts: map[string]typ{}, vague: expands}
	for _, arg := range args {
		isSure := arg.isStructure() && arg.notNull && arg.rest == nil && !expands
		for _, name := range slices.Concat(slices.Collect(maps.Keys(t.parts)), slices.Collect(maps.Keys(arg.parts))) {
			if _, sets := arg.parts[name]; sets && isSure {
				t.parts[name] = arg.part(name)
			} else {
				t.parts[name] = either(t.own(name), arg.part(name))
			}
		}
		if !isSure {
			t.rest = new(either(t.own("\x00"), arg.part("\x00")))
		}
	}
	// Arguments that are all of one type give that type, which may be a map's or that of a null.
	t.vague = t.vague || !slices.ContainsFunc(args, func(arg typ) bool { return arg.isStructure() && arg.notNull })
	return t
}
