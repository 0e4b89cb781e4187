package eval

import "slices"

// A loop whose end is late cannot be followed step by step. Its step is sketched once, with an echo
// in place of the result of the other steps. The echo may be anything, so what comes out is right. And
// if the step only passes the echo's elements or members on, they must in the end come from those that
// it adds, so they can be left out. That keeps what a loop collects with ++ or //.

// echo stands for the result of the other steps of a loop.
type echo struct {
	element, name, member Value
}

func newEcho() *echo {
	return &echo{element: sketched(anySketch), name: sketched(anyString.sketch), member: sketched(anySketch)}
}

func (e *echo) forms(kinds Kinds) []Form {
	forms := slices.Clone(FormsOf(kinds))
	for i, f := range forms {
		switch f.Kind {
		case ListKind:
			forms[i].Parts = []Part{{Value: e.element, Count: Many}}
		case SetKind:
			forms[i].Parts = []Part{{Name: e.name, Value: e.member, Count: Many}}
		}
	}
	return forms
}

// without gives what any number of steps may give, from the forms of one.
func (e *echo) without(ev *Evaluator, forms []Form) []Form {
	var elements, members []Part
	for _, f := range Only(forms, ListKind) {
		elements = append(elements, f.Elements()...)
	}
	for _, f := range Only(forms, SetKind) {
		for _, part := range ev.AsParts(f) {
			if part.Count = Many; part.Name != e.name || part.Value != e.member {
				members = append(members, part)
			}
		}
	}
	all := slices.Clone(Only(forms, AllKinds&^(ListKind|SetKind)))
	if kindsOf(forms)&ListKind != 0 {
		all = append(all, ListForm(shuffled(slices.DeleteFunc(elements, func(part Part) bool { return part.Value == e.element }))))
	}
	if kindsOf(forms)&SetKind != 0 {
		all = append(all, SetForm(emptyAttrs, members))
	}
	return all
}

// foldMany is the result of folding fn over the elements that a part stands for.
func (d *Draft) foldMany(fn, start Value, part Part) Value {
	first := d.Of(start)
	if part.Count == Optional || first.failure != nil {
		return Either(start, d.ev.Apply(fn, start, part.Value))
	}
	echo := newEcho()
	step := func(kinds Kinds) *Sketch { return d.Of(d.ev.Apply(fn, OneOf(echo.forms(kinds)...), part.Value)) }
	next := step(first.Kinds())
	if next.Kinds()&^first.Kinds() != 0 {
		next = step(AllKinds)
	}
	d.Perhaps(first, Optional)
	forms := echo.without(d.ev, slices.Concat(first.forms, d.Perhaps(next, Many)))
	return StandIn([]Value{fn, start, part.Value}, func(d *Draft) { d.Add(forms...) })
}

// maxDescents is how often a late choice may be met inside itself before it counts as a loop. Until
// then nothing is lost, which keeps nested uses of one library function exact.
const maxDescents = 4

// descent is the state of one late choice that sketching is inside of.
type descent struct {
	entries int
	// captured are the choice's variables: the last ones, or once there is an echo, those that the loop has in every step.
	captured []Value
	needed   []Value // the same, made general enough for all the steps that were met
	echo     *echo
}

// descend sketches the branches of a late choice, which is where recursion may go on without end.
func (d *Draft) descend(n node, e *env, branches func(*Draft)) {
	ev, c := d.ev, d.ev.codeOf(n)
	r := remember(&ev.sketcher.undecided, n, func() *descent { return new(descent) })
	r.entries++
	ev.sketcher.choices++
	defer func() { r.entries--; ev.sketcher.choices-- }()
	switch {
	case r.entries < maxDescents:
		branches(d)
	case r.entries == maxDescents:
		r.captured = c.captured(e)
		branches(d)
	case r.entries == maxDescents+1:
		before := r.captured
		var step *Sketch
		// Each try that is not the last makes one more variable anything, so this ends.
		for r.captured, r.needed = nil, generalized(c.captured(e), before); step == nil || !slices.Equal(r.captured, r.needed); {
			r.captured, r.echo = r.needed, newEcho()
			step = d.piece(n, ev.scopeOf(c.freeVariables(), r.captured))
		}
		if forms := d.Need(step); len(forms) > 0 {
			d.Add(r.echo.without(ev, forms)...)
		}
		r.captured = before
	case r.entries == maxDescents+2:
		branches(d)
	case slices.Equal(generalized(c.captured(e), r.captured), r.captured):
		d.Add(r.echo.forms(AllKinds)...)
	default:
		r.needed = generalized(c.captured(e), r.needed)
		d.Take(anySketch)
	}
}

// generalized keeps the variables that two steps share, and makes the others anything.
func generalized(now, before []Value) []Value {
	all := slices.Clone(before)
	for i, v := range now {
		if settled(v) != settled(before[i]) { // also for a NaN, which would else never equal itself
			all[i] = anyValue
		}
	}
	return all
}
