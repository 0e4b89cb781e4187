package lower

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/nix/eval"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// maxDynamicArguments bounds the content written for unknown nested blocks, which names everything
// in their schema. Past it they are a shape.
const maxDynamicArguments = 2000

// body lowers arguments and nested blocks. It records each mistake and goes on. described may be nil.
func (d *draft) body(args []eval.Attr, described *schema.Block, at site) *graph.Body {
	body := &graph.Body{At: d.origin(at.pos)}
	if described == nil {
		described = &schema.Block{}
	}
	var dynamic graph.Nested
	var groups []graph.Nested
	for _, a := range args {
		name := a.Name.String()
		inner := at.member(name, d.config.UserPos(a.Pos))
		var err error
		switch block := described.Blocks[name]; {
		case block != nil:
			var group graph.Nested
			if group, err = d.nested(a.Value, name, block, inner); err == nil {
				groups = append(groups, group)
			}
		case name == graph.DynamicBlock && described.Attributes[name] == nil && len(described.Blocks)+len(described.Attributes) > 0:
			dynamic, err = d.dynamic(a.Value, described, inner)
		case name == graph.EscapeBlock:
			var group graph.Nested
			group, err = d.escaped(a.Value, described, inner)
			groups = append(groups, group)
		case name != "//":
			err = d.argument(body, a, described, inner)
		}
		d.fail(err)
	}
	// Batches number their members in this order, which saved plans rely on.
	for _, group := range append([]graph.Nested{dynamic}, groups...) {
		body.Add(group)
	}
	return body
}

func (d *draft) argument(body *graph.Body, a eval.Attr, described *schema.Block, at site) error {
	name := a.Name.String()
	attribute := described.Attributes[name]
	if attribute != nil {
		at.ty = attribute.Type
	}
	value, err := d.value(a.Value, at)
	switch {
	case err != nil:
		return err
	case graph.IsNull(value) && !described.Open: // only a module's variables tell null from unset
		return nil
	case attribute == nil && !hclsyntax.ValidIdentifier(name):
		if len(described.Attributes) > 0 { // the contract reports it, with the names that there are
			return nil
		}
		return d.errorf(at.pos, "%q cannot be the name of an argument", name).WithFix("Start with a letter, and use only letters, digits, - and _.")
	}
	body.Arguments = append(body.Arguments, graph.Member{Name: name, Value: withSecrets(value, described, name), At: d.origin(at.pos)})
	return nil
}

// escaped lowers the escape block, which has the schema of the body around it.
func (d *draft) escaped(v eval.Value, described *schema.Block, at site) (graph.Nested, error) {
	sets, err := d.sets(v, graph.EscapeBlock, at)
	if len(sets) == 0 {
		return graph.Nested{}, err
	} else if len(sets) > 1 {
		return graph.Nested{}, d.errorf(at.pos, "a block has only one escape block").WithFix("Write it as one set.")
	}
	return graph.One(graph.EscapeBlock, d.body(sets[0].Sorted(), described, at)), nil
}

// nested lowers all the nested blocks of one type.
func (d *draft) nested(v eval.Value, name string, described *schema.NestedBlock, at site) (graph.Nested, error) {
	group := graph.Nested{Type: name, At: d.origin(at.pos), Labelled: described.Nesting == schema.NestingMap}
	whole, err := d.nestedForm(v, described, at)
	if err != nil {
		return group, err
	}
	items := []eval.Attr{{Value: whole}}
	if set, ok := whole.(*eval.Attrs); ok && group.Labelled {
		items = set.Sorted()
	} else if list, ok := whole.(*eval.List); ok {
		items = nil
		for _, item := range list.Items() {
			items = append(items, eval.Attr{Value: item})
		}
	}
	for i := range items {
		if items[i].Value, err = d.nestedForm(items[i].Value, described, at); err != nil {
			return group, err
		}
		if eval.IsUnknown(items[i].Value) {
			group.Fields = allFields(described)
			group.Late, err = d.callback(&Computation{Value: whole, Finish: func(v cty.Value) (cty.Value, error) { return fitBlocks(v, name, described) }}, at)
			return group, err
		}
	}
	for i, item := range items {
		set, ok := item.Value.(*eval.Attrs)
		if item.Value == (eval.Null{}) {
			continue
		} else if !ok {
			return group, d.errorf(at.pos, "%q is a nested block, so it must be a set or a list of sets, not %s", name, eval.TypeName(item.Value))
		}
		body := d.body(set.Sorted(), described.Block, at.item(i))
		if group.Labelled {
			body.Label = item.Name.String()
		}
		group.Bodies = append(group.Bodies, body)
	}
	return group, nil
}

