package lower

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// The engine parses each string of the JSON syntax some twenty times for an object, and makes each call
// three times. So callbacks with the same inputs are one call, in a local that the objects only index.
// The same inputs give them the same dependencies and the same sensitivity as calls of their own.

// manyCalls may fall but never rise, since saved plans call batches.
const manyCalls = 10

// batch holds the keys of its callbacks, by their index in its result.
type batch map[string]string

// addBatch registers a batch, and gives the local that calls it. The key is a hash of the members, so
// that a saved plan can never get the results of others.
func (p *Program) addBatch(b batch, args string) helper {
	hash := sha256.New()
	for _, index := range slices.Sorted(maps.Keys(b)) {
		fmt.Fprintf(hash, "%q %q\n", index, b[index])
	}
	key := fmt.Sprintf("firn--%x", hash.Sum(nil)[:8])
	p.batches[key] = b
	return helper{name: key, expr: evalText(quote(key), args)}
}

// batchInstances gives the expression that reads an instance's result from a batch, or nil if the calls make none.
func (t *table) batchInstances(calls []*node) *node {
	first := calls[0].call
	if len(calls) < manyCalls || slices.ContainsFunc(calls, func(n *node) bool { return !n.call.movable || n.call.args != first.args }) {
		return nil
	}
	b, keys := batch{}, make([]string, len(calls))
	for i, n := range calls {
		b[t.keyOf(i)], keys[i] = n.call.key, n.call.key
	}
	return &node{kind: codeNode, text: t.unit.use(t.program.addBatch(b, first.args)) + "[" + t.index() + "]", batched: keys}
}

// batchAcrossBlocks batches the calls that are left once all blocks are lowered.
func (p *Program) batchAcrossBlocks() {
	type caller struct {
		unit *Unit
		node *node
	}
	byArgs := map[string][]caller{}
	for _, u := range p.Units {
		if u.empty || u.failed || len(u.Why.Missing) > 0 { // its body is only an outline
			continue
		}
		collect := func(n *node) {
			if n.call != nil && n.call.movable {
				byArgs[n.call.args] = append(byArgs[n.call.args], caller{u, n})
			}
		}
		u.body.walk(collect)
		u.table.walk(collect)
	}
	for args, callers := range byArgs {
		if len(callers) < manyCalls {
			continue
		}
		b := batch{}
		for i, c := range callers {
			b[strconv.Itoa(i)] = c.node.call.key
		}
		results := p.addBatch(b, args)
		for i, c := range callers {
			index := strconv.Itoa(i)
			*c.node = node{kind: codeNode, text: c.unit.use(results) + "[" + index + "]", pos: c.node.pos, batched: []string{b[index]}}
		}
	}
}

// callBatch leaves out the result of a callback that fails. So only the object that reads it fails, and only if it is planned.
func (p *Program) callBatch(ctx context.Context, b batch, args cty.Value) cty.Value {
	results := make(map[string]cty.Value, len(b))
	for _, index := range slices.Sorted(maps.Keys(b)) { // in one order, for the sake of traces
		if result, err := p.Call(ctx, b[index], args); err == nil {
			results[index] = result
		}
	}
	return cty.ObjectVal(results)
}
