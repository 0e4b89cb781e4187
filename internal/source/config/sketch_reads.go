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

// repeatedBy names the argument whose value an attribute without a type has, or gives "".
func repeatedBy(block addr.Block, name string, a *schema.Attribute) string {
	switch {
	case a.Type != cty.DynamicPseudoType || block.Kind != addr.Resource:
		return ""
	case block.Type == "terraform_data" && name == "output":
		return "input"
	case !a.Computed:
		return name
	}
	return ""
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

// sketchMember is what reading a block may give while its name is late or its declaration waits. It is
// nil if there can be no such block.
func (s *Scope) sketchMember(kind addr.Kind, typeName string, name eval.Pieces) eval.Value {
	c, node := s.config, s.nodeOf(kind, typeName)
	var waits []*Wait
	allOpened := true
	for n := node; n != nil; n = n.parent {
		waits, allOpened = append(waits, n.waits...), allOpened && len(n.unopened) == 0
	}
	names := []string{name[0]}
	if len(name) > 1 {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(node.members)), func(other string) bool { return !name.Matches(other) })
		if len(names) > maxKeys || len(c.targets) > 0 || slices.ContainsFunc(s.writtenOfType(kind, typeName), name.Matches) {
			return eval.Anything()
		}
	}
	var values []eval.Value
	defined := false
	for _, name := range names {
		known := s.blocks[addr.Block{Kind: kind, Type: typeName, Name: name}]
		switch defined = defined || len(node.members[name]) > 0; {
		case len(node.members[name]) == 0:
		case known != nil && known.block != nil && known.block.Wait != nil:
			waits = append(waits, known.block.Wait)
		default:
			v, err := s.read(addr.Block{Kind: kind, Type: typeName, Name: name}, 0)
			if v == nil || err != nil {
				return eval.Anything()
			}
			values = append(values, v)
		}
	}
	for _, w := range waits {
		templates := w.Templates()
		if templates.Partial {
			return eval.Anything()
		}
		for _, t := range slices.Concat(templates.List, templates.calls) {
			if t.Body.Block.Scope == s && t.Kind == kind && t.Type == typeName && t.Name.Overlaps(name) {
				values = append(values, eval.OneOf(c.readingOf(t, s.engineAddress(addr.Block{Kind: kind, Type: typeName, Name: starred(name)}))...))
			}
		}
	}
	switch {
	case !allOpened || len(values) == 0 && (defined || len(waits) == 0):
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
