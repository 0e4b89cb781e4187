package lower

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
)

var timesOf = map[eval.Count]graph.Times{eval.One: graph.Once, eval.Optional: graph.Optional, eval.Many: graph.AnyNumber}

// addTemplates gives the waits their templates, and lists the definitions that vary.
func (a assembler) addTemplates(g *graph.Graph) {
	c := a.config
	waits := slices.Clone(c.Waits)
	for _, b := range c.Blocks {
		if b.Wait != nil {
			waits = append(waits, b.Wait)
		}
	}
	seen := map[*config.Templates]bool{}
	isNew := func(templates *config.Templates) bool {
		defer func() { seen[templates] = true }()
		return !seen[templates]
	}
	vary := func(templates *config.Templates, display string, pos syntax.Pos, patterns ...addr.Pattern) {
		if isNew(templates) {
			g.Varying = append(g.Varying, graph.Varying{Patterns: patterns, Display: display, At: a.place(pos), Templates: a.guardTemplates(templates)})
		}
	}
	c.Sketching(func() {
		for _, from := range waits {
			if w, templates := a.waits[from], from.Templates(); w != nil && isNew(templates) {
				w.Templates.Partial = w.Templates.Partial || templates.Partial
				for _, t := range templates.List {
					lowered := a.template(t)
					lowered.Arguments = a.arguments(t)
					w.Templates.List = append(w.Templates.List, lowered)
				}
			}
		}
		for _, shape := range c.Shapes {
			if slices.ContainsFunc(shape.Patterns, mayHaveGuards) {
				vary(shape.Templates(), shape.Display, shape.Pos, shape.Patterns...)
			}
		}
		for _, b := range c.Blocks {
			if patterns := b.Patterns(); b.Repeat != config.Single && mayHaveGuards(patterns[0]) {
				vary(b.Templates(), b.Display(), b.Pos, patterns...)
			}
		}
	})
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
		Kind: t.Kind, Type: t.Type, Name: t.EngineName(), Repeat: graph.Repeat(t.Repeat), Display: t.Display(),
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
	if t.Kind == addr.Resource {
		d.addLifecycle(&lowered, t)
	}
	return lowered
}

func (d *draft) addLifecycle(lowered *graph.Template, t *config.Template) {
	body := t.Body.Body()
	isTrue := func(f eval.Form) (yes, no bool) {
		if yes, no = eval.Truths([]eval.Form{f}); f.Kind == eval.StringKind { // the engine converts "true"
			return f.Text().Matches("true"), !slices.Equal(f.Text(), eval.Pieces{"true"})
		}
		return yes, no || !yes
	}
	protecting := d.sketchesAt(body, graph.LifecycleBlock, "prevent_destroy")
	when := d.sketchesAt(body, graph.ProvisionerBlock, anyName, "when")
	lowered.PreventDestroy = protecting.answer(isTrue)
	lowered.CreateBeforeDestroy = d.sketchesAt(body, graph.LifecycleBlock, "create_before_destroy").answer(isTrue)
	lowered.DestroyProvisioner = when.answer(func(f eval.Form) (yes, no bool) {
		return f.Kind == eval.StringKind && f.Text().Matches("destroy"), !slices.Equal(f.Text(), eval.Pieces{"destroy"})
	})
	lowered.Triggers = d.namedIn(t.Body.Block.Scope, d.sketchesAt(body, graph.LifecycleBlock, "replace_triggered_by"))

	var guards graph.Guards
	if lowered.DestroyProvisioner != graph.No {
		guards = d.guardsOf(t.Body)
	}
	if guards.PreventDestroy = lowered.PreventDestroy == graph.Yes; len(protecting.found) > 0 {
		guards.At = d.origin(cmp.Or(d.config.UserPos(protecting.found[0].Pos), t.Pos))
	}
	guards.Unwritable = lowered.PreventDestroy == graph.Maybe ||
		lowered.DestroyProvisioner != graph.No && (guards.Unwritable || len(guards.Provisioners.Bodies) == 0)
	guards.Unseen = t.Open || protecting.open || when.open
	lowered.Guards = guards
}

// anyName in a path stands for each member of a set.
const anyName = ""

// sketches is all that the code may have at one path in a body.
type sketches struct {
	ev    *eval.Evaluator
	found []eval.Part
	// open says that members with late names may lie on the path too.
	open bool
}

// sketchesAt follows a path through nested blocks, each of which may be a set or a list of sets.
func (d *draft) sketchesAt(body *eval.Attrs, path ...string) sketches {
	s := sketches{ev: d.config.Ev}
	s.follow(eval.Part{Value: body}, path, 0)
	return s
}

func (s *sketches) follow(at eval.Part, path []string, lists int) {
	const maxLists = 3
	if len(path) == 0 {
		s.found = append(s.found, at)
		return
	}
	forms := s.ev.Sketch(at.Value).Forms()
	if s.open = s.open || len(forms) == 0 || lists > maxLists; lists > maxLists {
		return
	}
	sets := eval.Only(forms, eval.SetKind)
	if len(sets) < len(forms) && len(forms) > 1 {
		at.Count = max(at.Count, eval.Optional)
	}
	for _, list := range eval.Only(forms, eval.ListKind) {
		for _, part := range list.Elements() {
			part.Count = max(part.Count, at.Count)
			s.follow(part, path, lists+1)
		}
	}
	if len(sets) == 0 {
		return
	}
	for _, part := range s.ev.AsParts(s.ev.Join(sets)) {
		part.Count = max(part.Count, at.Count)
		switch name := s.ev.Sketch(part.Name).Text(); {
		case len(name) == 1 && (path[0] == anyName || name[0] == path[0]):
			s.follow(part, path[1:], lists)
		case len(name) > 1:
			s.open = s.open || path[0] == anyName || name.Matches(path[0])
		}
	}
}

// answer tells whether one of the values passes a test, which says for a form whether it may and whether it may not.
func (s sketches) answer(test func(eval.Form) (yes, no bool)) (answer graph.Answer) {
	for _, part := range s.found {
		forms := s.ev.Sketch(part.Value).Forms()
		may, mayNot := len(forms) == 0, len(forms) == 0 || part.Count != eval.One
		for _, f := range forms {
			yes, no := test(f)
			may, mayNot = may || yes, mayNot || no
		}
		if may && !mayNot {
			return graph.Yes
		} else if may {
			answer = graph.Maybe
		}
	}
	return answer
}

// namedIn matches the blocks that the known entries of a depends_on or its like name.
func (d *draft) namedIn(scope *config.Scope, lists sketches) (named []addr.Pattern) {
	var add func(v eval.Value, depth int)
	add = func(v eval.Value, depth int) {
		// A reference has to stay one, so that it is not taken for its value.
		if entries, _ := d.targets(scope.Flatten, scope, v, site{}); len(entries) > 0 {
			for _, entry := range entries {
				if named = append(named, entry.modules...); entry.modules == nil {
					named = append(named, config.PatternOf(entry.block))
				}
			}
			return
		}
		named = append(named, d.config.Reads(v)...)
		if s := d.config.Ev.Sketch(v); depth < 2 && !s.IsFromLeaf() {
			for _, f := range s.Forms() {
				for _, part := range f.Elements() {
					add(part.Value, depth+1)
				}
				if f.Known != nil && f.Kind != eval.ListKind {
					add(f.Known, depth+1)
				}
			}
		}
	}
	for _, list := range lists.found {
		add(list.Value, 0)
	}
	return slices.Compact(named)
}
