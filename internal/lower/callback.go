package lower

import (
	"fmt"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// callback is an opaque value that the engine has firn compute.
type callback struct {
	value eval.Value
	pos   syntax.Pos
	// decided holds the leaves that were settled as shapes, because the look-ahead needed them.
	decided map[string]eval.Value
	inputs  []input
	finish  func(cty.Value) (cty.Value, error)
	// secret says that the value itself is one.
	secret    bool
	essential bool
}

// input is a leaf that the engine passes, as [VALUE, IS_SENSITIVE], or as [] if computing it failed.
type input struct {
	id     string
	leaf   *eval.Leaf
	secret bool
}

// identity tells leaves apart. One with arguments is made afresh whenever its code is rerun, so it
// is known by its place and its arguments. Two that differ only in their opaque parts are ambiguous.
type identity struct {
	text   string
	opaque []*eval.Unknown
}

func (p *Program) identify(l *eval.Leaf) identity {
	if l.Key != "" {
		return identity{text: l.Key}
	}
	var id identity
	var describe func(v eval.Value, depth int) string
	leaf := func(l *eval.Leaf) (string, error) {
		inner := p.identify(l)
		id.opaque = append(id.opaque, inner.opaque...)
		return "<" + inner.text + ">", nil
	}
	describe = func(v eval.Value, depth int) string {
		v, err := p.Config.Plain(v, l.Pos)
		if err != nil || depth > config.MaxDepth {
			return "!"
		}
		var parts []string
		switch v := v.(type) {
		case *eval.Unknown:
			if v.Leaf() != nil {
				text, _ := leaf(v.Leaf())
				return text
			}
			if text, ok, _ := bridge.Term(p.ev, v, leaf, func(v eval.Value) (string, error) { return describe(v, depth+1), nil }); ok {
				return text
			}
			id.opaque = append(id.opaque, v)
			return fmt.Sprint("?", v.Pos())
		case *eval.Namespace:
			return v.Tag.String()
		case *eval.List:
			for _, item := range v.Items() {
				parts = append(parts, describe(item, depth+1))
			}
			return fmt.Sprintf("%q", parts)
		case *eval.Attrs:
			if v.IsStringLike() {
				return describe(config.AsString(v, l.Pos), depth+1)
			}
			for _, a := range v.Sorted() {
				parts = append(parts, a.Name.String(), describe(a.Value, depth+1))
			}
			return fmt.Sprintf("set%q", parts)
		case eval.Float:
			return fmt.Sprintf("%b", float64(v))
		}
		return eval.Show(v)
	}
	args := describe(eval.NewList(l.Args), 0)
	id.text = fmt.Sprint(l.Pos, " ", l.Source, args)
	return id
}

// lookAhead lists the leaves that the engine must pass for v. A job is firn's own, so its
// arguments stand in for it.
func (p *Program) lookAhead(v eval.Value, k *eval.Knowledge) (leaves, jobs []*eval.Leaf, complete bool) {
	found, complete := p.ev.Leaves(v, k)
	seen := map[string]identity{}
	for i := 0; i < len(found); i++ {
		l := found[i]
		if _, isJob := l.Source.(config.Job); isJob {
			if !slices.Contains(jobs, l) {
				jobs = append(jobs, l)
				more, whole := p.ev.Leaves(eval.NewList(l.Args), k)
				found, complete = append(slices.Clip(found), more...), complete && whole
			}
			continue
		}
		id := p.identify(l)
		if other, ok := seen[id.text]; ok {
			complete = complete && slices.Equal(other.opaque, id.opaque)
			continue
		}
		seen[id.text] = id
		leaves = append(leaves, l)
	}
	return leaves, jobs, complete
}

// callback lowers v as a call into firn. Where the look-ahead cannot list the leaves, or one would
// close a cycle, it first settles the leaves that v is stuck on as shapes.
func (p *Program) callback(v eval.Value, at site, finish func(cty.Value) (cty.Value, error)) (*node, error) {
	if at.destroying {
		return nil, p.errorf(at.pos, "a destroy provisioner and its connection cannot compute this in Nix, since the engine does not call firn while it destroys").
			WithFix(`Store the result in the object and read it as it is, or write it in the engine's language: tf.expr "self.ATTRIBUTE".`)
	}
	cb := &callback{value: v, pos: at.pos, finish: finish, essential: at.essential}
	var known *eval.Knowledge
	for {
		leaves, jobs, complete := p.lookAhead(v, known)
		leaves = append(leaves, p.options.Missed[at.path]...)
		if i := slices.IndexFunc(leaves, isPending); i >= 0 {
			_, err := p.leaf(leaves[i], at)
			return null(), err
		}
		if complete && (len(leaves) == 0 || !slices.ContainsFunc(leaves[1:], func(l *eval.Leaf) bool { return p.avoids(l, at) })) {
			return p.call(cb, leaves, jobs, at)
		}
		if len(leaves) == 0 { // every leaf that it reaches is settled, so the look has no more to find
			return p.call(cb, nil, jobs, at)
		} else if p.avoids(leaves[0], at) {
			return p.call(cb, leaves[:1], jobs, at) // the cycle is certain, and is reported as such
		}
		next := leaves[max(0, slices.IndexFunc(leaves, func(l *eval.Leaf) bool { return !isSecret(l) && !p.avoids(l, at) }))]
		var why config.Decision
		value, err := p.Config.Decide(eval.NewLeaf(next), &why)
		if err != nil {
			return nil, err
		}
		at.unit.Why = at.unit.Why.With(why)
		at.unit.Lates = append(at.unit.Lates, Late{Path: at.path, Pos: at.pos, Tier: Round, Leaves: []*eval.Leaf{next}})
		p.Config.NoteShape(at.path, at.pos, why)
		if len(why.Missing) > 0 {
			return null(), nil
		}
		if cb.decided == nil {
			cb.decided = map[string]eval.Value{}
		}
		id := p.identify(next)
		if len(id.opaque) > 0 && slices.ContainsFunc(p.allLeaves(v, known), func(l *eval.Leaf) bool {
			other := p.identify(l)
			return other.text == id.text && !slices.Equal(other.opaque, id.opaque)
		}) {
			return nil, p.errorf(next.Pos, "firn cannot tell apart the several calls of %s that are made here on late values", next.Source).
				WithFix("Compute on its result in Nix only after it has been stored, for example in a terraform_data.")
		}
		cb.decided[id.text] = value
		known = eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) { return cb.decided[p.identify(l).text], nil })
		known.Quiet = true
	}
}

