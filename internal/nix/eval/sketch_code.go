package eval

import (
	"slices"
	"strings"

	"firn/internal/nix/syntax"
)

// sketch evaluates v as far as it goes, and sketches the rest.
func (ev *Evaluator) sketch(v Value) *Sketch {
	v, err := ev.peek(v)
	if err != nil {
		return ev.failed(err)
	}
	u, ok := v.(*Unknown)
	if !ok {
		return &Sketch{forms: []Form{KnownForm(v)}}
	}
	if u.sketch != nil {
		return u.sketch
	}
	if !ev.sketcher.afford(1) {
		return anySketch
	}
	u.sketch = anySketch // which is what a value that needs itself sees
	switch {
	case u.standIn != nil:
		u.sketch = ev.draw(u.standIn.draw)
	case u.code != nil:
		u.sketch = ev.draw(func(d *Draft) { d.stuck(u.code.node, u.env) })
	case u.leaf != nil:
		u.sketch = ev.sketchLeaf(u.leaf)
	}
	return u.sketch
}

// piece sketches a part of stuck code.
func (d *Draft) piece(n node, e *env) *Sketch {
	v, err := n.eval(d.ev, e)
	switch {
	case err == nil:
		return d.Of(v)
	case StoppedOn(err) == nil:
		return d.ev.failed(err)
	}
	return d.ev.draw(func(d *Draft) { d.stuck(n, e) })
}

// stuck sketches a node that cannot be evaluated.
func (d *Draft) stuck(n node, e *env) {
	switch n := n.(type) {
	case *varNode, *constNode:
		d.Take(d.piece(n, e))
	case *guardNode:
		d.Take(d.piece(n.body, e))
	case scoped:
		d.Take(d.piece(n.enter(d.ev, e)))
	case *withVarNode:
		d.withVar(n, e)
	case *ifNode:
		d.conditional(n, e)
	case *assertNode:
		if yes, _ := d.test(n.cond, e); yes {
			d.Take(d.piece(n.body, e))
		}
		d.reject(d.ev.Fail(AssertionError, n.pos, "assertion '%.200s' failed", strings.Join(strings.Fields(n.text), " ")))
	case *selectNode:
		d.selection(n, e)
	case *hasAttrNode:
		d.hasPath(n, e)
	case *callNode:
		args := make([]Value, len(n.args))
		for i := range args {
			args[i] = n.args[i].delay(d.ev, e)
		}
		d.apply(n.pos, d.piece(n.fn, e), args)
	case *applyNode:
		d.apply(0, d.Of(e.first), e.slots(n.args + 1)[1:])
	case *goNode:
		d.suspended(n)
	case *dynamicAttrsNode:
		d.dynamicAttrs(n, e)
	case *interpolationNode:
		d.interpolation(n, e)
	case *notNode:
		yes, no := d.test(n.operand, e)
		d.addBool(no, yes)
	case operator:
		d.operator(n, e)
	}
}

func (d *Draft) suspended(n *goNode) {
	if n.draw != nil {
		n.draw(d)
		return
	}
	if _, err := n.eval(d.ev, nil); StoppedOn(err) != nil {
		d.Need(d.Of(StoppedOn(err)))
	}
	d.Take(anySketch)
}

// test needs a condition, and tells whether it may hold and whether it may not.
func (d *Draft) test(cond placed, e *env) (yes, no bool) {
	return Truths(d.expect(cond.pos, d.piece(cond.node, e), BoolKind))
}

// Truths tells whether one of some forms may be true, and whether one may be false.
func Truths(forms []Form) (yes, no bool) {
	for _, f := range Only(forms, BoolKind) {
		yes, no = yes || f.Known != Bool(false), no || f.Known != Bool(true)
	}
	return yes, no
}

func (d *Draft) addBool(yes, no bool) {
	if yes && no {
		d.Add(Form{Kind: BoolKind})
	} else if yes || no {
		d.Add(KnownForm(Bool(yes)))
	}
}

func (d *Draft) conditional(n *ifNode, e *env) {
	switch yes, no := d.test(n.cond, e); {
	case yes && no:
		d.descend(n, e, func(d *Draft) {
			d.Branch(d.piece(n.then, e))
			d.Branch(d.piece(n.otherwise, e))
		})
	case yes:
		d.Take(d.piece(n.then, e))
	case no:
		d.Take(d.piece(n.otherwise, e))
	}
}

// apply sketches a call of each function that fn may be.
func (d *Draft) apply(pos syntax.Pos, fn *Sketch, args []Value) {
	forms := Only(d.Need(fn), callableKinds)
	if len(forms) == 0 && d.failure == nil {
		d.failure = d.ev.misfit(pos, "attempt to call something which is not a function but %s", fn).
			WithFix("Look for a missing ';' or operator, or for one argument too many.")
	}
	for _, f := range forms {
		result := d.ev.draw(func(d *Draft) { d.applyForm(pos, f, args) })
		if len(forms) == 1 {
			d.Take(result)
		} else {
			d.Branch(result)
		}
	}
}

func (d *Draft) applyForm(pos syntax.Pos, f Form, args []Value) {
	var result *Sketch
	switch fn := f.Known.(type) {
	case *Lambda:
		result, args = d.ev.draw(func(d *Draft) { d.enter(pos, fn, args[0]) }).called(pos, fn.fn.name), args[1:]
	case *Builtin:
		n := fn.Arity()
		if len(args) < n {
			d.Add(KnownForm(fn.with(args)))
			return
		}
		all := slices.Concat(fn.applied, args[:n])
		result, args = d.ev.draw(func(d *Draft) { d.builtin(pos, fn.primop, all) }).called(pos, fn.name), args[n:]
	case *Attrs:
		if functor := fn.Find(symFunctor); functor != nil {
			result, args = d.Of(functor.Value), slices.Concat([]Value{fn}, args)
			break
		}
		_, err := d.ev.callable(pos, fn, args[0])
		result, args = d.ev.failed(err), nil
	default:
		result, args = anySketch, nil
	}
	if len(args) == 0 {
		d.Take(result)
	} else {
		d.apply(pos, result, args)
	}
}

// enter sketches the body of a function for one argument.
func (d *Draft) enter(pos syntax.Pos, fn *Lambda, arg Value) {
	e, err := d.ev.bind(pos, fn, arg)
	if StoppedOn(err) != nil {
		forms := d.expect(pos, d.Of(arg), SetKind)
		if len(forms) == 0 {
			return
		}
		e, err = d.ev.bindLate(pos, fn, arg, d.ev.Join(forms))
	}
	if err != nil {
		d.Fail(d.ev.adopt(err, fn.fn.pos))
		return
	}
	d.Take(d.piece(fn.fn.body.node, e))
}

// bindLate is bind for an argument of which only a form is known.
func (ev *Evaluator) bindLate(pos syntax.Pos, fn *Lambda, arg Value, set Form) (*env, error) {
	if known, ok := set.Known.(*Attrs); ok {
		return ev.bind(pos, fn, known)
	}
	formals := fn.fn.pattern.formals
	e := ev.newEnv(fn.env, len(formals)+1)
	*e.slot(len(formals)) = arg
	for i, f := range formals {
		values, mayLack := ev.membersNamed(pos, set, f.name.Value())
		if mayLack && f.fallback != nil {
			values = append(values, f.fallback.delay(ev, e))
		}
		if len(values) == 0 {
			return nil, ev.Fail(TypeError, pos, "%s called without required argument '%s'", fn.fn.title(), f.name)
		}
		*e.slot(i) = Either(values...)
	}
	return e, nil
}
