package policy

import (
	"slices"
	"strings"

	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// A rule gets the arguments in the form that a plan gives them, however they were written. Otherwise
// "true" would pass a rule that looks for true, and one block a rule that goes through a list.

// written is an instance, or the body of a template, as a subject. If it is open, its arguments may
// be anything.
func written(instance *config.Instance, described *schema.Block, open bool) *subject {
	b := instance.Block
	c, t := b.Scope.Config(), instance.AsTemplate()
	s := &subject{config: c, address: instance.Display(), at: c.Ev.Range(instance.Pos)}
	address, name := eval.Value(eval.NewString(s.address)), eval.Value(eval.NewString(b.Local.Name))
	if t != nil {
		s.address = t.Display()
		address, name = lateText(strings.Split(s.address, "*")), lateText(t.Name)
	}
	s.members = func(secret concealer) []eval.Attr {
		values := lazily(func() (eval.Value, error) {
			if open {
				return eval.Anything(), nil
			}
			return former{c, instance.Pos}.body(instance.Body(), described, secret), nil
		})
		return []eval.Attr{member("address", address), member("type", eval.NewString(b.Local.Type)), member("name", name), member("values", values)}
	}
	return s
}

func lateText(pieces eval.Pieces) eval.Value {
	if len(pieces) == 1 {
		return eval.NewString(pieces[0])
	}
	return eval.OneOf(eval.Form{Kind: eval.StringKind, Pieces: pieces})
}

// isLeftToEngine reports whether only a plan can tell which objects a body makes, or their arguments.
func isLeftToEngine(instance *config.Instance, described *schema.Block) bool {
	c, body := instance.Block.Scope.Config(), instance.Body()
	lifecycle, _ := peekMember(c, body, graph.LifecycleBlock).(*eval.Attrs)
	isSet := func(set *eval.Attrs, name string) bool {
		return set != nil && peekMember(c, set, name) != (eval.Null{})
	}
	return c.Written(instance.Block.Address) != nil || isSet(body, "count") || isSet(body, "for_each") || isSet(lifecycle, "enabled") ||
		hasDynamic(c, body, described)
}

// peekMember is null for a member that is absent. Lowering reports one that fails.
func peekMember(c *config.Config, set *eval.Attrs, name string) eval.Value {
	if a, ok := set.Get(name); ok {
		v, _ := c.Ev.Peek(a.Value)
		return v
	}
	return eval.Null{}
}

// hasDynamic reports whether the bodies in v hold a dynamic block, at any depth. Late ones cannot.
func hasDynamic(c *config.Config, v eval.Value, described *schema.Block) bool {
	v, _ = c.Ev.Peek(v)
	body, isBody := v.(*eval.Attrs)
	if !isBody {
		return false
	}
	for _, a := range body.Unordered() {
		name := a.Name.String()
		if name == graph.DynamicBlock && described.Attributes[name] == nil {
			return true
		}
		nested := described.Blocks[name]
		if nested == nil {
			continue
		}
		whole, _ := c.Ev.Peek(a.Value)
		bodies := []eval.Value{whole}
		if list, ok := whole.(*eval.List); ok {
			bodies = list.Items()
		} else if set, ok := whole.(*eval.Attrs); ok && nested.Nesting == schema.NestingMap {
			for _, labelled := range set.Unordered() {
				bodies = append(bodies, labelled.Value)
			}
		}
		if slices.ContainsFunc(bodies, func(inner eval.Value) bool { return inner != nil && hasDynamic(c, inner, nested.Block) }) {
			return true
		}
	}
	return false
}

// former gives values the form of their types, as far as a rule reads them. What does not fit its type
// stays as it is, for the contract or the engine to refuse.
type former struct {
	*config.Config
	pos syntax.Pos
}

// lazy is v after change, which gets v's outermost form. Of a late v, a sketch keeps only the text of
// a string, and only if the result may be of that kind.
func (f former) lazy(v eval.Value, kinds eval.Kinds, change func(eval.Value) (eval.Value, error)) eval.Value {
	return eval.SuspendSketched(f.pos, []eval.Value{v}, func(ev *eval.Evaluator) (eval.Value, error) {
		known, err := ev.Force(v)
		if err != nil {
			return nil, err
		}
		return change(known)
	}, func(d *eval.Draft) {
		for _, form := range d.Need(d.Of(v)) {
			_, isNamespace := form.Known.(*eval.Namespace)
			if form.Known != nil && !isNamespace {
				if changed, err := change(form.Known); err == nil {
					d.Add(d.Of(changed).Forms()...)
					continue
				}
			}
			if form.Kind == eval.StringKind && kinds&eval.StringKind != 0 {
				d.Add(form)
			} else {
				d.Add(eval.FormsOf(kinds)...)
			}
		}
	})
}

// body has a member for all that a body may set.
func (f former) body(given *eval.Attrs, described *schema.Block, secret concealer) eval.Value {
	members := make([]eval.Attr, 0, len(described.Attributes)+len(described.Blocks))
	add := func(name string, form func(eval.Value) eval.Value) {
		a, isSet := given.Get(name)
		if !isSet {
			members = append(members, member(name, form(eval.Null{})))
		} else if described.HoldsSensitive(name) {
			members = append(members, member(name, secret(form(a.Value))))
		} else {
			members = append(members, member(name, form(a.Value)))
		}
	}
	for name, attribute := range described.Attributes {
		if !attribute.ReadOnly() {
			add(name, func(v eval.Value) eval.Value { return f.typed(v, attribute.Type) })
		}
	}
	for name, nested := range described.Blocks {
		add(name, func(v eval.Value) eval.Value { return f.blocks(v, nested) })
	}
	return eval.NewAttrs(members)
}

func asItIs(v eval.Value) eval.Value { return v }

// blocks gives all the nested blocks of one type.
func (f former) blocks(v eval.Value, nested *schema.NestedBlock) eval.Value {
	return f.lazy(v, eval.ListKind|eval.SetKind|eval.NullKind, func(v eval.Value) (eval.Value, error) {
		items := []eval.Attr{{Value: v}}
		if set, ok := v.(*eval.Attrs); ok && nested.Nesting == schema.NestingMap {
			items = set.Sorted()
		} else if list, ok := v.(*eval.List); ok {
			items = nil
			for _, item := range list.Items() {
				items = append(items, eval.Attr{Value: item})
			}
		}
		var labelled []eval.Attr
		var bodies []eval.Value
		for _, item := range items {
			body, err := f.Ev.Force(item.Value)
			if err != nil {
				return nil, err
			} else if set, ok := body.(*eval.Attrs); ok {
				item.Value = f.body(set, nested.Block, asItIs) // the argument around it is the secret
				labelled, bodies = append(labelled, item), append(bodies, item.Value)
			}
		}
		switch {
		case nested.Nesting == schema.NestingMap:
			return eval.NewAttrs(labelled), nil
		case nested.Nesting == schema.NestingList, nested.Nesting == schema.NestingSet:
			return eval.NewList(bodies), nil
		case len(bodies) > 0:
			return bodies[0], nil
		}
		return eval.Null{}, nil
	})
}

// typed gives the value of an argument.
func (f former) typed(v eval.Value, ty cty.Type) eval.Value {
	if v == (eval.Null{}) {
		return v
	}
	return f.lazy(v, bridge.KindsOf(ty), func(v eval.Value) (eval.Value, error) {
		switch v := v.(type) {
		case *eval.List:
			items := slices.Clone(v.Items())
			for i := range items {
				items[i] = f.typed(items[i], partType(ty, ""))
			}
			return eval.NewList(items), nil
		case *eval.Attrs:
			return f.set(v, ty), nil
		}
		return f.scalar(v, ty)
	})
}

func (f former) set(given *eval.Attrs, ty cty.Type) eval.Value {
	if given.IsStringLike() {
		return f.typed(config.AsString(given, f.pos), ty)
	} else if (ty.IsListType() || ty.IsSetType()) && ty.ElementType().IsObjectType() {
		return eval.NewList([]eval.Value{f.set(given, ty.ElementType())})
	}
	members := slices.Clone(given.Unordered())
	for i, a := range members {
		members[i].Value = f.typed(a.Value, partType(ty, a.Name.String()))
	}
	if ty.IsObjectType() {
		for name := range ty.AttributeTypes() {
			if _, isSet := given.Get(name); !isSet {
				members = append(members, member(name, eval.Null{}))
			}
		}
	}
	return eval.NewAttrs(members)
}

func partType(ty cty.Type, name string) cty.Type {
	if ty.IsCollectionType() {
		return ty.ElementType()
	} else if ty.IsObjectType() && ty.HasAttribute(name) {
		return ty.AttributeType(name)
	}
	return cty.DynamicPseudoType
}

func (f former) scalar(v eval.Value, ty cty.Type) (eval.Value, error) {
	if kind := eval.KnownForm(v).Kind; kind != eval.PathKind && kind&(bridge.KindsOf(ty)|eval.NullKind) != 0 {
		return v, nil
	}
	value, err := f.Converter(nil).ToCty(v, f.pos)
	if err != nil {
		return nil, err
	}
	if converted, err := convert.Convert(value, ty); err == nil {
		value = converted
	}
	return bridge.FromCty(value, nil), nil
}
