package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/syntax"

	"github.com/zclconf/go-cty/cty"
)

// stub is a block that is valid to name, and that no plan may include.
func (u *Unit) stub(single bool) *node {
	unknown := code("one(" + Placeholder + "[*].output)")
	switch kind := u.Address.Kind; {
	case kind == addr.Local:
		return unknown
	case !kind.HasType() && kind != addr.Module:
		return newBody().add("value", unknown, 0)
	}
	stub := u.blank(unknown)
	if single || u.Written != nil && u.Written.Repeat != "" { // an override's own would clash with ours
		return stub
	}
	return stub.add("for_each", unknown, 0)
}

// emptied is the block without instances. The engine destroys those in the state, under its guards.
func (u *Unit) emptied() *node {
	block := u.blank(code("each.value")).add("for_each", newObject(), 0)
	if u.counted {
		block = u.blank(code("jsondecode(count.index)")).add("count", literal(cty.Zero), 0)
	}
	if u.guards != nil {
		block.members = append(block.members, u.guards.members...)
	}
	return block
}

// blank is the unit's arguments with one value in place of all of theirs. The engine validates a
// block even if it has no instances, and an unknown passes every rule.
func (u *Unit) blank(unknown *node) *node {
	var blank func(n *node) *node
	blank = func(n *node) *node {
		switch {
		case n.kind == rawNode:
			return n
		case n.kind == bodyNode:
			body := newBody()
			for _, m := range n.members {
				if m.name == "labels" && n.get("content") != nil {
					body.add(m.name, list(unknown), 0)
				} else {
					body.add(m.name, blank(m.value), m.origin.pos)
				}
			}
			return body
		case isBlocks(n):
			bodies := list()
			for _, item := range n.items {
				bodies.items = append(bodies.items, blank(item))
			}
			return bodies
		}
		return unknown
	}
	block := blank(&node{kind: bodyNode, members: slices.DeleteFunc(slices.Clone(u.body.members), func(m member) bool {
		return slices.Contains(metaArguments[u.Address.Kind], m.name)
	})})
	block.members = append(block.members, u.static.members...)
	return block
}

func instancePlaces(u *Unit) []syntax.Pos {
	places := make([]syntax.Pos, len(u.Block.Instances))
	for i, instance := range u.Block.Instances {
		places[i] = instance.Pos
	}
	return places
}
