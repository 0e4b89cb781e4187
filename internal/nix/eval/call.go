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
	return ev.call(pos, fn, []Value{arg})
}

// call applies fn, which need not be forced, to at least one argument.
func (ev *Evaluator) call(pos syntax.Pos, fn Value, args []Value) (_ Value, err error) {
	for len(args) > 0 && err == nil {
		switch f := fn.(type) {
		case *Lambda:
			code, e := f.fn, f.env
			if code.pattern != nil {
				if e, err = ev.bind(pos, f, args[0]); err != nil {
					return nil, ev.adopt(err, code.pos)
				}
			} else {
				e = &env{up: e, first: args[0]}
			}
			// The closures between curried parameters are never seen, so they are not made.
			for args = args[1:]; len(args) > 0; args = args[1:] {
				inner, ok := code.body.node.(*lambdaNode)
				if !ok || inner.pattern != nil {
					break
				}
				code, e = inner, &env{up: e, first: args[0]}
			}
			if ev.calls >= MaxCallDepth {
				return nil, ev.tooManyCalls(code.pos)
			}
			ev.calls++
			fn, err = code.body.node.eval(ev, e)
			ev.calls--
			if err != nil {
				return nil, ev.addFrame(err, frame{pos: pos, text: code.name})
			}
		case *Builtin:
			n := f.Arity()
			if len(args) < n {
				return f.with(args), nil
			}
			base := len(ev.args)
			ev.args = append(append(ev.args, f.applied...), args[:n]...)
			fn, err = ev.callPrimop(pos, f.primop, base)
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
	applied := make([]Value, 0, len(b.applied)+len(args))
	return &Builtin{primop: b.primop, applied: append(append(applied, b.applied...), args...)}
}

// callPrimop runs a builtin on the arguments that were pushed from base on, and pops them.
func (ev *Evaluator) callPrimop(pos syntax.Pos, p *primop, base int) (Value, error) {
	if ev.depth >= MaxDepth {
		ev.args = ev.args[:base]
		return nil, ev.tooDeep(pos)
	}
	args := ev.args[base:len(ev.args):len(ev.args)]
	ev.depth++
	v, err := p.fn(ev, pos, args)
	ev.depth--
	ev.args = ev.args[:base]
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
		return nil, ev.Fail(TypeError, pos, "attempt to call something which is not a function but %s: %s", TypeName(fn), Describe(fn)).
			WithFix("Look for a missing ';' or operator, or for one argument too many.")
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
