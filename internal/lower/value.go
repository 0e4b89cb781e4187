package lower

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// value lowers any Nix value.
func (d *draft) value(v eval.Value, at site) (graph.Expr, error) {
	if at.depth.Exceeded() {
		return nil, d.config.TooDeep(at.pos)
	}
	v, err := d.config.Plain(v, at.pos)
	if err != nil {
		return nil, err
	}
	if typed, ok := d.config.Typed(v); ok && (at.ty == cty.NilType || at.ty.HasDynamicTypes()) {
		if stored, ok := d.storedForm(typed, at); ok {
			typed = stored
		}
		return graph.Typed(typed), nil
	}
	switch v := v.(type) {
	case *eval.Unknown:
		return d.late(v, at)
	case *eval.Namespace:
		return d.namespace(v, at)
	case *eval.List:
		items, err := d.values(v.Items(), at, elementType(at.ty))
		return graph.List{Items: items}, err
	case *eval.Attrs:
		if v.IsStringLike() {
			return d.value(config.AsString(v, at.pos), at)
		}
		return d.object(v, at)
	case *eval.String:
		d.noteText(v.Text(), at.pos)
	}
	scalar, err := d.config.Converter(nil).ToCty(v, at.pos)
	if err != nil {
		return nil, err
	}
	return graph.Literal{Value: scalar}, nil
}

// values lowers the items of a list, or the arguments of a leaf.
func (d *draft) values(items []eval.Value, at site, each cty.Type) (_ []graph.Expr, err error) {
	lowered := make([]graph.Expr, len(items))
	for i, item := range items {
		if lowered[i], err = d.value(item, at.item(i).typed(each)); err != nil {
			return nil, err
		}
	}
	return lowered, nil
}

func (d *draft) namespace(ns *eval.Namespace, at site) (graph.Expr, error) {
	if object, ok := ns.Tag.(*config.Object); ok && object.Call == nil {
		whole := &config.Reference{Block: object.Block, Instance: object.Instance, Type: cty.DynamicPseudoType}
		if b := d.config.Loaded(object.Block); b == nil || len(b.Instances) > 0 {
			return d.late(whole.Leaf(at.pos, true), at.typed(cty.NilType))
		}
	}
	v, err := d.config.Members(ns, at.pos)
	if err != nil {
		return nil, err
	}
	at.depth = at.depth.Next()
	return d.value(v, at)
}

func (d *draft) object(set *eval.Attrs, at site) (graph.Expr, error) {
	if holdsObjects(at.ty) {
		only, err := d.object(set, at.typed(at.ty.ElementType()))
		return graph.List{Items: []graph.Expr{only}}, err
	}
	var members []graph.Member
	var normalized []string
	for _, a := range set.Sorted() {
		name, pos := a.Name.String(), d.config.UserPos(a.Pos)
		if !utf8.ValidString(name) {
			return nil, d.errorf(cmp.Or(a.Pos, at.pos), "the name %q is not valid UTF-8", name)
		}
		if key := cty.NormalizeString(name); key != name {
			if _, clash := set.Get(key); clash || slices.Contains(normalized, key) {
				return nil, d.errorf(cmp.Or(a.Pos, at.pos), "the name %+q is the same to the engine as another in this set", name)
			}
			normalized = append(normalized, key)
		}
		value, err := d.value(a.Value, at.member(name, pos).typed(memberType(at.ty, name)))
		if err != nil {
			return nil, err
		}
		members = append(members, graph.Member{Name: name, Value: value, At: d.origin(pos)})
	}
	if at.ty.IsObjectType() {
		for _, name := range slices.Sorted(maps.Keys(at.ty.AttributeTypes())) {
			if _, ok := set.Get(name); !ok {
				members = append(members, graph.Member{Name: name, Value: graph.Null})
			}
		}
	}
	return graph.Object{Members: members}, nil
}
