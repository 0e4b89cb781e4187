package eval

// piece is a part of stuck code as a value.
func (l *looker) piece(n node, e *env) Value {
	switch n.(type) {
	case *constNode, *varNode:
		return l.ev.subexpression(n, e)
	}
	if l.inUsers {
		remember(&l.users, l.ev.codeOf(n), func() bool { return true })
	}
	return remember(&l.pieces, site{n, e}, func() Value { return l.ev.subexpression(n, e) })
}

func (l *looker) look(n node, e *env, d *demand) {
	if n != nil && d != nil {
		l.value(l.piece(n, e), d)
	}
}

// scoped is a node that evaluates its body in a new scope.
type scoped interface {
	node
	enter(ev *Evaluator, e *env) (node, *env)
}

// takeApart looks at the pieces of a node that cannot be evaluated.
func (l *looker) takeApart(n node, e *env, d *demand) {
	switch n := n.(type) {
	case *varNode:
		l.look(n, e, d)
	case *guardNode:
		l.look(n.body, e, d)
	case scoped:
		body, inner := n.enter(l.ev, e)
		l.look(body, remember(&l.scopes, site{n, e}, func() *env { return inner }), d)
	case *withVarNode:
		l.withVar(n, e, d)
	case *ifNode:
		l.branch(n.cond.node, n.then, n.otherwise, e, d)
	case *assertNode:
		l.branch(n.cond.node, n.body, nil, e, d)
	case *selectNode:
		l.look(n.set, e, l.path(n.path, e, d))
		l.look(n.fallback, e, d)
	case *hasAttrNode:
		l.look(n.set, e, l.path(n.path, e, nil))
	case *callNode:
		for i := len(n.args) - 1; i >= 0; i-- {
			d = l.called(d, l.piece(n.args[i].node, e))
		}
		l.look(n.fn, e, d)
	case *applyNode:
		l.value(e.first, l.called(d, e.slots(n.args + 1)[1:]...))
	case *goNode:
		l.suspended(n, d)
	case *dynamicAttrsNode:
		for i := range n.members {
			l.look(n.members[i].name.node, e, shallow)
			l.look(n.members[i].value.node, e, l.ofMembers(d))
		}
		l.look(n.static, e, l.ofPiece(d))
	case *overridesNode:
		l.escape([]Value{n.set.build(l.ev, e)}, d)
	case *interpolationNode:
		for _, part := range n.parts {
			l.look(part.node, e, data)
		}
	case *notNode:
		l.look(n.operand.node, e, shallow)
	case operator:
		l.operator(n, e, d)
	default:
		l.incomplete = true
	}
}

func (l *looker) branch(cond, then, otherwise node, e *env, d *demand) {
	taken := l.content(l.piece(cond, e))
	l.look(cond, e, shallow)
	if taken != Bool(false) {
		l.look(then, e, d)
	}
	if taken != Bool(true) {
		l.look(otherwise, e, d)
	}
}

func (l *looker) path(path []attrName, e *env, d *demand) *demand {
	for i := len(path) - 1; i >= 0; i-- {
		if step := path[i]; step.dynamic == nil {
			d = l.attr(step.symbol, d)
		} else {
			d = l.named(l.piece(step.dynamic, e), d)
		}
	}
	return d
}

func (l *looker) withVar(n *withVarNode, e *env, d *demand) {
	for _, level := range n.levels {
		set := e.outer(level).first
		l.value(set, l.attr(n.name, d))
		if member, _ := l.ev.member(n.pos, l.content(set), n.name); member != nil {
			return
		}
	}
}

func (l *looker) suspended(n *goNode, d *demand) {
	if _, err := n.eval(l.ev, nil); StoppedOn(err) != nil {
		l.value(StoppedOn(err), shallow)
	}
	for _, input := range n.inputs {
		l.value(input, whole)
	}
	l.escapeArguments(d)
}

func (l *looker) operator(n operator, e *env, d *demand) {
	left, right := l.piece(n.operands().left.node, e), l.piece(n.operands().right.node, e)
	each := shallow
	switch n.(type) {
	case *plusNode:
		each = data
	case *equalNode, *lessNode:
		if !isScalar(l.content(left)) && !isScalar(l.content(right)) {
			each = whole
		}
	case *concatNode:
		each = d
	case *updateNode:
		l.value(left, shallow)
		l.value(right, shallow)
		each = l.ofPiece(d)
	}
	l.value(left, each)
	l.value(right, each)
}

func isScalar(v Value) bool {
	switch v.(type) {
	case Int, Float, Bool, Null, *String, *Path:
		return true
	}
	return false
}
