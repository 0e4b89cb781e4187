package eval

import "slices"

// deriver reads terms off stuck code. Each method gives nil if there is no term.
type deriver struct {
	ev           *Evaluator
	steps, depth int
	failed       bool
	mayChange    bool // it failed for a reason that may pass
}

func (d *deriver) fail() *Term {
	d.failed = true
	return nil
}

// content is v as far as it evaluates, or nil.
func (d *deriver) content(v Value) Value {
	v, err := d.ev.reduce(v)
	if err != nil {
		d.mayChange = d.mayChange || isFromHost(err) || IsInfiniteRecursion(err)
	}
	return v
}

func (d *deriver) value(v Value) *Term {
	if d.steps++; d.failed || d.steps > maxTermSteps || d.depth >= maxTermDepth {
		return d.fail()
	}
	d.depth++
	defer func() { d.depth-- }()
	switch v := d.content(v).(type) {
	case Int, Float, Bool, Null, *String:
		return valueTerm(v)
	case *List:
		return d.list(v)
	case *Attrs:
		if v.IsStringLike() {
			break
		}
		var values []Value
		for _, attr := range v.Sorted() {
			values = append(values, attr.Value)
		}
		return d.build(&Term{Op: TermSet, Type: SetType, Names: v.Names()}, values...)
	case *Unknown:
		if v.Leaf() != nil {
			return leafTerm(v.leaf)
		}
		if v.code != nil {
			return d.node(v.code.node, v.env)
		}
	}
	return d.fail()
}

// list keeps the term of a long list of plain values. Each call of lib.toUpper passes the same two.
func (d *deriver) list(l *List) *Term {
	if t := d.ev.listTerms[l]; t != nil && d.steps+len(l.items) <= maxTermSteps && d.depth < maxTermDepth {
		d.steps += len(l.items)
		return t
	}
	t := d.build(&Term{Op: TermList, Type: ListType}, l.items...)
	if t != nil && len(l.items) >= longList && slices.EqualFunc(t.Args, l.items, isTermOf) {
		remember(&d.ev.listTerms, l, func() *Term { return t })
	}
	return t
}

const longList = 16

// isTermOf reports whether t is v itself, and so owes nothing to a knowledge.
func isTermOf(t *Term, v Value) bool { return t.Op == TermValue && t.Value == settled(v) }

// build adds the terms of args to t.
func (d *deriver) build(t *Term, args ...Value) *Term {
	for _, arg := range args {
		if t.Args = append(t.Args, d.value(arg)); d.failed {
			return nil
		}
	}
	return t
}

func (d *deriver) piece(n node, e *env) *Term { return d.value(d.ev.subexpression(n, e)) }

func (d *deriver) node(n node, e *env) *Term {
	switch n := n.(type) {
	case *guardNode:
		return d.piece(n.body, e)
	case scoped:
		return d.piece(n.enter(d.ev, e))
	case *assertNode:
		if d.content(d.ev.subexpression(n.cond.node, e)) == Bool(true) {
			return d.piece(n.body, e)
		}
	case *ifNode:
		return d.conditional(n, e)
	case *selectNode:
		return d.selection(n, e)
	case *hasAttrNode:
		if set, rest := d.walk(n.set, n.path, e); len(rest) == 1 {
			return &Term{Op: TermHas, Type: BoolType, Name: rest[0], Args: []*Term{set}}
		}
	case *interpolationNode:
		if !n.isPath {
			return d.interpolation(n.parts, e)
		}
	case *callNode:
		args := make([]Value, len(n.args))
		for i := range args {
			args[i] = n.args[i].delay(d.ev, e)
		}
		return d.application(d.ev.subexpression(n.fn, e), args)
	case *applyNode:
		return d.application(e.first, e.slots(n.args + 1)[1:])
	case *notNode:
		return d.call("!", d.ev.subexpression(n.operand.node, e))
	case operator:
		return d.operator(n, e)
	}
	return d.fail()
}

func (d *deriver) conditional(n *ifNode, e *env) *Term {
	cond := d.piece(n.cond.node, e)
	switch {
	case cond == nil:
		return nil
	case cond.Value == Bool(true):
		return d.piece(n.then, e)
	case cond.Value == Bool(false):
		return d.piece(n.otherwise, e)
	}
	return d.choice(cond, d.piece(n.then, e), d.piece(n.otherwise, e))
}

func (d *deriver) choice(cond, then, otherwise *Term) *Term {
	if d.failed {
		return nil
	}
	t := &Term{Op: TermIf, Args: []*Term{cond, then, otherwise}}
	if then.Type == otherwise.Type || otherwise.Value == (Null{}) {
		t.Type = then.Type
	} else if then.Value == (Null{}) {
		t.Type = otherwise.Type
	}
	return t
}

