package eval

import (
	"cmp"
	"slices"

	"firn/internal/nix/syntax"
)

// Contents gives the members that a form that is a set certainly has, and those that it may have too.
func (ev *Evaluator) Contents(f Form) (*Attrs, []Part) {
	switch set := f.Known.(type) {
	case *Attrs:
		return set, nil
	case *Namespace:
		if set.Bounded {
			if all, _ := ev.allMembers(set); all != nil {
				return ev.Contents(KnownForm(all))
			}
		}
		return emptyAttrs, anyMembers
	}
	if f.Members == nil {
		return emptyAttrs, f.Parts
	}
	return f.Members, f.Parts
}

// SetForm is the form of a set with those contents. A part that is there once, under a known name, is a member.
func SetForm(members *Attrs, parts []Part) Form {
	var certain []Attr
	parts = slices.DeleteFunc(withoutRepeats(parts), func(part Part) bool {
		name, ok := settled(part.Name).(*String)
		if ok = ok && part.Count == One; ok {
			certain = append(certain, Attr{Name: Intern(name.text), Pos: part.Pos, Value: part.Value})
		}
		return ok
	})
	if members = members.Update(NewAttrs(certain)); len(parts) == 0 {
		return KnownForm(members)
	}
	return Form{Kind: SetKind, Members: members, Parts: parts}
}

// withoutRepeats gives a new list of a set's parts, in which one that came twice stands for any number.
func withoutRepeats(parts []Part) []Part {
	var distinct []Part
	index := map[[2]Value]int{}
	for _, part := range parts {
		key := [2]Value{part.Name, part.Value}
		if i, ok := index[key]; !ok {
			index[key], distinct = len(distinct), append(distinct, part)
		} else if _, named := settled(part.Name).(*String); !named {
			distinct[i].Count = Many
		}
	}
	return distinct
}

// AsParts lists all of a set's contents as parts.
func (ev *Evaluator) AsParts(f Form) []Part {
	members, others := ev.Contents(f)
	if !ev.sketcher.afford((members.Len() + len(others)) / partsForAStep) {
		return slices.Clone(anyMembers)
	}
	parts := make([]Part, 0, members.Len()+len(others))
	for _, a := range members.Sorted() {
		parts = append(parts, Part{Name: a.Name.Value(), Value: a.Value, Pos: a.Pos})
	}
	return append(parts, others...)
}

func (ev *Evaluator) joinSets(forms []Form) Form {
	var parts []Part
	everywhere := map[Symbol][]Value{}
	first, _ := ev.Contents(forms[0])
	for _, f := range forms {
		members, _ := ev.Contents(f)
		if !ev.sketcher.afford((members.Len() + first.Len()) / partsForAStep) {
			return FormsOf(SetKind)[0]
		}
		for _, a := range first.Unordered() {
			if found := members.Find(a.Name); found != nil {
				everywhere[a.Name] = append(everywhere[a.Name], found.Value)
			}
		}
	}
	var common []Attr
	for _, a := range first.Unordered() {
		if values := everywhere[a.Name]; len(values) == len(forms) {
			common = append(common, Attr{Name: a.Name, Pos: a.Pos, Value: Either(values...)})
		}
	}
	for _, f := range forms {
		for _, part := range ev.AsParts(f) {
			if name, ok := part.Name.(*String); !ok || len(everywhere[Intern(name.text)]) < len(forms) {
				part.Count = max(part.Count, Optional)
				parts = append(parts, part)
			}
		}
	}
	return SetForm(NewAttrs(common), parts)
}

// updated is old // changes.
func (ev *Evaluator) updated(old, changes Form) Form {
	oldMembers, oldParts := ev.Contents(old)
	members, parts := ev.Contents(changes)
	if !ev.sketcher.afford(((oldMembers.Len()+len(oldParts))*(len(parts)+1) + len(oldParts)*members.Len()) / partsForAStep) {
		return SetForm(members, anyMembers)
	}
	if len(parts) > 0 {
		kept := slices.Clone(oldMembers.Unordered())
		for i, a := range kept {
			kept[i].Value = Either(append([]Value{a.Value}, ev.partsNamed(parts, Pieces{a.Name.String()})...)...)
		}
		oldMembers = NewAttrs(kept)
	}
	var left []Part
	for _, part := range oldParts {
		name := ev.sketch(part.Name).Text()
		if len(name) == 1 && members.Find(Intern(name[0])) != nil {
			continue
		}
		overridden := func(a Attr) bool { return name.Matches(a.Name.String()) }
		if part.Count == One && (slices.ContainsFunc(members.Unordered(), overridden) || len(ev.partsNamed(parts, name)) > 0) {
			part.Count = Optional
		}
		left = append(left, part)
	}
	members = oldMembers.Update(members)
	// The members stand for the parts of their names too.
	parts = slices.DeleteFunc(append(left, parts...), func(part Part) bool {
		name, ok := settled(part.Name).(*String)
		return ok && members.Find(Intern(name.text)) != nil
	})
	return SetForm(members, parts)
}

