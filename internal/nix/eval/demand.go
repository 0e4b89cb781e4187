package eval

// demand is how a value will be used: a chain of steps that take it apart, and what is then needed
// of the part. The look-ahead passes demands inwards, so `(if c then a else b).id` asks for a.id and
// b.id and not for all of a and b. Equal demands are one pointer; nil means that the value is not used.
type demand struct {
	kind demandKind
	name Symbol // for useAttr
	arg  Value  // for useCall
	rest *demand
}

type demandKind uint8

const (
	useShallow demandKind = iota // forced, and no more
	useData                      // forced deeply, but a set that turns into a string counts as that string
	useWhole                     // anything: it escapes to code that the look cannot follow
	useAttr
	useAnyAttr
	useElement
	useCall
)

var (
	shallow = &demand{kind: useShallow}
	data    = &demand{kind: useData}
	whole   = &demand{kind: useWhole}
)

func (d *demand) isDeep() bool { return d == data || d == whole }

func (l *looker) demand(d demand) *demand {
	return remember(&l.demands, d, func() *demand { return new(d) })
}

func (l *looker) attr(name Symbol, rest *demand) *demand {
	return l.demand(demand{kind: useAttr, name: name, rest: rest})
}

func (l *looker) anyAttr(rest *demand) *demand { return l.demand(demand{kind: useAnyAttr, rest: rest}) }

func (l *looker) element(rest *demand) *demand { return l.demand(demand{kind: useElement, rest: rest}) }

func (l *looker) called(rest *demand, args ...Value) *demand {
	for i := len(args) - 1; i >= 0; i-- {
		rest = l.demand(demand{kind: useCall, arg: args[i], rest: rest})
	}
	return rest
}

// named is the step to the member whose name is the value name.
func (l *looker) named(name Value, rest *demand) *demand {
	if s, ok := l.content(name).(*String); ok {
		return l.attr(Intern(s.text), rest)
	}
	l.value(name, shallow)
	return l.anyAttr(rest)
}

// ofElements is what d, on a list, asks of each element.
func (d *demand) ofElements() *demand {
	switch {
	case d.isDeep():
		return d
	case d.kind == useElement:
		return d.rest
	}
	return nil
}

// ofPiece is what d, on a set, asks of a set whose members go into it. Coercion and calls pass the
// finished set to one of its own members, which can then read any other.
func (l *looker) ofPiece(d *demand) *demand {
	if d.kind == useCall || d == data {
		l.escapeArguments(d)
		return whole
	}
	return d
}

// ofMembers is what d, on a set, asks of a member whose name is not known.
func (l *looker) ofMembers(d *demand) *demand {
	if d = l.ofPiece(d); d == whole {
		return whole
	}
	return d.rest
}

// escapeArguments accounts for calls of a function that the look cannot see.
func (l *looker) escapeArguments(d *demand) {
	for ; d != nil; d = d.rest {
		if d.kind == useCall {
			l.value(d.arg, whole)
		}
	}
}

// hole is a value that the look made up. Either it stands for a part of another value, and passes
// demands on to it; or it stands for anything that has already escaped, and needs no more looking.
type hole struct {
	owner     *looker
	of        Value
	step      *demand
	otherwise Value // the default of a formal
}

func (l *looker) anything() Value { return l.newHole(hole{}) }

// part stands for what one step takes from v.
func (l *looker) part(v Value, step *demand) Value { return l.newHole(hole{of: v, step: step}) }

func (l *looker) newHole(h hole) Value {
	l.hasHoles, h.owner = true, l
	return remember(&l.holes, h, func() Value { return &Unknown{hole: new(h)} })
}

func (l *looker) hole(h *hole, d *demand) {
	switch {
	case h.owner != l:
		l.incomplete = true
	case h.of == nil:
		l.escapeArguments(d)
	default:
		l.value(h.of, l.demand(demand{kind: h.step.kind, name: h.step.name, rest: d}))
		if h.otherwise != nil {
			l.value(h.otherwise, d)
		}
	}
}

// remember gives the entry for key, making it, and the map, on first use.
func remember[K comparable, V any](m *map[K]V, key K, create func() V) V {
	v, ok := (*m)[key]
	if !ok {
		if v = create(); *m == nil {
			*m = map[K]V{}
		}
		(*m)[key] = v
	}
	return v
}
