package eval

import (
	"path"
	"strings"

	"firn/internal/nix/syntax"
)

// placed is a node with the position that errors about its value point at.
type placed struct {
	node node
	pos  syntax.Pos
}

func (p *placed) force(ev *Evaluator, e *env) (Value, error) {
	v, err := p.node.eval(ev, e)
	switch v.(type) {
	case *Unknown, *Namespace:
		return ev.forceStandIn(v)
	}
	return v, err
}

func (p *placed) test(ev *Evaluator, e *env) (bool, error) {
	v, err := p.node.eval(ev, e)
	if b, ok := v.(Bool); ok || err != nil {
		return bool(b), err
	}
	return ev.ForceBool(p.pos, v)
}

// guardNode counts depth within a deeply nested expression, which has no thunk or call to do it.
type guardNode struct {
	body node
	pos  syntax.Pos
}

func (n *guardNode) eval(ev *Evaluator, e *env) (Value, error) {
	if err := ev.Enter(n.pos); err != nil {
		return nil, err
	}
	v, err := n.body.eval(ev, e)
	ev.Leave()
	return v, err
}

type ifNode struct {
	cond            placed
	then, otherwise node
}

func (n *ifNode) eval(ev *Evaluator, e *env) (Value, error) {
	cond, err := n.cond.test(ev, e)
	if err != nil {
		return ev.assumeBranch(err, e, n.then, n.otherwise)
	}
	if cond {
		return n.then.eval(ev, e)
	}
	return n.otherwise.eval(ev, e)
}

type assertNode struct {
	cond placed
	body node
	text string
	pos  syntax.Pos
}

func (n *assertNode) eval(ev *Evaluator, e *env) (Value, error) {
	cond, err := n.cond.test(ev, e)
	if err != nil {
		return ev.assumeBranch(err, e, n.body, nil)
	}
	if !cond {
		return nil, ev.Fail(AssertionError, n.pos, "assertion '%.200s' failed", strings.Join(strings.Fields(n.text), " "))
	}
	return n.body.eval(ev, e)
}

type listNode struct {
	items []operand
	first *List // the first result, if the items are all literals
}

var emptyList = &List{}

func newListNode(items []operand) node {
	if len(items) == 0 {
		return &constNode{emptyList}
	}
	return &listNode{items: items}
}

func (n *listNode) eval(ev *Evaluator, e *env) (Value, error) {
	if n.first != nil {
		return ev.NewList(n.first.items), nil
	}
	list, allLiterals := ev.MakeList(len(n.items)), true
	for i := range n.items {
		_, isLiteral := n.items[i].node.(*constNode)
		list.items[i], allLiterals = n.items[i].delay(ev, e), allLiterals && isLiteral
	}
	if allLiterals {
		n.first = list
	}
	return list, nil
}

// interpolationNode is a string or a path with ${…} in it.
type interpolationNode struct {
	parts  []placed
	isPath bool
}

func (n *interpolationNode) eval(ev *Evaluator, e *env) (Value, error) {
	how := Coercion(0)
	if n.isPath {
		how = KeepPaths
	}
	var room [8]*String
	parts := room[:0]
	for i := range n.parts {
		v, err := n.parts[i].node.eval(ev, e)
		if err != nil {
			if v, err = ev.assumeText(err); err != nil {
				return nil, err
			}
		}
		s, ok := v.(*String)
		if !ok {
			if s, err = ev.Coerce(n.parts[i].pos, v, how); err != nil {
				return nil, err
			}
		}
		parts = append(parts, s)
	}
	return ev.join(n.parts[0].pos, n.isPath, parts...)
}

// join concatenates strings, into a path if isPath.
func (ev *Evaluator) join(pos syntax.Pos, isPath bool, parts ...*String) (Value, error) {
	if len(parts) == 1 && !isPath {
		return parts[0], nil
	}
	length := 0
	for _, part := range parts {
		length += len(part.text)
	}
	if err := ev.CheckStringLength(pos, int64(length)); err != nil {
		return nil, err
	}
	text, context := make([]byte, 0, length), contextOf(parts)
	for _, part := range parts {
		text = append(text, part.text...)
	}
	switch {
	case isPath && context != nil:
		return nil, ev.Errorf(pos, "a string that refers to a store path cannot be appended to a path")
	case isPath:
		if err := ev.readTexts(parts...); err != nil {
			return nil, err
		}
		return NewPath(path.Clean(ownedString(text))), nil
	}
	return &String{text: ownedString(text), context: context}, nil
}
