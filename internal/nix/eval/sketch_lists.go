package eval

import (
	"math"
	"slices"
)

// partsForAStep is how many parts can be copied in the time of one step.
const partsForAStep = 16

// Elements gives the elements of a form that is a list. The caller must not change them.
func (f Form) Elements() []Part {
	list, ok := f.Known.(*List)
	if !ok {
		return f.Parts
	}
	parts := make([]Part, len(list.items))
	for i, item := range list.items {
		parts[i].Value = item
	}
	return parts
}

// ListForm is the form of a list with those elements.
func ListForm(parts []Part) Form {
	if least, _ := lengths(parts); least == len(parts) {
		return KnownForm(NewList(valuesOf(parts)))
	}
	return Form{Kind: ListKind, Parts: parts}
}

func (d *Draft) addList(parts []Part) { d.Add(ListForm(parts)) }

// elements gives, in a new slice, elements that cover all the forms of a list.
func (d *Draft) elements(forms []Form) []Part {
	parts := d.ev.Join(forms).Elements()
	if !d.ev.sketcher.afford(len(parts) / partsForAStep) {
		parts = anyElements
	}
	return slices.Clone(parts)
}

// lengths gives the bounds of a list's length.
func lengths(parts []Part) (least, most int) {
	most = len(parts)
	for _, part := range parts {
		switch part.Count {
		case One:
			least++
		case Many:
			most = math.MaxInt / 2
		}
	}
	return least, most
}

func joinLists(forms []Form) Form {
	first, alike := forms[0].Elements(), true
	var all []Part
	for _, f := range forms {
		parts := f.Elements()
		all, alike = append(all, parts...), alike && f.Known != nil && len(parts) == len(first)
	}
	if alike {
		for i := range first {
			var values []Value
			for j := range forms {
				values = append(values, all[j*len(first)+i].Value)
			}
			first[i].Value = Either(values...)
		}
		return ListForm(first)
	}
	for i := range all {
		all[i].Count = max(all[i].Count, Optional)
	}
	if len(all) > maxAlternatives {
		all = shuffled(all)
	}
	return ListForm(all)
}

// shuffled covers the same elements in any order, and any number of them.
func shuffled(parts []Part) []Part {
	if len(parts) == 0 {
		return nil
	}
	return []Part{Pool(parts)}
}

// Pool makes one part that stands for any number of any of several.
func Pool(parts []Part) Part {
	pool := Part{Value: Either(valuesOf(parts)...), Pos: parts[0].Pos, Count: Many}
	if parts[0].Name != nil {
		names := make([]Value, len(parts))
		for i, part := range parts {
			names[i] = part.Name
		}
		if pool.Name = Either(names...); len(names) > maxAlternatives {
			pool.Name = anyString
		}
	}
	return pool
}

// Pooled makes one part of each run of those that may be missing, so that a function is applied once
// to an element that may be any of them. It fails only if it does for all.
func Pooled(parts []Part) []Part {
	var fewer []Part
	for len(parts) > 0 {
		n := 1
		for parts[0].Count != One && n < len(parts) && parts[n].Count != One {
			n++
		}
		if n == 1 {
			fewer = append(fewer, parts[0])
		} else {
			fewer = append(fewer, Pool(parts[:n]))
		}
		parts = parts[n:]
	}
	return fewer
}

func sketchLength(d *Draft, c call) {
	for _, f := range c.forms[0] {
		if list, ok := f.Known.(*List); ok {
			d.Add(KnownForm(Int(len(list.items))))
		} else {
			d.Add(Form{Kind: IntKind})
		}
	}
}

func sketchElemAt(d *Draft, c call) {
	index := KnownForm(Int(0)) // for head
	if len(c.args) == 2 {
		index = d.ev.Join(c.forms[1])
	}
	var values []Value
	for _, list := range c.forms[0] {
		at, known := index.Known.(Int)
		before := Int(0) // how many certainly come before
		exact := true
		for _, part := range list.Elements() {
			if !known || before <= at && (!exact || part.Count == Many || before == at) {
				values = append(values, part.Value)
			}
			if exact = exact && part.Count == One; part.Count == One {
				before++
			}
		}
	}
	if len(values) > 0 {
		d.Take(d.Of(Either(values...)))
	}
}

