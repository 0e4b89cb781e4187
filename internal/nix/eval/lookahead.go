package eval

import (
	"slices"

	"firn/internal/nix/syntax"
)

// The look-ahead finds every leaf that resolving a value could ask for.
//
// It evaluates for real whatever it can, so its result does not depend on what was forced before.
// Where evaluation stops, it takes the stuck code apart and looks at each piece in the same way
// (look_code.go), carrying a demand that says how the piece will be used (demand.go). A function
// that goes where the look cannot follow is applied to a hole. Recursion is unrolled for a while
// and then widened: the variables that vary become holes, until a pass changes nothing
// (look_recursion.go). Values that reach no leaf are skipped without being forced (closed.go). If all
// that takes too long, a coarse look takes over (look_coarse.go).

const (
	maxLookVisits = 1_000_000
	maxLookDepth  = 20_000
	// Sets that escape include endless ones, such as nixpkgs' option types, whose every level costs
	// more to evaluate than the last.
	maxEscapedNesting = 48
	// Pieces are kept from one look to the next, so that the readers of one late value evaluate its known
	// parts once. Most serve a single look, so they are dropped when there are this many.
	maxKeptPieces = 1 << 15
)

// Leaves lists the leaves that deeply resolving v could ask for, beyond those that k (which may be
// nil) knows, the one that v is stuck on first. Sets that turn into strings count as those strings.
// It does not list the leaves within a leaf's Args. If it cannot be sure that it has found all,
// complete is false.
func (ev *Evaluator) Leaves(v Value, k *Knowledge) (leaves []*Leaf, complete bool) {
	defer ev.restore(ev.use(k))
	if ev.pieces == nil || len(ev.pieces) > maxKeptPieces {
		ev.pieces = map[site]Value{}
	}
	l := &looker{ev: ev, pieces: ev.pieces}
	if k == nil && !ev.looksAsFirst {
		ev.looks++
		l.number = ev.looks
	}
	// This much is not speculation: whoever resolves v evaluates it too.
	if first, _ := ev.reduce(v); first != nil {
		if u, ok := first.(*Unknown); ok && u.leaf != nil && u.leaf.Key != "" {
			l.add(u.leaf)
		}
	}
	ev.speculating++
	defer func() { ev.speculating-- }()
	l.within(preciseSteps, v, data)
	l.dropComputed()
	return l.leaves, !l.incomplete
}

type looker struct {
	ev          *Evaluator
	number      int // 0 if it shares no outcome with other looks
	leaves      []*Leaf
	found       map[leafID]bool
	computed    map[syntax.Pos]bool // the places of the leaves that are left to their Compute
	incomplete  bool
	hasHoles    bool
	depth       int
	escapedSets int // those that the look is inside of
	visits      int
	inUsers     bool // the code that is being taken apart is the user's own
	pass

	users   map[*code]bool // see isUsers
	demands map[demand]*demand
	holes   map[hole]Value
	pieces  map[site]Value // so that a second demand on some code meets the same thunks
	sources map[*Attrs]bool
	scopes  map[site]*env
	bodies  map[[2]Value]Value // by function and argument
}

type use struct {
	v Value
	d *demand
}

type site struct {
	n node
	e *env
}

type leafID struct {
	key     string
	keyless *Leaf
}

func (leaf *Leaf) id() leafID {
	if leaf.Key == "" {
		return leafID{keyless: leaf}
	}
	return leafID{key: leaf.Key}
}

func (l *looker) add(leaf *Leaf) {
	if l.found[leaf.id()] {
		return
	}
	madeUp := l.isMadeUp(leaf.Args)
	if madeUp && leaf.Compute != nil {
		remember(&l.computed, leaf.Pos, func() bool { return true })
		l.value(NewList(leaf.Args), data)
		return
	}
	remember(&l.found, leaf.id(), func() bool { return true })
	if madeUp {
		l.incomplete = true
	} else {
		l.leaves = append(l.leaves, leaf)
	}
}

// dropComputed leaves to Compute every leaf of a place where one is, since the host could not tell them apart.
func (l *looker) dropComputed() {
	for {
		i := slices.IndexFunc(l.leaves, func(leaf *Leaf) bool { return leaf.Compute != nil && l.computed[leaf.Pos] })
		if i < 0 {
			return
		}
		args := NewList(l.leaves[i].Args)
		l.leaves = slices.Delete(l.leaves, i, i+1)
		l.within(preciseSteps, args, data)
	}
}

// isMadeUp reports whether values may depend on a hole. The host can compute nothing from those.
func (l *looker) isMadeUp(values []Value) bool {
	if !l.hasHoles || len(values) == 0 {
		return false
	}
	inner := &looker{ev: l.ev, hasHoles: true, depth: l.depth, visits: l.visits}
	inner.within(preciseSteps, NewList(values), data)
	l.visits = inner.visits
	return inner.incomplete
}

// content is v as far as it evaluates, or nil if it fails.
func (l *looker) content(v Value) Value {
	v, _ = l.ev.reduce(v)
	return v
}

// value finds the leaves that using v as d says could need.
func (l *looker) value(v Value, d *demand) {
	if v = settled(v); d == nil || l.isExhausted() || l.addsNothing(v, d) {
		return
	}
	if d == whole && l.ev.guessing == 0 && !l.ev.looksAsFirst {
		l.guess(func() { l.value(v, d) })
		return
	}
	reduced, err := l.ev.reduce(v)
	if err == nil {
		if v = reduced; l.addsNothing(v, d) {
			return
		}
	} else if !l.mayPass(err) {
		return
	}
	if l.seen[use{v, d}] {
		return
	}
	l.seen[use{v, d}] = true
	if l.visits++; l.visits > maxLookVisits || l.depth >= maxLookDepth {
		l.steps = -1
		return
	}
	l.depth++
	l.openShared(settled(v), d)
	l.depth--
}

