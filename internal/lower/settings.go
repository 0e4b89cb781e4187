package lower

import (
	"fmt"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// The blocks that no provider describes. Only the engine knows which of their members are nested
// blocks, so all are lowered as arguments.

// settings lowers the terraform block. The graph has its required_providers apart, merged from all modules.
func (d *draft) settings(body *graph.Body, instance *config.Instance, at site) error {
	for _, a := range without(instance.Body(), "required_providers") {
		if err := d.setting(body, a, at); err != nil {
			return err
		}
	}
	for _, late := range d.Lates {
		if late.Tier != graph.NativeTier || slices.ContainsFunc(late.Leaves, func(l graph.Leaf) bool {
			return l.Kind == graph.PendingLeaf || l.Kind == graph.ReferenceLeaf && l.Reads[0].Kind != addr.Variable
		}) {
			return diag.Errorf(late.At, "the terraform block is read before anything is applied, so it cannot use a late value").
				WithFix("Use a variable as it is, or give a backend its settings in envs/NAME.tfbackend.")
		}
	}
	clear(d.reads)
	return nil
}

// setting lowers one member of such a block, without the nulls in it.
func (d *draft) setting(body *graph.Body, a eval.Attr, at site) error {
	at = at.member(a.Name.String(), a.Pos)
	value, err := d.value(a.Value, at)
	if err == nil && !graph.IsNull(value) {
		d.set(body, a.Name.String(), withoutNulls(value), at)
	}
	return err
}

func withoutNulls(e graph.Expr) graph.Expr {
	switch e := e.(type) {
	case graph.Object:
		set := slices.DeleteFunc(slices.Clone(e.Members), func(m graph.Member) bool { return graph.IsNull(m.Value) })
		return graph.MapParts(graph.Object{Members: set}, withoutNulls)
	case graph.List:
		return graph.MapParts(e, withoutNulls)
	}
	return e
}

// addCondition has the engine check a late condition even if nothing reads what it protects. An
// output that is null is evaluated in every plan and apply, and leaves nothing in the state.
func (l *lowerer) addCondition(i int, assertion config.Assertion) {
	d := l.add(addr.Block{Kind: addr.Output, Name: fmt.Sprint("firn--condition-", i)})
	d.InNix, d.Display, d.Module, d.At = true, assertion.Display, assertion.Scope.Path, l.place(assertion.Pos)
	d.Condition = fmt.Sprintf("%s.condition[%d]", assertion.Display, i)
	d.ValidatesRoot, d.Limit = assertion.Scope.Parent == nil && !assertion.IsRule, assertion.Scope.Limit()
	holds, err := d.callback(&Computation{Value: assertion.Value}, site{path: d.Condition, pos: assertion.Pos})
	d.readDeciders()
	if d.fail(err); err != nil {
		return
	}
	d.Instances = []graph.Instance{{At: d.At, Body: (&graph.Body{}).Set("value", graph.Null), Meta: (&graph.Body{}).Add(graph.One("precondition", failingCheck(holds)))}}
}

// failingCheck is the condition for a callback that is true or fails. So its result says nothing about a secret.
func failingCheck(holds graph.Expr) *graph.Body {
	return (&graph.Body{}).Set("condition", graph.Op("[path.module, nonsensitive(sensitive(@))][1]", holds)).
		Set("error_message", graph.Constant{Value: cty.StringVal("The condition does not hold.")})
}
