package lower

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// avoids reports whether reading a leaf here would close a cycle.
func (p *Program) avoids(l *eval.Leaf, at site) bool {
	if r, ok := l.Source.(*config.Reference); ok && r.Instance == at.self {
		return false
	}
	return slices.ContainsFunc(config.ReadBy(l), func(b addr.Block) bool { return b == at.unit.Address || at.unit.avoiding[b] })
}

// leaf writes a leaf in the engine's native syntax, and records what it reads.
func (p *Program) leaf(l *eval.Leaf, at site) (string, error) {
	u := at.unit
	args := func() ([]string, error) {
		texts := make([]string, len(l.Args))
		for i, arg := range l.Args {
			n, err := p.value(arg, at.item(i))
			if err != nil {
				return nil, err
			}
			texts[i] = n.native()
		}
		return texts, nil
	}
	switch source := l.Source.(type) {
	case *config.Reference:
		return p.reference(source, at)
	case *config.Pending:
		why := config.Decision{Missing: []string{source.Name}}
		if source.Wait != nil {
			why.After = []*config.Wait{source.Wait}
		}
		u.Why = u.Why.With(why)
		return "null", nil
	case *config.Expression:
		for _, read := range source.Reads {
			u.read(read, edge{pos: at.pos, speculative: at.speculative, byName: true, single: strings.Contains(source.String(), read.String()+".")})
		}
		texts, err := args()
		return source.With(texts), err
	case *config.Call:
		if source.Function == "sensitive" && len(l.Args) == 1 {
			return p.sensitive(l.Args[0], at)
		} else if source.Function == "nonsensitive" && len(l.Args) == 1 {
			n, err := p.value(l.Args[0], at.item(0))
			if err != nil {
				return "", err
			}
			return unmarked(n).native(), nil
		}
		texts, err := args()
		return source.Function + "(" + strings.Join(texts, ", ") + ")", err
	case config.Job:
		n, err := p.callback(eval.NewLeaf(l), at, nil)
		if err != nil {
			return "", err
		}
		return n.native(), nil
	}
	return "", p.errorf(at.pos, "%s is not known to the engine here", l.Source)
}

func (p *Program) reference(r *config.Reference, at site) (string, error) {
	u := at.unit
	switch {
	case r.Block == u.Address && r.Instance == at.self:
		return "self" + strings.TrimPrefix(r.String(), r.Instance), nil
	case r.Block == u.Address && r.Instance != r.Block.String():
		return "", p.errorf(at.pos, "cycle: an instance of %s reads %s, but the instances of one block cannot read each other", u.Display, r.Instance).
			WithFix("Use lib.mapAttrs in place of tf.forEach, which makes separate blocks.")
	case r.Block == u.Address:
		return "", p.errorf(at.pos, "cycle: %s reads its own %s", u.Display, cmp.Or(r.Attribute, "value")).
			WithFix("To reuse what you wrote, bind it with let or read it from config.")
	}
	u.read(r.Block, edge{pos: at.pos, speculative: at.speculative})
	if p.options.Destroy && u.Address.Kind == addr.Provider && r.Block.Kind == addr.Resource {
		return p.fromState(r, at), nil
	}
	if at.indirect {
		return p.gathered(u, r), nil
	}
	return r.String(), nil
}

// sensitive writes tf.sensitive. Its argument is served by a callback, so that no generated file holds it.
func (p *Program) sensitive(v eval.Value, at site) (string, error) {
	peeked, err := p.ev.Peek(v)
	if err != nil {
		return "", err
	}
	var n *node
	if u, late := peeked.(*eval.Unknown); late && u.Leaf() != nil && len(u.Leaf().Args) == 0 {
		n, err = p.late(u, at.item(0))
	} else if n, err = p.callback(v, at.item(0), nil); err == nil && p.callbacks[at.item(0).path] != nil {
		p.callbacks[at.item(0).path].secret = true
	}
	if err != nil {
		return "", err
	}
	return "sensitive(" + n.native() + ")", nil
}

// unmarked clears the mark of each unknown in n, since nonsensitive itself clears only the outermost.
func unmarked(n *node) *node {
	n.walk(func(part *node) {
		if part.kind == codeNode {
			part.text, part.template, part.call = "nonsensitive("+part.text+")", "", nil
		}
	})
	return n
}
