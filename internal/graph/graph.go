package graph

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
)

// Graph is a configuration under one table of facts.
type Graph struct {
	// Blocks are in the order of their addresses. WithBlocks sets them.
	Blocks []*Block
	// Waits are the definitions whose very names are not known. A block holds its own wait.
	Waits  []*Wait
	Probes map[string]*Probe
	Shapes []Shape
	// Varying are the definitions whose blocks or instances come from data.
	Varying []Varying

	// Variables are the root's variables that Nix declares.
	Variables []*Block
	Providers Providers
	// WrittenMoves are the moved and removed blocks of *.tf files.
	WrittenMoves []Move
	// Awaited has the least valid body for each block that is read, and that only a wait could declare.
	Awaited map[addr.Block]*Body
	// Targets is set under -target. The graph then lacks the blocks that no target needs.
	Targets []addr.Pattern
	// Book tells which Nix module each block lies in, also one that only the state has.
	Book *addr.Book

	// Batches holds the keys of each batch's callbacks, and Served the values that firn hands to
	// the engine. Passes fill both.
	Batches map[string][]BatchEntry
	Served  map[string]Fact

	byAddress map[addr.Block]int // the index in Blocks
}

// BatchEntry is one callback of a batch, with the index of its result.
type BatchEntry struct{ Index, Key string }

// WithBlocks is a copy of the graph with other blocks, which must be in order.
func (g *Graph) WithBlocks(blocks []*Block) *Graph {
	changed := *g
	changed.Blocks, changed.byAddress = blocks, make(map[addr.Block]int, len(blocks))
	for i, b := range blocks {
		if b.Address.Name != "" {
			changed.byAddress[b.Address] = i
		}
	}
	return &changed
}

// Map is a copy of the graph in which change has worked on a copy of each block. It may set the
// block's fields apart from its address, but must not write into what these point to.
func (g *Graph) Map(change func(*Block)) *Graph {
	return g.MapSome(func(*Block) bool { return true }, change)
}

// MapSome is Map for the blocks that are picked. The others are not copied.
func (g *Graph) MapSome(pick func(*Block) bool, change func(*Block)) *Graph {
	changed := *g
	changed.Blocks = slices.Clone(g.Blocks)
	for i, b := range g.Blocks {
		if pick(b) {
			changed.Blocks[i] = new(*b)
			change(changed.Blocks[i])
		}
	}
	return &changed
}

// Without is a copy of the graph that lacks some blocks.
func (g *Graph) Without(drop func(*Block) bool) *Graph {
	return g.WithBlocks(slices.DeleteFunc(slices.Clone(g.Blocks), drop))
}

// Block is the block at an address, or nil.
func (g *Graph) Block(address addr.Block) *Block {
	if i, ok := g.byAddress[address]; ok {
		return g.Blocks[i]
	}
	return nil
}

// Declared is Block, except that an override with nothing to override declares nothing.
func (g *Graph) Declared(address addr.Block) *Block {
	if b := g.Block(address); b != nil && b.IsDeclared() {
		return b
	}
	return nil
}

// WaitFor is the wait that could yet declare a block which is not declared, or nil.
func (g *Graph) WaitFor(address addr.Block) *Wait {
	if g.Declared(address) == nil {
		if i := slices.IndexFunc(g.Waits, func(w *Wait) bool { return w.Matches(address) }); i >= 0 {
			return g.Waits[i]
		}
	}
	return nil
}

// Lookup gives the blocks at those of the addresses that have one.
func (g *Graph) Lookup(addresses []addr.Block) (blocks []*Block) {
	for _, address := range addresses {
		if b := g.Block(address); b != nil {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// Inputs lists the addresses of what a block reads, and of the provider configurations that it uses.
func (b *Block) Inputs() []addr.Block {
	addresses := b.ReadBlocks()
	for _, name := range b.Providers {
		addresses = append(addresses, addr.Block{Kind: addr.Provider, Name: name})
	}
	return addresses
}

// Before lists the blocks that the engine must evaluate before b.
func (g *Graph) Before(b *Block) []*Block { return g.Lookup(b.Inputs()) }

// Upstream gives the blocks and all that the engine must evaluate before them.
func (g *Graph) Upstream(blocks []*Block) map[*Block]bool { return Reach(blocks, g.Before) }

// Reach gives the blocks, and all that can be reached from them by steps.
func Reach(blocks []*Block, step func(*Block) []*Block) map[*Block]bool {
	found := map[*Block]bool{}
	for queue := slices.Clone(blocks); len(queue) > 0; queue = queue[1:] {
		if b := queue[0]; b != nil && !found[b] {
			found[b] = true
			queue = append(queue, step(b)...)
		}
	}
	return found
}

// ProbesOf gives the probes that a shape asked for.
func (g *Graph) ProbesOf(needs Needs) (probes []*Probe) {
	for _, name := range needs.Probes {
		if probe := g.Probes[name]; probe != nil {
			probes = append(probes, probe)
		}
	}
	return probes
}

// Guessed reports whether any shape rests on a value from the state.
func (g *Graph) Guessed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(g.Probes)), func(p *Probe) bool { return p.Guessed })
}

// Mistakes lists those of all blocks.
func (g *Graph) Mistakes() (mistakes diag.List) {
	for _, b := range g.Blocks {
		mistakes = append(mistakes, b.Mistakes...)
	}
	return mistakes
}

// Settings is the terraform block that Nix declares, or nil.
func (g *Graph) Settings() *Block {
	if i := slices.IndexFunc(g.Blocks, func(b *Block) bool { return b.Address.Kind == addr.Terraform }); i >= 0 {
		return g.Blocks[i]
	}
	return nil
}

// Display is an engine address as the user would write it: with the Nix modules that it lies in.
func (g *Graph) Display(address string) string {
	block := addr.BlockOf(address)
	if b := g.Block(block); b != nil && addr.Within(address, block.String()) {
		return b.Display + strings.TrimPrefix(address, block.String())
	}
	return g.Book.Written(address)
}

// DisplayAll is Display for each of some addresses.
func (g *Graph) DisplayAll(addresses []string) []string {
	written := make([]string, len(addresses))
	for i, address := range addresses {
		written[i] = g.Display(address)
	}
	return written
}

// ModuleSources lists the sources of the engine modules that are called, or that a wait may call.
func (g *Graph) ModuleSources() (sources []string) {
	for _, b := range g.Blocks {
		sources = append(sources, b.Source)
	}
	for _, v := range g.Varying {
		for _, t := range v.Templates.List {
			sources = append(sources, t.Block.Source)
		}
	}
	for _, w := range g.Waits {
		for _, t := range w.Templates.List {
			if t.Block != nil {
				sources = append(sources, t.Block.Source)
			}
		}
	}
	return sources
}
