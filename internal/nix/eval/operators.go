package eval

import (
	"firn/internal/nix/syntax"
)

// pair is the operands of an infix operator.
type pair struct {
	left, right placed
	pos         syntax.Pos
}

func (p *pair) operands() *pair { return p }

// operator is any node that holds a pair.
type operator interface{ operands() *pair }

// newOperator makes the node for an operator. The comparisons are already reduced to == and <.
func newOperator(op syntax.Token, p pair) node {
	switch op {
	case syntax.And:
		return &logicNode{pair: p, decisive: false, result: false}
	case syntax.Or:
		return &logicNode{pair: p, decisive: true, result: true}
	case syntax.Implies:
		return &logicNode{pair: p, decisive: false, result: true}
	case syntax.Equal:
		return &equalNode{p}
	case syntax.Less:
		return &lessNode{p}
	case syntax.Update:
		return &updateNode{p}
	case syntax.Concat:
		return &concatNode{p}
	case syntax.Plus:
		return &plusNode{p}
	}
	return &arithmeticNode{pair: p, op: op.String()[0]}
}

// strictly evaluates both sides in order. An unknown on the left may yet fail, so it stops there.
func (p *pair) strictly(ev *Evaluator, e *env) (left, right Value, err error) {
	if left, err = p.left.node.eval(ev, e); err != nil {
		return nil, nil, p.failedOnLeft(ev, e, err)
	}
	if _, ok := left.(*Unknown); ok {
		if err = ev.Seq(left); err != nil {
			return nil, nil, p.failedOnLeft(ev, e, err)
		}
	}
	if right, err = p.right.node.eval(ev, e); err != nil {
		return nil, nil, ev.failedBeside(err, left)
	}
	return left, right, nil
}

type notNode struct{ operand placed }

func (n *notNode) eval(ev *Evaluator, e *env) (Value, error) {
	b, err := n.operand.test(ev, e)
	if err != nil {
		return nil, err
	}
	return Bool(!b), nil
}

// logicNode is &&, || or ->: if the left side is decisive it gives result, and otherwise the right side.
type logicNode struct {
	pair
	decisive, result bool
}

func (n *logicNode) eval(ev *Evaluator, e *env) (Value, error) {
	b, err := n.left.test(ev, e)
	if err == nil && b == n.decisive {
		return Bool(n.result), nil
	}
	if err == nil {
		b, err = n.right.test(ev, e)
	}
	if err != nil {
		return nil, err
	}
	return Bool(b), nil
}

type equalNode struct{ pair }

func (n *equalNode) eval(ev *Evaluator, e *env) (Value, error) {
	left, right, err := n.strictly(ev, e)
	if err != nil {
		return nil, err
	}
	equal, err := ev.equalValues(left, right)
	if err != nil {
		return nil, ev.adopt(err, n.pos)
	}
	return Bool(equal), nil
}

type lessNode struct{ pair }

func (n *lessNode) eval(ev *Evaluator, e *env) (Value, error) {
	left, right, err := n.strictly(ev, e)
	if err != nil {
		return nil, err
	}
	if x, ok := left.(Int); ok {
		if y, ok := right.(Int); ok {
			return Bool(x < y), nil
		}
	}
	less, err := ev.Less(n.pos, left, right)
	if err != nil {
		return nil, err
	}
	return Bool(less), nil
}

// arithmeticNode is -, * or /.
type arithmeticNode struct {
	pair
	op byte
}

func (n *arithmeticNode) eval(ev *Evaluator, e *env) (Value, error) {
	left, right, err := n.strictly(ev, e)
	if err != nil {
		return nil, err
	}
	if x, ok := left.(Int); ok {
		if y, ok := right.(Int); ok {
			return ev.intArithmetic(n.pos, n.op, int64(x), int64(y))
		}
	}
	return ev.Arithmetic(n.pos, n.op, left, right)
}

// plusNode is +, whose left side decides whether it makes a number, a path or a string.
type plusNode struct{ pair }

func (n *plusNode) eval(ev *Evaluator, e *env) (Value, error) {
	left, err := n.left.force(ev, e)
	if err != nil {
		return nil, n.failedOnLeft(ev, e, err)
	}
	switch left.(type) {
	case Int, Float:
	default:
		return n.concatenate(ev, e, left)
	}
	right, err := n.right.force(ev, e)
	if err != nil {
		return nil, err
	}
	if x, ok := left.(Int); ok {
		if y, ok := right.(Int); ok {
			return ev.intArithmetic(n.pos, '+', int64(x), int64(y))
		}
	}
	if _, ok := asFloat(right); !ok {
		return nil, ev.Fail(TypeError, n.right.pos, "cannot add %s to %s", TypeName(right), TypeName(left)).about(right)
	}
	return ev.floatArithmetic(n.pos, '+', left, right)
}

func (n *plusNode) concatenate(ev *Evaluator, e *env, left Value) (_ Value, err error) {
	how := Coercion(0)
	start, ok := left.(*String)
	if !ok {
		how = KeepPaths
		if start, err = ev.Coerce(n.left.pos, left, how); err != nil {
			return nil, err
		}
	}
	right, err := n.right.node.eval(ev, e)
	if err != nil {
		if right, err = ev.assumeText(err); err != nil {
			return nil, err
		}
	}
	end, err := ev.Coerce(n.right.pos, right, how)
	if err != nil {
		return nil, err
	}
	_, isPath := left.(*Path)
	return ev.join(n.pos, isPath, start, end)
}

type updateNode struct{ pair }

func (p *placed) attrs(ev *Evaluator, e *env) (*Attrs, error) {
	v, err := p.node.eval(ev, e)
	if err != nil {
		return nil, err
	}
	return ev.ForceAttrs(p.pos, v)
}

func (n *updateNode) eval(ev *Evaluator, e *env) (Value, error) {
	left, err := n.left.attrs(ev, e)
	if err != nil {
		return nil, err
	}
	right, err := n.right.attrs(ev, e)
	if err != nil {
		return nil, err
	}
	return left.update(right, &ev.allocator), nil
}

type concatNode struct{ pair }

func (n *concatNode) eval(ev *Evaluator, e *env) (Value, error) {
	left, right, err := n.strictly(ev, e)
	if err != nil {
		return nil, err
	}
	start, err := ev.ForceList(n.left.pos, left)
	if err != nil {
		return nil, ev.failedBeside(err, right)
	}
	end, err := ev.ForceList(n.right.pos, right)
	switch {
	case err != nil:
		return nil, ev.failedBeside(err, left)
	case len(start) == 0 && len(end) == 0:
		return emptyList, nil
	case len(start) == 0:
		return ev.NewList(end), nil
	case len(end) == 0:
		return ev.NewList(start), nil
	}
	if err := ev.CheckListLength(n.pos, int64(len(start)+len(end))); err != nil {
		return nil, err
	}
	if list, ok := left.(*List); ok {
		start = list.items
	}
	return ev.extend(start, end), nil
}

// extend is start ++ end. Adding a few items to many leaves room for more, which the first list that
// is made from the result takes. So a list that is built item by item takes linear time.
func (ev *Evaluator) extend(start, end []Value) *List {
	const lopsided = 6
	n := len(start) + len(end)
	if n > cap(start) || start[:n][len(start)] != nil {
		if len(start) >= lopsided*len(end) {
			n += n / 2
		}
		start = append(ev.values.many(&ev.allocator, n)[:0], start...)
	}
	list := ev.lists.one(&ev.allocator)
	list.items = append(start, end...)
	return list
}
