package lower

import (
	"fmt"
	"maps"
	"slices"

	"firn/internal/engine/schema"
)

// render writes a body out. depth counts the dynamic blocks around it.
func (b *body) render(depth int) *node {
	n := newBody()
	n.members, n.pos = slices.Clone(b.args), b.pos
	b.renderDynamic(n)
	for _, name := range slices.Sorted(maps.Keys(b.blocks)) {
		b.blocks[name].render(n, name, depth)
	}
	return n
}

func (b *body) renderDynamic(into *node) {
	if b.dynamic != nil {
		for _, m := range b.dynamic.members {
			for _, block := range m.value.items {
				appendBlock(into.at("dynamic"), m.name, block, m.origin.pos)
			}
		}
	}
}

func (blocks *nested) render(into *node, name string, depth int) {
	switch {
	case blocks.late != nil:
		appendBlock(into.at("dynamic"), name, dynamicBlock(blocks.late, wholeOutline(blocks.schema), depth), blocks.pos)
	case blocks.schema.Nesting == schema.NestingMap && len(blocks.bodies) > 0:
		into.add(name, newBody(), blocks.pos)
		for i, b := range blocks.bodies {
			into.get(name).add(blocks.labels[i], b.render(depth), b.pos)
		}
	default:
		for _, b := range blocks.bodies {
			appendBlock(into, name, b.render(depth), blocks.pos)
		}
	}
}

// outline is the names that the content of a dynamic block sets.
type outline struct {
	isMap  bool
	args   map[string]bool
	blocks map[string]*outline
}

func newOutline(described *schema.NestedBlock) *outline {
	return &outline{isMap: described.Nesting == schema.NestingMap, args: map[string]bool{}, blocks: map[string]*outline{}}
}

func wholeOutline(described *schema.NestedBlock) *outline {
	o := newOutline(described)
	for _, name := range settable(described.Block) {
		o.args[name] = true
	}
	for name, inner := range described.Blocks {
		o.blocks[name] = wholeOutline(inner)
	}
	return o
}

// dynamicBlock makes one block for each element of a collection of objects.
func dynamicBlock(collection *node, o *outline, depth int) *node {
	iterator := fmt.Sprint("firn_", depth)
	content := newBody()
	for _, name := range slices.Sorted(maps.Keys(o.args)) {
		content.add(name, code(iterator+".value["+quote(name)+"]"), 0)
	}
	for _, name := range slices.Sorted(maps.Keys(o.blocks)) {
		appendBlock(content.at("dynamic"), name, dynamicBlock(code(iterator+".value["+quote(name)+"]"), o.blocks[name], depth+1), 0)
	}
	block := newBody().add("for_each", collection, 0).add("iterator", raw(iterator), 0)
	if o.isMap {
		block.add("labels", list(code(iterator+".key")), 0)
	}
	return block.add("content", content, 0)
}