func (p *Program) allLeaves(v eval.Value, k *eval.Knowledge) []*eval.Leaf {
	leaves, _ := p.ev.Leaves(v, k)
	return leaves
}

func isPending(l *eval.Leaf) bool {
	_, pending := l.Source.(*config.Pending)
	return pending
}

// isSecret reports whether a leaf is a secret by declaration. The engine may know of more.
func isSecret(l *eval.Leaf) bool {
	r, ok := l.Source.(*config.Reference)
	return ok && r.Secret || isCall(l, "sensitive")
}

// call registers a callback and writes the expression that calls it.
func (p *Program) call(cb *callback, leaves, jobs []*eval.Leaf, at site) (*node, error) {
	args := make([]string, len(leaves))
	// A saved plan keeps a missed leaf as text, so its apply could not tell that it was a reference.
	movable := at.indirect && len(jobs) == 0 && len(p.options.Missed[at.path]) == 0
	for i, l := range leaves {
		inner := at.member("input", 0).item(i)
		inner.speculative, inner.inner = at.speculative || i > 0, true
		expr, err := p.leaf(l, inner)
		_, isReference := l.Source.(*config.Reference)
		if err != nil && (i == 0 || isReference) {
			return nil, err
		}
		movable = movable && isReference
		in := input{id: p.identify(l).text, leaf: l, secret: isSecret(l) || p.touchesEphemeral(p.readsWithin(l))}
		cb.inputs = append(cb.inputs, in)
		switch {
		case err != nil:
			args[i] = "[]"
			continue
		case in.secret:
			args[i] = "[" + expr + ", true]"
		default: // issensitive sees only the top level, and jsonencode brings every mark there
			args[i] = "[" + expr + ", issensitive(jsonencode(" + expr + "))]"
		}
		if i > 0 && !isReference { // in a branch that is not taken, it may rightly fail
			args[i] = "try(" + args[i] + ", [])"
		}
	}
	p.callbacks[at.path] = cb
	at.unit.Lates = append(at.unit.Lates, Late{Path: at.path, Pos: at.pos, Tier: Callback, Leaves: slices.Concat(jobs, leaves), Inner: at.inner})
	n := evalCall(at.path, args...)
	n.call.movable = movable
	return n, nil
}

// readsWithin lists the blocks that a leaf and its arguments read.
func (p *Program) readsWithin(l *eval.Leaf) []addr.Block {
	reads := config.ReadBy(l)
	if len(l.Args) > 0 {
		for _, inner := range p.allLeaves(eval.NewList(l.Args), nil) {
			reads = append(slices.Clip(reads), p.readsWithin(inner)...)
		}
	}
	return reads
}

// The arguments are one tuple, since OpenTofu never passes on a bare null.
func evalCall(key string, args ...string) *node {
	c := &call{key: key, args: "[" + strings.Join(args, ", ") + "]"}
	return &node{kind: codeNode, text: evalText(quote(key), c.args), call: c}
}

func evalText(key, args string) string { return "provider::firn::eval(" + key + ", " + args + ")" }

// fromState has firn serve a provider's argument from the state. While destroying, the engine would
// take it from a plan in which the object may be about to be replaced, or made again.
func (p *Program) fromState(r *config.Reference, at site) string {
	fact, ok := p.options.State(p.Config, r)
	if !ok {
		at.unit.Why = at.unit.Why.With(config.Decision{Missing: []string{r.String()}})
		return "null"
	}
	key := "state " + r.String()
	p.callbacks[key] = &callback{value: eval.Null{}, pos: at.pos, essential: true, finish: func(cty.Value) (cty.Value, error) { return fact.Value, nil }}
	if fact.Secret {
		return "sensitive(" + evalCall(key).text + ")"
	}
	return evalCall(key).text
}
