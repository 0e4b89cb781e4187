package test

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/run/folder"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
	"firn/internal/test/suite"
)

// outcome is the value of an expr.
type outcome struct {
	value cty.Value

	ctx      context.Context
	folder   *folder.Folder
	config   *config.Config
	written  eval.Value
	pos      syntax.Pos
	facts    map[*eval.Leaf]graph.Fact
	anyHides bool // some part of it has read a secret
}

// storedOutput is the source of the leaf for one of the state's outputs. As a leaf, it can be a secret.
type storedOutput struct {
	name string
	fact graph.Fact
}

func (o *storedOutput) String() string { return "output." + o.name }

// evaluate gives the value of an expr after an apply.
func (t *trial) evaluate(ctx context.Context, place *suite.Place, applied *recorder, warnings eval.Value) (*outcome, error) {
	c := applied.last.Evaluation().Config
	expr, err := place.Select(c.Ev, t.folder.Arguments())
	if err != nil {
		return nil, err
	}
	o := &outcome{ctx: ctx, folder: t.folder, config: c, pos: expr.Pos, facts: map[*eval.Leaf]graph.Fact{}}
	if o.written, err = c.Ev.Force(expr.Value); err != nil {
		return nil, err
	}
	if eval.IsFunction(o.written) {
		outputs, err := t.outputs(ctx, c.Declared(addr.Output))
		if err != nil {
			return nil, err
		}
		var changes []eval.Attr
		for address, action := range applied.changes {
			changes = append(changes, eval.Attr{Name: eval.Intern(address), Value: eval.NewString(action)})
		}
		o.written = c.Root.Apply(o.written, expr.Pos, map[string]eval.Value{"output": outputs, "changes": eval.NewAttrs(changes), "warnings": warnings})
	}
	if o.value, err = c.Converter(o.knowledge(&o.anyHides)).ToCty(o.written, expr.Pos); err != nil && o.anyHides {
		return nil, eval.Redacted(err)
	}
	return o, err
}

func (t *trial) outputs(ctx context.Context, names []string) (eval.Value, error) {
	state, err := t.folder.State(ctx)
	if err != nil {
		return nil, err
	}
	var attrs []eval.Attr
	// The state leaves out an output that is null.
	for _, name := range names {
		fact := graph.Fact{Value: cty.NullVal(cty.DynamicPseudoType)}
		if stored, ok := state.Outputs[name]; ok {
			if fact.Value, err = stored.Cty(); err != nil {
				return nil, err
			}
			fact.Secret = stored.Sensitive
		}
		source := &storedOutput{name, fact}
		attrs = append(attrs, eval.Attr{Name: eval.Intern(name), Value: eval.NewLeaf(&eval.Leaf{Source: source, Key: source.String()})})
	}
	return eval.NewAttrs(attrs), nil
}

// knowledge knows every leaf. It sets secret once one that was asked for is a secret.
func (o *outcome) knowledge(secret *bool) (k *eval.Knowledge) {
	k = eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) {
		fact, asked := o.facts[l]
		var err error
		if output, ok := l.Source.(*storedOutput); ok {
			fact = output.fact
		} else if job, ok := l.Source.(config.Job); ok {
			if fact.Value, err = o.config.Converter(k).ToCty(eval.NewList(l.Args), l.Pos); err == nil {
				fact.Value, err = job.Run(o.ctx, fact.Value)
			}
		} else if !asked {
			fact, err = o.folder.Recall(o.ctx, o.config, l)
		}
		if err == nil && !fact.Value.IsWhollyKnown() { // there is no value to keep secret
			return nil, o.config.Errorf(o.pos, "expr reads %s, which the state does not have", l.Source).
				WithFix("Ephemeral values are gone after the apply. Check one with a precondition or a postcondition.")
		} else if *secret = *secret || fact.Secret; err != nil {
			return nil, err
		}
		o.facts[l] = fact
		return bridge.FromCty(fact.Value, nil), nil
	})
	k.Redact = func() bool { return *secret }
	return k
}

// isSecret reports whether the part at a path derives from a secret. Unless it asks about the whole
// part, it asks only about its outermost form: the names of a set, or the length of a list.
func (o *outcome) isSecret(path cty.Path, whole bool) (secret bool) {
	if !o.anyHides {
		return false
	}
	k, v := o.knowledge(&secret), o.written
	k.Quiet = true
	for i := 0; ; i++ {
		var err error
		if v, err = o.config.Ev.Resolve(v, k); err == nil {
			if ns, ok := v.(*eval.Namespace); ok {
				v, err = o.config.Ev.Resolve(eval.Suspend(o.pos, nil, ns.All), k)
			}
		}
		if err != nil || secret {
			return true
		} else if i == len(path) {
			break
		} else if v = memberOf(v, path[i].(cty.IndexStep).Key); v == nil {
			return true
		}
	}
	if whole {
		_, _ = o.config.Converter(k).ToCty(v, o.pos) // only what it reads matters
	}
	return secret
}

func memberOf(v eval.Value, key cty.Value) eval.Value {
	switch v := v.(type) {
	case *eval.Attrs:
		a, _ := v.Get(key.AsString())
		return a.Value
	case *eval.List:
		i, _ := key.AsBigFloat().Int64()
		return v.Items()[i]
	}
	return nil
}
