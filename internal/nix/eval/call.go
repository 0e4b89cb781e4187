package eval

import (
	"firn/internal/nix/syntax"
)

// Call applies fn to args and forces the result. It does not keep the args slice.
func (ev *Evaluator) Call(pos syntax.Pos, fn Value, args ...Value) (Value, error) {
	v, err := ev.call(pos, fn, args)
	switch v.(type) {
	case *Unknown, *Namespace:
		return ev.forceStandIn(v)
	}
	return v, err
}

// CallSeq applies fn to args and evaluates the result as Seq does, so that a bare leaf or a
// namespace passes: for a builtin that hands the result on without looking at it, as foldl' does.
func (ev *Evaluator) CallSeq(pos syntax.Pos, fn Value, args ...Value) (Value, error) {
	v, err := ev.call(pos, fn, args)
	if _, ok := v.(*Unknown); ok {
		err = ev.Seq(v)
	}
	return v, err
}

func (ev *Evaluator) call1(pos syntax.Pos, fn, arg Value) (Value, error) {
	if f, ok := fn.(*Lambda); ok && f.fn.pattern == nil {
		return ev.runBody(pos, f.fn, ev.scopeWith(f.env, arg), f.env)
	}
	return ev.call(pos, fn, []Value{arg})
}

func (ev *Evaluator) call2(pos syntax.Pos, fn, first, second Value) (Value, error) {
	return ev.call(pos, fn, []Value{first, second})
}

// runBody runs a function in e. The scopes from there up to outer have one slot and were made for
// this call, so they are used again unless the body has put them in a thunk or a function.
func (ev *Evaluator) runBody(pos syntax.Pos, fn *lambdaNode, e, outer *env) (Value, error) {
	if ev.calls >= MaxCallDepth || ev.stopped.Load() != nil {
		return nil, ev.tooManyCalls(fn.pos)
	}
	captured := ev.captured
	ev.calls, ev.captured = ev.calls+1, false
	v, err := fn.body.node.eval(ev, e)
	if !ev.captured {
		ev.freeScopes(e, outer)
	}
	ev.calls, ev.captured = ev.calls-1, captured
	if err != nil {
		return nil, ev.addFrame(err, frame{pos: pos, text: fn.name})
	}
	return v, nil
}

type callNode struct {
	fn   node
	args []operand
	pos  syntax.Pos
}

// eval has short ways for a call that gives a function just the arguments that it takes.
func (n *callNode) eval(ev *Evaluator, e *env) (Value, error) {
	fn, err := n.fn.eval(ev, e)
	if err != nil {
		return nil, err
	}
	switch f := fn.(type) {
	case *Lambda:
		if code := f.fn; len(n.args) <= code.plainParams {
			inner := ev.scopeWith(f.env, n.args[0].delay(ev, e))
			for i := 1; i < len(n.args); i++ {
				code, inner = code.body.node.(*lambdaNode), ev.scopeWith(inner, n.args[i].delay(ev, e))
			}
			return ev.runBody(n.pos, code, inner, f.env)
		}
	case *Builtin:
		if f.applied == nil && f.arity == len(n.args) {
			return n.primop(ev, e, f.primop)
		}
	}
	return n.general(ev, e, fn)
}

func (n *callNode) general(ev *Evaluator, e *env, fn Value) (Value, error) {
	var room [4]Value
	args := room[:0]
	for i := range n.args {
		args = append(args, n.args[i].delay(ev, e))
	}
	return ev.call(n.pos, fn, args)
}

// forcedFirst gives for common builtins the argument that they force before they do anything else,
// counted from 1. It needs no thunk.
var forcedFirst = map[string]int{
	"attrNames": 1, "attrValues": 1, "concatLists": 1, "functionArgs": 1, "head": 1, "length": 1, "listToAttrs": 1,
	"isAttrs": 1, "isBool": 1, "isFunction": 1, "isInt": 1, "isList": 1, "isPath": 1, "isString": 1, "typeOf": 1,
	"removeAttrs": 1, "seq": 1, "stringLength": 1, "tail": 1, "toString": 1,
	"elem": 2, "elemAt": 2, "filter": 2, "map": 2, "mapAttrs": 2, "sort": 2,
}

func (n *callNode) primop(ev *Evaluator, e *env, p *primop) (_ Value, err error) {
	var forced Value
	if p.forcedFirst > 0 {
		if err = ev.Enter(n.pos); err != nil {
			return nil, err
		}
		forced, err = n.args[p.forcedFirst-1].node.eval(ev, e)
		if ev.Leave(); err != nil {
			return nil, err
		}
	}
	args := ev.push(len(n.args))
	for i := range args {
		if args[i] = forced; i != p.forcedFirst-1 {
			args[i] = n.args[i].delay(ev, e)
		}
	}
	return ev.callPrimop(n.pos, p, args)
}

