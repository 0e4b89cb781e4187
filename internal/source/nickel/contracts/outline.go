package contracts

import (
	"strings"

	"firn/internal/engine/schema"
)

// Nickel's language server follows records, merges and imports, but not function calls, and the
// contracts are made of calls. So each has an outline: plain records with the names and the documentation.

// editable is a contract in which the language server sees the outline. Nickel itself never
// evaluates the outline, since a default gives way.
func editable(outline, contract string) string {
	return "{ Contract | default = " + outline + ", Contract = " + contract + " }.Contract"
}

// oneOrMany is the outline of a place that takes a record, or an array of them.
// The language server follows the two only if each has a name.
func (f *file) oneOrMany(outlines ...string) string {
	one := outlines[0]
	if len(outlines) > 1 {
		one = f.define(strings.Join(outlines, " & "))
	}
	return one + " & " + f.define("Array "+one)
}

// outline names the outline of a body.
func (f *file) outline(block *schema.Block) string {
	var members []member
	for _, m := range block.Members() {
		text := "Dyn"
		if m.Attribute == nil {
			text = f.blocksOutline(block.Blocks[m.Name])
		} else if nested := m.Attribute.Nested; nested != nil {
			text = f.blocksOutline(&schema.NestedBlock{Block: nested.Block, Nesting: nested.Nesting})
		}
		if doc := m.Description(); doc != "" {
			text += " | doc " + Quote(doc)
		}
		members = append(members, member{m.Name, text})
	}
	return f.define(record(members, ""))
}

func (f *file) blocksOutline(n *schema.NestedBlock) string {
	if n.Variants != nil {
		var variants []member
		for _, label := range n.Labels() {
			variants = append(variants, member{label, f.oneOrMany(f.outline(n.Variants[label]))})
		}
		return f.oneOrMany(f.define(record(variants, "")))
	}
	if n.Nesting == schema.NestingMap {
		return "{ _ | " + f.outline(n.Block) + " }"
	}
	return f.oneOrMany(f.outline(n.Block))
}