func sketchTail(d *Draft, c call) {
	parts := d.elements(c.forms[0])
	if len(parts) > 0 && parts[0].Count == One {
		d.addList(parts[1:])
	} else {
		d.addList(shuffled(parts))
	}
}

func sketchElem(d *Draft, c call) {
	found := false
	for _, part := range d.elements(c.forms[1]) {
		yes, no := d.ev.mayEqual(d.Of(c.args[0]).forms, d.Of(part.Value).forms)
		// A comparison that fails shows nothing, since a value equals itself unevaluated.
		if found = found || yes || !no; yes && !no && part.Count == One {
			d.addBool(true, false)
			return
		}
	}
	if len(c.forms[1]) > 1 || c.forms[1][0].Known != emptyList {
		d.Perhaps(d.Of(c.args[0]), Optional)
	}
	d.addTest(PresenceTest, found, true)
}

// mapped is the result of the function that a builtin takes first. Unless that is written in Nix, its
// errors have no place of their own, and get the builtin's.
func (d *Draft) mapped(c call, args ...Value) Value {
	fn := c.args[0]
	if _, isLambda := d.Of(fn).Known().(*Lambda); isLambda {
		return d.ev.Apply(fn, args...)
	}
	return StandIn([]Value{d.ev.Apply(fn, args...)}, func(d *Draft) { d.apply(c.pos, d.Of(fn), args) })
}

func sketchMap(d *Draft, c call) {
	parts := Pooled(d.elements(c.forms[1]))
	for i, part := range parts {
		parts[i].Value = d.mapped(c, part.Value)
	}
	d.addList(parts)
}

func sketchGenList(d *Draft, c call) {
	d.addList([]Part{{Value: d.mapped(c, anyInt), Count: Many}})
}

// result is the sketch of a call that must give some kinds.
func (d *Draft) result(c call, kinds Kinds, args ...Value) *Sketch {
	return d.ev.draw(func(d *Draft) { d.Add(d.expect(c.pos, d.Of(d.mapped(c, args...)), kinds)...) })
}

// sieve gives the elements for which the function of a call may say want.
func (d *Draft) sieve(c call, want bool) (kept []Part) {
	says := func(forms []Form) (wanted, other bool) {
		if wanted, other = Truths(forms); !want {
			return other, wanted
		}
		return wanted, other
	}
	tested := d.tested
	for _, part := range d.elements(c.forms[1]) {
		wanted, other := says(d.Perhaps(d.result(c, BoolKind, part.Value), part.Count))
		if wanted && other {
			part.Count = max(part.Count, Optional)
			// A test of the element's type leaves only the forms that pass it.
			if u, ok := settled(part.Value).(*Unknown); ok && u.sketch != nil && len(u.sketch.forms) > 1 {
				forms := slices.DeleteFunc(slices.Clone(u.sketch.forms), func(f Form) bool {
					passes, _ := says(d.result(c, BoolKind, OneOf(f)).forms)
					return !passes
				})
				if wanted = len(forms) > 0; wanted && len(forms) < len(u.sketch.forms) {
					part.Value = Narrowed(u, forms)
				}
			}
		}
		if wanted {
			kept = append(kept, part)
		}
		if part.Count != Many {
			tested = max(tested, d.tested)
		}
	}
	d.tested = tested
	return kept
}

func sketchFilter(d *Draft, c call) { d.addList(d.sieve(c, true)) }

func sketchPartition(d *Draft, c call) {
	d.Add(KnownForm(NewAttrs([]Attr{
		{Name: Intern("right"), Value: OneOf(ListForm(d.sieve(c, true)))},
		{Name: Intern("wrong"), Value: OneOf(ListForm(d.sieve(c, false)))},
	})))
}