// partsNamed gives the values of the parts that may have a name.
func (ev *Evaluator) partsNamed(parts []Part, name Pieces) (values []Value) {
	for _, part := range parts {
		if slices.ContainsFunc(Only(ev.sketch(part.Name).forms, StringKind), func(f Form) bool { return f.Text().Overlaps(name) }) {
			values = append(values, part.Value)
		}
	}
	return values
}

// membersNamed gives what a set may have under a name, and whether it may have nothing.
func (ev *Evaluator) membersNamed(pos syntax.Pos, set Form, name Value) (values []Value, mayLack bool) {
	text := ev.sketch(name).Text()
	if namespace, ok := set.Known.(*Namespace); ok && len(text) > 1 && namespace.Sketch != nil {
		return []Value{cmp.Or(namespace.Sketch(text), Anything())}, true
	} else if ok && len(text) == 1 {
		v, err := ev.member(pos, namespace, Intern(text[0]))
		switch {
		case StoppedOn(err) != nil && namespace.Sketch != nil:
			if v = namespace.Sketch(text); v == nil {
				return nil, true
			}
			return []Value{v}, true
		case err != nil:
			return []Value{anyValue}, true
		case v == nil:
			return nil, true
		}
		return []Value{v}, false
	}
	members, parts := ev.Contents(set)
	if len(text) == 1 && set.record != nil {
		if a := set.record.Find(Intern(text[0])); a != nil {
			return []Value{a.Value}, true
		}
		return nil, true
	} else if len(text) == 1 {
		if a := members.Find(Intern(text[0])); a != nil {
			return []Value{a.Value}, false
		}
		return ev.partsNamed(parts, text), true
	}
	for _, a := range members.Sorted() {
		if text.Matches(a.Name.String()) {
			values = append(values, a.Value)
		}
	}
	// A set that has nothing for a late name is more likely an empty setting than a mistake.
	if values = append(values, ev.partsNamed(parts, text)...); len(values) == 0 {
		values = []Value{anyValue}
	}
	return values, true
}

// lookup is membersNamed for each form of a value, which need not be a set, and of a name.
func (d *Draft) lookup(pos syntax.Pos, forms, names []Form) (values []Value, mayLack bool) {
	mayLack = kindsOf(forms) != SetKind
	for _, set := range Only(forms, SetKind) {
		for _, name := range names {
			found, lacks := d.ev.membersNamed(pos, set, OneOf(name))
			values, mayLack = append(values, found...), mayLack || lacks
		}
	}
	return values, mayLack
}

// noMember fails for a name that no form of a value has.
func (d *Draft) noMember(pos syntax.Pos, s *Sketch, names []Form) {
	sets := d.expect(pos, s, SetKind)
	if len(sets) == 0 || len(names) == 0 {
		return
	}
	name := Intern(names[0].Text().String())
	members, _ := d.ev.Contents(sets[0])
	members = cmp.Or(sets[0].record, members)
	switch _, isNamespace := sets[0].Known.(*Namespace); {
	case isNamespace:
		d.Fail(d.ev.noMember(pos, sets[0].Known, name))
	case s.origin != nil:
		d.Fail(d.ev.MissingAttr(pos, members, name.String()).WithFault(Undeclared))
	default:
		d.Fail(d.ev.MissingAttr(pos, members, name.String()))
	}
}

func (d *Draft) names(step attrName, e *env) []Form {
	if step.dynamic == nil {
		return []Form{KnownForm(step.symbol.Value())}
	}
	return d.expect(step.pos, d.piece(step.dynamic, e), StringKind)
}

