package config

import (
	"fmt"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"

	"github.com/zclconf/go-cty/cty"
)

// Question is a leaf whose value a shape asked for.
type Question struct {
	// Key is the same for the same question in each evaluation of one run. For a leaf without
	// arguments it is the leaf's own text.
	Key  string
	Leaf *eval.Leaf
	// Fact is the answer that the shape got, and Guessed says that it came from the state.
	Fact    graph.Fact
	Guessed bool

	value eval.Value // Fact in Nix
}

// answer gives a leaf's value for a shape, or nil if no fact has it, and the key of the question.
func (c *Config) answer(l *eval.Leaf) (eval.Value, string, error) {
	if !canBeObserved(l) {
		return nil, "", c.Errorf(l.Pos, "%s is known only to the engine, so it cannot decide a shape", l.Source).
			WithFix("Use tf.forEach or tf.count, whose function gets the key as a Nix value.")
	}
	if r, ok := l.Source.(*Reference); ok && r.Secret {
		return nil, "", c.SecretInShape(l)
	}
	if outline := outlineOf(l); outline != nil && c.isAskedByParts(l, outline) {
		v, key, err := c.answer(outline)
		if err != nil {
			return nil, "", c.SecretInShape(l)
		} else if v == nil || !c.asked[key].Fact.Value.IsWhollyKnown() {
			return nil, key, nil
		}
		return c.byOutline(l, v), key, nil
	}
	q := c.question(l)
	if q.Fact.Secret {
		return nil, "", c.SecretInShape(l)
	}
	if q.value == nil && q.Fact.Value.IsKnown() {
		q.value = bridge.FromCty(q.Fact.Value, q.unknownPart)
	}
	return q.value, q.Key, nil
}

// canBeObserved is false for what has a value only inside one instance of a block.
func canBeObserved(l *eval.Leaf) bool {
	switch source := l.Source.(type) {
	case *Expression:
		return !IsInstanceKey(source)
	case *Reference, *Call, *After, Job:
		return true
	}
	return false
}

// SecretInShape is the error for a shape that asked for a secret.
func (c *Config) SecretInShape(l *eval.Leaf) error {
	detail := "Names, instance keys and the like appear in plans and in addresses."
	if ref, ok := l.Source.(*Reference); ok && ref.Block.Kind == addr.Variable {
		if slices.ContainsFunc(c.Variables, func(v *Variable) bool { return v.Name == ref.Block.Name && v.Encrypted }) {
			detail += "\nIt is a secret because its value comes from a file that sops has encrypted."
		}
	}
	return c.Errorf(l.Pos, "a secret, %s, cannot decide which objects exist", nameOf(l)).
		WithDetail("%s", detail).
		WithFix("If that is safe to show, wrap the part that is needed in tf.nonsensitive.")
}

// question looks a leaf up in the facts, and records that it was asked for.
func (c *Config) question(l *eval.Leaf) *Question {
	id := c.Identify(l)
	key := id.Text
	if l.Key != "" {
		key = l.Source.String()
	} else if !id.IsExact() { // it may be another leaf than the last with this text
		c.timesAsked[key]++
		key = fmt.Sprint(key, "#", c.timesAsked[key])
	}
	if q := c.asked[key]; q != nil {
		return q
	}
	q := &Question{Key: key, Leaf: l, Fact: graph.NoFact}
	if fact, ok := c.Facts[key]; ok {
		q.Fact = fact
	} else if value, ok := c.guess(l); ok {
		q.Fact, q.Guessed = graph.Fact{Value: value}, true
	}
	c.asked[key], c.Questions = q, append(c.Questions, q)
	return q
}

// guess gives the value that a reference has in the state, or that a pure function has for such values.
func (c *Config) guess(l *eval.Leaf) (_ cty.Value, ok bool) {
	if r, isReference := l.Source.(*Reference); isReference && c.Guess != nil {
		fact, ok := c.Guess(c, graph.Reference(*r))
		return fact.Value, ok && !fact.Secret
	} else if code, isCode := l.Source.(*Expression); isCode && code.instancesOf != nil && c.Guess != nil {
		return c.guessOutline(code.instancesOf)
	} else if l.Compute == nil || c.Guess == nil {
		return cty.NilVal, false
	}
	stored := eval.NewKnowledge(func(inner *eval.Leaf) (eval.Value, error) {
		if value, ok := c.guess(inner); ok {
			return bridge.FromCty(value, nil), nil
		}
		return nil, nil
	})
	stored.Quiet = true
	result, err := l.Compute(stored)
	if err != nil || result == nil {
		return cty.NilVal, false
	}
	value, err := c.Converter(stored).ToCty(result, l.Pos)
	return value, err == nil && value.IsWhollyKnown()
}

// unknownPart is the leaf for a part of the answer that is still unknown.
func (q *Question) unknownPart(path cty.Path, ty cty.Type) eval.Value {
	before, after, v := "(", ")", q.Fact.Value
	// Right after an object, the engine takes an index only behind parentheses.
	if r, isReference := q.Leaf.Source.(*Reference); isReference && (r.Attribute != "" || !r.Block.Kind.HasType()) {
		before, after = "", ""
	}
	for _, step := range path {
		var key cty.Value
		switch step := step.(type) {
		case cty.GetAttrStep:
			key = cty.StringVal(step.Name)
		case cty.IndexStep:
			key = step.Key
		}
		if v.Type().IsSetType() {
			before, after, v = "[for element in "+before, after+" : element]", cty.TupleVal(v.AsValueSlice())
		}
		if after += "[" + graph.Format(key) + "]"; v.Type().IsObjectType() {
			v = v.GetAttr(key.AsString())
		} else {
			v = v.Index(key)
		}
	}
	part := &eval.Leaf{Type: bridge.TypeOf(ty), Shape: bridge.ShapeOf(ty), Pos: q.Leaf.Pos}
	if q.Leaf.Key == "" {
		part.Source, part.Args = &Expression{Parts: []string{before, after}}, []eval.Value{eval.NewLeaf(q.Leaf)}
	} else {
		code := before + q.Key + after
		part.Source, part.Key = &Expression{Parts: []string{code}, Reads: ReadBy(q.Leaf)}, "expression "+code
	}
	return eval.NewLeaf(part)
}
