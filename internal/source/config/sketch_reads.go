package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/engine/functions"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
)

// This file sketches what reading a block gives, where its schema alone does not tell.

// relateToArgument ties an attribute to the argument that it comes from, where that tells more than its type.
func (c *Config) relateToArgument(leaf *eval.Leaf, ref *Reference, a *schema.Attribute, body *Instance) {
	argument := func(name string) func() eval.Value {
		return func() eval.Value { return c.appliedArgument(body, name) }
	}
	switch {
	case ref.Block.Kind != addr.Resource:
	case ref.Block.Type == "terraform_data" && ref.Attribute == "output":
		leaf.Repeats = argument("input")
	case a.Computed:
	case a.Type == cty.DynamicPseudoType:
		leaf.Repeats = argument(ref.Attribute)
	case a.Type.IsMapType():
		leaf.Configured = argument(ref.Attribute)
	}
}

// writtenInstances stands for the instances of a block of a *.tf file, or is nil if it has no schema.
func (c *Config) writtenInstances(address addr.Block, counted bool) eval.Value {
	described, _ := c.SchemaAt(address) // its own block reports a mistake
	if described == nil {
		return nil
	}
	all := cty.Map(described.ImpliedType())
	if counted {
		all = cty.List(all.ElementType())
	}
	return eval.OneOf(eval.ShapeForms(bridge.ShapeOf(all), nil)...)
}

// appliedArgument is the value of an argument, or nil if the object may keep an older one.
func (c *Config) appliedArgument(body *Instance, name string) eval.Value {
	if a, ok := body.Arg("lifecycle"); ok {
		lifecycle, known := c.Ev.Sketch(a.Value).Known().(*eval.Attrs)
		if !known || lifecycle.Find(eval.Intern("ignore_changes")) != nil {
			return nil
		}
	}
	a, _ := body.Arg(name)
	return a.Value
}

// valueOfCode stands for any value of code in the engine's language, or is nil if nothing is known of that.
func valueOfCode(code hcl.Expression) eval.Value {
	ty := functions.TypeOf(code)
	if ty == cty.DynamicPseudoType {
		return nil
	}
	return eval.OneOf(eval.ShapeForms(bridge.ShapeOf(ty), nil)...)
}

// awaited lists the templates of a kind and type that the waits at a node and above may declare, and those of
// more waits. It is not complete if they may declare others too.
func (n *node) awaited(more ...*Wait) (list []*Template, complete bool) {
	waits := more
	for above := n; above != nil; above = above.parent {
		if waits = append(waits, above.waits...); len(above.unopened) > 0 {
			return nil, false
		}
	}
	for _, w := range waits {
		templates := w.Templates()
		if templates.Partial {
			return nil, false
		}
		for _, t := range slices.Concat(templates.List, templates.calls) {
			if t.Body.Block.Scope == n.scope && t.Kind == n.pattern.Kind && t.Type == n.pattern.Type {
				list = append(list, t)
			}
		}
	}
	return list, true
}

// sketchType is what resource.TYPE and its like may give while a wait may declare the type. It is nil if none can.
func (s *Scope) sketchType(kind addr.Kind, typeName eval.Pieces) eval.Value {
	if len(typeName) > 1 {
		return eval.Anything()
	}
	n := s.nodeOf(kind, typeName[0])
	if _ = n.open(false); n.waiting() == nil {
		return eval.Anything()
	} else if templates, complete := n.awaited(); complete && len(templates) == 0 {
		return nil
	}
	return s.blocksView(kind, typeName[0])
}

// sketchMember is what reading a block may give while its name is late or its declaration waits. It is
// nil if there can be no such block.
func (s *Scope) sketchMember(kind addr.Kind, typeName string, name eval.Pieces) eval.Value {
	c, n := s.config, s.nodeOf(kind, typeName)
	defined := slices.DeleteFunc([]string{name[0]}, func(name string) bool { return len(n.members[name]) == 0 })
	if len(name) > 1 {
		if len(n.members) > maxKeys || len(c.targets) > 0 || slices.ContainsFunc(s.writtenOfType(kind, typeName), name.Matches) {
			return eval.Anything()
		}
		defined = slices.DeleteFunc(slices.Sorted(maps.Keys(n.members)), func(other string) bool { return !name.Matches(other) })
	}
	var values []eval.Value
	var waits []*Wait
	for _, name := range defined {
		local := addr.Block{Kind: kind, Type: typeName, Name: name}
		if known := s.blocks[local]; known != nil && known.block != nil && known.block.Wait != nil {
			waits = append(waits, known.block.Wait)
		} else if v, err := s.read(local, 0); v != nil && err == nil {
			values = append(values, v)
		} else {
			return eval.Anything()
		}
	}
	templates, complete := n.awaited(waits...)
	for _, t := range templates {
		if t.Name.Overlaps(name) {
			values = append(values, eval.OneOf(c.readingOf(t, s.engineAddress(addr.Block{Kind: kind, Type: typeName, Name: starred(name)}))...))
		}
	}
	switch {
	case !complete || len(values) == 0 && (len(defined) > 0 || n.waiting() == nil):
		return eval.Anything()
	case len(values) == 0:
		return nil
	}
	// The look-ahead must not take what it may be for what it reads.
	return eval.StandIn(nil, func(d *eval.Draft) { d.Add(d.Of(eval.Either(values...)).Forms()...) })
}

// readingOf gives the forms of the value of a block that a template declares.
func (c *Config) readingOf(t *Template, address addr.Block) []eval.Form {
	instance := address.String()
	if t.Repeat != Single {
		instance += "[*]"
	}
	var object eval.Value
	switch {
	case t.Open || t.Body.args["for_each"] != nil || t.Body.args["count"] != nil:
	case t.Body.child != nil:
		object = t.Body.outputsView()
	case t.Kind == addr.Module:
		object = c.outputsOfSource(t, address, instance)
	case t.Provider != "":
		object = c.object(address, instance, t.Body.Block.Schema, t.Body)
	}
	each := eval.Part{Value: object, Count: eval.Many}
	switch {
	case object == nil:
		return eval.FormsOf(eval.AllKinds)
	case t.Repeat == Single:
		return []eval.Form{eval.KnownForm(object), eval.KnownForm(eval.Null{})}
	case t.Repeat == Count:
		return []eval.Form{eval.ListForm([]eval.Part{each})}
	}
	each.Name = eval.OneOf(eval.FormsOf(eval.StringKind)...)
	return []eval.Form{eval.SetForm(attrsOf(), []eval.Part{each})}
}

// outputsOfSource is an instance of the engine module that a template calls, or nil unless that is in a local folder.
func (c *Config) outputsOfSource(t *Template, address addr.Block, instance string) eval.Value {
	a, _ := t.Body.Arg("source")
	source, known := c.Ev.Sketch(a.Value).Known().(*eval.String)
	if !known || c.LocalModule == nil {
		return nil
	}
	module := c.LocalModule(source.Text())
	if module == nil {
		return nil
	}
	return c.object(address, instance, func() (*schema.Block, error) { return module.schema(), nil }, nil)
}
