// Package policy asks a project's policies about its objects and its changes.
//
// An answer counts only once it is known, so each object is judged at the first of these places that
// can tell:
//
//  1. While evaluating, if it is written in Nix. The templates of waits are judged then too, by
//     their sketches, so that a certain complaint about a later round stops the first (judge.go).
//  2. While the engine runs, if its answer is late. Lowering makes that answer a precondition.
//  3. In each round's plan, if only the engine knows its instances or arguments (review.go).
//
// Changes are judged in the plan. All three go through this file, which calls a rule and decides what
// may be shown of its complaints.
package policy

import (
	"fmt"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// subject is an object or a change, as rules get it.
type subject struct {
	config *config.Config
	// address is as the user would write it.
	address string
	at      diag.Range
	// members makes the argument of a rule. It passes each sensitive part through secret.
	members func(secret concealer) []eval.Attr

	argument   *eval.Attrs
	readSecret bool
}

// concealer gives what a rule gets for a sensitive value.
type concealer func(eval.Value) eval.Value

func member(name string, v eval.Value) eval.Attr { return eval.Attr{Name: eval.Intern(name), Value: v} }

func lazily(compute func() (eval.Value, error)) eval.Value {
	return eval.Suspend(0, nil, func(*eval.Evaluator) (eval.Value, error) { return compute() })
}

// ask gives a rule's answer, which is not evaluated yet.
func (s *subject) ask(rule config.Rule) eval.Value {
	if s.argument == nil {
		s.argument = eval.NewAttrs(s.members(func(v eval.Value) eval.Value {
			return eval.Suspend(0, []eval.Value{v}, func(*eval.Evaluator) (eval.Value, error) {
				s.readSecret = true
				return v, nil
			})
		}))
	}
	return s.config.Ev.Apply(rule.Function, config.ArgumentFor(rule.Function, s.argument))
}

// complaints evaluates an answer. It stops if that needs what is not known.
func (s *subject) complaints(rule config.Rule, answer eval.Value) (messages []string, _ error) {
	c := s.config
	wrong := func(what string) error {
		return c.Errorf(rule.Pos, "a rule must give a list of strings, not %s", what).WithFix(`Write lib.optional (…) "what is wrong".`)
	}
	v, err := c.Ev.Force(answer)
	list, isList := v.(*eval.List)
	if err != nil {
		return nil, err
	} else if !isList {
		return nil, wrong(eval.TypeName(v))
	}
	for _, item := range list.Items() {
		v, err := c.Ev.Force(item)
		text, isText := v.(*eval.String)
		if err != nil {
			return nil, err
		} else if !isText {
			return nil, wrong("one that holds " + eval.TypeName(v))
		}
		messages = append(messages, text.Text())
	}
	return messages, nil
}

// sketchedComplaints gives the messages that an answer may hold, and those that it holds whatever the
// late values are. If it is sure to complain but not of what, any one form stands for all.
func sketchedComplaints(ev *eval.Evaluator, answer *eval.Sketch) (possible, certain []string) {
	always := true
	for _, form := range answer.Forms() {
		certain = nil
		if form.Kind == eval.ListKind {
			for _, part := range form.Elements() {
				message := ev.Sketch(part.Value)
				for _, text := range eval.Only(message.Forms(), eval.StringKind) {
					possible = append(possible, text.Text().String())
				}
				if part.Count == eval.One {
					certain = append(certain, message.Text().String())
				}
			}
		}
		always = always && len(certain) > 0
	}
	if !always {
		return possible, nil
	}
	return possible, certain
}

// hidden stands for a complaint that may quote a secret.
const hidden = "(the message is hidden, because it was made from a sensitive value)"

// censor makes the outcome of a rule safe to show. If the rule may have read a secret, it is asked
// again without the secrets, and only what it could say then is shown.
func (s *subject) censor(rule config.Rule, messages []string, err error, readSecret bool) ([]string, error) {
	if !s.readSecret && !readSecret {
		return messages, err
	}
	c := s.config
	c.Sketching(func() {
		public := eval.NewAttrs(s.members(func(eval.Value) eval.Value { return eval.Anything() }))
		answer := c.Ev.Sketch(c.Ev.Apply(rule.Function, config.ArgumentFor(rule.Function, public)))
		if err != nil && answer.Failure() != nil {
			err = answer.Failure()
		} else if err != nil {
			err = eval.Redacted(err)
		}
		possible, _ := sketchedComplaints(c.Ev, answer)
		for i, message := range messages {
			if !slices.Contains(possible, message) {
				messages[i] = hidden
			}
		}
	})
	return messages, err
}

// refusal is the start of the error for a complaint.
func (s *subject) refusal(rule config.Rule) *diag.Diagnostic {
	return s.errorf(rule, "the policy %s refuses %s", rule.Policy, s.address)
}

// errorf makes an error at the subject's line, or at the rule's if the subject has none.
func (s *subject) errorf(rule config.Rule, format string, args ...any) *diag.Diagnostic {
	at := s.config.Ev.Range(rule.Pos)
	if s.at.IsZero() {
		return diag.Errorf(at, format, args...)
	}
	return diag.Errorf(s.at, format, args...).WithNote(at, "the policy")
}

// findings collects errors. Where one line makes many objects that are wrong alike, they share one.
type findings struct {
	all   []*finding
	byKey map[findingKey]*finding
}

type findingKey struct {
	at           diag.Range
	policy, text string
}

type finding struct {
	diag.Diagnostic
	addresses []string
}

// maxListed is how many further objects an error names.
const maxListed = 10

func (f *findings) add(s *subject, rule config.Rule, text string, d *diag.Diagnostic) {
	key := findingKey{d.Range, rule.Policy, text}
	if f.byKey == nil {
		f.byKey = map[findingKey]*finding{}
	}
	if f.byKey[key] == nil {
		f.byKey[key] = &finding{Diagnostic: *d}
		f.all = append(f.all, f.byKey[key])
	}
	f.byKey[key].addresses = append(f.byKey[key].addresses, s.address)
}

// record adds the outcome of a rule, which censor has made safe.
func (f *findings) record(s *subject, rule config.Rule, messages []string, err error) {
	for _, message := range slices.Compact(messages) {
		f.add(s, rule, message, (&config.Refusal{Subject: s.refusal(rule), Message: message}).Diagnostic())
	}
	if err != nil {
		d := *diag.From(eval.Within(err, rule.Pos))[0]
		cause := d.Summary
		d.Summary = fmt.Sprintf("the policy %s fails on %s: %s", rule.Policy, s.address, cause)
		f.add(s, rule, cause, &d)
	}
}

func (f *findings) list() (list diag.List) {
	for _, found := range f.all {
		d, others := found.Diagnostic, found.addresses[1:]
		if len(others) > maxListed {
			others = append(others[:maxListed:maxListed], fmt.Sprint("and ", len(others)-maxListed, " more"))
		}
		if len(others) > 0 {
			d.Detail = strings.TrimSpace(d.Detail + " The same holds for " + strings.Join(others, ", ") + ".")
		}
		list = append(list, &d)
	}
	return list
}
