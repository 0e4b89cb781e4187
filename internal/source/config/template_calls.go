package config

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// The blocks of a Nix module whose instance is not known come from loading it as usual, with stand-ins
// for its arguments, into a trial: a configuration of its own that has no value for any shape.

// maxTrials is how deeply trials may nest. It ends a module that calls itself on a late condition.
const maxTrials = 6

// trial is what a configuration knows of being one.
type trial struct {
	depth int
	// failed hears of each error.
	failed func(error)
}

// moduleCall adds the templates of a module block: itself, or what its Nix module declares.
func (w *templater) moduleCall(t *Template) {
	source, ok := t.Body.Arg("source")
	if !ok {
		w.out.Partial = true
		return
	}
	s := w.Ev.Sketch(source.Value)
	w.note(s, t.Odds, source.Pos)
	if s.Kinds()&eval.StringKind != 0 && s.Kinds()&eval.PathKind == 0 {
		w.add(t)
	}
	odds := t.Odds
	if len(eval.Only(s.Forms(), eval.AllKinds&^eval.NullKind)) > 1 {
		odds = odds.chosenBy(s)
	}
	for _, f := range eval.Only(s.Forms(), eval.PathKind|eval.SetKind|eval.FunctionKind) {
		if f.Known == nil || w.trial.depth == maxTrials {
			w.out.Partial = true
			continue
		}
		source.Value = f.Known
		w.nixModule(t, source, odds)
	}
}

func (c *Config) newTrial(failed func(error)) *Config {
	c.SourceOf("")
	in := c.Input
	in.Targets = nil
	in.Realise = func(*eval.String, syntax.Pos) error { return nil }
	return &Config{
		Input: in, Root: c.Root, byAddress: map[addr.Block]*Block{}, written: c.written, typed: c.typed,
		required: maps.Clone(c.required), trial: trial{depth: c.trial.depth + 1, failed: failed},
	}
}

// nixModule adds the templates of one Nix module that a call may have as its source.
func (w *templater) nixModule(t *Template, source eval.Attr, odds Odds) {
	call := t.Body
	c := w.newTrial(func(err error) {
		if !diag.From(err).HasErrors() {
			return
		}
		w.out.Findings = append(w.out.Findings, w.finding(err, odds, source.Pos)...)
		w.out.Partial = w.out.Partial || eval.FaultOf(err) != eval.Deliberate
	})
	module, err := c.moduleAt(source)
	if err != nil {
		c.Report(err)
		return
	}
	parent, step := call.Block.Scope, call.step()
	prefix := addr.Escape(starred(step.Name)) + "--"
	if step.Key != nil {
		prefix += addr.Escape(starred(step.Key)) + "--"
	}
	s := &Scope{config: c, Parent: parent, Call: call, Path: parent.qualify("module." + step.String()), Prefix: parent.Prefix + prefix, modules: []eval.Value{module}}
	var why Decision
	if s.providers, err = c.ProviderMap(call, &why); err != nil {
		w.out.Partial = true
	}
	s.lateProviders = why.IsLate()
	s.prepare()
	if err := s.collect(s.modules, source.Pos); err != nil {
		c.Report(err)
		return
	}
	c.require(s)
	s.load()
	w.addLoaded(c, odds)
	called, body := *t, *call
	body.child, called.Body = s, &body
	w.out.calls = append(w.out.calls, &called)
}

// addLoaded adds what a trial has loaded.
func (w *templater) addLoaded(c *Config, odds Odds) {
	seen := map[*lazyTemplates]bool{}
	include := func(l *lazyTemplates) {
		if seen[l] {
			return
		}
		seen[l] = true
		inner := &templater{Config: c, anyKey: w.anyKey, out: new(Templates)}
		if l == nil {
			inner.out.Partial = true
		} else {
			l.walk(inner, odds)
		}
		for _, t := range inner.out.List {
			w.add(t)
		}
		w.out.Findings, w.out.Partial = append(w.out.Findings, inner.out.Findings...), w.out.Partial || inner.out.Partial
	}
	for _, b := range c.Blocks {
		switch {
		case !hasTemplates(b.Local.Kind, b.Scope):
		case b.Wait != nil:
			include(b.Wait.templates)
		case w.anyKey && (b.Repeat != Single || b.Disabled):
			include(b.templates)
		case !b.IsNixCall:
			for _, instance := range b.Instances {
				t := instance.Template()
				t.Odds = odds
				w.add(t)
			}
		}
	}
	for _, wait := range c.Waits {
		include(wait.templates)
	}
	for _, assertion := range c.Assertions {
		w.note(w.Ev.Sketch(assertion.Value), odds, assertion.Pos)
	}
}

// argumentOr gives a call's argument, where it may turn out not to be given, as either that or the default.
func (s *Scope) argumentOr(name string, fallback eval.Attr, hasDefault bool) (eval.Attr, bool) {
	c := s.config
	a, given := s.Call.Arg(name)
	if c.trial.depth == 0 {
		return a, given
	}
	if t := s.Call.template; t != nil && t.Open {
		return attr(name, s.Call.Pos, eval.Anything()), true
	}
	if given && hasDefault && !slices.ContainsFunc(unwrapper{Config: c}.outcomes(s.Call.args[name]), outcome.isSure) {
		a.Value = eval.Either(a.Value, fallback.Value)
	}
	return a, given
}
