package lower

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// describeTemplate makes the draft a block without instances, which has what a template says of its
// objects' lives.
func (d *draft) describeTemplate(t *config.Template) {
	if t.Kind == addr.Module {
		if a, ok := t.Body.Arg("source"); ok {
			if source, known := d.config.Ev.Sketch(a.Value).Known().(*eval.String); known {
				d.lookInside(&d.Block, source.Text())
			}
		}
		return
	}
	described, err := d.source.Schema()
	d.Body, d.Guards, d.Triggers = requiredBody(described), d.templateGuards(t), d.templateTriggers(t)
	if err != nil || d.chooseProvider() != nil {
		d.Guards.Unseen = true
	}
	d.UnknownProviders = t.Provider == "" || t.Open || d.source.Scope.HasLateProviders()
}

func (d *draft) templateGuards(t *config.Template) (guards graph.Guards) {
	body := t.Body.Body()
	protecting := d.sketchesAt(body, graph.LifecycleBlock, "prevent_destroy")
	when := d.sketchesAt(body, graph.ProvisionerBlock, anyName, "when")
	isDestroy := func(f eval.Form) (yes, no bool) {
		return f.Kind == eval.StringKind && f.Text().Matches("destroy"), !slices.Equal(f.Text(), eval.Pieces{"destroy"})
	}
	if when.answer(isDestroy) != never {
		guards = d.destroyProvisionersOf(t.Body)
		guards.Unwritable = guards.Unwritable || len(guards.Provisioners.Bodies) == 0
	}
	protected := protecting.answer(func(f eval.Form) (yes, no bool) {
		if yes, no = eval.Truths([]eval.Form{f}); f.Kind == eval.StringKind { // the engine converts "true"
			return f.Text().Matches("true"), !slices.Equal(f.Text(), eval.Pieces{"true"})
		}
		return yes, no || !yes
	})
	if guards.PreventDestroy, guards.MayPreventDestroy = protected == always, protected == perhaps; protected != never {
		guards.At = d.origin(cmp.Or(d.config.UserPos(protecting.found[0].Pos), t.Pos))
	}
	guards.Unseen = t.Open || protecting.open || when.open
	return guards
}

// templateTriggers gives the entries of replace_triggered_by. One that is partly late stands for its whole resource.
func (d *draft) templateTriggers(t *config.Template) []graph.Trigger {
	scope, trial := t.Body.Block.Scope, d.trial()
	lists := d.sketchesAt(t.Body.Body(), graph.LifecycleBlock, triggersArgument)
	for _, list := range lists.found {
		_, _ = trial.triggers(scope, list.Value, site{}) // the checks of templates report mistakes
	}
	for _, p := range d.namedIn(scope, lists) {
		b := addr.Block{Kind: p.Kind, Type: p.Type, Name: p.Name}
		if p.Exact && p.Kind == addr.Resource && !slices.ContainsFunc(trial.Triggers, func(t graph.Trigger) bool { return t.Block == b }) {
			trial.Triggers = append(trial.Triggers, graph.Trigger{Block: b, Expr: b.String(), Partial: true})
		}
	}
	return trial.Triggers
}

// answer says whether the code sets something. It may do so on a late condition, or to a late value.
type answer uint8

const (
	never answer = iota
	perhaps
	always
)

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
func (s sketches) answer(test func(eval.Form) (yes, no bool)) (found answer) {
	for _, part := range s.found {
		forms := s.ev.Sketch(part.Value).Forms()
		may, mayNot := len(forms) == 0, len(forms) == 0 || part.Count != eval.One
		for _, f := range forms {
			yes, no := test(f)
			may, mayNot = may || yes, mayNot || no
		}
		if may && !mayNot {
			return always
		} else if may {
			found = perhaps
		}
	}
	return found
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
