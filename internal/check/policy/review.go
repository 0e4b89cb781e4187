package policy

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// Review asks the policies about one plan.
type Review struct {
	config *config.Config
	graph  *graph.Graph
	judge  *Judge
	scopes []*config.Scope
	plan   *plan
}

// NewReview makes the review of a plan that was made from a configuration and its graph. judge has
// seen that configuration. Reading the plan takes a run of the engine, so read is called only once a
// rule needs a value from it.
func NewReview(c *config.Config, g *graph.Graph, judge *Judge, read func() (*engine.Contents, error)) *Review {
	return &Review{config: c, graph: g, judge: judge, scopes: c.Scopes(), plan: newPlan(c, read)}
}

// Open is an object whose answer the plan does not know.
type Open struct {
	Address, Policy string
	// Error is what to say if the object cannot wait for its answer.
	Error *diag.Diagnostic
}

// Objects judges the objects that the judge could not. It gives the complaints as the error.
func (r *Review) Objects() (open []Open, _ error) {
	if !slices.ContainsFunc(r.graph.Blocks, r.needsPlan) {
		return nil, nil
	}
	contents, err := r.plan.read()
	if err != nil {
		return nil, err
	}
	var found findings
	for _, detail := range contents.Details {
		if _, judged := r.judge.late[addr.BlockOf(detail.Address)]; judged || detail.Action == "delete" || detail.Action == "forget" {
			continue
		}
		s, rules := r.subject(detail.Address, func(secret concealer) []eval.Attr {
			return []eval.Attr{member("values", lazily(func() (eval.Value, error) { return r.plan.arguments(detail, secret) }))}
		})
		for _, rule := range rules.Object {
			if unknown := r.ask(s, rule, &found); unknown != nil {
				open = append(open, Open{Address: detail.Address, Policy: rule.Policy, Error: unknown})
			}
		}
	}
	return open, found.list().Err()
}

// needsPlan reports whether a block may have objects that rules hold for, and that the judge has not seen.
func (r *Review) needsPlan(b *graph.Block) bool {
	if kind := b.Address.Kind; kind != addr.Resource && kind != addr.Module || b.Wait != nil || b.IsEmpty() {
		return false
	}
	_, judged := r.judge.late[b.Address]
	rules, _ := r.scopeOf(b.Address).Rules()
	return !judged && len(rules.Object) > 0
}

// Changes judges the plan's changes, and gives the complaints.
func (r *Review) Changes(changes []engine.Change) error {
	var found findings
	seen := map[[2]string]int{} // an object and those that it has deposed share an address
	for _, change := range changes {
		if !slices.Contains([]string{"create", "update", "replace", "delete", "forget"}, change.Action) {
			continue
		}
		key := [2]string{change.Address, change.Action}
		nth := seen[key]
		seen[key]++
		s, rules := r.change(change.Address, change.Action, func() (engine.Detail, error) { return r.plan.detail(change, nth) })
		for _, rule := range rules.Change {
			if unknown := r.ask(s, rule, &found); unknown != nil {
				found.add(s, rule, unknown.Detail, unknown)
			}
		}
	}
	return r.outcome(&found)
}

// Replacements judges objects that the plan deletes so that a later round can make them again. In one
// plan that would be a replacement, which the rounds must not hide from the rules.
func (r *Review) Replacements(addresses []string) error {
	var found findings
	for _, address := range addresses {
		detail := func() (engine.Detail, error) {
			deleted, err := r.plan.detail(engine.Change{Address: address, Action: "delete"}, 0)
			deleted.After = notPlanned
			return deleted, err
		}
		s, rules := r.change(address, "replace", detail)
		creation, _ := r.change(address, "create", detail)
		for _, rule := range rules.Change {
			// A rule that needs the new values for a creation too gets them in the round that has it.
			if unknown := r.ask(s, rule, &found); unknown != nil && r.ask(creation, rule, new(findings)) == nil {
				found.add(s, rule, unknown.Detail, unknown)
			}
		}
	}
	return r.outcome(&found)
}

func (r *Review) outcome(found *findings) error {
	if r.plan.failure != nil {
		return r.plan.failure
	}
	return found.list().Err()
}

func (r *Review) change(address, action string, detail func() (engine.Detail, error)) (*subject, config.Rules) {
	return r.subject(address, func(secret concealer) []eval.Attr {
		side := func(name string, absent bool) eval.Attr {
			if absent {
				return member(name, eval.Null{})
			}
			return member(name, lazily(func() (eval.Value, error) {
				d, err := detail()
				if err != nil {
					return nil, err
				} else if name == "before" {
					return attributes(d, d.Before, name, secret), nil
				}
				return attributes(d, d.After, name, secret), nil
			}))
		}
		return []eval.Attr{member("action", eval.NewString(action)), side("before", action == "create"), side("after", action == "delete" || action == "forget")}
	})
}

// subject describes the object at an engine address, and gives the rules that hold for it.
func (r *Review) subject(address string, more func(concealer) []eval.Attr) (*subject, config.Rules) {
	block := addr.BlockOf(address)
	scope := r.scopeOf(block)
	rules, _ := scope.Rules()
	s := &subject{config: r.config, address: r.graph.Display(address)}
	parsed, _ := addr.Parse(address)
	if prefixes := r.graph.Book.Prefixes(block); len(parsed.Modules) == 0 && len(prefixes) > 0 {
		parsed.Name = strings.TrimPrefix(parsed.Name, prefixes[len(prefixes)-1])
	}
	if b := r.graph.Declared(block); b != nil {
		s.at = b.At
	}
	s.members = func(secret concealer) []eval.Attr {
		return append(more(secret), member("address", eval.NewString(s.address)), member("type", eval.NewString(parsed.Type)), member("name", eval.NewString(parsed.Name)))
	}
	return s, rules
}

// scopeOf gives the scope that declares a block. For one that is gone, only its name can tell.
func (r *Review) scopeOf(block addr.Block) *config.Scope {
	if b := r.config.Loaded(block); b != nil {
		return b.Scope
	}
	innermost, prefixes := r.config.Root, r.graph.Book.Prefixes(block)
	if r.config.Written(block) == nil {
		for _, scope := range r.scopes {
			if len(scope.Prefix) > len(innermost.Prefix) && slices.Contains(prefixes, scope.Prefix) {
				innermost = scope
			}
		}
	}
	return innermost
}

// ask records a rule's complaints. If the answer is not known, it gives the error that says so.
func (r *Review) ask(s *subject, rule config.Rule, found *findings) *diag.Diagnostic {
	answer := s.ask(rule)
	messages, err := s.complaints(rule, answer)
	if eval.StoppedOn(err) != nil { // the rule may read other objects, which the plan may know
		var resolved eval.Value
		resolved, err = r.config.Ev.Resolve(eval.Suspend(rule.Pos, []eval.Value{answer}, func(*eval.Evaluator) (_ eval.Value, err error) {
			messages, err = s.complaints(rule, answer)
			return eval.Null{}, err
		}), r.plan.knowledge)
		if _, unknown := resolved.(*eval.Unknown); unknown {
			return s.errorf(rule, "the policy %s cannot tell whether to allow %s", rule.Policy, s.address).
				WithDetail("It needs %s, which this plan does not know.", r.plan.lacking).
				WithFix("Have the rule test type and action first, or make that value known: set it, or apply what it comes from with -target.")
		}
	}
	if len(messages) > 0 || err != nil {
		messages, err = s.censor(rule, messages, err, r.plan.readSecret)
		found.record(s, rule, messages, err)
	}
	return nil
}
