package contract

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// What a late value will fail with is found from its sketch. The engine would meet it only while it
// applies, when it may have destroyed something already.

// seldomRead are the arguments that the engine does not evaluate in full on every run.
var seldomRead = []string{"dynamic", "provisioner", "connection", "lifecycle", "precondition", "assert"}

// checkWaits checks the templates of all that waits.
func (c *checker) checkWaits() {
	var all []*config.Templates
	seen := map[*config.Templates]bool{}
	for _, w := range c.cfg.AllWaits() {
		if templates := w.Templates(); !seen[templates] {
			seen[templates], all = true, append(all, templates)
		}
	}
	for _, templates := range all {
		c.found = append(c.found, templates.Findings...)
		for _, t := range templates.List {
			c.checkTemplate(t, t.Open || c.mayAddToAnother(t, templates, all))
		}
	}
}

// mayAddToAnother reports whether another definition may declare a template's block, and so set what it
// lacks. That is allowed where it waits only for a variable that check has no value for, or for another wait.
func (c *checker) mayAddToAnother(t *config.Template, own *config.Templates, all []*config.Templates) bool {
	b := t.Body.Block
	if declared := c.cfg.Loaded(b.Address); b.Scope.Config() != c.cfg || declared != nil && declared.Wait != nil && declared.Wait.Templates() == own {
		return false // all the definitions of such a block are in its templates
	}
	overlaps := func(other *config.Template) bool {
		return other.Body.Block.Scope == b.Scope && other.Kind == t.Kind && other.Type == t.Type && other.Name.Overlaps(t.Name)
	}
	return slices.ContainsFunc(c.cfg.Blocks, func(other *config.Block) bool {
		return other.Scope == b.Scope && other.Local.Kind == t.Kind && other.Local.Type == t.Type && t.Name.Matches(other.Local.Name)
	}) || slices.ContainsFunc(all, func(others *config.Templates) bool {
		return others != own && slices.ContainsFunc(others.List, overlaps)
	})
}

// checkTemplate checks a body. partial says that the block may get further arguments.
func (c *checker) checkTemplate(t *config.Template, partial bool) {
	c.block, c.template, c.partial, c.abandoned, c.walk = t.Body.Block, t, partial, false, config.Depth{}
	defer func() { c.template = nil }()
	provided, err := c.block.Schema()
	if t.Provider == "" {
		provided = nil
	} else if err != nil {
		c.found = append(c.found, diag.From(err)...)
	}
	c.instance(t.Body, provided)
	c.mistakes(t.Body, t.Odds)
}

// mistakes reports what the arguments of a body will fail with.
func (c *checker) mistakes(instance *config.Instance, odds config.Odds) {
	c.abandoned, c.walk = false, config.Depth{}
	body, _ := c.withoutOverridden(instance.Body())
	if c.mayBeSkipped(body) {
		odds = odds.Times(eval.Optional)
	}
	for _, a := range body.Sorted() {
		at := place{pos: instance.Pos}.member(a)
		switch {
		case at.name == "//":
		case slices.Contains(seldomRead, at.name):
			c.failures(a.Value, odds.Times(eval.Optional), at)
		default:
			c.failures(a.Value, odds, at)
			c.namesInCode(a.Value, odds, at)
		}
	}
	c.conditions(body, odds, place{pos: instance.Pos})
}

// mayBeSkipped reports whether the engine may never evaluate a block's arguments.
func (c *checker) mayBeSkipped(body *eval.Attrs) bool {
	has := func(set *eval.Attrs, name string) bool {
		a, ok := set.Get(name)
		return ok && !isNull(c.cfg.Ev.Sketch(a.Value).Known())
	}
	if lifecycle, ok := body.Get("lifecycle"); ok {
		if set, known := c.cfg.Ev.Sketch(lifecycle.Value).Known().(*eval.Attrs); !known || has(set, "enabled") {
			return true
		}
	}
	kind := c.block.Address.Kind
	return has(body, "count") || has(body, "for_each") || len(c.cfg.Targets) > 0 || c.cfg.Written(c.block.Address) != nil ||
		kind == addr.Provider || kind == addr.Check || kind == addr.Ephemeral
}

// failures walks what is known of a value, and sketches the rest.
func (c *checker) failures(v eval.Value, odds config.Odds, at place) {
	known, ok := c.peek(v, at)
	switch known := known.(type) {
	case *eval.Unknown:
		c.report(c.cfg.Ev.SketchDeep(known), odds, at)
	case *eval.List:
		for _, item := range known.Items() {
			c.failures(item, odds, at.element("", 0))
		}
	case *eval.Attrs:
		for _, a := range known.Unordered() {
			if !known.IsStringLike() {
				a.Pos = c.cfg.UserPos(a.Pos)
				c.failures(a.Value, odds.Times(countOf(a.Name.String())), at.member(a))
			}
		}
	}
	// Lowering has reported this for a block that does not wait.
	if !ok && !c.abandoned && c.template != nil {
		c.report(c.cfg.Ev.Sketch(v), odds, at)
	}
}

// countOf says how often the engine evaluates a member of a nested block.
func countOf(name string) eval.Count {
	if name == "dynamic" {
		return eval.Optional
	}
	return eval.One
}

func (c *checker) report(s *eval.Sketch, odds config.Odds, at place) {
	for _, d := range c.cfg.Findings(s, odds, cmp.Or(at.pos, c.block.Pos)) {
		d.Address = c.block.Display()
		c.found = append(c.found, d)
	}
}

// conditions reports the preconditions and postconditions that cannot hold.
func (c *checker) conditions(body *eval.Attrs, odds config.Odds, top place) {
	member := func(set *eval.Attrs, name string) (eval.Value, bool) {
		a, ok := set.Get(name)
		if !ok {
			return nil, false
		}
		return c.cfg.Ev.Sketch(a.Value).Known(), true
	}
	if lifecycle, _ := member(body, "lifecycle"); c.block.Address.Kind != addr.Output {
		var ok bool
		if body, ok = lifecycle.(*eval.Attrs); !ok {
			return
		}
	}
	for _, name := range []string{"precondition", "postcondition"} {
		v, _ := member(body, name)
		rules := []eval.Value{v}
		if list, ok := v.(*eval.List); ok {
			rules = list.Items()
		} else if v == nil {
			continue
		}
		for _, rule := range rules {
			c.report(c.cfg.SketchRule(rule, top.pos, "a "+name+" of "+c.block.Display()+" cannot hold"), odds, top)
		}
	}
}

// checkAssertions reports the late conditions of variables and outputs that cannot hold.
func (c *checker) checkAssertions() {
	for _, assertion := range slices.Clone(c.cfg.Assertions) {
		c.found = append(c.found, c.cfg.Findings(c.cfg.Ev.Sketch(assertion.Value), config.Odds{}, assertion.Pos)...)
	}
}
