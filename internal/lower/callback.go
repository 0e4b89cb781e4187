package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// Computation is the Nix side of a callback.
type Computation struct {
	Key   string
	Value eval.Value
	Pos   syntax.Pos
	// Inputs are the leaves that the engine passes, in that order.
	Inputs []Input
	// Decided holds, by their identities, the leaves that were settled as shapes.
	Decided map[string]eval.Value
	// Finish gives the result the form that the provider expects. It may be nil.
	Finish func(cty.Value) (cty.Value, error)
	// Secret says that the value itself is one.
	Secret bool
	// ConfiguresProvider says that even destroying needs the value.
	ConfiguresProvider bool
}

// Input is a leaf that the engine passes.
type Input struct {
	Identity string
	// Secret says that it is one by declaration. The engine may know of more.
	Secret bool
}

// outlook is what the look-ahead found for a value.
type outlook struct {
	// leaves are those that the engine must pass. A job is firn's own, so its arguments stand in for it.
	leaves, jobs []*eval.Leaf
	complete     bool
}

func (l *lowerer) lookAhead(v eval.Value, k *eval.Knowledge) (o outlook) {
	found, complete := l.config.Ev.Leaves(v, k)
	seen := map[string]config.Identity{}
	for i := 0; i < len(found); i++ {
		leaf := found[i]
		if kindOf(leaf) == graph.JobLeaf {
			if !slices.Contains(o.jobs, leaf) {
				more, whole := l.config.Ev.Leaves(eval.NewList(leaf.Args), k)
				o.jobs, found, complete = append(o.jobs, leaf), append(slices.Clip(found), more...), complete && whole
			}
			continue
		}
		id := l.config.Identify(leaf)
		if other, ok := seen[id.Text]; ok {
			complete = complete && !id.Collides(other)
			continue
		}
		seen[id.Text], o.leaves = id, append(o.leaves, leaf)
	}
	o.complete = complete
	return o
}

// callback lowers a value as a call into firn. Where the look-ahead cannot list its leaves, or one
// would close a cycle, the leaves that it is stuck on are first settled as shapes, one by one.
func (d *draft) callback(c *Computation, at site) (graph.Expr, error) {
	if at.destroying {
		return nil, d.errorf(at.pos, "a destroy provisioner and its connection cannot compute this in Nix, since the engine does not call firn while it destroys").
			WithFix(`Store the result in the object and read it as it is, or write it in the engine's language: tf.expr "self.ATTRIBUTE".`)
	}
	avoided := func(l *eval.Leaf) bool { return d.avoids(l, at) }
	var decided *eval.Knowledge
	for {
		o := d.lookAhead(c.Value, decided)
		if again, known, err := d.takeApart(c, o.leaves, at); err != nil || !known {
			return graph.Null, err
		} else if again {
			decided = d.knowledgeOf(c)
			continue
		}
		o.leaves = append(o.leaves, d.Missed[at.path]...)
		if i := slices.IndexFunc(o.leaves, func(l *eval.Leaf) bool { return kindOf(l) == graph.PendingLeaf }); i >= 0 {
			return d.leaf(o.leaves[i], at)
		}
		switch {
		case len(o.leaves) == 0, o.complete && !slices.ContainsFunc(o.leaves[1:], avoided):
			return d.call(c, o, at)
		case avoided(o.leaves[0]): // the cycle is certain, and is reported as such
			o.leaves = o.leaves[:1]
			return d.call(c, o, at)
		}
		next := o.leaves[max(0, slices.IndexFunc(o.leaves, func(l *eval.Leaf) bool { return !isSecret(l) && !avoided(l) }))]
		if known, err := d.settle(c, next, decided, at); err != nil || !known {
			return graph.Null, err
		}
		decided = d.knowledgeOf(c)
	}
}

// knowledgeOf knows the leaves that are decided for a computation.
func (l *lowerer) knowledgeOf(c *Computation) *eval.Knowledge {
	k := eval.NewKnowledge(func(leaf *eval.Leaf) (eval.Value, error) { return c.Decided[l.config.Identify(leaf).Text], nil })
	k.Quiet = true
	return k
}

