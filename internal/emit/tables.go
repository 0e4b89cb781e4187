package emit

import (
	"slices"

	"firn/internal/graph"
)

// makeTables replaces each PerInstance. The values go into the block's table, which is a local with
// a row for each instance, and the block reads its own row by each.key or count.index.
func makeTables(g *graph.Graph) *graph.Graph {
	return g.MapSome(isRepeated, func(b *graph.Block) {
		name, key := "firn"+helperName(b.Address), graph.InstanceKey{Counted: b.Counted}
		rows := make([]graph.Object, len(b.Instances))
		toColumn := func(e graph.Expr) graph.Expr {
			column, ok := e.(graph.PerInstance)
			if !ok {
				return e
			} else if slices.ContainsFunc(column.Values, graph.NeedsInstance) {
				return choice(b, column.Values)
			}
			for i, value := range column.Values {
				rows[i].Members = append(rows[i].Members, graph.Member{Name: column.Name, Value: value, At: graph.Origin{Range: column.Places[i]}})
			}
			return graph.Op("@[@][@]", local(name), key, graph.Text(column.Name))
		}
		b.Body, b.Meta = b.Body.Rewrite(toColumn), b.Meta.Rewrite(toColumn)
		if len(rows[0].Members) > 0 {
			addHelper(b, graph.Helper{Name: name, Value: tableOf(b, rows)})
		}
	})
}

func tableOf(b *graph.Block, rows []graph.Object) graph.Expr {
	if b.Counted {
		return graph.List{Items: mapped(rows, func(row graph.Object) graph.Expr { return row })}
	}
	byKey := make([]graph.Member, len(rows))
	for i, instance := range b.Instances {
		byKey[i] = graph.Member{Name: instance.Key.AsString(), Value: rows[i], At: graph.Origin{Range: instance.At}}
	}
	return graph.Object{Members: byKey}
}

// choice picks an instance's value in place. It is for values that use self or the instance's key,
// which mean nothing in a local. A conditional would convert the values to one type, and an object
// would evaluate those of the other instances too.
func choice(b *graph.Block, values []graph.Expr) graph.Expr {
	candidates := make([]graph.Expr, len(values))
	for i, value := range values {
		candidates[i] = graph.Op("[for firn_once in [0] : (@) if @ == @]", value, graph.InstanceKey{Counted: b.Counted}, graph.Literal{Value: b.Instances[i].Key})
	}
	return graph.Op("@[0]", graph.Call{Function: "concat", Args: candidates})
}
