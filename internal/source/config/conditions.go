package config

import (
	"cmp"
	"errors"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// Assertion is a late condition of a variable or of a Nix module's output, or a late entry of
// assertions or warnings. Resolved, it is true or fails.
type Assertion struct {
	Display string
	Pos     syntax.Pos
	Value   eval.Value
	Scope   *Scope
	// IsRule says that it comes from assertions or warnings, for which the engine has no form of its own.
	IsRule bool
}

// Refusal is a failed condition. Its Subject is safe to show even if its message was made from a secret.
type Refusal struct {
	Subject *diag.Diagnostic
	Message string
	// MessageIsLate says that the message itself was computed from late values.
	MessageIsLate bool
}

func (r *Refusal) Error() string { return r.Diagnostic().Error() }

// Diagnostic is the refusal with its message.
func (r *Refusal) Diagnostic() *diag.Diagnostic {
	d := *r.Subject
	d.Summary += ": " + r.Message
	return &d
}

// guard gives v behind the conditions in one argument of a block. Those that are known are checked
// now. Otherwise the result is unknown, and fails when it is resolved if one does not hold.
func (c *Config) guard(v eval.Value, block *Instance, argument, summary string, annotate func(*diag.Diagnostic)) (eval.Value, error) {
	a, ok := block.Arg(argument)
	if !ok {
		return v, nil
	}
	rules := eval.Suspend(a.Pos, []eval.Value{a.Value}, func(ev *eval.Evaluator) (eval.Value, error) {
		value, err := ev.Force(a.Value)
		if _, isList := value.(*eval.List); err != nil || isList {
			return value, err
		} else if value == (eval.Null{}) {
			return eval.NewList(nil), nil
		}
		return eval.NewList([]eval.Value{value}), nil
	})
	list, err := c.Ev.Peek(rules)
	if _, late := list.(*eval.Unknown); late {
		err = c.Errorf(a.Pos, "the list of conditions cannot depend on a value that is known after apply").WithFix("Put the late part in the condition.")
	}
	if err != nil {
		return nil, err
	}
	var late []eval.Value
	var failed diag.List
	refused := true // and not stopped by something that may pass
	for _, rule := range list.(*eval.List).Items() {
		holds := eval.SuspendSketched(a.Pos, []eval.Value{rule}, func(*eval.Evaluator) (eval.Value, error) {
			return eval.Bool(true), c.checkRule(rule, conditionForm, a.Pos, summary, annotate)
		}, func(d *eval.Draft) { c.sketchRule(d, rule, conditionForm, a.Pos, summary) })
		outcome, err := c.Ev.Peek(holds)
		failed = append(failed, diag.From(err)...)
		if _, isRefusal := errors.AsType[*Refusal](err); err != nil && !isRefusal && eval.FaultOf(err) == eval.Unsure {
			refused = false
		}
		if _, unknown := outcome.(*eval.Unknown); unknown {
			late = append(late, holds)
			c.Assertions = append(c.Assertions, Assertion{Display: block.Display(), Pos: a.Pos, Value: holds, Scope: block.Block.Scope})
		}
	}
	if len(failed) > 0 && refused {
		return v, eval.AsFault(eval.WrongType, failed.Err())
	} else if len(failed) > 0 || len(late) == 0 {
		return v, failed.Err()
	}
	return eval.SuspendSketched(a.Pos, append(late[:len(late):len(late)], v), func(ev *eval.Evaluator) (eval.Value, error) {
		for _, holds := range late {
			if _, err := ev.Force(holds); err != nil {
				return nil, err
			}
		}
		return ev.Peek(v)
	}, func(d *eval.Draft) {
		for _, holds := range late {
			d.Need(d.Of(holds))
		}
		d.Take(d.Of(v))
	}), nil
}

// ruleForm is the names that a condition and its message have.
type ruleForm struct {
	what, condition, message string
	// converted are the kinds that can stand for a Boolean. The engine takes the string "true".
	converted eval.Kinds
}

var (
	conditionForm = ruleForm{what: "a condition", condition: "condition", message: "error_message"}
	assertionForm = ruleForm{what: "an assertion", condition: "assertion", message: "message"}
)

// sketchRule is the sketch of checkRule.
func (c *Config) sketchRule(d *eval.Draft, rule eval.Value, form ruleForm, pos syntax.Pos, summary string) {
	d.Add(eval.KnownForm(eval.Bool(true)))
	set, ok := d.Of(rule).Known().(*eval.Attrs)
	if d.Need(d.Of(rule)); !ok {
		return
	}
	condition, hasCondition := set.Get(form.condition)
	message, hasMessage := set.Get(form.message)
	if !hasCondition || !hasMessage {
		return
	}
	pos = cmp.Or(c.UserPos(condition.Pos), pos)
	holds := d.Of(condition.Value)
	switch yes, no := eval.Truths(d.Need(holds)); {
	case no && !yes:
		d.Fail(eval.AsFault(eval.Deliberate, c.Errorf(pos, "%s: %s", summary, d.Of(message.Value).Text())))
	case no:
		d.Perhaps(d.Of(message.Value), eval.Optional)
	case !yes && holds.Kinds()&form.converted == 0 && holds.Failure() == nil:
		d.Fail(eval.AsFault(eval.LateMisfit, c.Errorf(pos, "%s must be a Boolean, not %s", form.what, holds.Kinds())))
	}
}

// SketchRule is the sketch of checking one { condition, error_message }. It fails if the condition cannot hold.
func (c *Config) SketchRule(rule eval.Value, pos syntax.Pos, summary string) *eval.Sketch {
	form := conditionForm
	form.converted = eval.StringKind
	return c.Ev.Sketch(eval.StandIn(nil, func(d *eval.Draft) { c.sketchRule(d, rule, form, pos, summary) }))
}

func (c *Config) checkRule(rule eval.Value, form ruleForm, pos syntax.Pos, summary string, annotate func(*diag.Diagnostic)) error {
	rule, err := c.Ev.Force(rule)
	if err != nil {
		return err
	}
	var condition, message eval.Attr
	if set, ok := rule.(*eval.Attrs); ok && set.Len() == 2 {
		condition, _ = set.Get(form.condition)
		message, _ = set.Get(form.message)
	}
	if condition.Value == nil || message.Value == nil {
		return c.Errorf(pos, "%s is a set with exactly the names %s and %s", form.what, form.condition, form.message).
			WithFix(`Write { %s = …; %s = "…"; }.`, form.condition, form.message)
	}
	pos = cmp.Or(condition.Pos, pos)
	holds, err := c.Ev.Force(condition.Value)
	if err != nil || holds == eval.Bool(true) {
		return err
	}
	if holds != eval.Bool(false) {
		return eval.Mistyped(holds, c.Errorf(pos, "%s must be a Boolean, not %s", form.what, eval.TypeName(holds)))
	}
	known, _ := c.Ev.Peek(message.Value)
	text, err := c.Ev.CoerceString(pos, message.Value)
	if err != nil {
		return err
	}
	_, late := known.(*eval.Unknown)
	refusal := &Refusal{Subject: c.Errorf(pos, "%s", summary), Message: text.Text(), MessageIsLate: late}
	if annotate != nil {
		annotate(refusal.Subject)
	}
	return refusal
}
