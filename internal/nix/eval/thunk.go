package eval

import (
	"firn/internal/nix/syntax"
)

// node is compiled Nix. Its result is never a thunk, but may be an unknown or a namespace.
type node interface {
	eval(ev *Evaluator, e *env) (Value, error)
}

// code is a node that runs on its own: the body of a thunk or of a function.
type code struct {
	node node
	pos  syntax.Pos
	free *[]address // the variables it uses, computed on first need
}

func (*code) isValue() {}

// address is a variable's place, counted from the scope that code runs in.
type address struct{ level, slot int }

// Thunk is a value that is computed on first use. It is in one of five states:
//
//	env == nil          done: v is the result
//	env == running      being forced
//	v is a *code        waiting to run in env
//	v is a *namedValue  waiting to call the function in env's slot with that name and value
//	otherwise           waiting to call the function in env's slot with v
//
// The last two let all the results of a map or a mapAttrs share one scope.
type Thunk struct {
	v   Value
	env *env
}

// namedValue is a member of a set as two arguments.
type namedValue Attr

func (*namedValue) isValue() {}

var running = new(env)

// settled looks through a thunk that is done.
func settled(v Value) Value {
	if t, ok := v.(*Thunk); ok && t.env == nil {
		return t.v
	}
	return v
}

// peek forces v symbolically.
func (ev *Evaluator) peek(v Value) (Value, error) {
	if t, ok := v.(*Thunk); ok {
		if t.env != nil {
			return ev.run(t)
		}
		v = t.v
	}
	return v, nil
}

// run forces a thunk that is not done. This is the one place where a stop becomes an unknown.
func (ev *Evaluator) run(t *Thunk) (v Value, err error) {
	e := t.env
	if e == running || ev.depth >= MaxDepth {
		return nil, ev.cannotRun(t)
	}
	if ev.tooLarge != nil {
		if failure, ok := ev.tooLarge[t]; ok {
			return nil, new(failure)
		}
	}
	resolving := ev.resolving
	if resolving != nil {
		ev.resolving = nil
	}
	t.env = running
	captured := ev.captured
	ev.depth++
	switch waiting := t.v.(type) {
	case *code:
		v, err = waiting.node.eval(ev, e)
	case *namedValue:
		v, err = ev.call2(0, e.first, waiting.Name.Value(), waiting.Value)
	default:
		v, err = ev.call1(0, e.first, waiting)
	}
	ev.depth--
	ev.captured = captured
	if resolving != nil {
		ev.resolving = resolving
	}
	if err != nil {
		t.env = e
		ev.rememberIfTooLarge(t, err)
		if v, err = ev.suspendOn(err, t); err != nil {
			if c, ok := t.v.(*code); ok {
				err = Within(err, c.pos)
			}
			return nil, err
		}
	}
	if ev.sketcher.undo != nil {
		ev.sketcher.undo = append(ev.sketcher.undo, forced{t, Thunk{t.v, e}})
	}
	t.v, t.env = v, nil
	return v, nil
}

func (ev *Evaluator) cannotRun(t *Thunk) error {
	var pos syntax.Pos
	if c, ok := t.v.(*code); ok {
		pos = c.pos
	}
	if t.env == running {
		return ev.infiniteRecursion(pos)
	}
	return ev.tooDeep(pos)
}

func (ev *Evaluator) infiniteRecursion(pos syntax.Pos) error {
	return ev.Fail(RecursionError, pos, "infinite recursion encountered").
		WithFix("This value needs itself. In a let or a rec set, a name refers to its own definition.")
}

// computation gives the code and scope of a thunk that is waiting.
func (ev *Evaluator) computation(t *Thunk) (*code, *env) {
	switch waiting := t.v.(type) {
	case *code:
		return waiting, t.env
	case *namedValue:
		return ev.application(t.env.first, waiting.Name.Value(), waiting.Value)
	}
	return ev.application(t.env.first, t.v)
}

// applyNode calls the function in slot 0 with the slots after it.
type applyNode struct{ args int }

func (n *applyNode) eval(ev *Evaluator, e *env) (Value, error) {
	return ev.call(0, e.first, e.slots(n.args + 1)[1:])
}

// applyCode is shared by all evaluators, so its free variables are filled in from the start.
var applyCode = [...]*code{
	1: {node: &applyNode{args: 1}, free: &[]address{{0, 0}, {0, 1}}},
	2: {node: &applyNode{args: 2}, free: &[]address{{0, 0}, {0, 1}, {0, 2}}},
}

func (ev *Evaluator) application(fn Value, args ...Value) (*code, *env) {
	e := ev.newEnv(nil, len(args)+1)
	e.first = fn
	copy(e.slots(len(args) + 1)[1:], args)
	return applyCode[len(args)], e
}

// Apply is fn applied to args, as a thunk.
func (ev *Evaluator) Apply(fn Value, args ...Value) Value {
	for len(args) > 0 {
		n := min(len(args), len(applyCode)-1)
		c, e := ev.application(fn, args[:n]...)
		fn, args = ev.newThunk(c, e), args[n:]
	}
	return fn
}

// ApplyEach replaces each item by a thunk that applies fn to it.
func (ev *Evaluator) ApplyEach(fn Value, items []Value) {
	e := ev.scopeWith(nil, fn)
	for i, item := range items {
		items[i] = ev.newThunk(item, e)
	}
}

// ApplyToMembers makes a set of thunks that apply fn to the name and value of each member. The
// members are ordered by symbol, and nothing may change them afterwards.
func (ev *Evaluator) ApplyToMembers(fn Value, members []Attr) *Attrs {
	set, e := ev.makeAttrs(len(members)), ev.scopeWith(nil, fn)
	for i := range members {
		set.attrs[i] = Attr{Name: members[i].Name, Value: ev.newThunk((*namedValue)(&members[i]), e)}
	}
	return set
}

// goNode is the body of a thunk that Go computes.
type goNode struct {
	fn       func(ev *Evaluator) (Value, error)
	inputs   []Value
	pos      syntax.Pos
	fromHost bool         // it may make leaves of its own
	draw     func(*Draft) // its sketch if it stops; optional
}

func (n *goNode) eval(ev *Evaluator, _ *env) (Value, error) {
	v, err := n.fn(ev)
	if err != nil {
		return nil, ev.adopt(err, n.pos)
	}
	return ev.peek(v)
}

var noScope = new(env)

func (n goNode) thunk() Value {
	b := &inline[code, goNode]{room: n}
	b.head = code{node: &b.room, pos: n.pos}
	return &Thunk{v: &b.head, env: noScope}
}

// Suspend is a thunk that the host computes. If fn stops, the thunk becomes an opaque unknown that
// reruns fn under Resolve, and whose look-ahead goes deeply through inputs.
func Suspend(pos syntax.Pos, inputs []Value, fn func(ev *Evaluator) (Value, error)) Value {
	return goNode{fn: fn, inputs: inputs, pos: pos, fromHost: true}.thunk()
}

// SuspendSketched is Suspend for a computation whose sketch draw gives.
func SuspendSketched(pos syntax.Pos, inputs []Value, fn func(ev *Evaluator) (Value, error), draw func(*Draft)) Value {
	return goNode{fn: fn, inputs: inputs, pos: pos, fromHost: true, draw: draw}.thunk()
}

// Lazy is Suspend for builtins: fn makes no leaf or namespace, and uses no value beyond inputs and
// what closed files define.
func Lazy(pos syntax.Pos, inputs []Value, fn func(ev *Evaluator) (Value, error)) Value {
	return goNode{fn: fn, inputs: inputs, pos: pos}.thunk()
}