// walk follows a path as far as its sets are known. It gives the part of a leaf that it came to and
// the names that remain, or nil without failing if a known set lacks a name.
func (d *deriver) walk(set node, path []attrName, e *env) (*Term, []string) {
	v := d.ev.subexpression(set, e)
	var rest []string
	for _, step := range path {
		name := step.symbol
		if step.dynamic != nil {
			s, ok := d.content(d.ev.subexpression(step.dynamic, e)).(*String)
			if !ok || s.context != nil {
				return d.fail(), nil
			}
			name = Intern(s.text)
		}
		v = d.content(v)
		if _, ok := v.(*Unknown); ok {
			rest = append(rest, name.String())
			continue
		}
		member, err := d.ev.member(step.pos, v, name)
		if v == nil || err != nil {
			return d.fail(), nil
		}
		if v = member; v == nil {
			return nil, nil
		}
	}
	if t := d.value(v); t != nil && t.isFromLeaf() && len(rest) > 0 {
		return t, rest
	}
	return d.fail(), nil
}

func (d *deriver) selection(n *selectNode, e *env) *Term {
	t, names := d.walk(n.set, n.path, e)
	switch {
	case d.failed, n.fallback == nil && t == nil, n.fallback != nil && len(names) > 1:
		return d.fail()
	case t == nil:
		return d.piece(n.fallback, e)
	case n.fallback != nil:
		has := &Term{Op: TermHas, Type: BoolType, Name: names[0], Args: []*Term{t}}
		return d.choice(has, d.member(t, names[0]), d.piece(n.fallback, e))
	}
	for _, name := range names {
		if t = d.member(t, name); t == nil {
			return nil
		}
	}
	return t
}

func (d *deriver) member(set *Term, name string) *Term {
	if set.Type != SetType && set.Type != AnyType {
		return d.fail()
	}
	return d.shaped(&Term{Op: TermSelect, Name: name, Args: []*Term{set}}, func(s Shape) Shape { return s.Attr(name) })
}

// shaped types a part of t.Args[0]. A part that the shape rules out is no term, so that Nix's own
// error is the one shown.
func (d *deriver) shaped(t *Term, part func(Shape) Shape) *Term {
	if outer := t.Args[0].Shape; outer != nil {
		if t.Shape = part(outer); t.Shape == nil {
			return d.fail()
		}
		t.Type = t.Shape.Type()
	}
	return t
}

func (d *deriver) interpolation(parts []placed, e *env) *Term {
	t := &Term{Op: TermInterpolate, Type: StringType}
	for _, part := range parts {
		v := d.ev.subexpression(part.node, e)
		switch known := d.content(v).(type) {
		case *Path, *Attrs:
			s, err := d.ev.CoerceString(part.pos, known)
			if err != nil {
				return d.fail()
			}
			v = s
		}
		if d.build(t, v) == nil {
			return nil
		}
	}
	return t
}

var arithmeticNames = map[byte]string{'-': "sub", '*': "mul", '/': "div"}

func (d *deriver) operator(n operator, e *env) *Term {
	left, right := d.ev.subexpression(n.operands().left.node, e), d.ev.subexpression(n.operands().right.node, e)
	switch n := n.(type) {
	case *logicNode:
		// The right side must be a Boolean too, which negating it twice checks.
		cond, checked := d.value(left), &Term{Op: TermCall, Name: "!", Type: BoolType, Args: []*Term{d.call("!", right)}}
		if n.decisive {
			return d.choice(cond, valueTerm(Bool(n.result)), checked)
		}
		return d.choice(cond, checked, valueTerm(Bool(n.result)))
	case *equalNode:
		return d.call("==", left, right)
	case *lessNode:
		return d.call("lessThan", left, right)
	case *arithmeticNode:
		return d.call(arithmeticNames[n.op], left, right)
	case *concatNode:
		return d.call("++", left, right)
	case *plusNode:
		t := d.call("+", left, right)
		if t != nil && t.Args[0].Type == StringType {
			t.Op, t.Name, t.Type = TermInterpolate, "", StringType
		} else if t != nil && t.Args[0].Type == NumberType {
			t.Name, t.Type = "add", NumberType
		}
		return t
	}
	return d.fail()
}

// application follows a call into the functions that it reaches.
func (d *deriver) application(fn Value, args []Value) *Term {
	for len(args) > 0 {
		switch f := d.content(fn).(type) {
		case *Lambda:
			e, err := d.ev.bind(0, f, args[0])
			if err != nil {
				return d.fail()
			}
			fn, args = &Thunk{v: &f.fn.body, env: e}, args[1:]
		case *Builtin:
			if f.fromHost || f.Arity() != len(args) {
				return d.fail()
			}
			return d.call(f.name, f.with(args).applied...)
		default:
			return d.fail()
		}
	}
	return d.value(fn)
}

func (d *deriver) call(name string, args ...Value) *Term {
	if name == "head" {
		name, args = "elemAt", []Value{args[0], Int(0)}
	}
	resultType, ok := termCalls[name]
	if !ok {
		return d.fail()
	}
	t := d.build(&Term{Op: TermCall, Name: name, Type: resultType}, args...)
	if t == nil || name != "elemAt" {
		return t
	}
	index, ok := t.Args[1].Value.(Int)
	if !ok || !t.Args[0].isFromLeaf() {
		return d.fail()
	}
	return d.shaped(t, func(s Shape) Shape { return s.Elem(int64(index)) })
}
