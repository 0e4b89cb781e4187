package callback

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// job is one config.Job with its arguments. It runs at most once in a run of firn.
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

func (h *Host) job(work config.Job, args cty.Value) *job {
	key := fmt.Sprintf("%T %s %s", work, work, graph.Format(args))
	if h.jobs == nil {
		h.jobs = map[string]*job{}
	}
	if h.jobs[key] == nil {
		h.jobs[key] = &job{work: work, args: args, done: make(chan struct{})}
	}
	return h.jobs[key]
}

// apart is a knowledge of the same inputs that remembers nothing yet, and so hears of each secret
// that one value reads.
func (k *knowledge) apart() *knowledge { return k.table.knowledgeOf(k.current, k.inputs) }

// jobResult gives a job's result if it has run. If it only could run, it is noted as wanted.
func (k *knowledge) jobResult(work config.Job, l *eval.Leaf) (eval.Value, error) {
	t, own := k.table, k.apart()
	own.readSecret = k.readSecret
	args, err := t.config.Converter(own.Knowledge).ToCty(eval.NewList(l.Args), l.Pos)
	k.readSecret, k.wanted = own.readSecret, append(k.wanted, own.wanted...)
	if own.askedSecret {
		return nil, safeError{t.config.Errorf(l.Pos, "%s cannot take the secret in %s", work, k.pathOfSecret(l)).
			WithDetail("Everything that a build is given ends up in the Nix store, which every user can read.").
			WithFix("Deliver it with the secrets of firn_nixos, or drop it with nix.public.")}
	}
	call := t.noteJobCall(l)
	if err == nil && !own.readSecret {
		call.args = args
	}
	if err != nil || !args.IsWhollyKnown() || !t.host.RunsJobs || t.dispensable(k.current) {
		return nil, err
	}
	j := t.host.job(work, args)
	select {
	case <-j.done:
	default:
		k.wanted = append(k.wanted, j)
		return nil, nil
	}
	if j.err != nil {
		d := *diag.From(j.err)[0]
		if d.Range.IsZero() {
			d.Range = t.config.Ev.Range(l.Pos)
		}
		return nil, safeError{&d}
	}
	call.done = true
	return bridge.FromCty(j.result, nil), nil
}

// pathOfSecret names the first part of a job's arguments that reads a secret.
func (k *knowledge) pathOfSecret(l *eval.Leaf) string {
	for _, arg := range l.Args {
		if k.readsSecret(arg) {
			if path := k.findSecret(arg, ""); path != "" {
				return strings.TrimPrefix(path, ".")
			}
		}
	}
	return "its arguments"
}

func (k *knowledge) readsSecret(v eval.Value) bool {
	own := k.apart()
	own.Quiet = true
	_, _ = own.convert(v) // only what it reads matters
	return own.askedSecret
}

// findSecret goes down through the sets and lists that are known without a secret.
func (k *knowledge) findSecret(v eval.Value, path string) string {
	c, own := k.table.config, k.apart()
	own.Quiet = true
	v, _ = c.Ev.Resolve(v, own.Knowledge)
	if own.askedSecret {
		return path
	} else if ns, ok := v.(*eval.Namespace); ok {
		v, _ = c.Members(ns, k.current.Pos)
	}
	switch v := v.(type) {
	case *eval.Attrs:
		for _, member := range v.Sorted() {
			if k.readsSecret(member.Value) {
				return k.findSecret(member.Value, lower.MemberPath(path, member.Name.String()))
			}
		}
	case *eval.List:
		for i, item := range v.Items() {
			if k.readsSecret(item) {
				return k.findSecret(item, fmt.Sprintf("%s[%d]", path, i))
			}
		}
	}
	return path
}
