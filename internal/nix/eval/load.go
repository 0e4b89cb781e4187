package eval

type operand struct{}

func (*operand) delay(*env) Value { return nil }

type hole struct{}

// Term is an unknown restated as operations on leaves.
type Term struct{}

// IsTerm reports whether u is a leaf or a term.
func (u *Unknown) IsTerm() bool { return u.Leaf() != nil }

// Type is what is known of u's type.
func (u *Unknown) Type() Type { return AnyType }

// Leaves is the look-ahead.
func (ev *Evaluator) Leaves(Value, *Knowledge) ([]*Leaf, bool) { return nil, false }

// Import evaluates a file, once.
func (ev *Evaluator) Import(string) (Value, error) { return nil, ev.Errorf(0, "no parser yet") }

// ImportScoped evaluates a file afresh with more variables.
func (ev *Evaluator) ImportScoped(string, map[string]Value) (Value, error) { return ev.Import("") }

// EvalString evaluates source text.
func (ev *Evaluator) EvalString(_, _, _ string, _ map[string]Value) (Value, error) {
	return ev.Import("")
}
