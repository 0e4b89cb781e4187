package lower

import (
	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

// PolicyKey is the key of the callback that checks the late answers about an instance.
func PolicyKey(address string) string { return address + ".lifecycle.policy" }

// guardByPolicies has the block judged, and makes each late answer a precondition. The engine checks
// that when it plans the object, and again just before it creates or updates it.
func (d *draft) guardByPolicies() error {
	if d.Judge == nil {
		return nil
	}
	for i, checks := range d.Judge(d.source) {
		instance := d.source.Instances[i]
		holds := graph.Expr(graph.Bool(true)) // the instances of a block must have the same conditions
		if checks != nil {
			var err error
			if holds, err = d.callback(&Computation{Value: checks, Finish: allHold}, site{path: PolicyKey(instance.Address()), pos: instance.Pos}); err != nil {
				return err
			}
		}
		meta := d.Instances[i].Meta
		lifecycle := meta.First(graph.LifecycleBlock).Clone().Add(graph.One("precondition", failingCheck(holds)))
		d.Instances[i].Meta = meta.Without(graph.LifecycleBlock).Add(graph.One(graph.LifecycleBlock, lifecycle))
	}
	return nil
}

// allHold joins checks that are true unless they have failed or are not known.
func allHold(checks cty.Value) (cty.Value, error) {
	if !checks.IsWhollyKnown() {
		return cty.DynamicVal, nil
	}
	return cty.True, nil
}
