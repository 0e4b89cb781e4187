package convert

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/nix/layout"
)

// change is how the engine may change a value when it gives it one type with another.
type change uint8

const (
	unchanged change = iota
	toText           // numbers and Booleans in it become strings
	toSet            // a tuple in it is sorted, and loses its repeats
)

// changeOf is the most that may happen to a value of type a that is unified with one of type b.
func changeOf(a, b typ) change {
	switch {
	case a.kind == noKind || a.kind == nullKind || b.kind == noKind || b.kind == nullKind, a.kind == stringKind, a.isEmpty():
		return unchanged
	case a.isPrimitive() || b.isPrimitive():
		if b.kind == stringKind || b.kind == anyKind {
			return toText
		}
		return unchanged
	case a.kind == anyKind && b.kind == anyKind && b.literal, a.kind == anyKind && b.isEmpty():
		return toText
	case !a.isKeyed() && a.kind != setKind && (b.kind == setKind || b.kind == anyKind && !b.literal):
		return toSet
	case a.kind == setKind && b.kind != setKind && !b.isEmpty(): // it may become a list, which has other keys
		return toSet
	case a.kind == anyKind && b.kind == anyKind:
		return toSet
	case a.isStructure() && b.isStructure() && sameParts(a, b):
		most := unchanged
		for name, part := range a.parts {
			most = max(most, changeOf(a.inside(part), b.part(name)))
		}
		return most
	case a.isContainer() && !a.isStructure() && !a.vague: // its elements have one type already
		return changeOf(a.element(), b.element())
	}
	return max(changeOf(a.element(), b.element()), changeOf(a.element(), a.element()))
}

// choose is a conditional, by the function of lib for it if one branch is empty.
func choose(cond, yes, no layout.Node) layout.Node {
	switch layout.Line(no) {
	case `""`:
		return lib("optionalString", cond, yes)
	case "{ }":
		return lib("optionalAttrs", cond, yes)
	case "[ ]":
		if list, ok := yes.(*layout.List); ok && len(list.Members) == 1 {
			return lib("optional", cond, list.Members[0].Value)
		}
		return lib("optionals", cond, yes)
	}
	return &layout.If{Cond: cond, Then: yes, Else: no}
}

// hasOneType reports whether the engine gives the value the same type whether or not it fails.
func (v value) hasOneType() bool {
	return (v.total || v.failure == failsTyped) && (!v.vague || v.notNull && v.isPrimitive())
}

// conditional is cond ? a : b, in which the engine converts the branch that it takes to a type that the other has too.
func (p *pass) conditional(e *hclsyntax.ConditionalExpr, s *scope) value {
	cond, a, b := p.value(e.Condition, s), p.value(e.TrueResult, s), p.value(e.FalseResult, s)
	most := max(changeOf(a.typ, b.typ), changeOf(b.typ, a.typ))
	isText := func(v, other value) bool {
		return v.kind == stringKind && v.hasOneType() && (other.isPrimitive() || other.kind == anyKind && !s.strict)
	}
	becomesText := most == toText && (isText(a, b) || isText(b, a))
	// Branches that have no type in common are a failure.
	mayClash := s.strict && a.kind != nullKind && b.kind != nullKind && (a.kind != b.kind || !a.isPrimitive()) && !becomesText
	branches := func(write func(value) layout.Node) layout.Node {
		// The engine marks the result if either branch is marked.
		branch := func(v, other value) layout.Node {
			if other.marked && !v.marked {
				return helper("sensitive", write(v))
			}
			return write(v)
		}
		return choose(cond.as(boolKind), branch(a, b), branch(b, a))
	}

	v := value{typ: unified(a, b, most, becomesText).after(cond.typ), lazy: a.lazy || b.lazy, marked: cond.marked || a.marked || b.marked}
	if a.marked != b.marked || most != unchanged && !becomesText || mayClash {
		v.typ = v.from(a, b)
	}
	v.total = cond.total && cond.notNull && cond.kind == boolKind && a.total && b.total && a.kind == b.kind && a.isPrimitive()
	if a.kind == b.kind && a.isPrimitive() && a.hasOneType() && b.hasOneType() {
		v.failure = failsTyped
	}
	if !mayClash {
		v.asText = func() layout.Node { return branches(value.text) }
	}
	v.nix = func(n need) layout.Node {
		switch {
		case n == typed || mayClash:
		case most == unchanged || most == toText && n == converted:
			return branches(func(branch value) layout.Node { return branch.write(n) })
		case becomesText:
			return branches(func(branch value) layout.Node {
				if branch.kind == boolKind && !branch.notNull || branch.asText != nil && !branch.notNull {
					return engineCall("tostring", branch.write(converted))
				}
				return branch.text()
			})
		}
		if !a.isUntypedIfItFails() || !b.isUntypedIfItFails() {
			return p.giveUp("the type of this conditional depends on a branch that may fail")
		}
		yes, no := a, b
		if !s.strict { // whether the other branch fails decides the type
			yes, no = p.value(e.TrueResult, s.strictly()), p.value(e.FalseResult, s.strictly())
		}
		return engineCall("?:", cond.as(boolKind), yes.argument(s), no.argument(s))
	}
	return v
}

// unified is the type of a conditional with these branches.
func unified(a, b value, most change, becomesText bool) typ {
	t := either(a.typ, b.typ).throughout(func(part *typ) { part.carried, part.literal = false, false })
	if a.kind == nullKind || a.isEmpty() && b.kind != nullKind {
		a, b = b, a
	}
	switch {
	case becomesText:
		return typ{kind: stringKind, notNull: t.notNull}.after(t)
	case most != unchanged && (a.isKeyed() && a.total || b.isKeyed() && b.total):
		return vaguely(typ{kind: mapKind, rest: &typ{}}).after(t)
	case most != unchanged:
		return typ{wide: t.wide}.after(t)
	case b.kind == nullKind && a.hasOneType(), b.isEmpty() && a.hasOneType() && a.isContainer() && !a.isStructure():
		a.notNull = t.notNull
		return a.throughout(func(part *typ) { part.carried, part.literal = false, false })
	case b.isEmpty() && a.kind == setKind:
		a.notNull = t.notNull
		return vaguely(a.uncarried())
	case t.isPrimitive():
		t.vague = !a.hasOneType() || !b.hasOneType()
		return t
	case a.hasOneType() && b.hasOneType() && a.name() != "" && a.name() == b.name():
		return t
	}
	return t.throughout(func(part *typ) { part.vague = true })
}
