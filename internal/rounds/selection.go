package rounds

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

// selector builds the configuration that one run of the engine gets.
type selector struct {
	*Layout
	graph.Selection
	has map[addr.Block]bool
}

func (l *Layout) newSelector() *selector {
	s := &selector{Layout: l, Selection: graph.Selection{Graph: l.Graph}, has: map[addr.Block]bool{}}
	s.add(l.Graph.Variables...)
	return s
}

func (s *selector) add(blocks ...*graph.Block) {
	for _, b := range blocks {
		s.Blocks, s.has[b.Address] = append(s.Blocks, b), b.Address.Name != ""
	}
}

// Outline is a selection in which every block is at most a stub. That is enough for init and for the
// commands that only read the state, and it is valid before any schema is known.
func (l *Layout) Outline() *graph.Selection {
	s := l.newSelector()
	for _, b := range l.Graph.Blocks {
		if b.InNix && l.named[b.Address] && isConstantLocal(b) { // init may need it for a backend, or for the source of a module
			s.add(b)
		} else if b.InNix {
			s.addUnplanned(b, l.named[b.Address] || b.Address.Kind == addr.Module)
		}
	}
	return s.finish()
}

func isConstantLocal(b *graph.Block) bool {
	return b.Address.Kind == addr.Local && b.IsComplete() && len(b.Lates)+len(b.Helpers) == 0
}

// Select is the selection of all that the layout plans, with no carriers.
func (l *Layout) Select() *graph.Selection { return l.newSelector().addPlanned().finish() }

// addPlanned adds each block from Nix that is not there yet, in the form that this round needs.
func (s *selector) addPlanned() *selector {
	later := s.moves().later
	for _, b := range s.Layout.Graph.Blocks {
		switch kind := b.Address.Kind; {
		case !b.InNix || s.has[b.Address]:
		case kind == addr.Moved || kind == addr.Removed:
			s.addMoves(b, later)
		case s.ofBlock[b] != nil || b.Failed():
			s.addUnplanned(b, s.named[b.Address])
		case !s.Plans(b) || kind == addr.Module && b.FixedValue("source") == nil:
		case b.IsEmpty():
			s.add(emptied(b))
		default:
			s.add(s.withDependencies(b))
		}
	}
	return s
}

// addUnplanned adds the least that the engine needs of a block that it does not plan.
func (s *selector) addUnplanned(b *graph.Block, isNamed bool) {
	switch kind := b.Address.Kind; {
	case kind == addr.Terraform:
		s.add(b)
	case kind == addr.Provider:
		s.add(unconfigured(b))
	case isNamed && b.Address.Name != "" && (kind != addr.Module || b.FixedValue("source") != nil):
		s.addStub(b)
	}
}

func (s *selector) addStub(b *graph.Block) {
	s.add(stub(b, s.isSelectedFrom(b.Address)))
	s.Stubs = append(s.Stubs, b.Address)
}

// isSelectedFrom reports whether code in this round's files needs a block to have no instance keys.
func (l *Layout) isSelectedFrom(address addr.Block) bool {
	return slices.ContainsFunc(l.Graph.Blocks, func(reader *graph.Block) bool {
		return reader.ReadOf(address).ByName && l.isWritten(reader) && reader.Selects(address)
	})
}

// addMoves adds a block for each move that is not put off.
func (s *selector) addMoves(b *graph.Block, later map[graph.Move]*Deferral) {
	for _, move := range b.Moves {
		if later[move] == nil {
			one := *b
			if one.Body = b.Body.Clone().Set("from", graph.Keyword(move.From)); move.To != "" {
				one.Body.Set("to", graph.Keyword(move.To))
			}
			s.add(&one)
		}
	}
}

// addProviders declares the aliased provider configurations that nothing else does. Held objects need theirs.
func (s *selector) addProviders(names []string) *selector {
	for _, name := range names {
		address := addr.Block{Kind: addr.Provider, Name: name}
		if _, alias, ok := strings.Cut(name, "."); ok && !s.has[address] && s.Layout.Graph.Block(address) == nil {
			s.add(synthetic(address, with("alias", graph.Constant{Value: cty.StringVal(alias)}), nil))
		}
	}
	return s
}

// finish adds stubs for what is named and that only a wait could declare.
func (s *selector) finish() *graph.Selection {
	g := s.Layout.Graph
	for _, address := range slices.SortedFunc(maps.Keys(g.Awaited), addr.Compare) {
		if s.named[address] && !s.has[address] {
			awaited := synthetic(address, g.Awaited[address], nil)
			if awaited.At = g.WaitFor(address).At; g.Block(address) != nil {
				awaited.Written = g.Block(address).Written
			}
			s.addStub(awaited)
		}
	}
	if len(s.Stubs) > 0 {
		s.add(synthetic(placeholder, nil, with("count", graph.Int(0))))
		s.Stubs = append(s.Stubs, placeholder)
	}
	return &s.Selection
}

// withDependencies is a block with its depends_on. For a resource that includes the blocks which decided
// its shape, so that it is destroyed before them.
func (l *Layout) withDependencies(b *graph.Block) *graph.Block {
	kind, blocks := b.Address.Kind, slices.Clone(b.DependsOn)
	if kind == addr.Resource {
		blocks = append(blocks, l.deciders(b)...)
	} else if kind == addr.Data && len(b.Helpers) > 0 {
		// The engine puts off the reading for a resource that changes only if the block itself names it.
		blocks = append(blocks, slices.DeleteFunc(slices.Clone(b.BodyReads), func(read addr.Block) bool { return read.Kind != addr.Resource })...)
	}
	blocks = slices.DeleteFunc(blocks, func(address addr.Block) bool {
		other := l.Graph.Block(address)
		return address == b.Address || address.Kind == addr.Variable || other != nil && !l.Plans(other)
	})
	if len(blocks) == 0 || !kind.HasType() && kind != addr.Module && kind != addr.Output {
		return b
	}
	dependent := *b
	dependent.Meta = b.Meta.Clone().Set("depends_on", graph.Addresses(blocks))
	return &dependent
}

// deciders lists the blocks that decided the shape of a resource, or of a data source or module that it
// reads. A depends_on on those themselves would put off their reading.
func (l *Layout) deciders(resource *graph.Block) (blocks []addr.Block) {
	if len(l.Graph.Probes) == 0 {
		return nil
	}
	for b := range upToResources(l.Graph, resource) {
		for _, probe := range l.Graph.ProbesOf(b.Needs) {
			if !probe.OfProvider {
				blocks = append(blocks, probe.Reads...)
			}
		}
	}
	return blocks
}

// upToResources gives a block and all that it needs, except other resources and what lies behind them.
func upToResources(g *graph.Graph, start *graph.Block) map[*graph.Block]bool {
	return graph.Reach([]*graph.Block{start}, func(b *graph.Block) []*graph.Block {
		return slices.DeleteFunc(g.Before(b), func(before *graph.Block) bool { return before.Address.Kind == addr.Resource })
	})
}
