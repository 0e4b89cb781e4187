package rounds

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
)

// AwaitProviders makes each provider that is configured from late values wait until these are known.
// The engine would configure it with unknowns, and most providers then fall back to a default such as
// localhost. answer gives a probe its fact, if there is one.
func AwaitProviders(g *graph.Graph, answer func(*graph.Probe)) *graph.Graph {
	probes, shapes := maps.Clone(g.Probes), slices.Clone(g.Shapes)
	g = g.MapSome(func(b *graph.Block) bool { return b.Address.Kind == addr.Provider }, func(b *graph.Block) {
		reads := slices.DeleteFunc(b.ReadBlocks(), func(read addr.Block) bool { return read.Kind == addr.Variable })
		if len(reads) == 0 || b.InNix && !b.IsComplete() {
			return
		}
		probe := &graph.Probe{Name: b.Address.String(), Expr: lateSettings(b), Reads: reads, At: b.At, Fact: graph.NoFact, OfProvider: true}
		answer(probe)
		needs := graph.Needs{Probes: []string{probe.Name}}
		if !probe.Fact.Value.IsKnown() {
			needs.Missing = lateNames(b, reads)
		}
		b.Needs.Probes, b.Needs.Missing = slices.Concat(b.Needs.Probes, needs.Probes), needs.Missing
		probes[probe.Name], shapes = probe, append(shapes, graph.Shape{Display: b.Display, At: b.At, Needs: needs, Limit: b.Limit})
	})
	g.Probes, g.Shapes = probes, shapes
	return g
}

// lateSettings lists the parts of a provider's configuration that are not literals.
func lateSettings(provider *graph.Block) (parts graph.List) {
	if provider.Written != nil {
		for _, leaf := range provider.Written.References {
			parts.Items = append(parts.Items, graph.Code{Parts: []string{leaf.Name}, Reads: leaf.Reads})
		}
	}
	if !provider.InNix {
		return parts
	}
	instance := provider.Instances[0]
	graph.RewriteElements(graph.List{Items: slices.Concat(instance.Body.Values(), instance.Meta.Values())}, func(e graph.Expr) graph.Expr {
		if len(graph.Reads(e)) > 0 && !graph.NeedsInstance(e) {
			parts.Items = append(parts.Items, e)
		}
		return e
	})
	return parts
}

// lateNames names what a provider's configuration waits for.
func lateNames(provider *graph.Block, reads []addr.Block) (names []string) {
	var leaves []graph.Leaf
	if provider.Written != nil {
		leaves = slices.Clone(provider.Written.References)
	}
	for _, late := range provider.Lates {
		leaves = append(leaves, late.Leaves...)
	}
	for _, leaf := range leaves {
		if isVariable := leaf.Kind == graph.ReferenceLeaf && leaf.Reads[0].Kind == addr.Variable; !isVariable && !slices.Contains(names, leaf.Name) {
			names = append(names, leaf.Name)
		}
	}
	if len(names) == 0 {
		return []string{reads[0].String()}
	}
	return names
}

// providerOf is the root's provider configuration that made an object. Its name is empty if the
// configuration lies inside a module.
func providerOf(g *graph.Graph, object engine.Object) addr.Block {
	quoted, alias, _ := strings.Cut(strings.TrimPrefix(object.Provider, "provider["), "]")
	source, err := strconv.Unquote(quoted)
	if err != nil {
		return addr.Block{Kind: addr.Provider}
	}
	alias, _, _ = strings.Cut(alias, "[")
	return addr.Block{Kind: addr.Provider, Name: g.Providers.NameOf(source) + alias}
}

// deferralOfProvider is what keeps an object's provider from being configured in this round, or nil.
func (l *Layout) deferralOfProvider(object engine.Object) *Deferral {
	provider := providerOf(l.Graph, object)
	if b := l.Graph.Block(provider); b != nil {
		return l.ofBlock[b]
	}
	return l.ofWait[l.waitFor(provider)]
}

// keepOwnProviders adds a stub of each engine module that configures the provider of a held object. The
// engine refuses a state that has an object whose provider is declared nowhere.
func (a *Attempt) keepOwnProviders(s *selector) {
	for _, object := range a.objects() {
		if a.held[object.Address] == nil || providerOf(a.Layout.Graph, object).Name != "" || s.has[addr.BlockOf(object.Address)] {
			continue
		}
		if call := a.codeOf(object).block; call != nil && call.OwnProviders {
			s.addStub(call)
		}
	}
}

// useStoredProviders gives each block whose providers are not known those that made its objects. The engine
// destroys a dropped instance through its block's provider. The default one might not find the object, and forget it.
func (a *Attempt) useStoredProviders(s *selector) {
	for i, b := range s.Blocks {
		if !b.UnknownProviders {
			continue
		}
		stored := a.storedProviders(b.Address)
		if len(stored) == 0 {
			continue
		}
		fixed, restated := (&graph.Body{Arguments: b.Fixed}).Clone(), *b
		if b.Address.Kind == addr.Module {
			fixed.Set("providers", stored)
		} else {
			fixed.Set("provider", graph.Keyword(slices.Min(slices.Collect(maps.Values(stored)))))
		}
		restated.Fixed, s.Blocks[i] = fixed.Arguments, &restated
	}
}

// storedProviders lists the root's configurations that made the objects of a block, by the names of their
// providers. It is empty if all are default ones.
func (a *Attempt) storedProviders(block addr.Block) graph.ProviderMap {
	stored, aliased, moves := graph.ProviderMap{}, false, a.Layout.moves().now
	for _, object := range a.objects() {
		if address, _ := graph.Destination(object.Address, moves); addr.BlockOf(address) != block && addr.BlockOf(object.Address) != block {
			continue
		}
		configuration := providerOf(a.Layout.Graph, object).Name
		name, _, hasAlias := strings.Cut(configuration, ".")
		if _, key, hasKey := strings.Cut(strings.TrimPrefix(object.Provider, "provider["), "["); hasKey {
			// Where the keys differ none is right for all, and the engine takes each object's from the state.
			if earlier := stored[name]; earlier != "" && earlier != configuration+"["+key {
				key = `"firn--none"]`
			}
			configuration += "[" + key
		}
		if name != "" && (hasAlias || stored[name] == "") {
			stored[name], aliased = configuration, aliased || hasAlias
		}
	}
	if !aliased {
		return nil
	}
	return stored
}
