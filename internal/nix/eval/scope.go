package eval

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/syntax"
)

// scope is an env at compile time: the names of its slots. The scope of a `with` has no names, and
// its one slot holds the set.
type scope struct {
	up     *scope
	names  []string
	byName map[string]int // for a scope too large to search
	isWith bool
	levels []int // see withs
}

func (s *scope) find(name string) int {
	const fewEnoughToSearch = 12
	if len(s.names) <= fewEnoughToSearch {
		return slices.Index(s.names, name)
	}
	if s.byName == nil {
		s.byName = make(map[string]int, len(s.names))
		for i, name := range s.names {
			s.byName[name] = i
		}
	}
	if i, ok := s.byName[name]; ok {
		return i
	}
	return -1
}

// lookup finds a variable that a let, a rec or a function binds.
func (s *scope) lookup(name string) (_ address, found bool) {
	for level := 0; s != nil; level, s = level+1, s.up {
		if slot := s.find(name); slot >= 0 {
			return address{level, slot}, true
		}
	}
	return address{}, false
}

// withs gives the levels of the enclosing withs, innermost first.
func (s *scope) withs() []int {
	if s.levels == nil {
		for level, outer := 0, s; outer != nil; level, outer = level+1, outer.up {
			if outer.isWith {
				s.levels = append(s.levels, level)
			}
		}
	}
	return s.levels
}

// variable compiles a use of a name. Globals are constants, and a `with` never hides one.
// path is what the code selects from it, for the message if it is undefined.
func (c *compiler) variable(name string, pos syntax.Pos, s *scope, path ...syntax.Name) node {
	if place, found := s.lookup(name); found {
		return newVarNode(place)
	}
	if global, ok := c.ev.globals[name]; ok {
		return global
	}
	selected := staticNames(path)
	if withs := s.withs(); withs != nil {
		return &withVarNode{name: Intern(name), levels: withs, pos: pos, selected: selected}
	}
	candidates := slices.DeleteFunc(slices.Collect(maps.Keys(c.ev.globals)), func(name string) bool { return strings.HasPrefix(name, "__") })
	for ; s != nil; s = s.up {
		candidates = append(candidates, s.names...)
	}
	err := c.ev.undefined(pos, name, selected, candidates)
	if _, ok := c.ev.globals["__"+name]; ok {
		err.WithFix("Did you mean builtins.%s?", name)
	}
	return c.fail(err)
}

func (ev *Evaluator) undefined(pos syntax.Pos, name string, selected []string, candidates []string) *Error {
	err := ev.Fail(UndefinedError, pos, "undefined variable '%s'", name)
	err.Fix = diag.DidYouMean(name, candidates)
	isTypo := err.Fix != ""
	if !isTypo {
		err.WithFix("Define it in a let, or add it to the function's arguments: { %s, ... }:", name)
	}
	return ev.advise(err, name, selected, isTypo)
}

// constNode is a literal, boxed once, or a global.
type constNode struct{ v Value }

func (n *constNode) eval(ev *Evaluator, _ *env) (Value, error) { return ev.peek(n.v) }

func newStringNode(text string) *constNode {
	b := &inline[constNode, String]{room: String{text: text}}
	b.head.v = &b.room
	return &b.head
}

type varNode struct{ address }

// nearVariables are shared by all code, which makes it smaller.
var nearVariables = func() (nodes [16][64]varNode) {
	for level := range nodes {
		for slot := range nodes[level] {
			nodes[level][slot].address = address{level, slot}
		}
	}
	return nodes
}()

func newVarNode(a address) *varNode {
	if a.level < len(nearVariables) && a.slot < len(nearVariables[0]) {
		return &nearVariables[a.level][a.slot]
	}
	return &varNode{a}
}

func (n *varNode) eval(ev *Evaluator, e *env) (Value, error) {
	v := *e.outer(n.level).slot(n.slot)
	if t, ok := v.(*Thunk); ok {
		if t.env != nil {
			return ev.run(t)
		}
		return t.v, nil
	}
	return v, nil
}

// withVarNode is a variable that only a `with` can supply.
type withVarNode struct {
	selected []string
	name     Symbol
	pos      syntax.Pos
	levels   []int
	guess    uint32 // see findFrom
}

func (n *withVarNode) eval(ev *Evaluator, e *env) (Value, error) {
	for _, level := range n.levels {
		if attrs, ok := settled(e.outer(level).first).(*Attrs); ok {
			if attr := attrs.findFrom(n.name, &n.guess); attr != nil {
				return ev.peek(attr.Value)
			}
			continue
		}
		set, err := ev.knownSet(n.pos, e.outer(level).first)
		if err != nil {
			return nil, err
		}
		v, err := ev.member(n.pos, set, n.name)
		if err != nil {
			return nil, err
		}
		if v != nil {
			return ev.peek(v)
		}
	}
	var candidates []string
	for _, level := range n.levels {
		if attrs, ok := settled(e.outer(level).first).(*Attrs); ok {
			if fix := ev.missingAttrFix(attrs, n.name.String()); fix != "" {
				return nil, ev.advise(ev.undefined(n.pos, n.name.String(), nil, nil).WithFix("%s", fix), n.name.String(), n.selected, false)
			}
			candidates = append(candidates, attrs.Names()...)
		}
	}
	return nil, ev.undefined(n.pos, n.name.String(), n.selected, candidates)
}

type withNode struct {
	set  operand
	body node
}

func (n *withNode) enter(ev *Evaluator, e *env) (node, *env) {
	return n.body, ev.scopeWith(e, n.set.delay(ev, e))
}

func (n *withNode) eval(ev *Evaluator, e *env) (Value, error) {
	body, inner := n.enter(ev, e)
	return body.eval(ev, inner)
}

type letNode struct {
	values []operand
	body   node
}

func (n *letNode) enter(ev *Evaluator, e *env) (node, *env) {
	inner := ev.newEnv(e, len(n.values))
	for i := range n.values {
		*inner.slot(i) = n.values[i].delay(ev, inner)
	}
	return n.body, inner
}

func (n *letNode) eval(ev *Evaluator, e *env) (Value, error) {
	body, inner := n.enter(ev, e)
	return body.eval(ev, inner)
}

// operand is an expression whose evaluation is put off: an argument, a member, a binding.
type operand struct{ code }

// delay gives the operand's value in e without evaluating it. Literals, variables and functions
// need no thunk.
func (o *operand) delay(ev *Evaluator, e *env) Value {
	switch n := o.node.(type) {
	case *varNode:
		// A slot is still empty if it comes later in the scope that is being filled.
		if v := *e.outer(n.level).slot(n.slot); v != nil {
			return v
		}
	case *constNode:
		return n.v
	case *lambdaNode:
		ev.captured = true
		return ev.newLambda(n, e)
	}
	ev.captured = true
	return ev.newThunk(&o.code, e)
}