// quantified is any or all.
func quantified(decisive bool) rule {
	return func(d *Draft, c call) {
		reached := One
		for _, part := range d.elements(c.forms[1]) {
			s := d.result(c, BoolKind, part.Value)
			decides, goesOn := Truths(d.Perhaps(s, max(reached, part.Count)))
			if d.tested = max(d.tested, s.tested); !decisive {
				decides, goesOn = goesOn, decides
			}
			if decides {
				d.Add(KnownForm(Bool(decisive)))
				reached = Optional
			}
			if !goesOn && part.Count == One {
				return
			}
		}
		d.Add(KnownForm(Bool(!decisive)))
	}
}

func sketchConcatMap(d *Draft, c call) {
	items := d.elements(c.forms[len(c.forms)-1])
	if len(c.args) == 2 {
		items = Pooled(items)
	}
	var parts []Part
	for _, item := range items {
		if len(c.args) == 2 {
			item.Value = d.mapped(c, item.Value)
		}
		s := d.ev.draw(func(d *Draft) { d.Add(d.expect(c.pos, d.Of(item.Value), ListKind)...) })
		lists := Only(d.Perhaps(s, item.Count), ListKind)
		if len(lists) == 0 {
			continue
		}
		inner := d.elements(lists)
		if item.Count == Many {
			inner = shuffled(inner)
		}
		for _, part := range inner {
			parts = append(parts, Part{Value: part.Value, Count: max(part.Count, item.Count)})
		}
	}
	d.addList(parts)
}

func sketchSort(d *Draft, c call) {
	parts := d.elements(c.forms[1])
	if len(parts) == 1 && parts[0].Count != Many {
		d.addList(parts)
		return
	}
	if parts = shuffled(parts); len(parts) > 0 {
		d.Perhaps(d.result(c, BoolKind, parts[0].Value, parts[0].Value), Optional)
	}
	d.addList(parts)
}

func sketchGroupBy(d *Draft, c call) {
	var groups []Part
	parts := Pooled(d.elements(c.forms[1]))
	group := OneOf(ListForm(shuffled(parts)))
	for _, part := range parts {
		if names := Only(d.Perhaps(d.result(c, StringKind, part.Value), part.Count), StringKind); len(names) > 0 {
			groups = append(groups, Part{Name: OneOf(names...), Value: group, Count: part.Count})
		}
	}
	d.Add(d.fromPairs(groups))
}

func sketchFold(d *Draft, c call) {
	result := c.args[1]
	for _, part := range Pooled(d.elements(c.forms[2])) {
		if part.Count != One {
			result = d.foldMany(c.args[0], result, part)
			continue
		}
		if result = d.ev.Apply(c.args[0], result, part.Value); len(d.Need(d.Of(result))) == 0 {
			return
		}
	}
	d.Take(d.Of(result))
}

// sketchClosure follows genericClosure as long as its lists and its keys are known. Modules are collected with it.
func sketchClosure(d *Draft, c call) {
	member := func(set Value, name string) Value {
		values, mayLack := d.lookup(c.pos, Only(d.Of(set).forms, SetKind), []Form{KnownForm(NewString(name))})
		if mayLack || len(values) == 0 {
			return anyValue
		}
		return Either(values...)
	}
	var found []Value
	seen := map[string]bool{}
	for lists := []Value{member(c.args[0], "startSet")}; len(lists) > 0; lists = lists[1:] {
		list, ok := d.Of(lists[0]).Known().(*List)
		if !ok || !d.ev.sketcher.afford(len(list.items)) {
			d.Add(FormsOf(ListKind)...)
			return
		}
		for _, item := range list.items {
			key, ok := d.Of(member(item, "key")).Known().(*String)
			if !ok {
				d.Add(FormsOf(ListKind)...)
				return
			}
			if !seen[key.text] {
				seen[key.text], found = true, append(found, item)
				lists = append(lists, d.ev.Apply(member(c.args[0], "operator"), item))
			}
		}
	}
	d.Add(KnownForm(NewList(found)))
}