// push makes room for a builtin's arguments. Those of the running builtins stay where they are.
func (ev *Evaluator) push(n int) []Value {
	if ev.top += n; ev.top > len(ev.args) {
		ev.args = make([]Value, 2*ev.top)
	}
	return ev.args[ev.top-n : ev.top : ev.top]
}

// call applies fn, which need not be forced, to at least one argument.
func (ev *Evaluator) call(pos syntax.Pos, fn Value, args []Value) (_ Value, err error) {
	for len(args) > 0 && err == nil {
		switch f := fn.(type) {
		case *Lambda:
			code, e, outer := f.fn, f.env, f.env
			if code.pattern != nil {
				if e, err = ev.bind(pos, f, args[0]); err != nil {
					return nil, ev.adopt(err, code.pos)
				}
				outer = e
			} else {
				e = ev.scopeWith(e, args[0])
			}
			// The closures between curried parameters are never seen, so they are not made.
			for args = args[1:]; len(args) > 0 && code.plainParams > 1; args = args[1:] {
				code, e = code.body.node.(*lambdaNode), ev.scopeWith(e, args[0])
			}
			fn, err = ev.runBody(pos, code, e, outer)
		case *Builtin:
			n := f.Arity()
			if len(args) < n {
				return f.with(args), nil
			}
			all := ev.push(f.arity)
			copy(all[copy(all, f.applied):], args)
			fn, err = ev.callPrimop(pos, f.primop, all)
			args = args[n:]
		case *Thunk:
			fn, err = ev.peek(f)
		default:
			fn, err = ev.callable(pos, fn, args[0])
			args = args[1:]
		}
	}
	return fn, err
}

func (b *Builtin) with(args []Value) *Builtin {
	if len(b.applied)+len(args) == 1 {
		both := &inline[Builtin, [1]Value]{room: [1]Value(args)}
		both.head = Builtin{primop: b.primop, applied: both.room[:]}
		return &both.head
	}
	applied := make([]Value, 0, len(b.applied)+len(args))
	return &Builtin{primop: b.primop, applied: append(append(applied, b.applied...), args...)}
}

// callPrimop runs a builtin on the arguments that were pushed last, and pops them.
func (ev *Evaluator) callPrimop(pos syntax.Pos, p *primop, args []Value) (Value, error) {
	if ev.depth >= MaxDepth || ev.stopped.Load() != nil {
		ev.top -= len(args)
		return nil, ev.tooDeep(pos)
	}
	ev.depth++
	v, err := p.fn(ev, pos, args)
	ev.depth--
	ev.top -= len(args)
	if err != nil {
		return nil, ev.addFrame(err, frame{pos: pos, text: p.name})
	}
	return ev.peek(v)
}

// callable applies something that is not plainly a function: a stand-in for one, or a set with __functor.
func (ev *Evaluator) callable(pos syntax.Pos, fn, arg Value) (Value, error) {
	fn, err := ev.known(fn)
	if err != nil {
		return nil, err
	}
	if IsFunction(fn) {
		return ev.call1(pos, fn, arg)
	}
	functor, err := ev.member(pos, fn, symFunctor)
	if err != nil {
		return nil, err
	}
	if functor == nil {
		fix := "Look for a missing ';' or operator, or for one argument too many."
		if _, isList := fn.(*List); isList {
			fix += " For list[0], write builtins.elemAt list 0."
		}
		return nil, ev.Fail(TypeError, pos, "attempt to call something which is not a function but %s: %s", TypeName(fn), Describe(fn)).about(fn).WithFix("%s", fix)
	}
	if ev.calls >= MaxCallDepth {
		return nil, ev.tooManyCalls(pos)
	}
	ev.calls++
	defer func() { ev.calls-- }()
	return ev.call(pos, functor, []Value{fn, arg})
}

// typeTests are the builtins that ask for a type, by the Type for which they may say true.
var typeTests = map[string]Type{
	"isString": StringType, "isBool": BoolType, "isList": ListType, "isAttrs": SetType,
	"isInt": NumberType, "isFloat": NumberType, "isNull": AnyType, "isFunction": AnyType, "isPath": AnyType,
}

// testType runs a type test. A plain reference answers without its value where its type settles it.
func (ev *Evaluator) testType(pos syntax.Pos, name string, args []Value, test Func) (Value, error) {
	v, err := ev.reduceToLeaf(args[0])
	if err != nil {
		return nil, err
	}
	if u, ok := v.(*Unknown); ok && u.cannotFail() {
		switch t := typeTests[name]; {
		case t == AnyType && (name != "isNull" || u.leaf.NotNull), t != AnyType && u.cannotBe(t):
			return Bool(false), nil
		case t != AnyType && t != NumberType && u.leaf.Type == t && u.leaf.NotNull:
			return Bool(true), nil
		}
	}
	return test(ev, pos, args)
}
