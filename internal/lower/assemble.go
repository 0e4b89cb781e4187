package lower

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// assembler puts the drafts together. It turns the configuration's waits and questions into the graph's.
type assembler struct {
	*lowerer
	waits map[*config.Wait]*graph.Wait
}

func (l *lowerer) graph() *graph.Graph {
	a := assembler{l, map[*config.Wait]*graph.Wait{}}
	c := l.config
	g := &graph.Graph{
		Waits: a.definitionWaits(), Probes: maps.Clone(l.probes), Targets: c.TargetPatterns(),
		Variables: l.variables(), Providers: l.providers(), WrittenMoves: writtenMoves(c.Files),
	}
	for from, w := range a.waits {
		w.Needs = a.needs(from.Decision)
	}
	for _, shape := range c.Shapes {
		g.Shapes = append(g.Shapes, a.shape(shape, shape.Scope.Limit()))
	}
	blocks := make([]*graph.Block, len(l.drafts))
	for i, d := range l.drafts {
		blocks[i] = a.block(d)
		for _, shape := range d.shapes {
			g.Shapes = append(g.Shapes, a.shape(shape, d.Limit))
		}
	}
	a.addTemplates(g)
	g.Book = c.WholeBook()
	g = g.WithBlocks(blocks)
	for _, b := range blocks {
		fromTemplates(g, b)
	}
	g.Awaited = l.awaited(g)
	return g
}

// definitionWaits makes a wait of each that the configuration has, and lists those that belong to no block.
func (a assembler) definitionWaits() (waits []*graph.Wait) {
	type place struct {
		display string
		at      diag.Range
	}
	byPlace := map[place]*graph.Wait{}
	for _, from := range a.config.Waits {
		key := place{from.Display, a.place(from.Pos)}
		if byPlace[key] == nil {
			byPlace[key] = &graph.Wait{Display: key.display, At: key.at}
			waits = append(waits, byPlace[key])
		}
		w := byPlace[key]
		w.Patterns, a.waits[from] = append(w.Patterns, from.Pattern), w
	}
	for _, b := range a.config.Blocks {
		if from := b.Wait; from != nil && b.ReachesEngine() {
			a.waits[from] = &graph.Wait{Patterns: []addr.Pattern{from.Pattern}, Display: from.Display, At: a.place(from.Pos)}
		} else if from != nil {
			// The call of a Nix module is no block of the graph. The wait for its contents stands for it.
			if contents := byPlace[place{from.Display, a.place(from.Pos)}]; contents != nil {
				a.waits[from] = contents
			}
		}
	}
	return waits
}

func (a assembler) needs(why config.Decision) graph.Needs {
	needs := graph.Needs{Missing: why.Missing, Ahead: why.Ahead}
	for _, key := range why.Used {
		if name, ok := a.probeOf[key]; ok && !slices.Contains(needs.Probes, name) {
			needs.Probes = append(needs.Probes, name)
		}
	}
	for _, from := range why.After {
		if w := a.waits[from]; w != nil {
			needs.After = append(needs.After, w)
		}
	}
	return needs
}

func (a assembler) shape(s config.Shape, limit graph.Limit) graph.Shape {
	return graph.Shape{Display: s.Display, At: a.place(s.Pos), Patterns: s.Patterns, Needs: a.needs(s.Decision), Limit: limit}
}

func (a assembler) block(d *draft) *graph.Block {
	b := d.Block
	b.Needs, b.Reads = a.needs(d.why), d.sortedReads()
	if d.source != nil && d.source.Wait != nil {
		b.Wait = a.waits[d.source.Wait]
	}
	if source, _ := b.FixedValue("source").(graph.Constant); b.Address.Kind == addr.Module && b.InNix && source.Value != cty.NilVal {
		a.lookInside(&b, source.Value.AsString())
	} else if b.Address.Kind == addr.Module && d.written != nil {
		a.lookInside(&b, d.written.Source())
	}
	return &b
}

func (d *draft) sortedReads() []graph.Read {
	return slices.SortedFunc(maps.Values(d.reads), func(a, b graph.Read) int { return addr.Compare(a.Block, b.Block) })
}

// awaited gives a body to each block that is named, and that only a wait could declare.
func (l *lowerer) awaited(g *graph.Graph) map[addr.Block]*graph.Body {
	bodies := map[addr.Block]*graph.Body{}
	add := func(addresses ...addr.Block) {
		for _, address := range addresses {
			if (address.Kind.HasType() || address.Kind == addr.Local) && bodies[address] == nil && g.WaitFor(address) != nil {
				described, _ := l.config.SchemaOf(address, addr.ImpliedProvider(address.Type))
				bodies[address] = requiredBody(described)
			}
		}
	}
	if len(g.Waits) == 0 {
		return nil
	}
	for _, b := range g.Blocks {
		add(append(b.ReadBlocks(), b.Imports, b.Address)...)
	}
	for _, probe := range g.Probes {
		add(probe.Reads...)
	}
	return bodies
}

func (l *lowerer) providers() (all graph.Providers) {
	c := l.config
	for _, r := range c.Requirements() {
		_, written := c.Files.RequiredProviders[r.Name]
		all = append(all, graph.Provider{Name: r.Name, Source: r.Source, Version: r.Version, At: l.place(r.Pos), Needed: true, Stated: r.Stated, Written: written})
	}
	for name, r := range c.Files.RequiredProviders {
		if _, listed := all.Named(name); !listed {
			all = append(all, graph.Provider{Name: name, Source: c.SourceOf(name), Version: r.Version, Written: true})
		}
	}
	slices.SortFunc(all, func(a, b graph.Provider) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
