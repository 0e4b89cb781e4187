package lower

import (
	"firn/internal/graph"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// shape gives v's outermost form, which the engine needs before it can plan. If that is not known,
// the block waits and the result is null.
func (d *draft) shape(v eval.Value, at site) (eval.Value, error) {
	var why config.Decision
	v, err := d.config.Decide(v, &why)
	if ns, ok := v.(*eval.Namespace); ok && ns.Tag == nil {
		if v, err = d.config.Members(ns, at.pos); err == nil {
			v, err = d.config.Decide(v, &why)
		}
	}
	d.decided(why, at)
	if eval.IsUnknown(v) {
		return eval.Null{}, err
	}
	return v, err
}

// decided records the late values that a part of the block's shape asked for.
func (d *draft) decided(why config.Decision, at site) {
	if why.IsLate() {
		d.why, d.shapes = d.why.With(why), append(d.shapes, config.Shape{Display: at.path, Pos: at.pos, Decision: why})
	}
}

// constant lowers a value that is a shape in all its parts. It gives nil if that is null or waits.
func (d *draft) constant(v eval.Value, at site) (graph.Expr, error) {
	var why config.Decision
	v, err := d.config.DecideAll(v, at.pos, &why)
	if d.decided(why, at); v == nil || v == (eval.Null{}) {
		return nil, err
	}
	return d.value(v, at)
}

// text gives a string that is a shape, or "" if it is null or waits.
func (d *draft) text(v eval.Value, name string, at site) (string, error) {
	if code, ok := d.bareCode(v); ok {
		return code, nil
	}
	v, err := d.shape(v, at)
	if err != nil || v == (eval.Null{}) {
		return "", err
	}
	if set, ok := v.(*eval.Attrs); ok && set.IsStringLike() {
		return d.text(config.AsString(v, at.pos), name, at)
	}
	text, ok := v.(*eval.String)
	if !ok {
		return "", d.errorf(at.pos, "%q must be a string, not %s", name, eval.TypeName(v))
	}
	if builtins.UsesStore(d.config.Ev, text) {
		err = d.config.Realise(text, at.pos)
	}
	return text.Text(), err
}

// bareCode gives the code of a tf.expr, for the places where the engine reads a name.
func (d *draft) bareCode(v eval.Value) (string, bool) {
	if l := d.bareLeaf(v); l != nil {
		if expression, ok := l.Source.(*config.Expression); ok && len(expression.Parts) == 1 {
			return expression.Parts[0], true
		}
	}
	return "", false
}

// items gives the elements of a list, or a single value as one, without nulls. All are shapes.
func (d *draft) items(v eval.Value, at site) ([]eval.Value, error) {
	v, err := d.shape(v, at)
	list, isList := v.(*eval.List)
	if err != nil || v == (eval.Null{}) {
		return nil, err
	} else if !isList {
		return []eval.Value{v}, nil
	} else if at.depth.Exceeded() {
		return nil, d.config.TooDeep(at.pos)
	}
	var items []eval.Value
	at.depth = at.depth.Next()
	for _, item := range list.Items() {
		inner, err := d.items(item, at)
		if err != nil {
			return nil, err
		}
		items = append(items, inner...)
	}
	return items, nil
}

// sets gives the bodies of a block that the engine itself defines, and so cannot be dynamic.
func (d *draft) sets(v eval.Value, name string, at site) ([]*eval.Attrs, error) {
	items, err := d.items(v, at)
	sets := make([]*eval.Attrs, len(items))
	for i, item := range items {
		var ok bool
		if sets[i], ok = item.(*eval.Attrs); !ok {
			return nil, d.errorf(at.pos, "%q is a block, so it must be a set or a list of sets, not %s", name, eval.TypeName(item))
		}
	}
	return sets, err
}

// labelled calls visit for each body in blocks that take one label: a set of them, or a list of such sets.
func (d *draft) labelled(v eval.Value, name string, at site, visit func(label string, body *eval.Attrs, at site) error) error {
	groups, err := d.sets(v, name, at)
	for i := 0; err == nil && i < len(groups); i++ {
		for _, a := range groups[i].Sorted() {
			inner := at.item(i).member(a.Name.String(), d.config.UserPos(a.Pos))
			bodies, err := d.sets(a.Value, a.Name.String(), inner)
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
