package config

import (
	"maps"
	"slices"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// sketchOf is the sketch of a merge that got stuck. If orNull, it is null where no definition applies.
func (m merger) sketchOf(defs []definition, orNull bool) func(*eval.Draft) {
	return func(d *eval.Draft) {
		all := unwrapper{m.Config, func(s *eval.Sketch, odds Odds, _ syntax.Pos) {
			if odds.Tested == eval.NoTest || s.Failure() != nil && !odds.Tested.MayRuleOut(s.Failure().Fault()) {
				d.Perhaps(s, odds.Count)
			}
		}}.outcomes(defs)
		if orNull && !slices.ContainsFunc(all, outcome.isSure) {
			d.Add(eval.KnownForm(eval.Null{}))
		}
		switch {
		case len(all) == 1 && all[0].isSure() && all[0].sketch.IsFromLeaf():
			d.Take(all[0].sketch)
		case len(all) == 1 && all[0].odds.Count != eval.Many:
			for _, f := range all[0].forms {
				d.Add(m.sketchOne(all[0], f))
			}
		default:
			m.sketchSeveral(d, all)
		}
	}
}

func (o outcome) isSure() bool { return o.odds.Count == eval.One }

// isAtomForm is isAtom for a form. A set that may have any member is taken apart.
func (c *Config) isAtomForm(f eval.Form) bool {
	if ns, ok := f.Known.(*eval.Namespace); ok {
		return ns.Tag != nil
	} else if f.Kind == eval.SetKind {
		members, _ := c.Ev.Contents(f)
		return isAtom(members)
	}
	return f.Kind != eval.ListKind
}

// sketchPart merges a member or an element, and reports whether it may be there.
func (m merger) sketchPart(part eval.Part, defs ...definition) (eval.Part, bool) {
	all := unwrapper{Config: m.Config}.outcomes(defs)
	if !slices.ContainsFunc(all, outcome.isSure) {
		part.Count = max(part.Count, eval.Optional)
	}
	part.Value = eval.StandIn(inputsOf(defs), m.sketchOf(defs, m.view))
	return part, len(all) > 0
}

// sketchOne merges a definition that has no rival.
func (m merger) sketchOne(o outcome, f eval.Form) eval.Form {
	if m.isAtomForm(f) || o.isVague() {
		return f
	}
	parts := f.Elements()
	if f.Kind == eval.SetKind {
		parts = m.Ev.AsParts(f)
	}
	var merged []eval.Part
	for _, part := range parts {
		if part, there := m.sketchPart(part, m.member(o.definition, eval.Attr{Pos: part.Pos, Value: part.Value})); there {
			merged = append(merged, part)
		}
	}
	if f.Kind == eval.SetKind {
		return eval.SetForm(attrsOf(), merged)
	}
	return eval.ListForm(merged)
}

// sketchSeveral merges definitions of which any may count. Those that do are all lists, all sets or all equal.
func (m merger) sketchSeveral(d *eval.Draft, all []outcome) {
	var elements []eval.Part
	var sets []outcome
	var kinds eval.Kinds
	for _, o := range all {
		if o.isVague() {
			d.Add(o.forms...)
			continue
		}
		var own []eval.Form
		for _, f := range o.forms {
			if m.isAtomForm(f) {
				d.Add(f)
			} else {
				own, kinds = append(own, f), kinds|f.Kind
			}
		}
		if lists := eval.Only(own, eval.ListKind); len(lists) > 0 {
			parts := m.sketchOne(o, m.Ev.Join(lists)).Elements()
			if o.odds.Count == eval.Many && len(parts) > 0 {
				parts = []eval.Part{eval.Pool(parts)}
			}
			for _, part := range parts {
				part.Count = max(part.Count, o.odds.Count)
				elements = append(elements, part)
			}
		}
		if o.forms = eval.Only(own, eval.SetKind); len(o.forms) > 0 {
			sets = append(sets, o)
		}
	}
	if kinds&eval.ListKind != 0 {
		d.Add(eval.ListForm(elements))
	}
	if kinds&eval.SetKind != 0 {
		d.Add(m.sketchSets(sets))
	}
}

func (m merger) sketchSets(sets []outcome) eval.Form {
	named := map[string][]definition{}
	var parts []eval.Part
	var late []definition
	for _, o := range sets {
		for _, part := range m.Ev.AsParts(m.Ev.Join(o.forms)) {
			d := m.memberOf(o, part, o.isSure())
			if name := m.Ev.Sketch(part.Name).Text(); len(name) == 1 && o.odds.Count != eval.Many {
				named[name[0]] = append(named[name[0]], d)
				continue
			}
			// What has a late name, or comes any number of times, may merge with anything.
			if m.Ev.Sketch(part.Value).Kinds()&(eval.ListKind|eval.SetKind) != 0 {
				d.value = eval.Anything()
			}
			d.guards = []eval.Value{undecided()}
			late, parts = append(late, d), append(parts, eval.Part{Name: part.Name, Value: d.value, Pos: part.Pos, Count: eval.Many})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		defs := named[name]
		for i, d := range late {
			if m.Ev.Sketch(parts[i].Name).Text().Matches(name) {
				defs = append(defs, d)
			}
		}
		if part, there := m.below(name).sketchPart(eval.Part{Name: eval.NewString(name), Pos: defs[0].pos}, defs...); there {
			parts = append(parts, part)
		}
	}
	return eval.SetForm(attrsOf(), parts)
}
