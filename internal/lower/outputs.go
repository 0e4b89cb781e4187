package lower

import (
	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// The engine does not know a Nix module's output. Its order comes from what its value reads, and from its own depends_on.

// after lowers the value of an output that has a depends_on. Naming the objects beside the value is
// enough for the order, also in a local, and the value stays known in the plan.
func (d *draft) after(source *config.After, v eval.Value, at site) (graph.Expr, error) {
	value, err := d.value(v, at.item(0))
	if err != nil {
		return nil, err
	}
	blocks, err := d.namedByDependencies(source.Output.Block.Scope, source.Dependencies.Value, at.member("depends_on", source.Dependencies.Pos))
	items := []graph.Expr{value}
	for _, b := range blocks {
		d.read(graph.Read{Block: b, ByName: true})
		items = append(items, graph.Reference{Block: b, Instance: b.String()})
	}
	return graph.Op("@[0]", graph.List{Items: items}), err
}

// withoutOutputs takes the outputs of Nix modules from the entries of a depends_on, and gives the blocks that these read.
func (d *draft) withoutOutputs(scope *config.Scope, v eval.Value, at site) (rest eval.Value, blocks []addr.Block, err error) {
	v, err = d.config.Ev.Peek(v)
	list, isList := v.(*eval.List)
	if err != nil || !isList {
		return v, nil, err
	}
	var others []eval.Value
	for i, item := range list.Items() {
		output := d.outputIn(scope, item, at)
		if output == nil {
			others = append(others, item)
			continue
		}
		reader := d.trial()
		if _, err := reader.value(output, at.item(i)); err != nil {
			return nil, nil, err
		}
		d.why, d.shapes = d.why.With(reader.why), append(d.shapes, reader.shapes...)
		for _, read := range reader.sortedReads() {
			blocks = append(blocks, read.Block)
		}
	}
	return eval.NewList(others), blocks, nil
}

// outputIn gives the output that an entry is, or names as "module.NAME.OUTPUT". It gives nil for any
// other entry, and for an output that holds objects or their addresses, which then stand for themselves.
func (d *draft) outputIn(scope *config.Scope, entry eval.Value, at site) eval.Value {
	v, _ := d.config.Ev.Peek(entry) // reading it as an address reports a mistake
	switch v := v.(type) {
	case nil, *eval.Namespace:
		return nil
	case *eval.List:
		if trial := d.trial(); d.config.IsOutput(v) {
			if _, err := trial.targets(scope.Flatten, scope, v, at); err == nil && len(trial.why.Missing) == 0 {
				return nil
			}
		}
	case *eval.String:
		if call, name, ok := addr.OutputIn(v.Text()); ok {
			return scope.OutputOf(call, name, at.pos)
		} else if found, wait := d.config.Find(d.flatBlock(scope, v.Text())); found != nil || wait != nil || d.config.Written(addr.BlockOf(v.Text())) != nil {
			return nil
		} else if parsed, err := addr.Parse(v.Text()); err == nil && len(parsed.Modules) > 0 {
			return nil
		}
	}
	if d.config.IsOutput(v) {
		return v
	}
	return nil
}

func (d *draft) flatBlock(scope *config.Scope, text string) addr.Block {
	parsed, err := addr.Parse(text)
	if err != nil {
		return addr.Block{}
	}
	return addr.BlockOf(scope.Flatten(parsed).Address)
}
