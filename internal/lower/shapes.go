package lower

import (
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// shape gives v's outermost form, which the engine needs before it can plan. If that is not known,
// the unit waits and the result is null.
func (p *Program) shape(v eval.Value, at site) (eval.Value, error) {
	var why config.Decision
	v, err := p.Config.Decide(v, &why)
	if ns, ok := v.(*eval.Namespace); ok && ns.Tag == nil {
		if v, err = p.Config.Members(ns, at.pos); err == nil {
			v, err = p.Config.Decide(v, &why)
		}
	}
	p.decided(why, at)
	if _, late := v.(*eval.Unknown); late {
		return eval.Null{}, err
	}
	return v, err
}

func (p *Program) decided(why config.Decision, at site) {
	if why.IsLate() {
		at.unit.Why = at.unit.Why.With(why)
		p.Config.NoteShape(at.path, at.pos, why)
	}
}

// items gives the elements of a list, or a single value as one, without nulls. All are shapes.
func (p *Program) items(v eval.Value, at site) ([]eval.Value, error) {
	v, err := p.shape(v, at)
	list, isList := v.(*eval.List)
	if err != nil || v == (eval.Null{}) {
		return nil, err
	} else if !isList {
		return []eval.Value{v}, nil
	} else if at.depth > config.MaxDepth {
		return nil, p.Config.TooDeep(at.pos)
	}
	var items []eval.Value
	at.depth++
	for _, item := range list.Items() {
		inner, err := p.items(item, at)
		if err != nil {
			return nil, err
		}
		items = append(items, inner...)
	}
	return items, nil
}

// sets gives the bodies of a block that the engine itself defines, and so cannot be dynamic.
func (p *Program) sets(v eval.Value, name string, at site) ([]*eval.Attrs, error) {
	items, err := p.items(v, at)
	sets := make([]*eval.Attrs, len(items))
	for i, item := range items {
		var ok bool
		if sets[i], ok = item.(*eval.Attrs); !ok {
			return nil, p.errorf(at.pos, "%q is a block, so it must be a set or a list of sets, not %s", name, eval.TypeName(item))
		}
	}
	return sets, err
}

// labelled calls visit for each body in blocks that take one label: a set of them, or a list of such sets.
func (p *Program) labelled(v eval.Value, name string, at site, visit func(label string, body *eval.Attrs, at site) error) error {
	groups, err := p.sets(v, name, at)
	for i := 0; err == nil && i < len(groups); i++ {
		for _, a := range groups[i].Sorted() {
			inner := at.item(i).member(a.Name.String(), p.Config.UserPos(a.Pos))
			bodies, err := p.sets(a.Value, a.Name.String(), inner)
			for j := 0; err == nil && j < len(bodies); j++ {
				err = visit(a.Name.String(), bodies[j], inner.item(j))
			}
			if err != nil {
				return err
			}
		}
	}
	return err
}
