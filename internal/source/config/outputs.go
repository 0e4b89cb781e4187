package config

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
)

var outputArguments = []string{"value", "description", "sensitive", "ephemeral", "precondition", "depends_on", "deprecated"}

// outputValue is the value of a Nix module's output, as its caller sees it.
func (c *Config) outputValue(output *Instance) (eval.Value, error) {
	for _, name := range output.Names() {
		if !slices.Contains(outputArguments, name) {
			return nil, c.Errorf(output.args[name][0].pos, "the output of a Nix module has no argument %q", name).
				WithFix("%s", cmp.Or(diag.DidYouMean(name, outputArguments), "Remove it."))
		}
	}
	a, ok := output.Arg("value")
	if !ok {
		return nil, c.Errorf(output.Pos, "%s has no value", output.Display()).WithFix("Write output.%s.value = …;", output.Block.Local.Name)
	}
	if c.Output != nil {
		if given, ok := c.Output(output.Block.Scope.Path, output.Block.Local.Name); ok {
			a.Value = bridge.FromCty(given, nil)
		}
	}
	v, err := c.guard(a.Value, output, "precondition", "the value of "+output.Display()+" is not valid", nil)
	if err != nil {
		return nil, err
	}
	if sensitive, _, err := earlyAs[eval.Bool](c, output.Body(), "sensitive", output.Pos, "a Boolean"); err != nil {
		return nil, err
	} else if sensitive {
		v = Sensitive(v, a.Pos)
	}
	if v, err = c.Ev.Peek(v); err != nil {
		return nil, err
	}
	if dependencies, ok := output.Arg("depends_on"); ok {
		v = after(v, output, dependencies)
	}
	if c.outputs == nil {
		c.outputs = map[eval.Value]bool{}
	}
	c.outputs[v] = true
	return v, nil
}

// IsOutput reports whether a value, in its outermost form, is what some output of a Nix module gave.
func (c *Config) IsOutput(v eval.Value) bool { return c.outputs[v] }

// After is the source of a leaf that is its one argument, and that makes its reader depend on further objects.
type After struct {
	Output       *Instance
	Dependencies eval.Attr
}

func (a *After) String() string { return a.Output.Display() }

// Sketch says that it fails if its value does.
func (a *After) Sketch(d *eval.Draft, l *eval.Leaf) {
	d.NeedAll(l.Args[0])
	d.Add(l.Forms()...)
}

// after is an output's value behind its depends_on. Only a late value can carry a dependency.
func after(v eval.Value, output *Instance, dependencies eval.Attr) eval.Value {
	if dependencies.Value == (eval.Null{}) {
		return v
	}
	leaf := &eval.Leaf{Source: &After{Output: output, Dependencies: dependencies}, Args: []eval.Value{v}, Pos: dependencies.Pos}
	if u := eval.AsUnknown(v); u != nil && u.Type() == eval.StringType {
		leaf.Type = eval.StringType
	} else if _, isString := v.(*eval.String); isString {
		leaf.Type, leaf.NotNull = eval.StringType, true
	}
	return eval.NewLeaf(leaf)
}

// warnIfDeprecated warns at a place that uses a variable or an output, if its block says deprecated.
func (c *Config) warnIfDeprecated(block *Instance, at diag.Range) {
	if _, set := block.argIfAny("deprecated"); !set || c.Ev.IsSketching() {
		return
	}
	a, _ := block.Arg("deprecated")
	text, set, err := earlyAs[*eval.String](c, attrsOf(a), "deprecated", block.Pos, "a string")
	if c.Report(err); set {
		c.Report(diag.Warnf(at, "%s is deprecated", block.Display()).WithDetail("%s", text.Text()))
	}
}

// OutputOf is an output of one of the scope's calls, or nil if that calls no Nix module.
func (s *Scope) OutputOf(call addr.Step, name string, pos syntax.Pos) eval.Value {
	b, _ := s.block(addr.Block{Kind: addr.Module, Name: call.Name}) // loading reports a mistake
	if b == nil || !b.IsNixCall {
		return nil
	}
	return lazily(pos, func() (eval.Value, error) {
		i := slices.IndexFunc(b.Instances, func(i *Instance) bool { return sameKey(i.Key, call.Key) })
		switch {
		case b.Wait != nil:
			return nil, s.config.stopOn(b.Display(), b.Wait, pos)
		case b.Disabled:
			return eval.Null{}, nil
		case i < 0:
			return nil, s.config.Errorf(pos, "%s is not declared", s.qualify("module."+call.String())).WithFix("Name one of the call's instances.")
		}
		v, err := s.config.Ev.Select(pos, b.Instances[i].outputsView(), eval.Intern(name))
		if err != nil {
			return nil, err
		}
		return s.config.Ev.Peek(v)
	})
}
