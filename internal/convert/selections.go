package convert

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"firn/internal/nix/layout"
	"firn/internal/nix/syntax"
)

func (p *pass) traverse(v value, steps hcl.Traversal, s *scope) value {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v = p.index(v, p.literal(cty.StringVal(step.Name)), s)
		case hcl.TraverseIndex:
			v = p.index(v, p.literal(step.Key), s)
		}
	}
	return v
}

// index is of[key], or of.key. The engine converts the key to what the collection takes.
func (p *pass) index(of, key value, s *scope) value {
	whole := of // a call evaluates all of it anyway
	of = of.forced(s)
	name, named := key.partName(of.typ)
	_, notNumeric := convert.Convert(cty.StringVal(name), cty.Number)
	isWord := named && notNumeric != nil
	// Where nothing declares the collection, a key of the usual type is taken to show its kind. That may
	// fail, but gives no other value.
	undeclared := of.kind == anyKind && !s.strict
	byName := of.isKeyed() || of.kind == anyKind && isWord || undeclared && key.kind == stringKind && !named
	byIndex := of.isIndexed() || undeclared && key.whole

	var v value
	if of.isUntypedIfItFails() && key.isUntypedIfItFails() {
		v.failure = failsUntyped
	}
	if named {
		_, certain := of.parts[name]
		v.typ, v.total = of.part(name), of.total && of.notNull && certain && of.rest == nil
		v.marked = of.marked || v.secret && v.carried
	} else {
		v.typ = of.element().from(key)
	}
	// Only such a step of a late value has a form in the engine's language whatever its type is.
	isNative := isWord && syntax.IsIdentifier(name) && hclsyntax.ValidIdentifier(name)
	if v.carried = v.carried || of.carried && (isNative || !of.late && !key.hasLate()); v.kind == noKind {
		v.typ = typ{}.after(v.typ)
	}
	v.isPath = byName && (of.isPath || of.total) && !of.late && !of.lazy && key.total && key.notNull && key.isPrimitive() && !key.late
	v.nix = func(n need) layout.Node {
		keepsTypes := isNative && of.late || of.isStructure() && !of.late && !key.hasLate()
		switch n = max(n, same); {
		case !byName && !byIndex, n == typed && !keepsTypes:
			return engineCall("[]", whole.argument(s), key.write(same))
		case byName:
			return layout.Dot(of.write(n), key.step())
		case name == "0":
			return lib("head", of.write(n))
		}
		return lib("elemAt", of.write(n), key.as(numberKind))
	}
	return v
}

// partName is the name of the part that a constant key selects.
func (v value) partName(of typ) (string, bool) {
	if v.constant == cty.NilVal {
		return "", false
	}
	key := v.constant
	if number, err := convert.Convert(key, cty.Number); err == nil && of.isIndexed() {
		key = number
	}
	name, _ := convert.Convert(key, cty.String) // every constant is a primitive
	return name.AsString(), true
}

// splat is source[*].each, in which a null is no element, and anything but a list is one.
func (p *pass) splat(e *hclsyntax.SplatExpr, s *scope) value {
	source := p.value(e.Source, s).forced(s)
	over := source
	if !source.isNixList() {
		if s.strict && source.kind == anyKind && !source.literal {
			return p.unsupported("the type of a null decides whether this splat fails")
		}
		over = value{typ: holding(tupleKind, source.typ).after(source.typ), nix: func(n need) layout.Node {
			return shared(source.write(n), "one", func(one layout.Node) layout.Node {
				present := &layout.Binary{Left: one, Op: "!=", Right: layout.Word("null")}
				if source.kind == anyKind {
					return lib("optionals", present, lib("toList", one))
				}
				return lib("optional", present, one)
			})
		}}
		if source.kind == anyKind {
			over.rest, over.vague = new(source.inside(typ{})), !source.literal
		} else {
			over.rest.notNull = true
		}
	} else if source.vague && !source.notNull { // it may be the null that has no type
		over.nix = func(n need) layout.Node { return lib("defaultTo", layout.ListOf(), source.write(n)) }
		if over.typesItself = false; s.strict {
			return p.unsupported("the type of a null decides whether this splat fails")
		}
	}
	l, inner := p.loop(over, "_", "x", s)
	inner.item = l.element
	each := p.value(e.Each, inner)
	v := value{typ: holding(tupleKind, each.typ), lazy: true}
	if over.kind != tupleKind {
		v.kind = listKind
	}
	v.vague = over.vague
	v.typ = v.after(over.typ)
	v.nix = func(n need) layout.Node {
		if n == typed && (v.late || !v.isStructure()) {
			return p.giveUp(typeIsLost)
		}
		return l.list(each.write(n), nil)
	}
	return v
}
