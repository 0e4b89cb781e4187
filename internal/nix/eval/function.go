package eval

import (
	"slices"

	"firn/internal/nix/syntax"
)

// Lambda is a function written in Nix, with its scope.
type Lambda struct {
	fn  *lambdaNode
	env *env
}

// lambdaNode is a function's code. With a pattern, the slots are the formals in symbol order and
// then the whole argument.
type lambdaNode struct {
	body    code
	pattern *pattern // nil for a plain parameter
	param   string   // the parameter, or the name after @
	name    string   // of the binding that holds it, for traces
	pos     syntax.Pos
	// plainParams counts the parameters without a pattern that follow directly, as in a: b: c: ….
	plainParams int
}

type pattern struct {
	formals  []formal // by symbol
	ellipsis bool
}

type formal struct {
	name     Symbol
	pos      syntax.Pos
	fallback *operand // nil if the argument is required
}

func (n *lambdaNode) eval(ev *Evaluator, e *env) (Value, error) {
	ev.captured = true
	return ev.newLambda(n, e), nil
}

func (n *lambdaNode) slots() int {
	if n.pattern == nil {
		return 1
	}
	if n.param == "" {
		return len(n.pattern.formals)
	}
	return len(n.pattern.formals) + 1
}

// Pos is where the function is written.
func (l *Lambda) Pos() syntax.Pos { return l.fn.pos }

// Param is the name of the plain parameter, or of the whole argument of a pattern, if it has one.
func (l *Lambda) Param() string { return l.fn.param }

// Formals gives the names in the function's pattern, sorted.
func (l *Lambda) Formals() (names []string, ellipsis, isPattern bool) {
	p := l.fn.pattern
	if p == nil {
		return nil, false, false
	}
	return l.FunctionArgs().Names(), p.ellipsis, true
}

// TakesAnyMember is false for a function whose pattern has no ellipsis.
func (l *Lambda) TakesAnyMember() bool { return l.fn.pattern == nil || l.fn.pattern.ellipsis }

// FunctionArgs tells for each formal whether it has a default, as builtins.functionArgs does.
func (l *Lambda) FunctionArgs() *Attrs {
	if l.fn.pattern == nil {
		return emptyAttrs
	}
	result := &Attrs{attrs: make([]Attr, len(l.fn.pattern.formals))}
	for i, f := range l.fn.pattern.formals {
		result.attrs[i] = Attr{Name: f.name, Pos: f.pos, Value: Bool(f.fallback != nil)}
	}
	return result
}

// bind makes the scope of a call.
func (ev *Evaluator) bind(pos syntax.Pos, l *Lambda, arg Value) (*env, error) {
	p := l.fn.pattern
	if p == nil {
		return ev.scopeWith(l.env, arg), nil
	}
	given, err := ev.patternArgument(pos, p, arg)
	if err != nil {
		return nil, err
	}
	e := ev.newEnv(l.env, l.fn.slots())
	if l.fn.param != "" {
		*e.slot(len(p.formals)) = arg
	}
	rest, used := given.Unordered(), 0
	for i := range p.formals {
		f := &p.formals[i]
		if len(rest) > 0 && rest[0].Name < f.name {
			rest = rest[searchAttrs(rest, f.name):]
		}
		switch {
		case len(rest) > 0 && rest[0].Name == f.name:
			*e.slot(i), rest = rest[0].Value, rest[1:]
			used++
		case f.fallback != nil:
			*e.slot(i) = f.fallback.delay(ev, e)
		default:
			return nil, ev.Fail(TypeError, pos, "%s called without required argument '%s'", l.fn.title(), f.name)
		}
	}
	if !p.ellipsis && used < given.Len() {
		return nil, ev.unexpectedArgument(pos, l, given)
	}
	return e, nil
}

// patternArgument is the set that a pattern takes apart. Of a namespace it fetches only what it needs.
func (ev *Evaluator) patternArgument(pos syntax.Pos, p *pattern, arg Value) (*Attrs, error) {
	if attrs, ok := settled(arg).(*Attrs); ok {
		return attrs, nil
	}
	set, err := ev.known(arg)
	if err != nil {
		return nil, err
	}
	if _, ok := set.(*Namespace); !ok || !p.ellipsis {
		return ev.ForceAttrs(pos, set)
	}
	var attrs []Attr
	for _, f := range p.formals {
		v, err := ev.member(f.pos, set, f.name)
		if err != nil {
			return nil, err
		}
		if v != nil {
			attrs = append(attrs, Attr{Name: f.name, Value: v})
		}
	}
	return NewAttrs(attrs), nil
}

func (n *lambdaNode) title() string {
	if n.name == "" {
		return "function 'anonymous lambda'"
	}
	return "function '" + n.name + "'"
}

func (ev *Evaluator) unexpectedArgument(pos syntax.Pos, l *Lambda, given *Attrs) error {
	formals := l.FunctionArgs()
	extra := slices.DeleteFunc(given.Sorted(), func(a Attr) bool { return formals.Find(a.Name) != nil })[0].Name.String()
	err := ev.Fail(TypeError, pos, "%s called with unexpected argument '%s'", l.fn.title(), extra)
	err.typo, err.suggest = extra, formals.Names
	return err
}

// Func is the Go side of a builtin. Its arguments are not forced, and its result need not be.
type Func = func(ev *Evaluator, pos syntax.Pos, args []Value) (Value, error)

// Builtin is a function written in Go, with the arguments that it has been given so far.
type Builtin struct {
	*primop
	applied []Value
}

type primop struct {
	name        string
	arity       int
	fn          Func
	forcedFirst int
	fromHost    bool // it may make leaves of its own
}

// NewBuiltin makes a function of the host's, which may return leaves and namespaces. The look-ahead
// is incomplete where such a function stops.
func NewBuiltin(name string, arity int, fn Func) *Builtin {
	own := func(ev *Evaluator, pos syntax.Pos, args []Value) (Value, error) {
		return fn(ev, pos, slices.Clone(args))
	}
	return &Builtin{primop: &primop{name: name, arity: arity, fn: own, fromHost: true}}
}

// NewPrimop makes a function of the language, whose result comes from its arguments and closed
// files alone. fn must not keep the args slice, which is reused. The look-ahead and terms know
// Nix's builtins by their names, so another function must not take one of those.
func NewPrimop(name string, arity int, fn Func) *Builtin {
	p := &primop{name: name, arity: arity, fn: fn, forcedFirst: forcedFirst[name]}
	if _, ok := typeTests[name]; ok {
		p.fn = func(ev *Evaluator, pos syntax.Pos, args []Value) (Value, error) {
			return ev.testType(pos, name, args, fn)
		}
	}
	return &Builtin{primop: p}
}

// Name is the builtin's name.
func (b *Builtin) Name() string { return b.name }

// Arity is the number of arguments that the builtin still needs.
func (b *Builtin) Arity() int { return b.arity - len(b.applied) }
