package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/graph"
)

// The engine evaluates a table in one piece, once to validate and again to plan, so callbacks in it
// run twice and one after the other. In the block itself they run once, and side by side. The two
// passes here keep in the block the callbacks that all instances have in the same place.

// shareStructure moves each PerInstance inwards, through the lists and objects that lead to such a callback.
func shareStructure(g *graph.Graph) *graph.Graph {
	return g.MapSome(isRepeated, func(b *graph.Block) {
		b.Body = b.Body.Map(func(e graph.Expr) graph.Expr { return inwards(b, e) })
	})
}

func inwards(b *graph.Block, e graph.Expr) graph.Expr {
	column, ok := e.(graph.PerInstance)
	if !ok || !leadToCall(column.Values) {
		return e
	}
	switch first := column.Values[0].(type) {
	case graph.List:
		items := make([]graph.Expr, len(first.Items))
		for i := range items {
			items[i] = inwards(b, perInstance(fmt.Sprintf("%s[%d]", column.Name, i), partsAt(column.Values, i), column.Places))
		}
		return graph.List{Items: items}
	case graph.Object:
		members := make([]graph.Member, len(first.Members))
		for i, m := range first.Members {
			places := make([]diag.Range, len(column.Values))
			for j, value := range column.Values {
				places[j] = cmp.Or(value.(graph.Object).Members[i].At.Range, column.Places[j])
			}
			value := inwards(b, perInstance(column.Name+"["+graph.Quote(m.Name)+"]", partsAt(column.Values, i), places))
			members[i] = graph.Member{Name: m.Name, Value: value, At: originOf(b, places)}
		}
		return graph.Object{Members: members}
	}
	return e
}

// leadToCall reports whether the values are all callbacks, or all lists or objects of one form with
// a part for which that holds.
func leadToCall(values []graph.Expr) bool {
	var parts int
	var isLike func(graph.Expr) bool
	switch first := values[0].(type) {
	case graph.Callback:
		return callsOf(values) != nil
	case graph.List:
		parts, isLike = len(first.Items), func(e graph.Expr) bool {
			list, ok := e.(graph.List)
			return ok && len(list.Items) == len(first.Items)
		}
	case graph.Object:
		parts, isLike = len(first.Members), func(e graph.Expr) bool {
			object, ok := e.(graph.Object)
			return ok && slices.EqualFunc(object.Members, first.Members, func(a, b graph.Member) bool { return a.Name == b.Name })
		}
	}
	if parts == 0 || slices.ContainsFunc(values, func(e graph.Expr) bool { return !isLike(e) }) {
		return false
	}
	for i := range parts {
		if leadToCall(partsAt(values, i)) {
			return true
		}
	}
	return false
}

// partsAt is the i-th item or member of each list or object.
func partsAt(values []graph.Expr, i int) []graph.Expr {
	return mapped(values, func(e graph.Expr) graph.Expr {
		if list, ok := e.(graph.List); ok {
			return list.Items[i]
		}
		return e.(graph.Object).Members[i].Value
	})
}

// callsOf gives the values as callbacks, or nil if any is something else.
func callsOf(values []graph.Expr) []graph.Callback {
	calls := make([]graph.Callback, len(values))
	for i, value := range values {
		var ok bool
		if calls[i], ok = value.(graph.Callback); !ok {
			return nil
		}
	}
	return calls
}

// rewriteSharedCalls applies change to each place in a block where every instance has a callback.
func rewriteSharedCalls(b *graph.Block, change func(graph.PerInstance, []graph.Callback) graph.Expr) {
	b.Body = b.Body.Map(func(value graph.Expr) graph.Expr {
		return graph.RewriteElements(value, func(e graph.Expr) graph.Expr {
			if column, ok := e.(graph.PerInstance); ok {
				if calls := callsOf(column.Values); calls != nil {
					return change(column, calls)
				}
			}
			return e
		})
	})
}

// callFromBlocks makes one call of such callbacks, whose key and arguments vary by instance.
func callFromBlocks(g *graph.Graph) *graph.Graph {
	return g.MapSome(isRepeated, func(b *graph.Block) {
		rewriteSharedCalls(b, func(column graph.PerInstance, calls []graph.Callback) graph.Expr {
			key := sharedKey(b, calls)
			if key == nil {
				key = perInstance(column.Name+" key", mapped(calls, func(c graph.Callback) graph.Expr { return graph.Text(c.Key) }), column.Places)
			}
			return lightCall(key, calls, func(arguments []graph.Expr) graph.Expr {
				return perInstance(column.Name+" arguments", arguments, column.Places)
			})
		})
	})
}

// sharedKey computes each instance's callback key from its own key, which saves a column of the table.
// It is nil if an address would have to escape one of those keys, or the paths differ.
func sharedKey(b *graph.Block, calls []graph.Callback) graph.Expr {
	before, closing := b.Address.String()+`["`, `"]`
	if b.Counted {
		before, closing = b.Address.String()+"[", "]"
	}
	var path string
	for i, call := range calls {
		rest, ok := strings.CutPrefix(call.Key, before+keyText(b, i)+closing)
		if !ok || i > 0 && rest != path {
			return nil
		}
		path = rest
	}
	return graph.Interpolation{Parts: []graph.Expr{graph.Text(before), graph.InstanceKey{Counted: b.Counted}, graph.Text(closing + path)}}
}

// keyText is the value of each.key or count.index for an instance, as text.
func keyText(b *graph.Block, i int) string {
	if b.Counted {
		return fmt.Sprint(i)
	}
	return b.Instances[i].Key.AsString()
}
