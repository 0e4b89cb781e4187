package emit

import (
	"slices"

	"firn/internal/graph"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// manyInstances is the size from which a block's attributes are gathered.
const manyInstances = 100

// gatherAttributes has the readers of a large block go through a local that holds one attribute of all
// its instances. The engine decodes every instance for each reference to one, which takes quadratic time.
func gatherAttributes(g *graph.Graph) *graph.Graph {
	isLarge := func(b *graph.Block) bool {
		return b != nil && b.Address.Kind.HasType() && len(b.Instances) >= manyInstances
	}
	if !slices.ContainsFunc(g.Blocks, isLarge) {
		return g
	}
	return g.Map(func(b *graph.Block) {
		if !mayUseHelpers(b) {
			return
		}
		gather := func(e graph.Expr) graph.Expr {
			r, ok := e.(graph.Reference)
			if !ok || !isLarge(g.Block(r.Block)) || r.Key() == "" || !hclsyntax.ValidIdentifier(r.Attribute) {
				return e
			}
			name := "firn--each-" + r.Attribute + helperName(r.Block)
			all := graph.Op("{for key, instance in @ : key => @}", graph.Keyword(r.Block.String()), graph.Select{Of: graph.Keyword("instance"), Name: r.Attribute})
			addHelper(b, graph.Helper{Name: name, Value: all})
			return graph.Op("@@", local(name), graph.Keyword(r.Key()))
		}
		batches := b.Helpers
		b.Helpers = nil
		for _, batch := range batches {
			addHelper(b, graph.Helper{Name: batch.Name, Value: graph.Rewrite(batch.Value, gather)})
		}
		b.Body = b.Body.Rewrite(gather)
	})
}
