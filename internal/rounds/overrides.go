package rounds

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
)

// amend changes the meta-arguments that the engine gets for a block, wherever that is written.
func (s *selector) amend(address addr.Block, change func(meta *graph.Body) *graph.Body) {
	list := &s.Blocks
	if b := s.Layout.Graph.Block(address); b != nil && !b.InNix {
		if list = &s.Overrides; !slices.ContainsFunc(s.Overrides, func(o *graph.Block) bool { return o.Address == address }) {
			s.Overrides = append(s.Overrides, synthetic(address, nil, nil))
		}
	}
	for i, b := range *list {
		if b.Address == address {
			changed := *b
			changed.Meta, (*list)[i] = change(b.Meta.Clone()), &changed
		}
	}
}

// replaceArguments gives a block other values for some of its arguments or meta-arguments.
func (s *selector) replaceArguments(address addr.Block, arguments []graph.Member) {
	for _, a := range arguments {
		if name, ok := strings.CutPrefix(a.Name, graph.LifecycleBlock+"."); ok {
			s.amend(address, func(meta *graph.Body) *graph.Body { return withLifecycle(meta, name, a.Value) })
			continue
		}
		s.amend(address, func(meta *graph.Body) *graph.Body { return meta.Set(a.Name, a.Value) })
		if i := slices.IndexFunc(s.Blocks, func(b *graph.Block) bool { return b.Address == address }); i >= 0 {
			s.Blocks[i].Body = s.Blocks[i].Body.Without(a.Name) // amend has made it a copy
		}
	}
}

// empty takes the instances from a block of a *.tf file. It keeps its guards.
func (s *selector) empty(b *graph.Block) {
	s.amend(b.Address, func(meta *graph.Body) *graph.Body {
		if b.Written.Switched {
			return withLifecycle(meta, "enabled", graph.Bool(false))
		} else if b.Counted {
			return meta.Set("count", graph.Int(0))
		}
		return meta.Set("for_each", graph.Object{})
	})
}

// stubWrittenValues makes stubs of the outputs and locals of *.tf files among some blocks.
func (s *selector) stubWrittenValues(blocks map[*graph.Block]bool) {
	for _, b := range s.Layout.Graph.Blocks {
		if kind := b.Address.Kind; blocks[b] && !b.InNix && b.IsDeclared() && (kind == addr.Output || kind == addr.Local) && !slices.Contains(s.Stubs, b.Address) {
			s.Overrides, s.Stubs = append(s.Overrides, stub(b, false)), append(s.Stubs, b.Address)
		}
	}
}
