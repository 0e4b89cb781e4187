package config

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
)

// applyPerResource adds to each body of a resource what the perResource of its scope, and of the
// scopes around it, give. They add arguments only: they never decide whether the block exists.
func (c *Config) applyPerResource(b *Block, why *Decision) error {
	if b.Address.Kind != addr.Resource {
		return nil
	}
	added := map[string][]definition{}
	for s := b.Scope; s != nil; s = s.Parent {
		if len(s.root.unopened) > 0 && s.loadedEarly == nil {
			s.loadedEarly, s.rulesSeen = b, len(s.root.members["perResource"])
		}
		rules, err := s.rule("perResource")
		if err != nil {
			return err
		}
		for _, rule := range rules {
			if err := c.addRule(b, rule, added, why); err != nil {
				return eval.Within(err, rule.pos)
			}
		}
	}
	if len(added) == 0 {
		return nil
	}
	for _, instance := range append(slices.Clip(b.Instances), b.Sample) {
		if instance == nil {
			continue
		}
		instance.body = nil
		for name, defs := range added {
			instance.args[name] = slices.Concat(instance.args[name], defs)
		}
	}
	if added["provider"] != nil && len(why.Missing) == 0 {
		return c.readMeta(b, why)
	}
	return nil
}

func (c *Config) addRule(b *Block, rule definition, added map[string][]definition, why *Decision) error {
	described, _ := b.Schema() // loading the block's body reports an unknown type
	if described == nil && !c.Untyped || rule.value == (eval.Null{}) {
		return nil // firn evaluates again once the provider is installed
	}
	function, err := c.Ev.Peek(rule.value)
	if _, late := function.(*eval.Unknown); late {
		return c.Errorf(rule.pos, "perResource cannot be a late value").WithFix("Put the late part inside its function, or in lib.mkIf.")
	} else if err != nil {
		return err
	} else if _, err := c.Ev.ForceFunction(rule.pos, function); err != nil {
		return c.Errorf(rule.pos, "perResource must be a function, not %s", eval.TypeName(function)).
			WithFix("Write perResource = { type, name, arguments, ... }: { … };")
	}
	d := define(c.Ev.Apply(function, c.ruleArgument(b, described, function, rule.pos)), rule.pos)
	d.guards = rule.guards
	sets, err := c.openRule(d, why, Depth{})
	for _, set := range sets {
		for _, a := range set.value.(*eval.Attrs).Sorted() {
			member := c.member(set, a)
			// A priority on the whole result is that of each argument, so that it cannot drop the block's others.
			member.priority = set.priority
			added[a.Name.String()] = append(added[a.Name.String()], member)
		}
	}
	return err
}

// openRule gives the sets inside a result of perResource. Late conditions stay open, but late names are a shape.
func (c *Config) openRule(d definition, why *Decision, depth Depth) (sets []definition, err error) {
	left, err := c.symbolic().flatten(nil, d, depth)
	for i := 0; err == nil && i < len(left); i++ {
		d := left[i]
		var inner []definition
		_, late := d.value.(*eval.Unknown)
		switch _, isSet := d.value.(*eval.Attrs); {
		case late:
			if d.value, err = c.Decide(d.value, why); err != nil || len(why.Missing) > 0 {
				continue
			}
			fallthrough
		case d.unopened:
			d.opaque, d.unopened = false, false
			inner, err = c.openRule(d, why, depth.Next())
		case d.opaque: // it fails, or its wrapper is late: both count only if its conditions hold
			d.opaque = false
			if inner, err = c.deciding(why).flatten(nil, d, depth.Next()); err == nil && len(why.Missing) == 0 {
				left = append(left, slices.DeleteFunc(inner, func(d definition) bool { return d.opaque })...)
			}
			continue
		case isSet && !c.propertyOf(d.value).repeats():
			inner = []definition{d}
		case d.value != (eval.Null{}):
			err = c.Errorf(d.pos, "perResource must give a set of arguments, not %s", eval.TypeName(d.value))
		}
		sets = append(sets, inner...)
	}
	return sets, err
}

// ruleArgument is what a perResource function gets.
func (c *Config) ruleArgument(b *Block, described *schema.Block, function eval.Value, pos syntax.Pos) eval.Value {
	attrs := []eval.Attr{
		attr("type", 0, eval.NewString(b.Local.Type)),
		attr("name", 0, b.text(b.Local.Name)),
		attr("address", 0, b.text(b.Display())),
		attr("arguments", 0, lazily(pos, func() (eval.Value, error) {
			if described == nil {
				return nil, c.Errorf(pos, "perResource needs the schema of %s, whose provider is not installed", b.Local.Type).WithFix("Run firn init.")
			}
			return c.argumentsOf(described), nil
		})),
	}
	return ArgumentFor(function, eval.NewAttrs(attrs))
}

// ArgumentFor is what a rule's function gets of all that is offered. One without an ellipsis gets only what it names.
func ArgumentFor(function eval.Value, offered *eval.Attrs) *eval.Attrs {
	if f, ok := function.(*eval.Lambda); ok && !f.TakesAnyMember() {
		formals, _, _ := f.Formals()
		return eval.NewAttrs(slices.DeleteFunc(slices.Clone(offered.Unordered()), func(a eval.Attr) bool { return !slices.Contains(formals, a.Name.String()) }))
	}
	return offered
}

// argumentsOf describes what a body may set, for Nix code.
func (c *Config) argumentsOf(described *schema.Block) eval.Value {
	if known := c.described[described]; known != nil {
		return known
	}
	var attrs []eval.Attr
	describe := func(name, ty string, required bool, more ...eval.Attr) {
		attrs = append(attrs, attr(name, 0, attrsOf(append(more, attr("type", 0, eval.NewString(ty)), attr("required", 0, eval.Bool(required)))...)))
	}
	for _, name := range slices.Sorted(maps.Keys(described.Attributes)) {
		if a := described.Attributes[name]; !a.ReadOnly() {
			describe(name, typeexpr.TypeString(a.Type), a.Required)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(described.Blocks)) {
		nested := described.Blocks[name]
		describe(name, "block", nested.MinItems > 0, attr("arguments", 0, lazily(0, func() (eval.Value, error) { return c.argumentsOf(nested.Block), nil })))
	}
	if c.described == nil {
		c.described = map[*schema.Block]eval.Value{}
	}
	c.described[described] = eval.NewAttrs(attrs)
	return c.described[described]
}

// checkPerResource refuses a perResource that came to light only after a resource had been read.
func (s *Scope) checkPerResource() error {
	c, all := s.config, s.root.members["perResource"]
	if rules, _ := s.rule("perResource"); s.loadedEarly == nil || len(all) == s.rulesSeen || len(rules) == 0 {
		return nil
	}
	return diag.Errorf(c.Ev.Range(all[s.rulesSeen].pos), "this perResource cannot apply to %s, which its own module has to read first", s.loadedEarly.Display()).
		WithFix("Move it to a module whose keys do not depend on the configuration.")
}
