package emit

import (
	"slices"

	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

// lightenCalls gives each callback that is left the cheapest call with the same result. A request to
// firn costs the engine more than all else in a small block, and it walks each reference some twenty times.
func lightenCalls(g *graph.Graph) *graph.Graph {
	return g.MapSome(holds(isCallback), func(b *graph.Block) {
		b.Body = b.Body.Rewrite(func(e graph.Expr) graph.Expr {
			if call, ok := e.(graph.Callback); ok {
				return lightCall(graph.Text(call.Key), []graph.Callback{call}, func(arguments []graph.Expr) graph.Expr { return arguments[0] })
			}
			return e
		})
	})
}

func isCallback(e graph.Expr) bool {
	_, ok := e.(graph.Callback)
	return ok
}

// lightCall is the one call that serves for each of calls. join makes one expression of their arguments.
func lightCall(key graph.Expr, calls []graph.Callback, join func([]graph.Expr) graph.Expr) graph.Expr {
	function, argumentOf := functionFor(calls), lightArguments
	if function == graph.EvalKnownFunction && !slices.ContainsFunc(calls, needsTuple) {
		function, argumentOf = graph.EvalTextFunction, func(call graph.Callback) graph.Expr { return call.Inputs[0].Value }
	}
	return graph.Call{Function: function, Args: []graph.Expr{key, join(mapped(calls, argumentOf))}}
}

// needsTuple reports whether the only input of a call must travel with its type and its sensitivity.
// A string of a provider's object has its type even when it is null.
func needsTuple(call graph.Callback) bool {
	r, _ := call.Inputs[0].Value.(graph.Reference)
	return !call.Inputs[0].Public || r.Type != cty.String
}

// functionFor lets the engine skip the request while an input is unknown, if the answer to each of the
// calls could then only be an unknown. That takes a single input that cannot be partly known.
func functionFor(calls []graph.Callback) string {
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
