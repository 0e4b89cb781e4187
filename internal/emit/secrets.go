package emit

import (
	"fmt"
	"maps"

	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

// serveSecrets takes the known secrets out of the blocks. The engine asks firn for each instead.
func serveSecrets(g *graph.Graph) *graph.Graph {
	served := map[string]graph.Fact{}
	maps.Copy(served, g.Served)
	hasSecret := func(b *graph.Block) bool { return b.Body.Contains(isSecret) || b.Meta.Contains(isSecret) }
	g = g.MapSome(hasSecret, func(b *graph.Block) {
		count := 0
		serve := func(e graph.Expr) graph.Expr {
			if !isSecret(e) {
				return e
			}
			count++
			key := cty.NormalizeString(fmt.Sprintf("secret %d of %s", count, b.Address))
			served[key] = graph.Fact{Value: e.(graph.Literal).Value, Secret: true}
			return graph.Served{Key: key}
		}
		b.Body = b.Body.Rewrite(serve) // first, since saved plans know a secret by its number
		b.Meta = b.Meta.Rewrite(serve)
	})
	g.Served = served
	return g
}

func isSecret(e graph.Expr) bool {
	literal, ok := e.(graph.Literal)
	return ok && literal.Secret
}
