package policy

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// Judge asks the object rules about the resources of one configuration that are written in Nix.
type Judge struct {
	// late holds the blocks that it has judged, with the late answers of each instance.
	late map[addr.Block][]eval.Value
	// guarded names, by an instance's address, the first policy whose answer is late.
	guarded map[string]string
	found   findings
}

// NewJudge makes a judge that has seen nothing yet.
func NewJudge() *Judge {
	return &Judge{late: map[addr.Block][]eval.Value{}, guarded: map[string]string{}}
}

// Block judges a block's instances. For each whose answers are late it gives a list of values that,
// resolved, are true or fail. The result is nil if there is no such instance.
func (j *Judge) Block(b *config.Block) []eval.Value {
	if late, judged := j.late[b.Address]; judged {
		return late
	}
	rules, described := objectRules(b)
	if len(rules) == 0 || slices.ContainsFunc(b.Instances, func(i *config.Instance) bool { return isLeftToEngine(i, described) }) {
		return nil
	}
	var late []eval.Value
	for i, instance := range b.Instances {
		s := written(instance, described, false)
		var checks []eval.Value
		for _, rule := range rules {
			if check := j.ask(s, rule); check != nil {
				if checks = append(checks, check); len(checks) == 1 {
					j.guarded[instance.Address()] = rule.Policy
				}
			}
		}
		if len(checks) > 0 {
			if late == nil {
				late = make([]eval.Value, len(b.Instances))
			}
			late[i] = eval.NewList(checks)
		}
	}
	j.late[b.Address] = late
	return late
}

// objectRules gives those that hold for a block, and its schema. Without a schema there are none:
// firn evaluates again once the provider is installed. What is being destroyed need not obey them.
func objectRules(b *config.Block) ([]config.Rule, *schema.Block) {
	if b.Address.Kind != addr.Resource || b.Scope.Config().Destroying {
		return nil, nil
	}
	rules, _ := b.Scope.Rules() // Findings reports the mistakes
	if len(rules.Object) == 0 {
		return nil, nil
	}
	if described, _ := b.Schema(); described != nil {
		return rules.Object, described
	}
	return nil, nil
}

// ask records a rule's complaints about an instance. If the answer is late, it gives the check of that.
func (j *Judge) ask(s *subject, rule config.Rule) eval.Value {
	answer := s.ask(rule)
	messages, err := s.complaints(rule, answer)
	if eval.StoppedOn(err) == nil {
		if len(messages) > 0 || err != nil {
			messages, err = s.censor(rule, messages, err, false)
			j.found.record(s, rule, messages, err)
		}
		return nil
	}
	s.config.Sketching(func() { j.sketch(s, rule, answer, config.Odds{}) })
	return eval.Suspend(rule.Pos, []eval.Value{answer}, func(ev *eval.Evaluator) (eval.Value, error) {
		messages, err := s.complaints(rule, answer)
		if eval.StoppedOn(err) != nil || err == nil && len(messages) == 0 {
			return eval.Bool(true), err
		}
		if messages, err = s.censor(rule, messages, err, ev.HasReadSecret()); err != nil {
			return nil, &config.Refusal{Subject: s.errorf(rule, "the policy %s fails on %s", rule.Policy, s.address), Message: diag.From(err)[0].Summary}
		}
		return nil, &config.Refusal{Subject: s.refusal(rule), Message: strings.Join(slices.Compact(messages), "; ")}
	})
}

// sketch records what a rule is sure to complain of, or to fail with.
func (j *Judge) sketch(s *subject, rule config.Rule, answer eval.Value, odds config.Odds) {
	c := s.config
	sketch := c.Ev.Sketch(answer)
	_, messages := sketchedComplaints(c.Ev, sketch)
	var err error
	if sketch.Failure() != nil && c.Findings(sketch, odds, rule.Pos).HasErrors() {
		err = sketch.Failure()
	}
	if len(messages) > 0 || err != nil {
		messages, err = s.censor(rule, messages, err, false)
		j.found.record(s, rule, messages, err)
	}
}

// Findings judges the templates of a lowered configuration. It gives all complaints, and the mistakes
// in the policies themselves.
func (j *Judge) Findings(c *config.Config) (found diag.List) {
	if c.Partial {
		return nil
	}
	for _, scope := range c.Scopes() {
		rules, err := scope.Rules()
		found = append(found, diag.From(err)...)
		if !c.SkipLateChecks {
			c.Sketching(func() { found = append(found, mistakesIn(c, rules.Change)...) })
		}
	}
	waits := slices.Clone(c.Waits)
	for _, b := range c.Blocks {
		if b.Wait != nil {
			waits = append(waits, b.Wait)
		}
	}
	if !c.Destroying {
		c.Sketching(func() { j.templates(waits) })
	}
	return append(found.Unique(), j.found.list()...)
}

// mistakesIn asks change rules about any change. Otherwise a mistake would show only in a plan that has one.
func mistakesIn(c *config.Config, rules []config.Rule) (found diag.List) {
	text, values := lateText(eval.Pieces{"", ""}), eval.OneOf(eval.FormsOf(eval.SetKind|eval.NullKind)...)
	s := &subject{config: c, members: func(concealer) []eval.Attr {
		return []eval.Attr{member("address", text), member("type", text), member("name", text), member("action", text), member("before", values), member("after", values)}
	}}
	for _, rule := range rules {
		found = append(found, c.Findings(c.Ev.SketchDeep(s.ask(rule)), config.Odds{Count: eval.Many}, rule.Pos)...)
	}
	return found
}

func (j *Judge) templates(waits []*config.Wait) {
	seen := map[*config.Template]bool{}
	for _, w := range waits {
		for _, t := range w.Templates().List {
			if seen[t] || t.Provider == "" {
				continue
			}
			seen[t] = true
			rules, described := objectRules(t.Body.Block)
			if len(rules) == 0 || isLeftToEngine(t.Body, described) {
				continue
			}
			s := written(t.Body, described, t.Open)
			for _, rule := range rules {
				j.sketch(s, rule, s.ask(rule), t.Odds)
			}
		}
	}
}

// Guarded names, by the engine's address, each instance that has a late answer, with one such policy.
func (j *Judge) Guarded() map[string]string { return j.guarded }

// Exist reports whether a configuration has any policy.
func Exist(c *config.Config) bool {
	return slices.ContainsFunc(c.Scopes(), func(s *config.Scope) bool {
		rules, _ := s.Rules()
		return len(rules.Object)+len(rules.Change) > 0
	})
}
