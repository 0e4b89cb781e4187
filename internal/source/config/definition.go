package config

import (
	"cmp"
	"slices"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// The priority and the order of a definition that states none, as in NixOS.
const (
	normalPriority = 100
	normalOrder    = 1000
)

// definition is one value that a module gives for one place.
type definition struct {
	value    eval.Value
	pos      syntax.Pos
	guards   []eval.Value // the conditions of the mkIf around it that are not decided yet
	priority int
	order    int
	opaque   bool // unknown, so it may yet turn out to be a mkIf or the like
	unopened bool // the content of a mkOverride, which is evaluated only if it wins
}

func define(v eval.Value, pos syntax.Pos) definition {
	return definition{value: v, pos: pos, priority: normalPriority, order: normalOrder}
}

// member is the definition that d gives for one of its attributes.
func (c *Config) member(d definition, a eval.Attr) definition {
	child := define(a.Value, cmp.Or(c.UserPos(a.Pos), d.pos))
	child.guards = d.guards
	return child
}

func (d definition) certain() bool { return !d.opaque && len(d.guards) == 0 }

// property is a set made by mkIf, mkMerge, mkOverride, mkOrder, tf.forEach or tf.count.
type property struct {
	kind string
	set  *eval.Attrs
}

func (c *Config) propertyOf(v eval.Value) property {
	if set, ok := v.(*eval.Attrs); ok {
		if tag, ok := set.Get("_type"); ok {
			// A tag that fails here fails again, and is reported, as part of the value.
			kind, _ := c.Ev.Peek(tag.Value)
			if kind, ok := kind.(*eval.String); ok {
				return property{kind: kind.Text(), set: set}
			}
		}
	}
	return property{}
}

func (p property) field(name string) eval.Value {
	if a, ok := p.set.Get(name); ok {
		return a.Value
	}
	return eval.Null{}
}

// opener takes the mk* wrappers off definitions. It differs by what it does about an unknown.
type opener struct {
	*Config
	// need gives the content of an unknown, or an unknown again if it cannot.
	need func(eval.Value) (eval.Value, error)
	// needTerms says that even a term, which is never a wrapper, must be known.
	needTerms bool
}

// symbolic leaves unknowns as they are.
func (c *Config) symbolic() opener {
	return opener{Config: c, need: func(v eval.Value) (eval.Value, error) { return v, nil }}
}

// forcing resolves unknowns, or stops.
func (c *Config) forcing() opener { return opener{Config: c, need: c.Ev.Force} }

// deciding treats unknowns as shapes.
func (c *Config) deciding(why *Decision) opener {
	return opener{Config: c, needTerms: true, need: func(v eval.Value) (eval.Value, error) { return c.Decide(v, why) }}
}

func (o opener) get(v eval.Value, pos syntax.Pos) (eval.Value, error) {
	v, err := o.Plain(v, pos)
	if _, late := v.(*eval.Unknown); late {
		if v, err = o.need(v); err == nil {
			return o.Plain(v, pos)
		}
	}
	return v, err
}

// decideGuards drops the guards of d that hold, and reports whether none has failed.
func (o opener) decideGuards(d *definition) (bool, error) {
	guards := d.guards
	d.guards = nil
	for _, guard := range guards {
		v, err := o.get(guard, d.pos)
		// A condition may read the set that it guards a part of, and an inner condition may be
		// valid only where the outer one holds. Both are tried again further down.
		if err != nil && (len(d.guards) > 0 || eval.IsInfiniteRecursion(err)) {
			d.guards = append(d.guards, guard)
			continue
		}
		if err != nil {
			return false, err
		}
		switch v := v.(type) {
		case *eval.Unknown:
			d.guards = append(d.guards, guard)
		case eval.Bool:
			if !v {
				return false, nil
			}
		default:
			return false, eval.Mistyped(v, o.Errorf(d.pos, "the condition of mkIf must be a Boolean, not %s", eval.TypeName(v)))
		}
	}
	return true, nil
}

// unwrap gives the definitions directly inside a wrapper. ok is false if p is none, and the result
// is a single opaque definition if its fields are unknown.
func (o opener) unwrap(d definition, p property) (inner []definition, ok bool, err error) {
	var field string
	switch p.kind {
	case "if":
		d.value, d.guards = p.field("content"), append(slices.Clip(d.guards), p.field("condition"))
		return []definition{d}, true, nil
	case "merge":
		field = "contents"
	case "override", "order":
		field = "priority"
	default:
		return nil, false, nil
	}
	v, err := o.get(p.field(field), d.pos)
	if err != nil {
		return nil, true, err
	}
	list, isList := v.(*eval.List)
	number, isNumber := v.(eval.Int)
	_, d.opaque = v.(*eval.Unknown)
	switch {
	case d.opaque:
	case p.kind == "merge" && isList:
		for _, item := range list.Items() {
			d.value = item
			inner = append(inner, d)
		}
		return inner, true, nil
	case p.kind == "override" && isNumber:
		d.value, d.priority, d.unopened = p.field("content"), int(number), true
	case p.kind == "order" && isNumber:
		d.value, d.order = p.field("content"), int(number)
	case p.kind == "merge":
		return nil, true, eval.Mistyped(v, o.Errorf(d.pos, "mkMerge takes a list, not %s", eval.TypeName(v)))
	default:
		return nil, true, eval.Mistyped(v, o.Errorf(d.pos, "a priority must be an integer, not %s", eval.TypeName(v)))
	}
	return []definition{d}, true, nil
}

// flatten appends to out what is left of d without its wrappers.
func (o opener) flatten(out []definition, d definition, depth Depth) ([]definition, error) {
	if depth.Exceeded() {
		return nil, o.TooDeep(d.pos)
	}
	if applies, err := o.decideGuards(&d); err != nil || !applies {
		return out, err
	}
	if d.unopened || d.opaque {
		return append(out, d), nil
	}
	v, err := o.Plain(d.value, d.pos)
	if u, late := v.(*eval.Unknown); late && (o.needTerms || !u.IsTerm()) {
		if len(d.guards) == 0 {
			v, err = o.get(v, d.pos)
		}
		_, d.opaque = v.(*eval.Unknown)
	}
	if err != nil && len(d.guards) > 0 {
		d.opaque = true // the mistake counts only if the condition holds
		return append(out, d), nil
	}
	if err != nil {
		return nil, err
	}
	d.value = v
	inner, wrapped, err := o.unwrap(d, o.propertyOf(v))
	if !wrapped {
		return append(out, d), nil
	}
	for i := 0; err == nil && i < len(inner); i++ {
		out, err = o.flatten(out, inner[i], depth.Next())
	}
	return out, err
}

// winners gives the definitions that count, in their order. If unknowns leave that open, decided is
// false and the result is all those that may count.
func (o opener) winners(defs []definition) (left []definition, decided bool, err error) {
	for range MaxDepth {
		left = nil
		for _, d := range defs {
			if left, err = o.flatten(left, d, Depth{}); err != nil {
				return nil, false, err
			}
		}
		best, sure := int(^uint(0)>>1), false
		for _, d := range left {
			if d.certain() && d.priority <= best {
				best, sure = d.priority, true
			}
		}
		left = slices.DeleteFunc(left, func(d definition) bool { return sure && !d.opaque && d.priority > best })
		slices.SortStableFunc(left, func(a, b definition) int { return cmp.Compare(a.order, b.order) })
		decided = !slices.ContainsFunc(left, func(d definition) bool { return !d.certain() })
		if !decided || !slices.ContainsFunc(left, func(d definition) bool { return d.unopened }) {
			return left, decided, nil
		}
		defs = left
		for i := range defs {
			defs[i].unopened = false
		}
	}
	return nil, false, o.TooDeep(defs[0].pos)
}