// nestedForm gives the outermost form of nested blocks, or of one of them.
func (d *draft) nestedForm(v eval.Value, described *schema.NestedBlock, at site) (eval.Value, error) {
	v, err := d.config.Plain(v, at.pos)
	if ns, ok := v.(*eval.Namespace); ok {
		v, err = d.config.Members(ns, at.pos)
	}
	if eval.IsUnknown(v) && countArguments(described.Block, 0) > maxDynamicArguments {
		return d.shape(v, at)
	}
	return v, err
}

func countArguments(block *schema.Block, count int) int {
	count += len(block.Attributes) + 1
	for _, inner := range block.Blocks {
		if count <= maxDynamicArguments {
			count = countArguments(inner.Block, count)
		}
	}
	return count
}

// dynamic passes the engine's own dynamic blocks through.
func (d *draft) dynamic(v eval.Value, parent *schema.Block, at site) (graph.Nested, error) {
	group := graph.Nested{Type: graph.DynamicBlock, At: d.origin(at.pos), Labelled: true}
	err := d.labelled(v, graph.DynamicBlock, at, func(label string, set *eval.Attrs, at site) error {
		var content *schema.Block
		if described := parent.Blocks[label]; described != nil {
			content = described.Block
		} else if m, ok := parent.Member(label); ok && m.Inner != nil {
			content = m.Inner.Block
		}
		described := &schema.Block{Blocks: map[string]*schema.NestedBlock{"content": {Block: cmp.Or(content, &schema.Block{})}}}
		body := d.body(without(set, "iterator"), described, at)
		body.Label, group.Bodies = label, append(group.Bodies, body)
		if iterator, ok := set.Get("iterator"); ok {
			return d.setKeyword(body, iterator, at.member("iterator", iterator.Pos))
		}
		return nil
	})
	return group, err
}

// without lists the members of a set, except those of the given names.
func without(set *eval.Attrs, names ...string) []eval.Attr {
	return slices.DeleteFunc(slices.Clone(set.Sorted()), func(a eval.Attr) bool { return slices.Contains(names, a.Name.String()) })
}

// fieldsOf lists the names in a schema that pass the tests, at every depth.
func fieldsOf(described *schema.NestedBlock, attribute func(*schema.Attribute) bool, block func(*schema.NestedBlock) bool) *graph.Fields {
	fields := &graph.Fields{Labelled: described.Nesting == schema.NestingMap, Nested: map[string]*graph.Fields{}}
	for _, name := range slices.Sorted(maps.Keys(described.Attributes)) {
		if attribute(described.Attributes[name]) {
			fields.Arguments = append(fields.Arguments, name)
		}
	}
	for name, inner := range described.Blocks {
		if block(inner) {
			fields.Nested[name] = fieldsOf(inner, attribute, block)
		}
	}
	return fields
}

func allFields(described *schema.NestedBlock) *graph.Fields {
	return fieldsOf(described, func(a *schema.Attribute) bool { return !a.ReadOnly() }, func(*schema.NestedBlock) bool { return true })
}

func requiredFields(described *schema.NestedBlock) *graph.Fields {
	return fieldsOf(described, func(a *schema.Attribute) bool { return a.Required }, func(b *schema.NestedBlock) bool { return b.MinItems > 0 })
}
