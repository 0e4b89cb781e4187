package emit

import (
	"slices"

	"firn/internal/graph"
)

// lightenCalls gives each callback that is left the cheapest call with the same result. A request to
// firn costs the engine more than all else in a small block, and it walks each reference some twenty times.
func lightenCalls(g *graph.Graph) *graph.Graph {
	return g.Map(func(b *graph.Block) {
		if !b.Body.Contains(isCallback) {
			return
		}
		b.Body = b.Body.Rewrite(func(e graph.Expr) graph.Expr {
			if call, ok := e.(graph.Callback); ok {
				return graph.Call{Function: functionFor(call), Args: []graph.Expr{graph.Text(call.Key), lightArguments(call)}}
			}
			return e
		})
	})
}

func isCallback(e graph.Expr) bool {
	_, ok := e.(graph.Callback)
	return ok
}

// functionFor lets the engine skip the request while an input is unknown, if the answer to each of the
// calls could then only be an unknown. That takes a single input that cannot be partly known.
func functionFor(calls ...graph.Callback) string {
	mayAnswerEarly := func(call graph.Callback) bool {
		if !call.Stuck || len(call.Inputs) != 1 {
			return true
		}
		r, isReference := call.Inputs[0].Value.(graph.Reference)
		return !isReference || !r.Type.IsPrimitiveType()
	}
	if slices.ContainsFunc(calls, mayAnswerEarly) {
		return graph.EvalFunction
	}
	return graph.EvalKnownFunction
}

// lightArguments is a callback's arguments, without the question whether a public input is sensitive.
func lightArguments(call graph.Callback) graph.Expr {
	pairs := call.Arguments()
	for i, input := range call.Inputs {
		if input.Public {
			pairs.Items[i] = graph.List{Items: []graph.Expr{input.Value, graph.Bool(false)}}
		}
	}
	return pairs
}
