package lower

import (
	"errors"

	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// bareLeaf gives the leaf that v is, or nil if it is anything more. Its mistakes are left to whoever lowers it.
func (l *lowerer) bareLeaf(v eval.Value) *eval.Leaf {
	if v, _ = l.config.Ev.Peek(v); eval.IsUnknown(v) {
		return eval.AsUnknown(v).Leaf()
	}
	return nil
}

// late lowers an unknown by the cheapest tier that can carry it.
func (d *draft) late(u *eval.Unknown, at site) (graph.Expr, error) {
	// Only a callback can add the fields that an object lacks. A leaf of a known type has them all.
	l := u.Leaf()
	if !needsFitting(at.ty) || l != nil && (l.Type != eval.AnyType || config.EngineDecides(u)) {
		if term, err := d.term(u, at); term != nil || err != nil {
			return term, err
		}
	}
	return d.callback(&Computation{Value: u, Finish: func(v cty.Value) (cty.Value, error) { return fit(v, at.ty), nil }}, at)
}

var errNotNative = errors.New("the term has a leaf that the engine cannot be given")

// term gives u as an expression of the engine, or nil if it has no exact one.
func (d *draft) term(u *eval.Unknown, at site) (graph.Expr, error) {
	write := d.Terms
	if at.destroying {
		write = bridge.WideTerm
	}
	var leaves []graph.Leaf
	texts := 0
	term, err := write(u, bridge.Parts{
		Leaf: func(l *eval.Leaf) (graph.Expr, error) {
			inner := at.item(len(leaves))
			inner.speculative = at.speculative || len(leaves) > 0
			if kindOf(l) == graph.JobLeaf || inner.speculative && d.avoids(l, at) {
				return nil, errNotNative
			}
			lowered, err := d.leaf(l, inner)
			if err == nil {
				leaves = append(leaves, describe(l, lowered))
			}
			return lowered, err
		},
		Text: func(s *eval.String) (graph.Expr, error) {
			texts++
			return d.value(s, at.member("known", 0).item(texts))
		},
	})
	if errors.Is(err, errNotNative) {
		return nil, nil
	} else if term != nil {
		d.noteLate(graph.Late{Tier: graph.NativeTier, Leaves: leaves}, at)
	}
	return term, err
}

func (d *draft) noteLate(late graph.Late, at site) {
	late.Path, late.At, late.Inner = at.path, d.place(at.pos), at.inner
	d.Lates = append(d.Lates, late)
}
