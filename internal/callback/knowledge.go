package callback

import (
	"fmt"
	"maps"
	"slices"

	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// knowledge gives Nix code the values that the engine passed, and remembers what was computed from them.
type knowledge struct {
	*eval.Knowledge
	table *Table
	// current is the computation that is running, or ran last.
	current *lower.Computation
	inputs  map[string]passed // by their identities

	wanted []*job
	// askedSecret says that a secret was read. readSecret also counts what may turn out to be one.
	askedSecret, readSecret bool
	readNamedFile           bool
}

// passed is one input, as the engine sent it: [VALUE, IS_SENSITIVE], or [] if computing it failed.
type passed struct {
	pair   cty.Value
	secret bool // by declaration
}

func (t *Table) newKnowledge(c *lower.Computation, args []cty.Value) *knowledge {
	inputs := make(map[string]passed, len(args))
	for i, input := range c.Inputs {
		inputs[input.Identity] = passed{args[i], input.Secret}
	}
	return t.knowledgeOf(c, inputs)
}

func (t *Table) knowledgeOf(c *lower.Computation, inputs map[string]passed) *knowledge {
	k := &knowledge{table: t, current: c, inputs: inputs, readSecret: c.Secret}
	values := map[string]eval.Value{}
	k.Knowledge = eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) { return k.lookup(l, values) })
	k.Redact = func() bool { return k.readSecret }
	return k
}

// signature is equal for two knowledges that give the same answers if their inputs have the same values.
func (k *knowledge) signature() string {
	c := k.current
	if len(c.Decided) > 0 {
		return "only " + c.Key
	}
	return fmt.Sprintf("%v %v %q", c.Secret, k.table.dispensable(c), slices.Sorted(maps.Keys(k.inputs)))
}

func (k *knowledge) hasInputsOf(other *knowledge) bool {
	return maps.EqualFunc(k.inputs, other.inputs, func(a, b passed) bool { return a.secret == b.secret && a.pair.RawEquals(b.pair) })
}

func (k *knowledge) compute(c *lower.Computation) (cty.Value, error) {
	k.current, k.table.host.computing = c, k
	defer func() { k.table.host.computing = nil }()
	result, err := k.convert(c.Value)
	if err == nil && c.Finish != nil {
		return c.Finish(result)
	}
	return result, err
}

func (k *knowledge) convert(v eval.Value) (cty.Value, error) {
	return k.table.config.Converter(k.Knowledge).ToCty(v, k.current.Pos)
}

// notYet is a part of an input that the engine does not know yet.
type notYet struct{}

func (notYet) String() string { return "known after apply" }

// lookup gives a leaf's value, or nil if it is unknown. values holds the inputs that are in Nix already.
func (k *knowledge) lookup(l *eval.Leaf, values map[string]eval.Value) (eval.Value, error) {
	c := k.table.config
	if _, unknown := l.Source.(notYet); unknown {
		return nil, nil
	} else if job, isJob := l.Source.(config.Job); isJob {
		return k.jobResult(job, l)
	}
	id := c.Identify(l).Text
	input, given := k.inputs[id]
	switch {
	case k.current.Decided[id] != nil:
		return k.current.Decided[id], nil
	case !given && l.Compute != nil:
		return l.Compute(k.Knowledge)
	case !given:
		return nil, k.miss(l)
	case input.pair.IsKnown() && input.pair.LengthInt() == 0:
		return nil, safeError{c.Errorf(l.Pos, "the engine cannot compute %s", l.Source).WithFix("Check its arguments; firn console shows the engine's own error.")}
	}
	value, sensitive := cty.DynamicVal, cty.DynamicVal
	if input.pair.IsKnown() {
		value, sensitive = input.pair.Index(cty.Zero), input.pair.Index(cty.NumberIntVal(1))
	}
	k.askedSecret = k.askedSecret || input.secret || sensitive.RawEquals(cty.True)
	k.readSecret = k.readSecret || k.askedSecret || value.IsKnown() && !sensitive.IsKnown()
	if values[id] == nil && value.IsKnown() {
		values[id] = bridge.FromCty(value, func(cty.Path, cty.Type) eval.Value { return eval.NewLeaf(&eval.Leaf{Source: notYet{}, Key: "not yet"}) })
	}
	return values[id], nil
}

// miss handles a leaf that the look-ahead did not foresee. The call fails, and the next plan passes the leaf.
func (k *knowledge) miss(l *eval.Leaf) error {
	t, key := k.table, k.current.Key
	if l.Key == "" || k.readSecret { // a leaf that a secret chose would give the secret away
		return safeError{t.config.Errorf(k.current.Pos, "this value reads a late value that firn could not foresee").
			WithFix("Bind each reference and tf.call that it uses with let, outside any function.")}
	}
	if !slices.ContainsFunc(t.missed[key], func(other *eval.Leaf) bool { return other.Key == l.Key }) {
		t.missed[key] = append(t.missed[key], l)
	}
	return safeError{t.config.Errorf(l.Pos, "%s was read here without having been foreseen", l.Source).WithFix("Run the command again.")}
}
