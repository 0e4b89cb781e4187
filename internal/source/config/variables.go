package config

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/vars"

	"github.com/zclconf/go-cty/cty"
)

// Variable is an input variable of the root or of a Nix module.
type Variable struct {
	*vars.Declaration
	Scope *Scope
	// Body is its block, or nil if a *.tf file declares it.
	Body *Instance
	// TypeText is its type as written.
	TypeText string
	// Given is a root variable's value, and Source where it came from.
	Given  cty.Value
	Source string

	// Value is the converted value, and checked is the same behind its validations.
	Value, checked eval.Value
}

// IsGiven reports whether a root variable has a value that is not its default.
func (v *Variable) IsGiven() bool { return v.Source != "" && v.Source != vars.FromDefault }

var variableArguments = []string{"type", "default", "description", "sensitive", "ephemeral", "nullable", "validation", "deprecated", "const"}

// variablesView is the var argument. Validations themselves read it unchecked.
func (s *Scope) variablesView(checked bool) *eval.Namespace {
	ns := namespace(func(_ *eval.Evaluator, name string, _ syntax.Pos) (eval.Value, bool, error) {
		v, err := s.variable(name)
		if v == nil {
			return nil, false, err
		}
		if checked {
			return v.checked, true, nil
		}
		return v.Value, true, nil
	}, s.variableNames)
	ns.Bounded = true
	ns.Missing = func(_ *eval.Evaluator, name string, pos syntax.Pos) error {
		names, _ := s.variableNames()
		return s.config.Errorf(pos, "%s is not declared", s.qualify("var."+name)).
			WithFix("%s", cmp.Or(diag.DidYouMean(name, names), "Declare it: variable."+name+` = { type = "string"; };`))
	}
	return ns
}

func (s *Scope) variableNames() ([]string, error) {
	n := s.nodeOf(addr.Variable, "")
	names, err := n.names()
	if len(n.waits) > 0 {
		err = s.config.Errorf(n.waits[0].Pos, "the names of variables cannot depend on a value that is known after apply")
	}
	for _, d := range s.config.Files.Variables {
		if s.Parent == nil {
			names = union(names, []string{d.Name})
		}
	}
	return names, err
}

// loadVariables declares every variable, and validates those that are wanted.
func (s *Scope) loadVariables() {
	c := s.config
	names, err := s.variableNames()
	c.Report(err)
	if s.Parent != nil {
		s.checkArguments(names)
	}
	for _, name := range names {
		v, err := s.variable(name)
		if v != nil && s.Parent == nil {
			c.Variables = append(c.Variables, v)
		}
		if v != nil && (s.Parent == nil || len(c.targets) == 0) {
			if _, err = c.Ev.Peek(v.checked); err == nil && s.Parent == nil {
				_, err = s.validate(v)
			}
		}
		c.Report(err)
		if v != nil && s.Parent != nil && s.Call.args[name] != nil {
			c.warnIfDeprecated(v.Body, c.Ev.Range(s.Call.args[name][0].pos))
		} else if v != nil && v.IsGiven() {
			c.warnIfDeprecated(v.Body, v.Range)
		}
	}
}

// variable declares one variable, or gives nil. Its value is computed when it is read.
func (s *Scope) variable(name string) (*Variable, error) {
	c := s.config
	if v := s.variables[name]; v != nil {
		return v, nil
	}
	body, err := s.variableBlock(name)
	if err != nil {
		return nil, err
	}
	v := &Variable{Scope: s, Body: body}
	if i := slices.IndexFunc(c.Files.Variables, func(d *vars.Declaration) bool { return d.Name == name }); i >= 0 && s.Parent == nil {
		if v.Declaration = c.Files.Variables[i]; body != nil {
			return nil, c.Errorf(body.Pos, "var.%s is declared both in Nix and in a *.tf file", name).
				WithNote(v.Range, "the other declaration").WithFix("Remove one of them.")
		}
	} else if body == nil {
		return nil, nil
	} else if err := c.declare(v, name); err != nil {
		return nil, err
	}
	pos := syntax.Pos(0)
	if body != nil {
		pos = body.Pos
	}
	if s.Parent == nil {
		// The engine checks a root variable's late validations while it plans, before any change.
		v.Value = lazily(pos, func() (eval.Value, error) { return c.rootValue(v, pos) })
		v.checked = v.Value
	} else {
		v.Value = lazily(pos, func() (eval.Value, error) { return s.argumentValue(v) })
		v.checked = lazily(pos, func() (eval.Value, error) { return s.validate(v) })
		s.Variables = append(s.Variables, v)
	}
	s.variables[name] = v
	return v, nil
}

