package eval

import "firn/internal/nix/syntax"

func (d *Draft) operator(n operator, e *env) {
	p := n.operands()
	if logic, ok := n.(*logicNode); ok {
		d.logic(logic, e)
		return
	}
	left, right := d.piece(p.left.node, e), d.piece(p.right.node, e)
	switch n := n.(type) {
	case *equalNode:
		d.addBool(d.ev.mayEqual(d.Need(left), d.Need(right)))
	case *lessNode:
		d.less(p.pos, left, right)
	case *arithmeticNode:
		d.arithmetic(p.pos, n.op, d.expect(p.left.pos, left, NumberKinds), d.expect(p.right.pos, right, NumberKinds))
	case *plusNode:
		d.plus(p, left, right)
	case *concatNode:
		start, end := d.expect(p.left.pos, left, ListKind), d.expect(p.right.pos, right, ListKind)
		if d.failure == nil {
			d.addList(append(d.elements(start), d.elements(end)...))
		}
	case *updateNode:
		old, changes := d.expect(p.left.pos, left, SetKind), d.expect(p.right.pos, right, SetKind)
		if d.failure == nil {
			d.Add(d.ev.updated(d.ev.Join(old), d.ev.Join(changes)))
		}
	}
}

func (d *Draft) logic(n *logicNode, e *env) {
	decides, goesOn := d.test(n.left, e)
	if !n.decisive {
		decides, goesOn = goesOn, decides
	}
	right := func(d *Draft) { d.addBool(d.test(n.right, e)) }
	switch {
	case decides && goesOn:
		d.descend(n, e, func(d *Draft) {
			d.Add(KnownForm(Bool(n.result)))
			d.Branch(d.ev.draw(right))
		})
	case decides:
		d.Add(KnownForm(Bool(n.result)))
	case goesOn:
		right(d)
	}
}

// mayEqual tells whether two values may be equal, and whether they may differ.
func (ev *Evaluator) mayEqual(left, right []Form) (yes, no bool) {
	for _, a := range left {
		for _, b := range right {
			same, different := ev.formsMayEqual(a, b)
			yes, no = yes || same, no || different
		}
	}
	return yes, no
}

func (ev *Evaluator) formsMayEqual(a, b Form) (yes, no bool) {
	switch {
	case a.Kind != b.Kind && a.Kind|b.Kind != NumberKinds:
		return false, true
	case isScalar(a.Known) && isScalar(b.Known):
		equal, _ := ev.equalValues(a.Known, b.Known) // scalars compare without fail
		return equal, !equal
	case a.Kind == StringKind:
		return a.Text().Overlaps(b.Text()), true
	case a.Kind == ListKind:
		leastA, mostA := lengths(a.Elements())
		leastB, mostB := lengths(b.Elements())
		return leastA <= mostB && leastB <= mostA, mostA+mostB > 0
	}
	return true, true
}

func (d *Draft) less(pos syntax.Pos, left, right *Sketch) {
	d.Need(left)
	d.Need(right)
	for _, a := range left.forms {
		for _, b := range right.forms {
			switch both := a.Kind | b.Kind; {
			case both&^NumberKinds != 0 && both != StringKind && both != PathKind && both != ListKind:
			case isScalar(a.Known) && isScalar(b.Known):
				less, _ := d.ev.Less(pos, a.Known, b.Known) // these kinds compare without fail
				d.addBool(less, !less)
			default:
				d.addBool(true, true)
			}
		}
	}
	if len(d.forms) == 0 {
		d.reject(d.ev.Fail(TypeError, pos, "cannot compare %s with %s", left.Kinds(), right.Kinds()).WithFault(misfitOf(left, right)))
	}
}

// misfitOf is the fault of an operation that takes neither operand with the other.
func misfitOf(left, right *Sketch) Fault {
	if left.Kinds() == NullKind || right.Kinds() == NullKind {
		return Misfit
	}
	return LateMisfit
}

func (d *Draft) arithmetic(pos syntax.Pos, op byte, left, right []Form) {
	for _, a := range left {
		for _, b := range right {
			switch {
			case a.Known != nil && b.Known != nil:
				d.attempt(d.ev.outcome(d.ev.Arithmetic(pos, op, a.Known, b.Known)))
			case op == '/' && (b.Known == Int(0) || b.Known == Float(0)):
				d.reject(d.ev.Errorf(pos, "division by zero"))
			default:
				d.Add(Form{Kind: max(a.Kind, b.Kind)})
			}
		}
	}
}

// outcome is the sketch of what real evaluation gave.
func (ev *Evaluator) outcome(v Value, err error) *Sketch {
	if err != nil {
		return ev.failed(err)
	}
	return ev.sketch(v)
}

// plus tries each thing that its left side may make of it.
func (d *Draft) plus(p *pair, left, right *Sketch) {
	d.Need(left)
	d.Need(right)
	if d.failure != nil {
		return
	}
	if numbers := Only(left.forms, NumberKinds); len(numbers) > 0 {
		if d.arithmetic(p.pos, '+', numbers, Only(right.forms, NumberKinds)); right.Kinds()&NumberKinds == 0 {
			d.reject(d.ev.Fail(TypeError, p.right.pos, "cannot add %s to %s", right.Kinds(), kindsOf(numbers)).WithFault(misfitOf(left, right)))
		}
	}
	for _, kind := range []Kinds{StringKind, PathKind, SetKind} {
		if start := Only(left.forms, kind); len(start) > 0 {
			how := KeepPaths
			if kind == StringKind {
				how = 0
			}
			d.attempt(d.ev.draw(func(d *Draft) {
				d.addText(p.pos, kind == PathKind, d.text(p.left.pos, &Sketch{forms: start}, how), d.text(p.right.pos, right, how))
			}))
		}
	}
	if left.Kinds()&(NumberKinds|textKinds) == 0 {
		d.text(p.left.pos, left, KeepPaths)
	}
}
