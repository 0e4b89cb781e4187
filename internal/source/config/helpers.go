package config

import (
	"regexp"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

var functionName = regexp.MustCompile(`^[A-Za-z_][\w-]*(::[A-Za-z_][\w-]*)*$`)

// helpers is the tf argument. Its tf.expr reads variables and locals as the modules of reader do.
func (s *Scope) helpers(reader *Scope) eval.Value {
	c := s.config
	var attrs []eval.Attr
	var names []string
	helper := func(name string, arity int, fn func(pos syntax.Pos, args []eval.Value) (eval.Value, error)) {
		names = append(names, name)
		attrs = append(attrs, attr(name, 0, eval.NewBuiltin("tf."+name, arity, func(_ *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
			return fn(pos, args)
		})))
	}
	for name, tag := range map[string]string{"forEach": forEachTag, "count": countTag} {
		helper(name, 2, func(pos syntax.Pos, args []eval.Value) (eval.Value, error) {
			return attrsOf(attr("_type", pos, eval.NewString(tag)), attr("over", pos, args[0]), attr("body", pos, args[1])), nil
		})
	}
	for _, name := range []string{"sensitive", "nonsensitive"} {
		helper(name, 1, func(pos syntax.Pos, args []eval.Value) (eval.Value, error) {
			return eval.NewLeaf(&eval.Leaf{Source: &Call{Function: name}, Args: []eval.Value{args[0]}, Pos: pos}), nil
		})
	}
	helper("expr", 1, func(pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		code, err := c.code(args[0], pos, "tf.expr")
		if err != nil {
			return nil, err
		}
		return s.expression(code, pos, reader)
	})
	if c.Terranix != nil {
		helper("terranix", 1, func(pos syntax.Pos, args []eval.Value) (eval.Value, error) { return c.Terranix(s, args[0], pos), nil })
	}
	helper("call", 2, c.call)
	helper("static", 1, c.static)
	helper("literal", 1, c.literal)
	set := eval.NewAttrs(attrs)
	return Helpers(set, func(_ *eval.Evaluator, name string, pos syntax.Pos) error {
		problem := c.Errorf(pos, "tf has no helper %q", name)
		if problem.Fix = diag.DidYouMean(name, names); problem.Fix == "" {
			problem.WithFix("For a function of the engine, write tf.call %q [ … ].", name)
		}
		return problem
	})
}

// code is text that the engine will run, so it cannot come from a late value.
func (c *Config) code(v eval.Value, pos syntax.Pos, helper string) (string, error) {
	v, err := c.Ev.Peek(v)
	if err != nil {
		return "", err
	}
	if text, ok := v.(*eval.String); ok {
		return text.Text(), nil
	}
	if _, late := v.(*eval.Unknown); late {
		if c.Ev.IsSketching() && c.Ev.Sketch(v).Failure() != nil {
			return "", c.Ev.Sketch(v).Failure()
		}
		// A name that only waits for its declaration is known in a later round.
		leaves, _ := c.Ev.Leaves(v, nil)
		if len(leaves) > 0 {
			if pending, ok := leaves[0].Source.(*Pending); ok {
				return "", c.stopOn(pending.Name, pending.Wait, pos)
			}
		}
		return "", c.Errorf(pos, "the text given to %s depends on a value that is known after apply", helper).
			WithFix(`Pass late values as arguments: tf.call "function" [ value ].`)
	}
	return "", eval.Mistyped(v, c.Errorf(pos, "%s takes a string, not %s", helper, eval.TypeName(v)))
}

func (c *Config) call(pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := c.code(args[0], pos, "tf.call")
	if err != nil {
		return nil, err
	}
	if !functionName.MatchString(name) && operatorForm(name) == "" {
		return nil, c.Errorf(pos, "%q is not the name of a function", name).WithFix("For a whole expression, use tf.expr.")
	}
	v, err := c.Ev.Force(args[1])
	if err != nil {
		return nil, err
	}
	list, ok := v.(*eval.List)
	if !ok {
		return nil, eval.Mistyped(v, c.Errorf(pos, "tf.call takes its arguments as a list, not %s", eval.TypeName(v)).WithFix("Write tf.call %q [ … ].", name))
	}
	call := functionCall{Config: c, name: name, pos: pos}
	if call.operation, call.args, err = c.operationOf(name, list.Items(), pos); err == nil && call.operation == nil {
		err = c.checkFunction(name, pos)
	}
	if err != nil {
		return nil, err
	}
	return call.value()
}

// literal gives its argument back, and notes that the text in it is meant as text.
func (c *Config) literal(_ syntax.Pos, args []eval.Value) (eval.Value, error) {
	v, err := c.Ev.Peek(args[0])
	whole := &eval.Term{Value: v}
	if u, late := v.(*eval.Unknown); late {
		whole = u.Term()
	}
	seen := map[*eval.Term]bool{nil: true}
	for terms := []*eval.Term{whole}; len(terms) > 0; terms = terms[1:] {
		if t := terms[0]; !seen[t] {
			if text, ok := t.Value.(*eval.String); ok {
				c.NoteLiteral(text.Text())
			}
			seen[t], terms = true, append(terms, t.Args...)
		}
	}
	return v, err
}

// NoteLiteral records that any "${" in a piece of text is meant as text.
func (c *Config) NoteLiteral(text string) {
	if strings.Contains(text, "${") {
		c.literals = append(c.literals, text)
	}
}

// IsLiteral reports whether a piece of text went through tf.literal.
func (c *Config) IsLiteral(text string) bool {
	return slices.ContainsFunc(c.literals, func(literal string) bool { return strings.Contains(literal, text) })
}

// Helpers is a set of functions that gives its own error for a name that it lacks.
func Helpers(set *eval.Attrs, missing func(*eval.Evaluator, string, syntax.Pos) error) *eval.Namespace {
	return &eval.Namespace{
		Bounded: true,
		All:     func(*eval.Evaluator) (eval.Value, error) { return set, nil },
		Member: func(_ *eval.Evaluator, name string, _ syntax.Pos) (eval.Value, bool, error) {
			a, ok := set.Get(name)
			return a.Value, ok, nil
		},
		Missing: missing,
	}
}