// takeApart puts its parts in the place of each leaf that is only partly secret, so that the callback
// is given just those that it reads. It reports whether there was one, and whether its parts are known.
func (d *draft) takeApart(c *Computation, leaves []*eval.Leaf, at site) (again, known bool, err error) {
	for _, l := range leaves {
		if c.Secret || c.Decided[l.Key] != nil || d.avoids(l, at) {
			continue
		}
		why := &config.Decision{}
		if d.Limit.Bans(graph.RoundTier) {
			why = nil
		}
		parts, err := d.config.PublicParts(l, why)
		if why != nil {
			d.decided(*why, at)
		}
		if err != nil || why != nil && len(why.Missing) > 0 {
			return false, false, err
		} else if parts != nil {
			c.decide(l.Key, parts)
			again = true
		}
	}
	return again, true, nil
}

func (c *Computation) decide(identity string, value eval.Value) {
	if c.Decided == nil {
		c.Decided = map[string]eval.Value{}
	}
	c.Decided[identity] = value
}

// settle decides one leaf of a computation as a shape, and reports whether its value is known.
func (d *draft) settle(c *Computation, l *eval.Leaf, decided *eval.Knowledge, at site) (bool, error) {
	var why config.Decision
	value, err := d.config.Decide(eval.NewLeaf(l), &why)
	if err != nil {
		return false, err
	}
	d.decided(why, at)
	d.noteLate(graph.Late{Tier: graph.RoundTier, Leaves: []graph.Leaf{describe(l, nil)}}, at)
	if len(why.Missing) > 0 {
		return false, nil
	}
	id := d.config.Identify(l)
	if !id.IsExact() {
		if all, _ := d.config.Ev.Leaves(c.Value, decided); slices.ContainsFunc(all, func(other *eval.Leaf) bool { return id.Collides(d.config.Identify(other)) }) {
			return false, d.errorf(l.Pos, "firn cannot tell apart the several calls of %s that are made here on late values", l.Source).
				WithFix("Compute on its result in Nix only after it has been stored, for example in a terraform_data.")
		}
	}
	c.decide(id.Text, value)
	return true, nil
}

// call registers a computation, and gives the expression that calls it.
func (d *draft) call(c *Computation, o outlook, at site) (graph.Expr, error) {
	call := graph.Callback{Key: at.path, Alone: len(o.jobs)+len(d.Missed[at.path]) > 0}
	call.Stuck = eval.IsUnknown(c.Value) && !call.Alone && c.Decided == nil
	late := graph.Late{Tier: graph.CallbackTier, Secret: c.Secret}
	for _, job := range o.jobs {
		late.Leaves = append(late.Leaves, describe(job, nil))
	}
	for i, l := range o.leaves {
		inner := at.member("input", 0).item(i)
		inner.speculative, inner.inner = at.speculative || i > 0, true
		// Past the first, a leaf may lie in a branch that is not taken, where it may rightly fail.
		mayFail := i > 0 && kindOf(l) != graph.ReferenceLeaf
		value, err := d.leaf(l, inner)
		if err != nil && !mayFail {
			return nil, err
		} else if err != nil {
			value = nil
		}
		described := describe(l, value)
		secret := isSecret(l) || d.touchesEphemeral(described.Reads)
		call.Inputs = append(call.Inputs, graph.Input{Value: value, Secret: secret, Public: !secret && d.isPublic(value), MayFail: mayFail})
		c.Inputs, late.Leaves = append(c.Inputs, Input{Identity: d.config.Identify(l).Text, Secret: secret}), append(late.Leaves, described)
	}
	c.Key, c.Pos, c.ConfiguresProvider = at.path, at.pos, d.Address.Kind == addr.Provider
	d.computations[at.path] = c
	d.noteLate(late, at)
	return call, nil
}
