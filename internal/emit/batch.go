package emit

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"firn/internal/graph"
)

// The engine makes each call three times for a plan. So callbacks with the same inputs become a
// batch: one call, in a local that their objects only index. The same inputs give them the same
// dependencies and the same sensitivity as calls of their own would.
//
// Saved plans call a batch by a hash of its entries. So which callbacks form a batch, and in which
// order, must stay as it is from one release to the next.

// manyCalls is the least number of callbacks in a batch.
const manyCalls = 10

type batcher struct {
	batches map[string][]graph.BatchEntry
}

// batchCalls batches the callbacks that the instances of one block have in the same place, and then
// the others across all blocks.
func batchCalls(g *graph.Graph) *graph.Graph {
	t := batcher{map[string][]graph.BatchEntry{}}
	g = t.acrossBlocks(g.MapSome(isRepeated, t.withinBlock))
	g.Batches = t.batches
	return g
}

// add registers a batch, and gives the local that calls it.
func (t batcher) add(entries []graph.BatchEntry, arguments graph.Expr) graph.Helper {
	entries = slices.SortedFunc(slices.Values(entries), func(a, b graph.BatchEntry) int { return cmp.Compare(a.Index, b.Index) })
	hash := sha256.New()
	for _, entry := range entries {
		fmt.Fprintf(hash, "%q %q\n", entry.Index, entry.Key)
	}
	key := fmt.Sprintf("firn--%x", hash.Sum(nil)[:8])
	t.batches[key] = entries
	return graph.Helper{Name: key, Value: graph.Eval(graph.Text(key), arguments)}
}

// inputsOf gives a text that is equal for callbacks with the same inputs. ok is false if a local
// cannot make the call, which takes plain references.
func inputsOf(call graph.Callback) (text string, ok bool) {
	for _, input := range call.Inputs {
		r, isReference := input.Value.(graph.Reference)
		if !isReference {
			return "", false
		}
		text += strconv.FormatBool(input.Secret) + r.String() + "\n"
	}
	return text, !call.Alone
}

func (t batcher) withinBlock(b *graph.Block) {
	if !mayUseHelpers(b) || len(b.Instances) < manyCalls {
		return
	}
	rewriteSharedCalls(b, func(column graph.PerInstance, calls []graph.Callback) graph.Expr {
		first, _ := inputsOf(calls[0])
		entries := make([]graph.BatchEntry, len(calls))
		for i, call := range calls {
			if inputs, ok := inputsOf(call); !ok || inputs != first {
				return column
			}
			entries[i] = graph.BatchEntry{Index: keyText(b, i), Key: call.Key}
		}
		results := t.add(entries, calls[0].Arguments())
		addHelper(b, results)
		return graph.Batched{Local: results.Name, Index: graph.InstanceKey{Counted: b.Counted}, Keys: mapped(calls, func(c graph.Callback) string { return c.Key })}
	})
}

func (t batcher) acrossBlocks(g *graph.Graph) *graph.Graph {
	byInputs := map[string][]graph.Callback{}
	for _, b := range g.Blocks {
		for _, call := range ownCalls(b) {
			if inputs, ok := inputsOf(call); ok {
				byInputs[inputs] = append(byInputs[inputs], call)
			}
		}
	}
	type result struct {
		of    graph.Helper
		index string // the engine is slow to turn a number into the name of a member
	}
	results := map[string]result{}
	for _, calls := range byInputs {
		if len(calls) < manyCalls {
			continue
		}
		entries := make([]graph.BatchEntry, len(calls))
		for i, call := range calls {
			entries[i] = graph.BatchEntry{Index: strconv.Itoa(i), Key: call.Key}
		}
		batch := t.add(entries, calls[0].Arguments())
		for i, call := range calls {
			results[call.Key] = result{batch, entries[i].Index}
		}
	}
	if len(results) == 0 {
		return g
	}
	isBatched := func(e graph.Expr) bool {
		call, _ := e.(graph.Callback)
		_, ok := results[call.Key]
		return ok
	}
	return g.MapSome(holds(isBatched), func(b *graph.Block) {
		b.Body = b.Body.Rewrite(func(e graph.Expr) graph.Expr {
			if !isBatched(e) {
				return e
			}
			call := e.(graph.Callback)
			r := results[call.Key]
			addHelper(b, r.of)
			return graph.Batched{Local: r.of.Name, Index: graph.Text(r.index), Keys: []string{call.Key}}
		})
	})
}

// ownCalls lists the callbacks that are whole elements of a block's arguments, and that its instances
// do not share: first those of the body, then those of each instance in turn.
func ownCalls(b *graph.Block) (calls []graph.Callback) {
	if !mayUseHelpers(b) {
		return nil
	}
	var columns []graph.PerInstance
	collect := func(e graph.Expr) graph.Expr {
		if call, ok := e.(graph.Callback); ok {
			calls = append(calls, call)
		} else if column, ok := e.(graph.PerInstance); ok && callsOf(column.Values) == nil {
			columns = append(columns, column)
		}
		return e
	}
	graph.RewriteElements(graph.List{Items: inBatchOrder(b.Body).Values()}, collect)
	for i := range b.Instances {
		for _, column := range columns {
			graph.RewriteElements(column.Values[i], collect)
		}
	}
	return calls
}

// inBatchOrder is a body in which the dynamic blocks of one type stand together, at the place of the first.
func inBatchOrder(body *graph.Body) *graph.Body {
	if body == nil || len(body.Nested) == 0 {
		return body
	}
	body = body.Clone()
	for i, group := range body.Nested {
		first := func(inner *graph.Body) int {
			return slices.IndexFunc(group.Bodies, func(other *graph.Body) bool { return other.Label == inner.Label })
		}
		body.Nested[i].Bodies = mapped(group.Bodies, inBatchOrder)
		if group.Type == graph.DynamicBlock {
			slices.SortStableFunc(body.Nested[i].Bodies, func(a, b *graph.Body) int { return cmp.Compare(first(a), first(b)) })
		}
	}
	return body
}
