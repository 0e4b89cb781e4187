package config

import (
	"cmp"
	"slices"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// Odds say on which runs some code is evaluated.
type Odds struct {
	// Count is how often.
	Count eval.Count
	// Conditional says that a late condition decides it, and not just the size of a late collection.
	Conditional bool
	// Tested is the strongest test among such conditions.
	Tested eval.Test
}

// Times gives the odds of what comes so many times each time.
func (o Odds) Times(count eval.Count) Odds {
	o.Count, o.Conditional = max(o.Count, count), o.Conditional || count == eval.Optional
	return o
}

// chosenBy gives the odds of one of the forms of a sketch.
func (o Odds) chosenBy(s *eval.Sketch) Odds {
	o.Tested = max(o.Tested, s.Tested())
	return o.Times(eval.Optional)
}

func (o Odds) and(other Odds) Odds {
	return Odds{max(o.Count, other.Count), o.Conditional || other.Conditional, max(o.Tested, other.Tested)}
}

// outcome is a definition without its wrappers, as far as sketches show. It is to winners what a
// sketch is to a value.
type outcome struct {
	definition
	sketch *eval.Sketch
	forms  []eval.Form // those of the sketch that are no wrappers; none if it fails
	odds   Odds
}

// unwrapper finds the outcomes of definitions.
type unwrapper struct {
	*Config
	// evaluated hears of each value that taking off the wrappers evaluates. It may be nil.
	evaluated func(s *eval.Sketch, odds Odds, pos syntax.Pos)
}

// maxWrappers is how deeply wrappers are taken off, and maxOutcomes how many definitions are kept
// apart. They end the unwrapping of one that has no end.
const (
	maxWrappers = 12
	maxOutcomes = 1000
)

// outcomes gives the definitions that may count, in their order.
func (u unwrapper) outcomes(defs []definition) []outcome {
	if left, _, err := u.symbolic().winners(defs); err == nil {
		defs = left
	}
	var all []outcome
	for _, d := range defs {
		all = u.unwrap(all, d, Odds{}, len(defs) == 1, 0)
	}
	best, bestSure := int(^uint(0)>>1), int(^uint(0)>>1)
	for _, o := range all {
		if best = min(best, o.priority); o.odds.Count == eval.One {
			bestSure = min(bestSure, o.priority)
		}
	}
	all = slices.DeleteFunc(all, func(o outcome) bool { return o.priority > bestSure && !o.isVague() })
	overridden := len(all) > 1 && slices.ContainsFunc(all, outcome.isVague)
	for i, o := range all {
		if o.priority > best || overridden {
			all[i].odds = o.odds.Times(eval.Optional)
		}
	}
	slices.SortStableFunc(all, func(a, b outcome) int { return cmp.Compare(a.order, b.order) })
	return all
}

// isVague reports whether sketching gave up on the value, which may then be a wrapper too.
func (o outcome) isVague() bool { return o.sketch.Kinds() == eval.AllKinds }

func (u unwrapper) sketch(v eval.Value, odds Odds, pos syntax.Pos) *eval.Sketch {
	s := u.Ev.Sketch(v)
	if u.evaluated != nil {
		u.evaluated(s, odds, pos)
	}
	return s
}

// unwrap appends the outcomes of d. alone says that no other definition can override it.
func (u unwrapper) unwrap(all []outcome, d definition, odds Odds, alone bool, depth int) []outcome {
	for _, guard := range d.guards {
		s := u.sketch(asCondition(guard, d.pos), odds, d.pos)
		if yes, no := eval.Truths(s.Forms()); !yes && no {
			return all
		} else if no || !yes {
			odds = odds.chosenBy(s)
		}
	}
	if d.guards = nil; d.unopened && !alone {
		odds = odds.Times(eval.Optional)
	}
	if d.unopened, d.opaque = false, false; depth > maxWrappers || len(all) > maxOutcomes {
		d.value = eval.Anything()
	}
	s := u.sketch(d.value, odds, d.pos)
	plain := outcome{definition: d, sketch: s, odds: odds}
	if len(s.Forms()) > 1 {
		odds = odds.chosenBy(s)
	}
	for _, f := range s.Forms() {
		if p := u.propertyIn(f); slices.Contains([]string{"if", "merge", "override", "order", anyProperty}, p.kind) {
			all, plain.odds = u.inside(all, d, p, odds, alone, depth+1), odds
		} else {
			plain.forms = append(plain.forms, f)
		}
	}
	if len(plain.forms) > 0 || s.Failure() != nil {
		all = append(all, plain)
	}
	return all
}

// inside appends the outcomes of what a wrapper holds.
func (u unwrapper) inside(all []outcome, d definition, p property, odds Odds, alone bool, depth int) []outcome {
	d.value = eval.Anything()
	switch p.kind {
	case "if":
		d.value, d.guards = p.field("content"), []eval.Value{p.field("condition")}
	case "merge":
		lists := eval.Only(u.sketch(p.field("contents"), odds, d.pos).Forms(), eval.ListKind)
		if len(lists) == 0 {
			break
		}
		for _, part := range u.Ev.Join(lists).Elements() {
			d.value = part.Value
			all = u.unwrap(all, d, odds.Times(part.Count), false, depth)
		}
		return all
	case "override":
		if priority, ok := u.Ev.Sketch(p.field("priority")).Known().(eval.Int); ok {
			d.value, d.priority, d.unopened = p.field("content"), int(priority), true
		}
	case "order":
		if order, ok := u.Ev.Sketch(p.field("priority")).Known().(eval.Int); ok {
			d.value, d.order = p.field("content"), int(order)
		}
	}
	return u.unwrap(all, d, odds, alone, depth)
}

// anyProperty is the kind of a set that may be any property, or none.
const anyProperty = "firn.any"

// propertyIn is propertyOf for a form.
func (c *Config) propertyIn(f eval.Form) property {
	if _, isNamespace := f.Known.(*eval.Namespace); f.Kind != eval.SetKind || isNamespace {
		return property{}
	}
	members, parts := c.Ev.Contents(f)
	if tag, ok := members.Get("_type"); ok {
		s := c.Ev.Sketch(tag.Value)
		if kind, ok := s.Known().(*eval.String); ok {
			return property{kind: kind.Text(), set: members}
		} else if s.Kinds()&eval.StringKind != 0 && !s.IsFromLeaf() {
			return property{kind: anyProperty}
		}
	}
	for _, part := range parts {
		if name, ok := part.Name.(*eval.String); ok && name.Text() == "_type" {
			return property{kind: anyProperty}
		}
	}
	return property{}
}

// asCondition is the condition of a mkIf, which fails unless it is a Boolean.
func asCondition(guard eval.Value, pos syntax.Pos) eval.Value {
	return eval.StandIn([]eval.Value{guard}, func(d *eval.Draft) {
		s := d.Of(guard)
		if d.Take(s); s.Failure() == nil && s.Kinds()&eval.BoolKind == 0 && s.Kinds() != eval.NullKind {
			d.Refuse(pos, "the condition of mkIf must be a Boolean, not %s", s.Kinds())
		}
	})
}

// undecided is a condition that may hold or not.
func undecided() eval.Value { return eval.OneOf(eval.Form{Kind: eval.BoolKind}) }

// memberOf is the definition that an outcome gives with one part of a set.
func (c *Config) memberOf(o outcome, part eval.Part, certain bool) definition {
	d := c.member(o.definition, eval.Attr{Pos: part.Pos, Value: part.Value})
	if !certain || part.Count != eval.One {
		d.guards = []eval.Value{undecided()}
	}
	return d
}
