package emit

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
)

// mergeInstances gives each block one body. The instances of tf.forEach and tf.count share one block
// of the engine, so each value that differs between them becomes a PerInstance.
func mergeInstances(g *graph.Graph) *graph.Graph {
	return g.Map(func(b *graph.Block) {
		if len(b.Instances) == 0 {
			return
		}
		b.Body, b.Meta = b.Instances[0].Body.Expanded(), b.Instances[0].Meta
		if b.IsComplete() && len(b.Instances) > 1 {
			b.Mistakes = slices.Concat(b.Mistakes, diag.From(merger{b}.merge()))
		}
		// Fixed has these, and the dependencies are only settled for each round.
		b.Meta = b.Meta.Without("source", "version", "providers", "alias", "provider", "depends_on")
		switch b.Repeat {
		case graph.Count:
			b.Meta.Set("count", graph.Int(len(b.Instances)))
		case graph.ForEach:
			keys := make([]graph.Member, len(b.Instances))
			for i, instance := range b.Instances {
				keys[i] = graph.Member{Name: instance.Key.AsString(), Value: graph.Literal{Value: instance.Key}, At: graph.Origin{Range: instance.At}}
			}
			b.Meta.Set("for_each", graph.Object{Members: keys})
		case graph.Single:
		}
	})
}

// merger merges the instances of one block.
type merger struct{ *graph.Block }

// ofEach lists something of each instance.
func ofEach[T any](b *graph.Block, part func(graph.Instance) T) []T {
	return mapped(b.Instances, part)
}

func mapped[From, To any](items []From, change func(From) To) []To {
	changed := make([]To, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func (m merger) merge() error {
	meta, err := m.mergeMeta(ofEach(m.Block, func(i graph.Instance) *graph.Body { return i.Meta }), nil)
	if err != nil {
		return err
	}
	body, err := m.mergeBodies()
	if err == nil {
		m.Body, m.Meta = body, meta
	}
	return err
}

func (m merger) mergeBodies() (*graph.Body, error) {
	body := &graph.Body{At: m.Instances[0].Body.At}
	if err := m.mergeArguments(body); err != nil {
		return nil, err
	}
	return body, m.mergeNested(body)
}

// mergeEscaped merges the instances' escape blocks as bodies of their own, since that block cannot be dynamic.
func (m merger) mergeEscaped(into *graph.Body) error {
	inner := merger{new(*m.Block)}
	inner.Instances = ofEach(m.Block, func(i graph.Instance) graph.Instance {
		i.Body = i.Body.First(graph.EscapeBlock).Clone()
		return i
	})
	body, err := inner.mergeBodies()
	if err == nil {
		into.Add(graph.One(graph.EscapeBlock, body))
	}
	return err
}

// perInstance is one expression for the values of all instances.
func perInstance(name string, values []graph.Expr, places []diag.Range) graph.Expr {
	first := graph.Native(values[0])
	if !slices.ContainsFunc(values[1:], func(e graph.Expr) bool { return graph.Native(e) != first }) {
		return values[0]
	}
	return graph.PerInstance{Name: name, Values: values, Places: places}
}

// originOf is the origin of a line that serves all instances, each of which has its own place.
func originOf(b *graph.Block, places []diag.Range) graph.Origin {
	from := graph.Origin{Range: places[0]}
	if slices.ContainsFunc(places, func(at diag.Range) bool { return at != places[0] }) {
		from.ByInstance = map[string]diag.Range{}
		for i, instance := range b.Instances {
			from.ByInstance[b.AddressOf(instance)] = places[i]
		}
	}
	return from
}

func (m merger) mergeArguments(into *graph.Body) error {
	names := map[string]bool{}
	for _, instance := range m.Instances {
		for _, a := range instance.Body.Arguments {
			names[a.Name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		values, places := make([]graph.Expr, len(m.Instances)), make([]diag.Range, len(m.Instances))
		for i, instance := range m.Instances {
			a, set := instance.Body.Member(name)
			if !set && m.Address.Kind == addr.Module { // null would override the variable's default
				return diag.Errorf(instance.At, "%s does not set %q, which another instance sets", m.display(i), name).
					WithFix("The instances of an engine module must set the same arguments. Set it here too, or use lib.mapAttrs.")
			} else if !set {
				a.Value = graph.Null
			}
			values[i], places[i] = a.Value, cmp.Or(a.At.Range, instance.At)
		}
		into.Arguments = append(into.Arguments, graph.Member{Name: name, Value: perInstance(name, values, places), At: originOf(m.Block, places)})
	}
	return nil
}

// mergeNested keeps the nested blocks that all instances agree on, and makes a dynamic block of the others.
func (m merger) mergeNested(into *graph.Body) error {
	types := map[string]bool{}
	for _, instance := range m.Instances {
		for _, group := range instance.Body.Nested {
			types[group.Type] = true
		}
	}
	delete(types, graph.DynamicBlock)
	for _, name := range append([]string{graph.DynamicBlock}, slices.Sorted(maps.Keys(types))...) {
		groups := ofEach(m.Block, func(i graph.Instance) graph.Nested {
			group, _ := i.Body.Group(name)
			return group
		})
		different := slices.IndexFunc(groups, func(group graph.Nested) bool { return !group.Equal(groups[0]) })
		if different < 0 {
			into.Add(groups[0].Expanded())
			continue
		} else if name == graph.EscapeBlock {
			if err := m.mergeEscaped(into); err != nil {
				return err
			}
			continue
		} else if name == graph.DynamicBlock || slices.ContainsFunc(groups, holdsDynamic) {
			return m.notShared(different, graph.DynamicBlock)
		}
		var fields *graph.Fields
		places := make([]diag.Range, len(groups))
		for i, group := range groups {
			fields, places[i] = widen(fields, group), cmp.Or(group.At.Range, m.Instances[i].At)
		}
		values := mapped(groups, func(group graph.Nested) graph.Expr { return asData(group, fields) })
		into.Add(graph.Dynamic(name, perInstance(name, values, places), fields, graph.Origin{Range: places[0]}))
	}
	return nil
}

func (m merger) display(i int) string { return m.Display + addr.Index(m.Instances[i].Key) }

// notShared is the error for an instance that differs from the first in what all must share.
func (m merger) notShared(i int, name string) error {
	instance := m.Instances[i]
	argument, _ := instance.Meta.Member(name)
	meta, _ := instance.Meta.Group(name)
	own, _ := instance.Body.Group(name)
	return diag.Errorf(cmp.Or(argument.At.Range, meta.At.Range, own.At.Range, instance.At),
		"%s and %s differ in %q, but the instances of one block share their meta-arguments", m.display(0), m.display(i), name).
		WithFix("Use lib.mapAttrs in place of tf.forEach, which makes separate blocks.")
}
