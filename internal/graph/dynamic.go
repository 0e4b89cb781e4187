package graph

import (
	"fmt"
	"maps"
	"slices"
)

// Dynamic is a dynamic block that makes one nested block of a type for each object in a collection.
func Dynamic(blockType string, collection Expr, fields *Fields, at Origin) Nested {
	group := dynamicAt(0, blockType, collection, fields)
	group.At, group.Bodies[0].At = at, at
	return group
}

func dynamicAt(depth int, blockType string, collection Expr, fields *Fields) Nested {
	iterator := Keyword(fmt.Sprint("firn_", depth))
	field := func(name string) Expr { return Op("@.value[@]", iterator, Text(name)) }
	content := &Body{}
	for _, name := range fields.Arguments {
		content.Arguments = append(content.Arguments, Member{Name: name, Value: field(name)})
	}
	for _, name := range slices.Sorted(maps.Keys(fields.Nested)) {
		content.Add(dynamicAt(depth+1, name, field(name), fields.Nested[name]))
	}
	block := (&Body{Label: blockType}).Set("for_each", collection).Set("iterator", iterator)
	if fields.Labelled {
		block.Set("labels", List{Items: []Expr{Op("@.key", iterator)}})
	}
	return Nested{Type: DynamicBlock, Labelled: true, Bodies: []*Body{block.Add(One("content", content))}}
}

// Expanded is the body with a dynamic block in place of each late group, at every depth.
func (b *Body) Expanded() *Body {
	if b == nil || len(b.Nested) == 0 {
		return b
	}
	expanded := &Body{Label: b.Label, At: b.At, Arguments: b.Arguments}
	for _, group := range b.Nested {
		expanded.Add(group.Expanded())
	}
	return expanded
}

// Expanded is the group with a dynamic block in place of whatever is late in it.
func (n Nested) Expanded() Nested {
	if n.Late != nil {
		return Dynamic(n.Type, n.Late, n.Fields, n.At)
	}
	n.Bodies = slices.Clone(n.Bodies)
	for i, body := range n.Bodies {
		n.Bodies[i] = body.Expanded()
	}
	return n
}
