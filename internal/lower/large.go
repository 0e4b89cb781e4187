package lower

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/config"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// For a block with many instances, locals do once what the engine would do for each instance.

// manyInstances may fall but never rise, since saved plans call batches.
const manyInstances = 100

func isLarge(b *config.Block) bool { return b != nil && len(b.Instances) >= manyInstances }

// mayUseHelpers is false for a data source, whose read the engine puts off only for a direct reference.
func (p *Program) mayUseHelpers(u *Unit) bool {
	return !p.options.Export && slices.Contains([]addr.Kind{addr.Resource, addr.Module, addr.Output, addr.Local}, u.Address.Kind)
}

// helper gives the reference to a local that holds an expression. Units may share one.
func (u *Unit) helper(purpose string, of addr.Block, expr string) string {
	if u.helpers == nil {
		u.helpers = map[string]string{}
	}
	name := "firn--" + purpose + strings.TrimPrefix(localName(of), "firn")
	u.helpers[name] = expr
	return "local." + name
}

// gathered reads an attribute of one instance from a local that has it for all of them. The engine
// decodes every instance of a block for each reference to one, which would take quadratic time.
func (p *Program) gathered(u *Unit, r *config.Reference) string {
	key := strings.TrimPrefix(r.Instance, r.Block.String())
	if key == "" || !hclsyntax.ValidIdentifier(r.Attribute) || !r.Block.Kind.HasType() || !isLarge(p.Config.Loaded(r.Block)) {
		return r.String()
	}
	return u.helper("each-"+r.Attribute, r.Block, "{for key, instance in "+r.Block.String()+" : key => instance."+r.Attribute+"}") + key
}

// batch is one call for all instances, where they call back with the same inputs. The engine parses
// each string of the JSON syntax some twenty times for an instance, which costs more than the call in
// it. The same inputs give the results the same sensitivity; the price is that one failure holds up all.
type batch struct {
	block *config.Block
	keys  []string
}

// batch gives the expression that reads an instance's result from a batch, or nil if the calls make none.
func (t *table) batch(name string, calls []*node) *node {
	first := calls[0].call
	if t.batches == nil || slices.ContainsFunc(calls, func(n *node) bool { return !n.call.plain || n.call.args != first.args }) {
		return nil
	}
	key, b := t.unit.Address.String()+"[*]."+name, &batch{block: t.unit.Block}
	for _, n := range calls {
		b.keys = append(b.keys, n.call.key)
	}
	t.batches[key] = b
	results := t.unit.helper(fmt.Sprint("batch-", len(t.unit.helpers)), t.unit.Address, evalText(quote(key), first.args))
	return code(results + "[" + t.index() + "]")
}

// callBatch goes on after a failure, so that one plan finds all the leaves that were missed.
func (p *Program) callBatch(ctx context.Context, b *batch, args cty.Value) (cty.Value, error) {
	var failure error
	results := make([]cty.Value, len(b.keys))
	for i, key := range b.keys {
		var err error
		results[i], err = p.Call(ctx, key, args)
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		return cty.NilVal, failure
	} else if b.block.Repeat == config.Count {
		return cty.TupleVal(results), nil
	}
	byKey := make(map[string]cty.Value, len(results))
	for i, instance := range b.block.Instances {
		byKey[instance.Key.AsString()] = results[i]
	}
	return cty.ObjectVal(byKey), nil
}
