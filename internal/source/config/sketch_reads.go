package config

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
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

// sketchWaiting is what reading a block may give while its declaration waits, or nil if no wait can declare it.
func (s *Scope) sketchWaiting(local addr.Block) eval.Value {
	c, known := s.config, s.blocks[local]
	var waits []*Wait
	if known != nil && known.block != nil && known.block.Wait != nil {
		waits = append(waits, known.block.Wait)
	}
	allOpened := true
	for n := s.nodeOf(local.Kind, local.Type); n != nil; n = n.parent {
		waits, allOpened = append(waits, n.waits...), allOpened && len(n.unopened) == 0
	}
	var forms []eval.Form
	for _, w := range waits {
		templates := w.Templates()
		if templates.Partial {
			return eval.Anything()
		}
		for _, t := range slices.Concat(templates.List, templates.calls) {
			if t.Body.Block.Scope == s && t.Kind == local.Kind && t.Type == local.Type && t.Name.Matches(local.Name) {
				forms = append(forms, c.readingOf(t, s.engineAddress(local))...)
			}
		}
	}
	if len(forms) == 0 && known == nil && len(waits) > 0 && allOpened {
		return nil
	}
	return eval.StandIn(nil, func(d *eval.Draft) { d.Add(forms...) })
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
