package eval

import (
	"slices"

	"firn/internal/nix/syntax"
)

// attrsNode makes a set whose names are written out. A rec set is a letNode around one.
type attrsNode struct{ members []memberNode }

type memberNode struct {
	name  Symbol
	pos   syntax.Pos
	value operand
}

func (n *attrsNode) eval(ev *Evaluator, e *env) (Value, error) { return n.build(ev, e), nil }

func (n *attrsNode) build(ev *Evaluator, e *env) *Attrs {
	set := ev.makeAttrs(len(n.members))
	for i := range n.members {
		m := &n.members[i]
		set.attrs[i] = Attr{Name: m.name, Pos: m.pos, Value: m.value.delay(ev, e)}
	}
	return set
}

// overridesNode is a rec set with __overrides, whose members replace the set's own, also where the
// others refer to them.
type overridesNode struct{ set *attrsNode }

func (n *overridesNode) eval(ev *Evaluator, e *env) (Value, error) {
	set := n.set.build(ev, e)
	attr := set.Find(symOverrides)
	overrides, err := ev.ForceAttrs(attr.Pos, attr.Value)
	if err != nil {
		return nil, err
	}
	for i, m := range set.attrs {
		if override := overrides.Find(m.Name); override != nil {
			*e.slot(i) = override.Value
		}
	}
	return set.Update(overrides), nil
}

// dynamicAttrsNode adds the members whose names are computed.
type dynamicAttrsNode struct {
	static  node // gives an *Attrs
	members []dynamicMember
}

type dynamicMember struct {
	name  placed
	value operand
}

func (n *dynamicAttrsNode) eval(ev *Evaluator, e *env) (Value, error) {
	static, err := n.static.eval(ev, e)
	if err != nil {
		return nil, err
	}
	given := static.(*Attrs).Unordered()
	set := ev.makeAttrs(len(given) + len(n.members))
	attrs := append(set.attrs[:0], given...)
	for i := range n.members {
		m := &n.members[i]
		v, err := m.name.force(ev, e)
		if err != nil {
			return nil, err
		}
		if v == (Null{}) {
			continue
		}
		name, err := ev.ForceSymbol(m.name.pos, v)
		if err != nil {
			return nil, err
		}
		at := searchAttrs(attrs, name)
		if at < len(attrs) && attrs[at].Name == name {
			return nil, ev.Errorf(m.name.pos, "dynamic attribute '%s' already defined at line %d", name, ev.Range(attrs[at].Pos).Line)
		}
		attrs = slices.Insert(attrs, at, Attr{Name: name, Pos: m.name.pos, Value: m.value.delay(ev, e)})
	}
	set.attrs = attrs
	return set, nil
}

// attrName is one step of a selection.
type attrName struct {
	symbol  Symbol
	pos     syntax.Pos
	dynamic node   // nil if the name is written out
	guess   uint32 // see findFrom
}

func (a *attrName) eval(ev *Evaluator, e *env) (Symbol, error) {
	if a.dynamic == nil {
		return a.symbol, nil
	}
	v, err := a.dynamic.eval(ev, e)
	if err != nil {
		return 0, err
	}
	name, err := ev.ForceSymbol(a.pos, v)
	if err == nil && ev.innermost != nil {
		err = ev.Inspect(name.Value())
	}
	return name, err
}

// lookup finds a name in any value. The member is nil if there is none, which the type of a plain
// reference may show.
func (ev *Evaluator) lookup(pos syntax.Pos, v Value, name Symbol) (Value, error) {
	if u, ok := v.(*Unknown); ok && (u.cannotBe(SetType) || ev.assumer != nil && u.cannotFail() && ev.assumer.Lacks(u.leaf, name)) {
		return nil, nil
	}
	set, err := ev.known(v)
	if err != nil {
		return nil, err
	}
	return ev.member(pos, set, name)
}

type selectNode struct {
	set      node
	path     []attrName
	fallback node // nil without `or`
	pos      syntax.Pos
}

func (n *selectNode) eval(ev *Evaluator, e *env) (Value, error) {
	v, err := n.set.eval(ev, e)
	if err != nil {
		return nil, err
	}
	for i := range n.path {
		step := &n.path[i]
		name := step.symbol
		if step.dynamic != nil {
			if name, err = step.eval(ev, e); err != nil {
				return nil, err
			}
		}
		var member Value
		if attrs, ok := v.(*Attrs); ok {
			if attr := attrs.findFrom(name, &step.guess); attr != nil {
				member = attr.Value
			}
		} else if member, err = ev.lookup(n.pos, v, name); err != nil {
			return nil, err
		}
		if member == nil {
			if err := ev.missed(v, name); err != nil {
				return nil, err
			}
			if n.fallback != nil {
				return n.fallback.eval(ev, e)
			}
			if v, err = ev.known(v); err != nil {
				return nil, err
			}
			return nil, ev.noMember(n.pos, v, name)
		}
		if v, err = ev.peek(member); err != nil {
			return nil, ev.addFrame(err, frame{pos: n.pos, kind: attributeFrame, text: name.String()})
		}
	}
	return v, nil
}

type hasAttrNode struct {
	set  node
	path []attrName
}

func (n *hasAttrNode) eval(ev *Evaluator, e *env) (Value, error) {
	v, err := n.set.eval(ev, e)
	if err != nil {
		return nil, err
	}
	for i := range n.path {
		if v, err = ev.seq(v); err != nil {
			return nil, err
		}
		name, err := n.path[i].eval(ev, e)
		if err != nil {
			return nil, err
		}
		if attrs, ok := v.(*Attrs); ok {
			attr := attrs.findFrom(name, &n.path[i].guess)
			if attr == nil {
				if err := ev.missed(v, name); err != nil {
					return nil, err
				}
				return Bool(false), nil
			}
			v = attr.Value
			continue
		}
		if v, err = ev.lookup(n.path[i].pos, v, name); err != nil {
			return nil, err
		}
		if v == nil {
			return Bool(false), nil
		}
	}
	return Bool(true), nil
}