// follow walks a path. found is what stands at its end, if anything may.
func (d *Draft) follow(pos syntax.Pos, s *Sketch, path []attrName, e *env, must bool) (found Value, mayLack bool) {
	for i, step := range path {
		// Past a member that may be missing, the rest of the path is evaluated only on some runs.
		inner := d
		if mayLack && !must {
			inner = &Draft{ev: d.ev}
		}
		if i > 0 {
			s = d.Of(found)
		}
		forms, names := inner.Need(s), inner.names(step, e)
		values, lacks := d.lookup(pos, forms, names)
		if inner != d {
			d.Perhaps(inner.finish(), Optional)
		}
		if mayLack = mayLack || lacks; len(values) == 0 {
			if must {
				d.noMember(pos, s, names)
			}
			return nil, true
		} else if must {
			d.doubtName(pos, s, step)
		}
		found = Either(values...)
	}
	return found, mayLack
}

func (d *Draft) selection(n *selectNode, e *env) {
	switch found, mayLack := d.follow(n.pos, d.piece(n.set, e), n.path, e, n.fallback == nil); {
	case d.failure != nil, found == nil && n.fallback == nil:
	case found == nil:
		d.Take(d.piece(n.fallback, e))
	case !mayLack || n.fallback == nil:
		d.Take(d.Of(found))
	default:
		d.descend(n, e, func(d *Draft) {
			d.Branch(d.Of(found))
			d.Branch(d.piece(n.fallback, e))
		})
	}
}

func (d *Draft) hasPath(n *hasAttrNode, e *env) {
	found, mayLack := d.follow(n.path[0].pos, d.piece(n.set, e), n.path, e, false)
	d.addTest(TypeTest, found != nil, mayLack)
}

// addTest adds the answer of a test that may protect a branch from a value that it cannot take.
func (d *Draft) addTest(test Test, yes, no bool) {
	if d.addBool(yes, no); yes && no {
		d.tested = max(d.tested, test)
	}
}

func (d *Draft) withVar(n *withVarNode, e *env) {
	var all []Value
	for _, level := range n.levels {
		s := d.Of(e.outer(level).first)
		forms := Only(s.forms, SetKind)
		if all == nil {
			forms = d.expect(n.pos, s, SetKind)
		}
		values, mayLack := d.lookup(n.pos, forms, []Form{KnownForm(n.name.Value())})
		if all = append(all, values...); !mayLack {
			break
		}
	}
	if len(all) == 0 {
		d.reject(d.ev.undefined(n.pos, n.name.String(), n.selected, nil))
		return
	}
	d.Take(d.Of(Either(all...)))
}

func (d *Draft) dynamicAttrs(n *dynamicAttrsNode, e *env) {
	static := d.piece(n.static, e)
	members, ok := static.Known().(*Attrs)
	if d.Need(static); !ok {
		return
	}
	var parts []Part
	for i := range n.members {
		m := &n.members[i]
		names := d.expect(m.name.pos, d.piece(m.name.node, e), StringKind|NullKind)
		if texts := Only(names, StringKind); len(texts) > 0 {
			part := Part{Name: OneOf(texts...), Value: m.value.delay(d.ev, e), Pos: m.name.pos}
			if len(texts) < len(names) {
				part.Count = Optional
			}
			parts = append(parts, part)
		}
	}
	// A name that comes twice is an error, so none hides another.
	d.Add(SetForm(members, parts))
}

// fromPairs is the set of some parts, of which the first with each name counts.
func (d *Draft) fromPairs(parts []Part) Form {
	var set []Part
	var late []Part // those before, but for the certain ones with known names
	taken := map[string]bool{}
	for _, part := range parts {
		if !d.ev.sketcher.afford(1 + len(late)/partsForAStep) {
			return FormsOf(SetKind)[0]
		}
		name := d.Of(part.Name).Text()
		if len(name) == 1 && taken[name[0]] {
			continue
		}
		rivals := d.ev.partsNamed(late, name)
		if len(name) == 1 && part.Count == One {
			taken[name[0]] = true
			set = append(set, Part{Name: NewString(name[0]), Value: Either(append(rivals, part.Value)...), Pos: part.Pos})
			continue
		}
		if len(rivals) > 0 || len(taken) > 0 {
			part.Count = max(part.Count, Optional)
		}
		set, late = append(set, part), append(late, part)
	}
	return SetForm(emptyAttrs, set)
}