func (s *Scope) variableBlock(name string) (*Instance, error) {
	c := s.config
	local := addr.Block{Kind: addr.Variable, Name: name}
	sources, err := s.nodeOf(addr.Variable, "").sources(name)
	if err != nil || len(sources) == 0 {
		return nil, err
	}
	var why Decision
	b := &Block{Address: local, Local: local, Scope: s}
	exists, err := c.instantiate(b, definitionsOf(sources), &why)
	if err == nil && why.IsLate() {
		err = c.Errorf(sources[0].pos, "whether %s exists cannot depend on a value that is known after apply", b.Display())
	}
	if err != nil || !exists {
		return nil, err
	}
	return b.Instances[0], nil
}

// declare reads a variable block, except for its default and its validations.
func (c *Config) declare(v *Variable, name string) error {
	pos := v.Body.Pos
	v.Declaration = &vars.Declaration{Name: name, Nullable: true, Range: c.Ev.Range(pos)}
	var attrs []eval.Attr
	for _, argument := range v.Body.Names() {
		if !slices.Contains(variableArguments, argument) {
			return c.Errorf(v.Body.args[argument][0].pos, "a variable has no argument %q", argument).
				WithFix("%s", cmp.Or(diag.DidYouMean(argument, variableArguments), "Its value goes in default."))
		}
		if argument != "default" && argument != "validation" {
			if a, ok := v.Body.Arg(argument); ok {
				attrs = append(attrs, a)
			}
		}
	}
	body := eval.NewAttrs(attrs)
	for _, flag := range []struct {
		name  string
		field *bool
	}{{"sensitive", &v.Sensitive}, {"ephemeral", &v.Ephemeral}, {"nullable", &v.Nullable}, {"const", &v.Const}} {
		if value, set, err := earlyAs[eval.Bool](c, body, flag.name, pos, "a Boolean"); err != nil {
			return err
		} else if set {
			*flag.field = bool(value)
		}
	}
	if text, set, err := earlyAs[*eval.String](c, body, "description", pos, "a string"); err != nil {
		return err
	} else if set {
		v.Description = text.Text()
	}
	if a, ok := body.Get("type"); ok {
		if value, _ := c.Ev.Peek(a.Value); c.propertyOf(value).kind == "option-type" {
			return c.Errorf(a.Pos, "the type of a variable is a string in the engine's language").WithFix(`Write type = "string", or "list(number)", and so on.`)
		}
	}
	text, set, err := earlyAs[*eval.String](c, body, "type", pos, `a string such as "list(string)"`)
	if !set {
		return err
	}
	v.TypeText = text.Text()
	return v.SetType(v.TypeText)
}

func (c *Config) rootValue(v *Variable, pos syntax.Pos) (eval.Value, error) {
	if _, ok := v.Body.argIfAny("default"); ok {
		a, _ := v.Body.Arg("default")
		value, _, err := c.early(attrsOf(a), "default", pos)
		if err != nil {
			return nil, err
		}
		if v.Default, err = c.Converter(nil).ToCty(cmp.Or[eval.Value](value, eval.Null{}), a.Pos); err != nil {
			return nil, err
		}
	}
	if v.Body != nil {
		if err := c.Files.OverrideVariable(v.Declaration); err != nil {
			return nil, err
		}
	}
	var err error
	if v.Given, v.Source, err = c.Variable(v.Declaration); err != nil {
		return nil, err
	}
	if v.IsSecret() || !v.Given.IsWhollyKnown() {
		address := addr.Block{Kind: addr.Variable, Name: v.Name}
		return (&Reference{Block: address, Instance: address.String(), Type: v.Constraint(), Secret: v.IsSecret()}).Leaf(pos, !v.Nullable), nil
	}
	return bridge.FromCty(v.Given, nil), nil
}

