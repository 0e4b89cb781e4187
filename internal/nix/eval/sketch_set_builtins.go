package eval

import "slices"

var symName, symValue = Intern("name"), Intern("value")

// listed is a list with one element for each member of a set. A late name may sort anywhere.
func listed(pick func(Part) Value) rule {
	return func(d *Draft, c call) {
		set := d.ev.Join(c.forms[0])
		parts := d.ev.AsParts(set)
		for i, part := range parts {
			parts[i] = Part{Value: pick(part), Count: part.Count}
		}
		if set.Known == nil && len(parts) > 1 {
			parts = shuffled(parts)
		}
		d.addList(parts)
	}
}

func sketchGetAttr(d *Draft, c call) {
	if values, _ := d.lookup(c.pos, c.forms[1], c.forms[0]); len(values) > 0 {
		d.Take(d.Of(Either(values...)))
	} else {
		d.noMember(c.pos, d.Of(c.args[1]), c.forms[0])
	}
}

func sketchHasAttr(d *Draft, c call) {
	values, mayLack := d.lookup(c.pos, c.forms[1], c.forms[0])
	d.addTest(TypeTest, len(values) > 0, mayLack)
}

func sketchMapAttrs(d *Draft, c call) {
	parts := Pooled(d.ev.AsParts(d.ev.Join(c.forms[1])))
	for i, part := range parts {
		parts[i].Value = d.mapped(c, part.Name, part.Value)
	}
	d.Add(SetForm(emptyAttrs, parts))
}

func sketchListToAttrs(d *Draft, c call) {
	var parts []Part
	for _, item := range d.elements(c.forms[0]) {
		part := Part{Count: item.Count}
		names := d.Perhaps(d.ev.draw(func(d *Draft) {
			pair := d.Of(item.Value)
			sets := d.expect(c.pos, pair, SetKind)
			values, _ := d.lookup(c.pos, sets, []Form{KnownForm(symValue.Value())})
			// A pair needs no value if an earlier one has its name.
			if part.Value = anyValue; len(values) > 0 {
				part.Value = Either(values...)
			}
			if known, ok := pair.Known().(*Attrs); ok && known.Find(symValue) != nil {
				part.Pos = known.Find(symValue).Pos
			}
			name := []Form{KnownForm(symName.Value())}
			if values, _ = d.lookup(c.pos, sets, name); len(values) == 0 {
				d.noMember(c.pos, pair, name)
				return
			}
			part.Name = Either(values...)
			d.Add(d.expect(c.pos, d.Of(part.Name), StringKind)...)
		}), item.Count)
		if names = Only(names, StringKind); len(names) > 0 && part.Name == nil {
			part.Name, part.Value = anyString, anyValue // time ran out
		} else if len(names) > 0 {
			part.Name = Narrowed(part.Name, names)
		} else {
			continue
		}
		parts = append(parts, part)
	}
	d.Add(d.fromPairs(parts))
}

// Narrowed is v, where it is known to have one of some of its forms.
func Narrowed(v Value, forms []Form) Value {
	only := OneOf(forms...)
	if u, ok := only.(*Unknown); ok {
		u.standIn.from, u.standIn.isChoice = []Value{v}, true
	}
	return only
}

func sketchRemoveAttrs(d *Draft, c call) {
	var perhaps []Part
	gone := map[string]bool{}
	for _, item := range d.elements(c.forms[1]) {
		d.Perhaps(d.ev.draw(func(d *Draft) { d.Add(d.expect(c.pos, d.Of(item.Value), StringKind)...) }), item.Count)
		if name, ok := d.Of(item.Value).Known().(*String); ok && item.Count == One {
			gone[name.text] = true
		}
		perhaps = append(perhaps, Part{Name: item.Value})
	}
	var kept []Part
	for _, part := range d.ev.AsParts(d.ev.Join(c.forms[0])) {
		name := d.Of(part.Name).Text()
		if len(name) == 1 && gone[name[0]] {
			continue
		}
		if !d.ev.sketcher.afford(len(perhaps)/partsForAStep) || len(d.ev.partsNamed(perhaps, name)) > 0 {
			part.Count = max(part.Count, Optional)
		}
		kept = append(kept, part)
	}
	d.Add(SetForm(emptyAttrs, kept))
}

func sketchIntersectAttrs(d *Draft, c call) {
	var kept []Part
	for _, part := range d.ev.AsParts(d.ev.Join(c.forms[1])) {
		values, mayLack := d.lookup(c.pos, c.forms[0], Only(d.Of(part.Name).forms, StringKind))
		if mayLack {
			part.Count = max(part.Count, Optional)
		}
		if len(values) > 0 {
			kept = append(kept, part)
		}
	}
	d.Add(SetForm(emptyAttrs, kept))
}

// eachSet visits the elements of a list of sets.
func (d *Draft) eachSet(c call, list []Form, visit func(sets []Form, count Count)) {
	for _, item := range d.elements(list) {
		s := d.ev.draw(func(d *Draft) { d.Add(d.expect(c.pos, d.Of(item.Value), SetKind)...) })
		if sets := Only(d.Perhaps(s, item.Count), SetKind); len(sets) > 0 {
			visit(sets, item.Count)
		}
	}
}

func sketchCatAttrs(d *Draft, c call) {
	var parts []Part
	d.eachSet(c, c.forms[1], func(sets []Form, count Count) {
		values, mayLack := d.lookup(c.pos, sets, c.forms[0])
		if mayLack {
			count = max(count, Optional)
		}
		if len(values) > 0 {
			parts = append(parts, Part{Value: Either(values...), Count: count})
		}
	})
	d.addList(parts)
}

func sketchZipAttrsWith(d *Draft, c call) {
	var all []Part
	repeated := false
	d.eachSet(c, c.forms[1], func(sets []Form, count Count) {
		repeated = repeated || count == Many
		for _, part := range d.ev.AsParts(d.ev.Join(sets)) {
			part.Count = max(part.Count, count)
			all = append(all, part)
		}
	})
	if !d.ev.sketcher.afford(len(all) * len(all) / partsForAStep) {
		d.Add(FormsOf(SetKind)...)
		return
	}
	zipped := slices.Clone(all)
	for i, part := range all {
		name := d.Of(part.Name).Text()
		var values []Part
		for j, other := range all {
			switch otherName := d.Of(other.Name).Text(); {
			case !name.Overlaps(otherName):
			case repeated:
				values = append(values, Part{Value: other.Value, Count: Many})
			case j == i || len(name) == 1 && len(otherName) == 1 && other.Count == One:
				values = append(values, Part{Value: other.Value})
			default:
				values = append(values, Part{Value: other.Value, Count: Optional})
			}
		}
		if repeated {
			values = []Part{{Value: Either(valuesOf(values)...)}, {Value: Either(valuesOf(values)...), Count: Many}}
		}
		zipped[i].Value = d.ev.Apply(c.args[0], part.Name, OneOf(ListForm(values)))
	}
	d.Add(d.fromPairs(zipped))
}
