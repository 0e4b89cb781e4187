package lower

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// running is what callbacks have found out. Options.Lock guards it.
type running struct {
	failures []*diag.Diagnostic
	failed   map[string]*diag.Diagnostic // the callbacks whose last call failed
	answered map[string]bool             // the callbacks that have given a known result
	missed   map[string][]*eval.Leaf
}

func newRunning() running {
	return running{failed: map[string]*diag.Diagnostic{}, answered: map[string]bool{}, missed: map[string][]*eval.Leaf{}}
}

// Call answers provider::firn::eval. It may be called in parallel.
func (p *Program) Call(ctx context.Context, key string, args cty.Value) (cty.Value, error) {
	if b := p.batches[key]; b != nil {
		return p.callBatch(ctx, b, args), nil
	}
	cb := p.callbacks[key]
	if cb == nil {
		return cty.NilVal, fmt.Errorf("firn has no value for %s: the configuration has changed since this plan was made", key)
	}
	if !args.IsKnown() {
		return cty.DynamicVal, nil
	}
	for {
		a := &attempt{Program: p, callback: cb, key: key, args: args.AsValueSlice()}
		result, err := a.run()
		if err != nil || len(a.wanted) == 0 {
			return result, err
		}
		var group sync.WaitGroup
		for _, job := range a.wanted {
			group.Go(func() { job.run(ctx) })
		}
		group.Wait()
	}
}

// Serves reports whether the program has a callback.
func (p *Program) Serves(key string) bool { return p.callbacks[key] != nil || p.batches[key] != nil }

// Missed gives the leaves that callbacks needed and were not given, by callback.
func (p *Program) Missed() map[string][]*eval.Leaf {
	p.options.Lock.Lock()
	defer p.options.Lock.Unlock()
	return maps.Clone(p.running.missed)
}

// OpenConditions lists the units that carry a late condition which no plan has decided.
func (p *Program) OpenConditions() []*Unit {
	p.options.Lock.Lock()
	defer p.options.Lock.Unlock()
	return slices.DeleteFunc(slices.Clone(p.Units), func(u *Unit) bool { return u.condition == "" || p.running.answered[u.condition] })
}

// attempt is one try at a callback. If it meets jobs that have not run, it is tried again after them.
type attempt struct {
	*Program
	*callback
	key  string
	args []cty.Value

	wanted     []*job
	readSecret bool
}

func (a *attempt) run() (cty.Value, error) {
	a.options.Lock.Lock()
	defer a.options.Lock.Unlock()
	a.readSecret = a.secret
	result, err := a.Config.Converter(a.knowledge(nil)).ToCty(a.callback.value, a.pos)
	if err == nil && a.finish != nil {
		result, err = a.finish(result)
	}
	if err == nil {
		delete(a.running.failed, a.key)
		a.running.answered[a.key] = a.running.answered[a.key] || result.IsKnown()
		return result, nil
	}
	if a.lenient() {
		return cty.DynamicVal, nil
	}
	d := a.describe(err)
	a.running.failures, a.running.failed[a.key] = append(a.running.failures, d), d
	return cty.NilVal, fmt.Errorf("%s %s%d]", d.Summary, failureMark, len(a.running.failures)-1)
}

// lenient reports whether the result does not matter: the engine plans each object once more
// before it destroys it, and a value that no longer evaluates must not prevent that.
func (a *attempt) lenient() bool { return a.options.Destroy && !a.essential }

// failureMark lets Locate find the diagnostic behind the engine's report of a failed call.
const failureMark = "[firn failure "

func (a *attempt) describe(err error) *diag.Diagnostic {
	d := diag.From(err)[0]
	refusal, refused := errors.AsType[*config.Refusal](err)
	safe, isSafe := errors.AsType[safeError](err)
	switch {
	case isSafe:
		d = safe.Diagnostic
	case refused && (!a.readSecret || !refusal.MessageIsLate):
		d = refusal.Diagnostic()
	case refused:
		d = &diag.Diagnostic{Summary: refusal.Subject.Summary, Range: refusal.Subject.Range, Detail: eval.Hidden}
	case a.readSecret:
		d = eval.Redacted(err)
	}
	if d.Range.IsZero() {
		d.Range = a.ev.Range(a.pos)
	}
	return d
}

// safeError is an error of firn's own, which quotes no value.
type safeError struct{ *diag.Diagnostic }

// knowledge gives the values that the engine passed. onSecret, if set, is told of each secret that is asked for.
func (a *attempt) knowledge(onSecret func()) *eval.Knowledge {
	values := map[int]eval.Value{}
	var k *eval.Knowledge
	k = eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) {
		if _, unknown := l.Source.(notYet); unknown {
			return nil, nil
		} else if job, isJob := l.Source.(config.Job); isJob {
			return a.jobResult(job, l)
		}
		id := a.identify(l).text
		if v := a.callback.decided[id]; v != nil {
			return v, nil
		}
		i := slices.IndexFunc(a.inputs, func(in input) bool { return in.id == id })
		if i < 0 && l.Compute != nil {
			return l.Compute(k)
		} else if i < 0 || i >= len(a.args) {
			return nil, a.miss(l)
		}
		value, secret := cty.DynamicVal, a.inputs[i].secret
		if pair := a.args[i]; pair.IsKnown() && pair.LengthInt() == 0 {
			return nil, safeError{a.errorf(l.Pos, "the engine cannot compute %s", l.Source).WithFix("Check its arguments; firn console shows the engine's own error.")}
		} else if pair.IsKnown() {
			flag := pair.Index(cty.NumberIntVal(1))
			value = pair.Index(cty.Zero)
			secret = secret || flag.RawEquals(cty.True)
			a.readSecret = a.readSecret || value.IsKnown() && !flag.IsKnown()
		}
		if secret {
			if a.readSecret = true; onSecret != nil {
				onSecret()
			}
		}
		if values[i] == nil && value.IsKnown() {
			values[i] = bridge.FromCty(value, func(cty.Path, cty.Type) eval.Value { return eval.NewLeaf(&eval.Leaf{Source: notYet{}, Key: "not yet"}) })
		}
		return values[i], nil
	})
	k.Redact = func() bool { return a.readSecret }
	return k
}

// notYet is a part of an input that the engine does not know yet.
type notYet struct{}

func (notYet) String() string { return "known after apply" }

// miss is the last net under the look-ahead: the next plan passes the leaf.
func (a *attempt) miss(l *eval.Leaf) error {
	if l.Key == "" || a.readSecret { // a leaf that a secret chose would give the secret away
		return safeError{a.errorf(a.pos, "this value reads a late value that firn could not foresee").
			WithFix("Bind each reference and tf.call that it uses with let, outside any function.")}
	}
	if !slices.ContainsFunc(a.running.missed[a.key], func(other *eval.Leaf) bool { return other.Key == l.Key }) {
		a.running.missed[a.key] = append(a.running.missed[a.key], l)
	}
	return safeError{a.errorf(l.Pos, "%s was read here without having been foreseen", l.Source).WithFix("Run the command again.")}
}