// argumentValue evaluates the call's argument for a module's variable, and converts it.
func (s *Scope) argumentValue(v *Variable) (eval.Value, error) {
	c := s.config
	fallback, hasDefault := v.Body.Arg("default")
	a, given := s.argumentOr(v.Name, fallback, hasDefault)
	if !given && !hasDefault {
		return nil, eval.AsFault(eval.Undeclared, c.Errorf(s.Call.Pos, "%s needs a value for its variable %q", s.Path, v.Name).
			WithNote(v.Range, "declared here, without a default").WithFix("Add %s = …; to the call.", v.Name))
	}
	if !given {
		a = fallback
	} else if !v.Nullable && hasDefault {
		a.Value = c.orIfNull(a.Value, fallback.Value, a.Pos)
	}
	declaration := *v.Declaration
	declaration.Range = c.Ev.Range(a.Pos)
	converted, err := converter{Config: c, Declaration: &declaration, scope: s, pos: a.Pos}.convert(a.Value)
	if err == nil && v.Sensitive {
		converted = Sensitive(converted, a.Pos)
	}
	if err == nil && v.Const {
		_, _, err = c.early(attrsOf(attr(v.Name, a.Pos, converted)), v.Name, a.Pos)
	}
	if err != nil {
		return nil, err
	}
	return c.Ev.Peek(converted)
}

func (c *Config) orIfNull(v, fallback eval.Value, pos syntax.Pos) eval.Value {
	return eval.SuspendSketched(pos, []eval.Value{v, fallback}, func(ev *eval.Evaluator) (eval.Value, error) {
		value, err := ev.Peek(v)
		if u, late := value.(*eval.Unknown); late && (u.Leaf() == nil || !u.Leaf().NotNull) {
			value, err = ev.Force(u)
		}
		if value == (eval.Null{}) {
			return ev.Peek(fallback)
		}
		return value, err
	}, func(d *eval.Draft) {
		forms := d.Need(d.Of(v))
		if d.Add(eval.Only(forms, eval.AllKinds&^eval.NullKind)...); len(eval.Only(forms, eval.NullKind)) > 0 {
			d.Branch(d.Of(fallback))
		}
	})
}

// validate gives a variable's value behind its validations.
func (s *Scope) validate(v *Variable) (eval.Value, error) {
	c := s.config
	if v.Body == nil || v.Body.args["validation"] == nil {
		return c.Ev.Peek(v.Value)
	}
	if _, err := c.Ev.Peek(v.Value); err != nil {
		return nil, err
	}
	body := v.Body
	if s.Parent != nil {
		// The module is applied once more with an unchecked var, which its validations must read.
		if s.validator == nil {
			twin := &Scope{config: c, Parent: s.Parent, Call: s.Call, Path: s.Path, Prefix: s.Prefix}
			twin.prepare()
			twin.Args = maps.Clone(s.Args)
			twin.Args["var"], twin.Args["local"], twin.Args["config"] = s.variablesView(false), twin.localsView(), twin.configView()
			twin.Args["tf"] = s.helpers(twin)
			twin.Args["lib"] = c.Lib(twin.Args["tf"])
			if err := twin.collect(s.modules, s.Call.Pos); err != nil {
				return nil, err
			}
			s.validator = twin
		}
		var err error
		if body, err = s.validator.variableBlock(v.Name); err != nil {
			return nil, err
		}
	}
	checked, err := c.guard(v.Value, body, "validation", "invalid value for "+s.qualify("var."+v.Name), func(d *diag.Diagnostic) {
		if a, given := s.Call.argIfAny(v.Name); given {
			d.WithNote(c.Ev.Range(a.Pos), "the value comes from here")
		} else if v.Source != "" {
			d.WithFix("The value comes from %s.", v.Source)
		}
	})
	if err != nil {
		return nil, err
	}
	return c.Ev.Peek(checked)
}