// addsNothing reports whether v and the arguments that it is given hold no leaf but those found.
func (l *looker) addsNothing(v Value, d *demand) bool {
	for ; d != nil; d = d.rest {
		if d.kind == useCall && !l.isSpent(d.arg) {
			return false
		}
	}
	return l.isSpent(v)
}

func (l *looker) isSpent(v Value) bool {
	u, ok := settled(v).(*Unknown)
	switch {
	case !ok:
		return l.ev.isClosed(v)
	case u.standIn != nil:
		return len(u.standIn.from) == 0
	case u.hole != nil:
		return u.hole.owner == l && u.hole.of == nil
	}
	return u.code == nil && l.found[u.leaf.id()]
}

// mayPass reports whether evaluation could get past err some other time. An error by Nix's rules
// comes before any leaf is needed, and always will. But the host's may mean "not yet", and a cycle
// or a limit may be due to where the look was started.
func (l *looker) mayPass(err error) bool {
	if hasKind(err, RecursionError) || hasKind(err, LimitError) {
		l.incomplete = true
		return false
	}
	return StoppedOn(err) != nil || isFromHost(err)
}

func (l *looker) open(v Value, d *demand) {
	switch v := v.(type) {
	case *Thunk:
		c, e := l.ev.computation(v)
		l.stuck(c, e, d)
	case *Unknown:
		switch {
		case v.hole != nil:
			l.hole(v.hole, d)
		case v.standIn != nil && v.standIn.isChoice:
			for _, choice := range v.standIn.from {
				l.value(choice, d)
			}
		case v.standIn != nil:
			l.escape(v.standIn.from, d)
		case v.code == nil:
			l.add(v.leaf)
		default:
			l.stuck(v.code, v.env, d)
		}
	case *List:
		for _, item := range v.items {
			l.value(item, d.ofElements())
		}
	case *Attrs:
		l.attrs(v, d)
	case *Namespace:
		l.namespace(v, d)
	case *Lambda:
		if l.coarse && d != shallow && !l.isUsers(&v.fn.body) && l.escapeScope(l.ev.codeOf(v.fn), v.env, d) {
			return
		}
		if d.isDeep() {
			d = l.called(whole, l.anything())
		}
		if d.kind == useCall {
			l.step()
			l.value(l.body(v, d.arg), d.rest)
		}
	case *Builtin:
		l.builtin(v, d)
	}
}

func (l *looker) attrs(set *Attrs, d *demand) {
	member := func(name Symbol, d *demand) bool {
		attr := set.Find(name)
		if attr != nil {
			l.value(attr.Value, d)
		}
		return attr != nil
	}
	each := d
	switch d.kind {
	case useShallow, useElement:
		return
	case useAttr:
		member(d.name, d.rest)
		return
	case useCall:
		member(symFunctor, l.called(d, set))
		return
	case useData:
		if set.IsStringLike() && (member(symToString, l.called(data, set)) || member(symOutPath, data)) {
			return
		}
	case useAnyAttr:
		each = d.rest
	case useWhole:
		if l.escapedSets >= maxEscapedNesting {
			l.steps = -1
			return
		}
		l.escapedSets++
		defer func() { l.escapedSets-- }()
	}
	for _, attr := range set.Sorted() {
		l.value(attr.Value, each)
	}
}

func (l *looker) namespace(namespace *Namespace, d *demand) {
	var v Value
	var err error
	switch {
	case d.kind == useAttr:
		v, err = l.ev.member(0, namespace, d.name)
		d = d.rest
	case d.kind == useCall:
		v, err = l.ev.member(0, namespace, symFunctor)
		d = l.called(d, namespace)
	case namespace.Bounded || d == shallow:
		v, err = l.ev.allMembers(namespace)
	default:
		l.incomplete = true
	}
	if u := StoppedOn(err); u != nil {
		// What the host would have answered is not known.
		l.value(u, whole)
		l.incomplete = true
	} else if err != nil {
		l.mayPass(err)
	} else if v != nil {
		l.value(v, d)
	}
}

// body is the result of a call, not yet evaluated. It is null if the call must fail.
func (l *looker) body(fn *Lambda, arg Value) Value {
	e, err := l.ev.bind(0, fn, arg)
	if err != nil {
		if !l.mayPass(err) {
			return Null{}
		}
		l.value(arg, shallow)
		e = l.bindParts(fn, arg)
	}
	return remember(&l.bodies, [2]Value{fn, arg}, func() Value { return &Thunk{v: &fn.fn.body, env: e} })
}

// bindParts makes the scope of a call whose pattern cannot take its argument apart yet.
func (l *looker) bindParts(fn *Lambda, arg Value) *env {
	formals := fn.fn.pattern.formals
	e := l.ev.newEnv(fn.env, len(formals)+1)
	*e.slot(len(formals)) = arg
	for i, f := range formals {
		h := hole{of: arg, step: l.attr(f.name, nil)}
		if f.fallback != nil {
			h.otherwise = f.fallback.delay(l.ev, e)
		}
		*e.slot(i) = l.newHole(h)
	}
	return e
}
