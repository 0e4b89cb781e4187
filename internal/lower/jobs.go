package lower

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// Jobs remembers the jobs of one run of firn. Options.Lock guards it.
type Jobs struct{ byKey map[string]*job }

// job is one config.Job with its arguments.
type job struct {
	work config.Job
	args cty.Value

	once   sync.Once
	done   chan struct{}
	result cty.Value
	err    error
}

func (j *job) run(ctx context.Context) {
	j.once.Do(func() {
		defer close(j.done)
		j.result, j.err = j.work.Run(ctx, j.args)
	})
}

// jobResult gives a job's result if it has run. If it only could run, it is noted as wanted.
func (a *attempt) jobResult(work config.Job, l *eval.Leaf) (eval.Value, error) {
	secret := false
	args, err := a.Config.Converter(a.knowledge(func() { secret = true })).ToCty(eval.NewList(l.Args), l.Pos)
	if secret {
		return nil, safeError{a.errorf(l.Pos, "%s cannot take the secret in %s", work, a.pathOfSecret(l)).
			WithDetail("Everything that a build is given ends up in the Nix store, which every user can read.").
			WithFix("Deliver it with the secrets of firn_nixos, or drop it with nix.public.")}
	}
	if err != nil || !args.IsWhollyKnown() || a.options.Jobs == nil || a.lenient() {
		return nil, err
	}
	jobs, key := a.options.Jobs, fmt.Sprintf("%T %s %s", work, work, bridge.Literal(args))
	if jobs.byKey == nil {
		jobs.byKey = map[string]*job{}
	}
	if jobs.byKey[key] == nil {
		jobs.byKey[key] = &job{work: work, args: args, done: make(chan struct{})}
	}
	j := jobs.byKey[key]
	select {
	case <-j.done:
	default:
		a.wanted = append(a.wanted, j)
		return nil, nil
	}
	if j.err != nil {
		d := *diag.From(j.err)[0]
		if d.Range.IsZero() {
			d.Range = a.ev.Range(l.Pos)
		}
		return nil, safeError{&d}
	}
	return bridge.FromCty(j.result, nil), nil
}

// pathOfSecret names the first part of a job's arguments that reads a secret. It goes down only
// through sets and lists that are known without one.
func (a *attempt) pathOfSecret(l *eval.Leaf) string {
	readsSecret := func(v eval.Value) (secret bool) {
		_, _ = a.Config.Converter(a.knowledge(func() { secret = true })).ToCty(v, l.Pos)
		return secret
	}
	var find func(v eval.Value, at site) string
	find = func(v eval.Value, at site) string {
		secret := false
		v, _ = a.ev.Resolve(v, a.knowledge(func() { secret = true }))
		if ns, ok := v.(*eval.Namespace); ok {
			v, _ = a.Config.Members(ns, l.Pos)
		}
		if set, ok := v.(*eval.Attrs); ok && !secret {
			for _, member := range set.Sorted() {
				if readsSecret(member.Value) {
					return find(member.Value, at.member(member.Name.String(), 0))
				}
			}
		} else if items, ok := v.(*eval.List); ok && !secret {
			for i, item := range items.Items() {
				if readsSecret(item) {
					return find(item, at.item(i))
				}
			}
		}
		return strings.TrimPrefix(at.path, ".")
	}
	for _, arg := range l.Args {
		if readsSecret(arg) {
			if path := find(arg, site{}); path != "" {
				return path
			}
		}
	}
	return "its arguments"
}
