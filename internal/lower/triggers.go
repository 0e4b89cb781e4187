package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const triggersArgument = "replace_triggered_by"

// shareTriggers gives all instances one replace_triggered_by, where theirs differ only in that each has its own
// key as an index. The engine takes each.key or count.index there, and nothing else that varies.
func (d *draft) shareTriggers() {
	lists := make([][]graph.Expr, len(d.Instances))
	for i, instance := range d.Instances {
		list, _ := instance.Meta.First(graph.LifecycleBlock).Argument(triggersArgument).(graph.List)
		if lists[i] = list.Items; len(lists[i]) != len(lists[0]) {
			return
		}
	}
	for entry := range lists[0] {
		texts := make([]string, len(lists))
		for i, list := range lists {
			texts[i] = string(list[entry].(graph.Keyword))
		}
		if !slices.ContainsFunc(texts, func(text string) bool { return text != texts[0] }) {
			continue
		}
		shared, ok := d.withInstanceKey(texts)
		if !ok {
			return // merging the instances refuses them
		}
		for _, list := range lists {
			list[entry] = graph.Keyword(shared)
		}
		d.Triggers = append(d.Triggers, graph.Trigger{Block: addr.BlockOf(shared), Expr: shared})
	}
	d.Triggers = slices.DeleteFunc(d.Triggers, func(t graph.Trigger) bool {
		return !slices.ContainsFunc(lists[0], func(e graph.Expr) bool { return string(e.(graph.Keyword)) == t.Expr })
	})
}

// withInstanceKey is one address for those of all instances. ok is false if they differ in more than the instances' keys.
func (d *draft) withInstanceKey(addresses []string) (shared string, ok bool) {
	steps := make([][]string, len(addresses))
	for i, address := range addresses {
		if steps[i] = stepsOf(address); steps[i] == nil || len(steps[i]) != len(steps[0]) {
			return "", false
		}
	}
	for n, first := range steps[0] {
		same, own := true, true
		for i, instance := range d.Instances {
			same, own = same && steps[i][n] == first, own && steps[i][n] == addr.Index(instance.Key)
		}
		switch {
		case same:
			shared += first
		case own:
			shared += "[" + graph.Native(graph.InstanceKey{Counted: d.Counted}) + "]"
		default:
			return "", false
		}
	}
	return shared, true
}

// stepsOf cuts an address before each attribute and index. It gives nil for one that computes an index.
func stepsOf(address string) (steps []string) {
	traversal, problems := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos)
	if problems.HasErrors() {
		return nil
	}
	for _, step := range traversal {
		steps = append(steps, string(step.SourceRange().SliceBytes([]byte(address))))
	}
	return steps
}
