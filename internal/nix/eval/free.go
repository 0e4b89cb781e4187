package eval

import (
	"cmp"
	"slices"
)

// freeVariables lists the slots that c reads from the scope that it runs in.
func (c *code) freeVariables() []address {
	if c.free == nil {
		var f freeFinder
		f.visit(c.node, 0)
		slices.SortFunc(f.found, func(a, b address) int { return cmp.Or(a.level-b.level, a.slot-b.slot) })
		c.free = new(slices.Clone(slices.Compact(f.found)))
	}
	return *c.free
}

type freeFinder struct{ found []address }

// visit walks n, which is inside that many scopes of the code's own.
func (f *freeFinder) visit(n node, scopes int) {
	switch n := n.(type) {
	case nil, *constNode, *goNode:
	case *varNode:
		f.use(n.address, scopes)
	case *withVarNode:
		for _, level := range n.levels {
			f.use(address{level: level}, scopes)
		}
	case *withNode:
		f.visit(n.set.node, scopes)
		f.visit(n.body, scopes+1)
	case *letNode:
		f.operands(n.values, scopes+1)
		f.visit(n.body, scopes+1)
	case *lambdaNode:
		f.lambda(n, scopes+1)
	case *callNode:
		f.visit(n.fn, scopes)
		f.operands(n.args, scopes)
	case *listNode:
		f.operands(n.items, scopes)
	case *attrsNode:
		for _, m := range n.members {
			f.visit(m.value.node, scopes)
		}
	case *overridesNode:
		f.visit(n.set, scopes)
	case *dynamicAttrsNode:
		f.visit(n.static, scopes)
		for _, m := range n.members {
			f.each(scopes, m.name.node, m.value.node)
		}
	case *selectNode:
		f.each(scopes, n.set, n.fallback)
		f.path(n.path, scopes)
	case *hasAttrNode:
		f.visit(n.set, scopes)
		f.path(n.path, scopes)
	case *interpolationNode:
		for _, part := range n.parts {
			f.visit(part.node, scopes)
		}
	case *ifNode:
		f.each(scopes, n.cond.node, n.then, n.otherwise)
	case *assertNode:
		f.each(scopes, n.cond.node, n.body)
	case *guardNode:
		f.visit(n.body, scopes)
	case *notNode:
		f.visit(n.operand.node, scopes)
	case operator:
		f.each(scopes, n.operands().left.node, n.operands().right.node)
	default:
		panic("eval: the variables of a kind of node are not listed")
	}
}

func (f *freeFinder) use(a address, scopes int) {
	if a.level >= scopes {
		f.found = append(f.found, address{a.level - scopes, a.slot})
	}
}

func (f *freeFinder) each(scopes int, nodes ...node) {
	for _, n := range nodes {
		f.visit(n, scopes)
	}
}

func (f *freeFinder) operands(operands []operand, scopes int) {
	for i := range operands {
		f.visit(operands[i].node, scopes)
	}
}

func (f *freeFinder) path(path []attrName, scopes int) {
	for _, step := range path {
		f.visit(step.dynamic, scopes)
	}
}

func (f *freeFinder) lambda(n *lambdaNode, scopes int) {
	if n.pattern != nil {
		for _, formal := range n.pattern.formals {
			if formal.fallback != nil {
				f.visit(formal.fallback.node, scopes)
			}
		}
	}
	f.visit(n.body.node, scopes)
}

// codeOf gives a node that is only part of a thunk or function a code of its own, the same each time.
func (ev *Evaluator) codeOf(n node) *code {
	c, ok := ev.subexpressions[n]
	if !ok {
		c = &code{node: n}
		ev.subexpressions[n] = c
	}
	return c
}

// subexpression is n as a value that is not yet evaluated.
func (ev *Evaluator) subexpression(n node, e *env) Value {
	switch n := n.(type) {
	case *constNode:
		return n.v
	case *varNode:
		return *e.outer(n.level).slot(n.slot)
	}
	return &Thunk{v: ev.codeOf(n), env: e}
}
