package eval

import "firn/internal/nix/syntax"

// Assumer carries an evaluation past late values by assuming things about them, so its results are
// not those of Nix and must never reach a plan as values. It keeps late text in ordinary strings, as
// marks that only it can read, and the evaluator therefore asks it wherever text decides something.
// An evaluator with an Assumer neither looks ahead nor sketches.
type Assumer interface {
	// Text gives the string for an unknown that is coerced.
	Text(u *Unknown) *String
	// Read gives the stop error if the text is partly late.
	Read(text string) error
	// Name hears of a text that is used as a name, and may give the stop error.
	Name(text string) error
	// Absent hears that a set lacks a name, and gives the stop error if it may turn out to have it.
	Absent(set Value, name Symbol) error
	// Lacks reports whether a leaf is taken to have no such member.
	Lacks(l *Leaf, name Symbol) bool
	// Equal compares two values in their outermost forms, or leaves that to the evaluator.
	Equal(a, b Value) (equal, decided bool, err error)
	// Beside hears of the other operand of an operator that stopped, and gives the stop error.
	Beside(on *Unknown, operand Value) error
	// Choose gives the result of a conditional whose condition stopped. site tells it from others.
	// otherwise is nil for an assertion.
	Choose(on *Unknown, site any, then, otherwise func() (Value, error)) (Value, error)
}

// Assume sets the evaluator's Assumer.
func (ev *Evaluator) Assume(a Assumer) { ev.assumer = a }

// StuckOn is the leaf that u is, or that it stopped on. It is nil for a stand-in.
func (u *Unknown) StuckOn() *Leaf { return u.leaf }

// assumeText is the string for a coercion that failed with err.
func (ev *Evaluator) assumeText(err error) (*String, error) {
	if on := StoppedOn(err); on != nil && ev.assumer != nil {
		return ev.assumer.Text(on), nil
	}
	return nil, err
}

// assumeCoerced is assumeText for a value, which may be a leaf whose type has no text.
func (ev *Evaluator) assumeCoerced(pos syntax.Pos, v Value, how Coercion, err error) (*String, error) {
	if StoppedOn(err) != nil && ev.assumer != nil && how&CoerceMore == 0 {
		peeked, _ := ev.peek(v) // it has stopped, so it does not fail
		if u := AsUnknown(peeked); u != nil && u.cannotBe(StringType) && u.cannotBe(SetType) {
			return nil, ev.Fail(TypeError, pos, "cannot coerce %s to a string: it is %s", u.leaf.Source, u.leaf.Type.Noun()).
				WithFix("Convert it with toString or builtins.toJSON.")
		}
	}
	return ev.assumeText(err)
}

// failedBeside is the error of an operator that failed with err, although it has one operand.
func (ev *Evaluator) failedBeside(err error, operand Value) error {
	if on := StoppedOn(err); on != nil && ev.assumer != nil {
		return ev.assumer.Beside(on, operand)
	}
	return err
}

// failedOnLeft is the error of an operator whose left side failed with err, and which would need its right side too.
func (p *pair) failedOnLeft(ev *Evaluator, e *env, err error) error {
	if ev.assumer == nil || StoppedOn(err) == nil {
		return err
	}
	right, failure := p.right.node.eval(ev, e)
	if on := StoppedOn(failure); on != nil {
		right = on
	} else if failure != nil {
		return failure
	}
	return ev.failedBeside(err, right)
}

// assumeBranch is the result of a conditional whose condition failed with err.
func (ev *Evaluator) assumeBranch(err error, e *env, then, otherwise node) (Value, error) {
	on := StoppedOn(err)
	if on == nil || ev.assumer == nil {
		return nil, err
	}
	branch := func(n node) func() (Value, error) {
		if n == nil {
			return nil
		}
		return func() (Value, error) { return n.eval(ev, e) }
	}
	return ev.assumer.Choose(on, then, branch(then), branch(otherwise))
}

// readTexts is called before the whole of some strings decides something.
func (ev *Evaluator) readTexts(texts ...*String) error {
	for i := 0; ev.assumer != nil && i < len(texts); i++ {
		if err := ev.assumer.Read(texts[i].text); err != nil {
			return err
		}
	}
	return nil
}

// missed is called when a set lacks the name that a step of a path gave.
func (ev *Evaluator) missed(set Value, name Symbol) error {
	if ev.assumer == nil {
		return nil
	}
	return ev.assumer.Absent(set, name)
}
