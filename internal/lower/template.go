package lower

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
)

var timesOf = map[eval.Count]graph.Times{eval.One: graph.Once, eval.Optional: graph.Optional, eval.Many: graph.AnyNumber}

// addTemplates gives the waits their templates, and lists the definitions that vary.
func (a assembler) addTemplates(g *graph.Graph) {
	c := a.config
	waits := c.AllWaits()
	seen := map[*config.Templates]bool{}
	isNew := func(templates *config.Templates) bool {
		defer func() { seen[templates] = true }()
		return !seen[templates]
	}
	c.Sketching(func() {
		for _, from := range waits {
			if w, templates := a.waits[from], from.Templates(); w != nil && isNew(templates) {
				w.Templates.Partial = w.Templates.Partial || templates.Partial
				for _, t := range templates.List {
					w.Templates.List = append(w.Templates.List, a.wholeTemplate(t))
				}
			}
		}
		for _, b := range c.Blocks {
			// The engine takes the guards of a dropped instance from the others, if there are any.
			matters := b.Local.Kind == addr.Module || b.Local.Kind == addr.Resource && len(b.Instances) == 0
			if (b.Repeat != config.Single || b.Disabled) && matters && isNew(b.Templates()) {
				all := graph.Varying{Patterns: b.Patterns(), Display: b.Display(), At: a.place(b.Pos), Templates: a.guardTemplates(b.Templates()), Repeated: true, Declared: b.Prefixes()}
				dropped := a.droppedInstances(b, &all)
				g.Varying = append(append(g.Varying, all), dropped...)
			}
		}
		for _, shape := range c.Shapes {
			if slices.ContainsFunc(shape.Patterns, mayHaveGuards) && isNew(shape.Templates()) {
				g.Varying = append(g.Varying, graph.Varying{Patterns: shape.Patterns, Display: shape.Display, At: a.place(shape.Pos), Templates: a.guardTemplates(shape.Templates())})
			}
		}
	})
}

// fromTemplates gives a resource or an engine module without instances the guards, triggers and reads of its templates.
func fromTemplates(g *graph.Graph, b *graph.Block) {
	if !b.InNix || !mayHaveGuards(addr.Only(b.Address)) || len(b.Instances) > 0 {
		return
	}
	// Only a wait's templates know what the values of the instances come from, and only the others can name their keys.
	foreseen := g.Foreseen(b.Address)
	anyKey := cmp.Or(g.Former(b.Address), foreseen)
	if anyKey == nil {
		return
	}
	overridden := b.Guards
	b.UnknownProviders = b.UnknownProviders || anyKey.UnknownProviders
	b.Guards, b.Triggers, b.BodyReads = anyKey.Guards, slices.Concat(b.Triggers, anyKey.Triggers), slices.Concat(b.BodyReads, cmp.Or(foreseen, anyKey).BodyReads)
	if overridden.At.Range != (diag.Range{}) {
		b.Guards.PreventDestroy, b.Guards.MayPreventDestroy, b.Guards.At = overridden.PreventDestroy, overridden.MayPreventDestroy, overridden.At
	}
}

// TemplatesOf gives the instances of a block from Nix as templates, so that a block which must wait can
// be shown like one whose shape is late.
func (r *Result) TemplatesOf(address addr.Block) graph.Templates {
	l := r.lowerer
	d := l.byAddress[address]
	templates := graph.Templates{Partial: d == nil || d.source == nil}
	if !templates.Partial {
		l.config.Sketching(func() {
			for _, instance := range d.source.Instances {
				templates.List = append(templates.List, l.wholeTemplate(instance.Template()))
			}
		})
	}
	return templates
}

func (l *lowerer) wholeTemplate(t *config.Template) graph.Template {
	lowered := l.template(t)
	lowered.Arguments = l.arguments(t)
	return lowered
}

func mayHaveGuards(p addr.Pattern) bool {
	return p.Kind == "" || p.Kind == addr.Resource || p.Kind == addr.Module
}

func (l *lowerer) guardTemplates(templates *config.Templates) graph.Templates {
	lowered := graph.Templates{Partial: templates.Partial}
	for _, t := range templates.List {
		if mayHaveGuards(addr.Pattern{Kind: t.Kind}) {
			lowered.List = append(lowered.List, l.template(t))
		}
	}
	return lowered
}

// template lowers all of a template but its arguments.
func (l *lowerer) template(t *config.Template) graph.Template {
	lowered := graph.Template{
		Kind: t.Kind, Type: t.Type, Name: t.EngineName(), Repeat: t.Repeat, Display: t.Display(),
		At: l.place(t.Pos), Times: timesOf[t.Count], Provider: t.Provider,
	}
	if t.Key != nil {
		lowered.Key = bridge.Normalized(t.Key)
	}
	// A lowerer of its own takes the callbacks and the mistakes, none of which belong in the graph.
	b := t.Body.Block
	d := newLowerer(b.Scope.Config(), l.Options).newDraft(b.Address)
	lowered.Reads = l.config.Reads(t.Body.Body())
	for _, named := range d.namedIn(b.Scope, d.sketchesAt(t.Body.Body(), "depends_on")) {
		if !slices.Contains(lowered.Reads, named) {
			lowered.Reads = append(lowered.Reads, named)
		}
	}
	if mayHaveGuards(addr.Pattern{Kind: t.Kind}) {
		d.source, d.InNix, d.At, d.Counted = b, true, lowered.At, t.Repeat == config.Count
		d.describeTemplate(t)
		lowered.Block = &d.Block
	}
	return lowered
}
