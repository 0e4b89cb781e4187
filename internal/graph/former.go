package graph

import (
	"slices"

	"firn/internal/addr"
)

// Former is the block that an address had while its Nix module's instance was declared, or nil.
func (g *Graph) Former(address addr.Block) *Block {
	var all Templates
	prefixes := g.Book.Prefixes(address)
	for _, v := range g.Varying {
		inDeclared := slices.ContainsFunc(v.Declared, func(prefix string) bool { return slices.Contains(prefixes, prefix) })
		if v.Repeated && !inDeclared && v.Matches(address) {
			all.List, all.Partial = append(all.List, v.Templates.List...), all.Partial || v.Templates.Partial
		}
	}
	return g.blockFrom(all, address)
}

// Foreseen is the block that a wait may declare at an address, or nil.
func (g *Graph) Foreseen(address addr.Block) *Block {
	var all Templates
	for _, w := range g.waitsAround(address) {
		all.List, all.Partial = append(all.List, w.Templates.List...), all.Partial || w.Templates.Partial
	}
	return g.blockFrom(all, address)
}

func (g *Graph) waitsAround(address addr.Block) []*Wait {
	if b := g.Declared(address); b != nil && b.Wait != nil {
		return []*Wait{b.Wait}
	}
	return slices.DeleteFunc(slices.Clone(g.Waits), func(w *Wait) bool { return !w.Matches(address) })
}

// blockFrom makes a block without instances of the templates that match an address. If several do, it
// has the strongest of their guards, and all that any reads.
func (g *Graph) blockFrom(templates Templates, address addr.Block) (found *Block) {
	for _, t := range templates.List {
		if !t.Matches(address) || t.Block == nil {
			continue
		}
		if found == nil {
			found = t.Block.Renamed(address)
		} else {
			found.Guards, found.Triggers = found.Guards.Or(t.Block.Guards), slices.Concat(found.Triggers, t.Block.Triggers)
			found.UnknownProviders = found.UnknownProviders || t.Block.UnknownProviders || !slices.Equal(found.Providers, t.Block.Providers)
		}
		found.BodyReads = slices.Concat(found.BodyReads, g.matching(t.Reads))
	}
	if templates.Partial {
		if found == nil {
			found = &Block{Address: address, Display: address.String()}
		}
		found.Guards.Unseen, found.UnknownProviders = true, true
	}
	return found
}

// matching lists the addresses of the blocks that some patterns stand for.
func (g *Graph) matching(patterns []addr.Pattern) (addresses []addr.Block) {
	for _, p := range patterns {
		if p.Exact {
			addresses = append(addresses, addr.Block{Kind: p.Kind, Type: p.Type, Name: p.Name})
			continue
		}
		for _, b := range g.Blocks {
			if p.Matches(b.Address) {
				addresses = append(addresses, b.Address)
			}
		}
	}
	return addresses
}
