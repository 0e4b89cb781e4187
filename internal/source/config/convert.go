package config

import (
	"slices"
	"strconv"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/vars"

	"github.com/zclconf/go-cty/cty"
)

// converter converts an argument of a Nix module to its variable's type, by the engine's rules.
// What is known of the argument stays known, wherever the type allows it.
type converter struct {
	*Config
	*vars.Declaration
	scope *Scope
	pos   syntax.Pos
}

func (c converter) convert(v eval.Value) (eval.Value, error) {
	if c.Constraint() == cty.DynamicPseudoType {
		if peeked, _ := c.Ev.Peek(v); peeked != (eval.Null{}) {
			return v, nil // any Nix value will do, a function too
		}
	}
	given, err := c.Converter(nil).ToCty(v, c.pos)
	if err != nil {
		return nil, err
	}
	whole := c.later(v, c.Declaration)
	if !given.IsWhollyKnown() && c.Constraint().HasDynamicTypes() {
		return whole, nil // the late parts decide what "any" stands for
	}
	converted, err := c.Convert(given)
	if err != nil {
		return nil, eval.AsFault(eval.WrongType, c.named(err))
	}
	return bridge.FromCty(converted, func(path cty.Path, ty cty.Type) eval.Value {
		part := c.partAt(v, path)
		if part == nil || len(path) == 0 && !c.Nullable {
			return c.within(whole, path)
		}
		if u, late := part.(*eval.Unknown); late && (ty == cty.String || ty == cty.Number || ty == cty.Bool) && u.Type() == bridge.TypeOf(ty) {
			return u
		}
		if !ty.IsPrimitiveType() {
			return c.within(whole, path)
		}
		return c.later(part, &vars.Declaration{Name: c.Name, Type: ty, HasType: true, Nullable: true, Sensitive: c.Sensitive, Range: c.Range})
	}), nil
}

// later converts v once all of it is known.
func (c converter) later(v eval.Value, d *vars.Declaration) eval.Value {
	return eval.SuspendSketched(c.pos, []eval.Value{v}, func(ev *eval.Evaluator) (eval.Value, error) {
		known, err := c.deeply(v, c.pos, Depth{}, ev.Force)
		if err != nil {
			return nil, err
		}
		given, err := c.Converter(nil).ToCty(known, c.pos)
		if err != nil {
			return nil, err
		}
		converted, err := d.Convert(given)
		if err != nil {
			return nil, c.named(err)
		}
		return bridge.FromCty(converted, nil), nil
	}, func(draft *eval.Draft) { c.sketchConverted(draft, v, d) })
}

// sketchConverted is the sketch of later: the variable's type, with the pieces of a string.
func (c converter) sketchConverted(draft *eval.Draft, v eval.Value, d *vars.Declaration) {
	draft.NeedAll(v)
	given, ty := draft.Of(v), d.Constraint()
	name := variableName(c.scope.qualify("var." + d.Name))
	refuse := func(draft *eval.Draft, fault eval.Fault, kinds eval.Kinds) {
		draft.Fail(eval.AsFault(fault, diag.Errorf(d.Range, "the value of %s must be %s, not %s", name, bridge.KindsOf(ty), kinds).
			WithFix("Give it a value of its type, or change the type.")))
	}
	wrong := eval.Only(given.Forms(), eval.AllKinds&^(bridge.KindsFor(ty)|eval.NullKind))
	if i := slices.IndexFunc(wrong, func(f eval.Form) bool { return f.Known != nil }); i >= 0 && !given.IsFromLeaf() {
		draft.Perhaps(draft.Of(eval.StandIn(nil, func(draft *eval.Draft) { refuse(draft, eval.WrongType, wrong[i].Kind) })), eval.Optional)
	}
	switch kinds := given.Kinds(); {
	case len(wrong) > 0 && len(wrong) == len(given.Forms()):
		refuse(draft, eval.LateMisfit, kinds)
	case ty == cty.String && kinds&^eval.NullKind == eval.StringKind && (d.Nullable || kinds == eval.StringKind):
		draft.Add(eval.Form{Kind: eval.StringKind, Pieces: bridge.Normalized(given.Text())})
		draft.Add(eval.Only(given.Forms(), eval.NullKind)...)
	default:
		draft.Add(eval.ShapeForms(bridge.ShapeOf(ty), name)...)
	}
}

type variableName string

func (n variableName) String() string { return string(n) }

// named makes a conversion error name the instance.
func (c converter) named(err error) error {
	list := diag.From(err)
	for _, d := range list {
		d.Summary = strings.Replace(d.Summary, "var."+c.Name, c.scope.qualify("var."+c.Name), 1)
	}
	return list
}

// partAt is the part of the argument that became the given part of the result, or nil if a set or
// a default on the way may have changed that.
func (c converter) partAt(v eval.Value, path cty.Path) eval.Value {
	ty, defaults := c.Constraint(), c.Defaults
	for _, step := range path {
		if ty.IsSetType() {
			return nil
		}
		name, index := stepKey(step)
		child := ""
		switch {
		case ty.IsObjectType():
			ty, child = ty.AttributeType(name), name
		case ty.IsTupleType():
			ty, child = ty.TupleElementType(index), strconv.Itoa(index)
		default:
			ty = ty.ElementType()
		}
		if defaults != nil {
			if _, hasDefault := defaults.DefaultValues[child]; hasDefault {
				return nil
			}
			defaults = defaults.Children[child]
		}
		var err error
		if v, err = c.Ev.Peek(c.within(v, cty.Path{step})); err != nil {
			return nil
		}
	}
	v, _ = c.Ev.Peek(v)
	return v
}

func stepKey(step cty.PathStep) (name string, index int) {
	if attr, ok := step.(cty.GetAttrStep); ok {
		return attr.Name, 0
	}
	key := step.(cty.IndexStep).Key
	if key.Type() == cty.String {
		return key.AsString(), 0
	}
	n, _ := key.AsBigFloat().Int64()
	return "", int(n)
}

// within is the part of v at a path that it is known to have.
func (c converter) within(v eval.Value, path cty.Path) eval.Value {
	for _, step := range path {
		container := v
		name, index := stepKey(step)
		v = eval.SuspendSketched(c.pos, []eval.Value{container}, func(ev *eval.Evaluator) (eval.Value, error) {
			forced, err := ev.Force(container)
			if list, ok := forced.(*eval.List); ok && index < len(list.Items()) {
				return ev.Peek(list.Items()[index])
			}
			if set, ok := forced.(*eval.Attrs); ok {
				if a, ok := set.Get(name); ok {
					return ev.Peek(a.Value)
				}
			}
			if err == nil {
				err = ev.Errorf(c.pos, "the value of %s lacks a part that it had while planning", c.scope.qualify("var."+c.Name))
			}
			return nil, err
		}, func(d *eval.Draft) {
			forms := d.Need(d.Of(container))
			if lists := eval.Only(forms, eval.ListKind); len(lists) == 1 && len(lists[0].Parts) == 1 {
				d.Branch(d.Of(lists[0].Parts[0].Value))
			} else if sets := eval.Only(forms, eval.SetKind); len(sets) == 1 && len(lists) == 0 {
				for _, part := range c.Ev.AsParts(sets[0]) {
					if d.Of(part.Name).Text().Matches(name) {
						d.Branch(d.Of(part.Value))
					}
				}
			}
			if len(eval.Only(forms, eval.ListKind)) > 0 && len(eval.Only(forms, eval.SetKind)) > 0 {
				d.Take(d.Of(eval.Anything()))
			}
		})
	}
	return v
}
