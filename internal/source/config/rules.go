package config

import (
	"errors"
	"slices"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// ruleKeys are firn's own keys, which hold for a scope and the modules that it calls. A project
// that declares an option of such a name keeps it.
var ruleKeys = []string{"assertions", "warnings", "perResource", "maxTier", "policy"}

// rule gives the definitions of one of the ruleKeys that count, or may count, without their wrappers.
func (s *Scope) rule(key string) ([]definition, error) {
	if len(s.root.members[key]) == 0 {
		return nil, nil
	}
	options, err := s.optionNames()
	if _, isOption := options[key]; isOption || err != nil {
		return nil, err
	}
	sources, err := s.root.sources(key)
	if err != nil || len(sources) == 0 {
		return nil, err
	}
	left, _, err := s.config.symbolic().winners(definitionsOf(sources))
	return left, eval.Within(err, sources[0].pos)
}

// loadRules checks the scope's assertions, and gives its warnings.
func (s *Scope) loadRules() {
	c := s.config
	s.eachEntry("assertions", func(entry eval.Value, d definition) error {
		return c.checkRule(entry, assertionForm, d.pos, s.qualifyRule("an assertion failed"), nil)
	}, func(draft *eval.Draft, entry eval.Value, pos syntax.Pos) {
		c.sketchRule(draft, entry, assertionForm, pos, s.qualifyRule("an assertion failed"))
	})
	s.eachEntry("warnings", func(entry eval.Value, d definition) error {
		known, _ := c.Ev.Peek(entry)
		text, err := c.Ev.ForceString(d.pos, entry)
		if _, late := known.(*eval.Unknown); err == nil && (late || !d.certain()) {
			c.warnLate(d.pos, text.Text())
		} else if err == nil {
			c.Report(diag.Warnf(c.Ev.Range(d.pos), "%s", text.Text()))
		}
		return err
	}, c.sketchWarning)
	c.Report(s.checkPerResource())
	c.Report(s.loadMaxTier())
}

func (c *Config) warnLate(pos syntax.Pos, text string) {
	warning := diag.Warnf(c.Ev.Range(pos), "%s", text)
	if c.Ev.HasReadSecret() {
		warning.Summary, warning.Detail = "a warning applies here", eval.Hidden
	}
	if c.Ev.Speaks() && c.WarnLate != nil {
		c.WarnLate(warning)
	}
}

func (c *Config) sketchWarning(d *eval.Draft, entry eval.Value, pos syntax.Pos) {
	d.Add(eval.KnownForm(eval.Bool(true)))
	if text := d.Of(entry); len(d.Need(text)) > 0 && text.Kinds()&eval.StringKind == 0 {
		d.Fail(c.Ev.Errorf(pos, "a warning must be a string, not %s", text.Kinds()).WithFault(eval.WrongType))
	}
}

// entrySketcher draws the sketch of checking one entry of a list.
type entrySketcher func(d *eval.Draft, entry eval.Value, pos syntax.Pos)

// sketchEach is the sketch of checking all entries of a late list.
func (c *Config) sketchEach(d *eval.Draft, list eval.Value, pos syntax.Pos, sketch entrySketcher) {
	d.Add(eval.KnownForm(eval.Bool(true)))
	forms := d.Need(d.Of(list))
	lists := eval.Only(forms, eval.ListKind)
	if len(lists) == 0 {
		return
	}
	for _, part := range c.Ev.Join(lists).Elements() {
		if len(lists) < len(forms) {
			part.Count = max(part.Count, eval.Optional)
		}
		d.Perhaps(d.Of(eval.StandIn(nil, func(d *eval.Draft) { sketch(d, part.Value, pos) })), part.Count)
	}
}

func (s *Scope) qualifyRule(summary string) string {
	if s.Path == "" {
		return summary
	}
	return summary + " in " + s.Path
}

// eachEntry runs check on each entry of the lists that a key holds. What needs a late value runs
// again as an Assertion, when the engine has that value. The definition is certain only on the first run.
func (s *Scope) eachEntry(key string, check func(entry eval.Value, d definition) error, sketch entrySketcher) {
	c := s.config
	defs, err := s.rule(key)
	c.Report(err)
	if slices.ContainsFunc(defs, func(d definition) bool { return d.priority != defs[0].priority }) {
		// A late condition decides which of them override the others.
		whole, _ := merger{Config: c, name: key, nullable: true}.merge(defs)
		defs = []definition{define(whole, defs[0].pos)}
	}
	run := func(d definition, inputs []eval.Value, draw func(*eval.Draft), step func() error) {
		done := eval.SuspendSketched(d.pos, inputs, func(*eval.Evaluator) (eval.Value, error) { return eval.Bool(true), step() }, draw)
		outcome, err := c.Ev.Peek(done)
		if _, late := outcome.(*eval.Unknown); late {
			c.Assertions = append(c.Assertions, Assertion{Display: s.qualify(key), Pos: d.pos, Value: done, Scope: s, IsRule: true})
		}
		if _, refused := errors.AsType[*Refusal](err); refused {
			err = eval.AsFault(eval.WrongType, diag.From(err).Err()) // it counts in a module that waits, too
		}
		c.Report(err)
	}
	// walk goes through one definition, which may be a list or one of its entries.
	var walk func(d definition, isEntry bool)
	walk = func(d definition, isEntry bool) {
		if list, ok := d.value.(*eval.List); ok && !isEntry && d.certain() {
			for _, item := range list.Items() {
				entries, _, err := c.symbolic().winners([]definition{define(item, d.pos)})
				c.Report(err)
				for _, entry := range entries {
					walk(entry, true)
				}
			}
			return
		}
		if isEntry && d.certain() {
			run(d, []eval.Value{d.value}, func(draft *eval.Draft) { sketch(draft, d.value, d.pos) }, func() error { return check(d.value, d) })
			return
		}
		if isEntry {
			d.value = eval.NewList([]eval.Value{d.value})
		}
		late := d
		late.opaque, d.opaque = true, false
		list, _ := merger{Config: c, name: key, nullable: true}.merge([]definition{d})
		run(d, []eval.Value{list}, func(draft *eval.Draft) { c.sketchEach(draft, list, d.pos, sketch) }, func() error {
			v, err := c.Ev.Force(list)
			entries, isList := v.(*eval.List)
			if err != nil || v == (eval.Null{}) {
				return err
			} else if !isList {
				return eval.Mistyped(v, c.Errorf(d.pos, "%s must be a list, not %s", key, eval.TypeName(v)))
			}
			for _, entry := range entries.Items() {
				if err := check(entry, late); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for _, d := range defs {
		walk(d, false)
	}
}
