package convert

import (
	"cmp"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/nix/layout"
)

// loop goes through a collection, for a for expression, a splat or a dynamic block. What reads its
// iterators is written first, since that decides what is needed of the collection.
type loop struct {
	over         value
	key, element value
	// The names of the iterators in Nix, and one for both together.
	keyName, name, pairName string
	need                    need
}

func (p *pass) loop(over value, keyName, name string, s *scope) (*loop, *scope) {
	l := &loop{over: over.forced(s), need: same}
	l.name, s = s.fresh(name)
	l.keyName, s = s.fresh(keyName)
	l.pairName, _ = s.fresh("pair")
	s.inCallback = s.inCallback || l.over.late
	iterator := func(t typ, name string) value {
		return value{typ: t, total: true, isPath: true, nix: func(n need) layout.Node {
			if n == typed && l.over.late {
				return p.giveUp(typeIsLost)
			}
			l.need = max(l.need, n)
			return layout.Name(name)
		}}
	}
	switch l.element = iterator(l.over.element(), l.name); {
	case over.kind == setKind:
		l.key = l.element
	case over.isKeyed():
		l.key = iterator(someString.after(l.over.typ), l.keyName)
	case over.isIndexed():
		l.key = iterator(someWhole.after(l.over.typ), l.keyName)
	default:
		l.key = iterator(typ{literal: true}.after(l.over.typ), l.keyName)
	}
	return l, s
}

func (l *loop) readsKey(nodes ...layout.Node) bool {
	for _, n := range nodes {
		if n != nil && layout.Reads(n, l.keyName) {
			return true
		}
	}
	return false
}

// members is the collection, which must have keys, without what fails the condition. That may be nil.
func (l *loop) members(cond layout.Node) layout.Node {
	if cond == nil {
		return l.over.write(l.need)
	}
	return lib("filterAttrs", lambda(cond, l.keyName, l.name), l.over.write(l.need))
}

// elements lists the collection's elements, without those that fail a condition which reads no key.
func (l *loop) elements(cond layout.Node) layout.Node {
	all := l.over.write(l.need)
	if !l.over.isNixList() {
		all = shared(all, "all", func(all layout.Node) layout.Node {
			return &layout.If{Cond: lib("isList", all), Then: all, Else: lib("attrValues", all)}
		})
	}
	if cond == nil {
		return all
	}
	return lib("filter", lambda(cond, l.name), all)
}

// list has the body for each element that meets the condition, which may be nil.
func (l *loop) list(body, cond layout.Node) layout.Node {
	isElement := body == layout.Name(l.name)
	switch {
	case l.over.isKeyed() && isElement:
		return lib("attrValues", l.members(cond))
	case l.over.isKeyed():
		return lib("mapAttrsToList", lambda(body, l.keyName, l.name), l.members(cond))
	case !l.readsKey(body, cond) && isElement:
		return l.elements(cond)
	case !l.readsKey(body, cond):
		return apply(layout.Name("map"), lambda(body, l.name), l.elements(cond))
	case cond != nil:
		return lib("concatLists", l.list(lib("optional", cond, body), nil))
	case l.over.isIndexed():
		return lib("imap0", lambda(body, l.keyName, l.name), l.elements(nil))
	}
	// Only the engine can tell a set, whose keys are its elements, from a list.
	unpacked := &layout.Let{Members: []*layout.Member{bind(l.keyName, member(l.pairName, "key"))}, Body: body}
	if layout.Reads(body, l.name) {
		unpacked.Members = append(unpacked.Members, bind(l.name, member(l.pairName, "value")))
	}
	return apply(layout.Name("map"), lambda(unpacked, l.pairName), engineCall("for", l.over.write(typed)))
}

// set has a member for each element that meets the condition, which may be nil.
func (l *loop) set(key, body, cond layout.Node) layout.Node {
	switch {
	case l.over.isKeyed() && key == layout.Name(l.keyName) && body == layout.Name(l.name):
		return l.members(cond)
	case l.over.isKeyed() && key == layout.Name(l.keyName):
		return lib("mapAttrs", lambda(body, l.keyName, l.name), l.members(cond))
	case l.over.isKeyed():
		return lib("mapAttrs'", lambda(lib("nameValuePair", key, body), l.keyName, l.name), l.members(cond))
	case key == layout.Name(l.name) && !l.readsKey(body, cond):
		return lib("genAttrs", l.elements(cond), lambda(body, l.name))
	}
	return lib("listToAttrs", l.list(lib("nameValuePair", key, body), cond))
}

// forLoop starts the loop of a for expression or directive.
func (p *pass) forLoop(e *hclsyntax.ForExpr, s *scope) (*loop, *scope) {
	l, s := p.loop(p.value(e.CollExpr, s), cmp.Or(e.KeyVar, "_"), e.ValVar, s)
	if e.KeyVar != "" {
		s = s.withPlain(e.KeyVar, l.key)
	}
	return l, s.withPlain(e.ValVar, l.element)
}

func (p *pass) forExpression(e *hclsyntax.ForExpr, s *scope) value {
	l, inner := p.forLoop(e, s)
	body := p.value(e.ValExpr, inner)
	v := value{typ: holding(tupleKind, body.typ), lazy: true}
	var key, cond value
	if e.CondExpr != nil {
		cond = p.value(e.CondExpr, inner)
	}
	if e.KeyExpr != nil {
		if key = p.value(e.KeyExpr, inner); e.Group {
			v.typ = holding(objectKind, v.typ)
		}
		v.kind = objectKind
	}
	v.typ = v.after(l.over.typ).from(key, cond)
	v.nix = func(n need) layout.Node {
		if n == typed && v.late {
			return p.giveUp(typeIsLost)
		} else if v.late && !v.secret && v.hasSecret() {
			return p.giveUp(secretSpreads)
		}
		var test layout.Node
		if e.CondExpr != nil {
			test = cond.as(boolKind)
		}
		if e.KeyExpr == nil {
			return l.list(body.write(n), test)
		}
		name := key.text()
		if e.Group {
			binding := &layout.Member{Path: []layout.Node{&layout.String{Parts: []layout.Node{name}}}, Value: body.write(n)}
			return lib("zipAttrs", l.list(&layout.Set{Members: []*layout.Member{binding}}, test))
		} else if s.strict && name != layout.Name(l.keyName) {
			return p.giveUp("a key that occurs twice is no failure in Nix")
		}
		return l.set(name, body.write(n), test)
	}
	return v
}
