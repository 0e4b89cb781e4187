package lower

import (
	"slices"
	"strings"

	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"

	"github.com/zclconf/go-cty/cty"
)

type nodeKind uint8

const (
	literalNode nodeKind = iota // a string, number, Boolean or null
	codeNode                    // an expression in the native syntax
	objectNode                  // a value, whose keys the engine reads as templates
	listNode                    // a list of values, or of bodies
	bodyNode                    // a block's body, or a level of labels
	rawNode                     // JSON that the engine does not evaluate
)

// node is a piece of the engine's JSON syntax.
type node struct {
	kind     nodeKind
	value    cty.Value
	text     string
	template string   // a codeNode's JSON form, where the user gave one
	call     *call    // set if a codeNode is one callback and nothing else
	batched  []string // the callbacks whose results a codeNode reads from a batch
	members  []member
	items    []*node
	pos      syntax.Pos // of an item of a list
}

// call is a callback as the engine makes it.
type call struct {
	key  string
	args string // a tuple in the native syntax
	// movable says that a local may make it instead: it reads only references, and builds nothing.
	movable bool
}

type member struct {
	name   string
	value  *node
	origin origin
}

// origin is the place in a Nix file that a generated line comes from.
type origin struct {
	pos syntax.Pos
	// byInstance holds a place for each instance, where one line serves them all.
	byInstance map[string]syntax.Pos
	// batched are the callbacks whose results the line reads from a batch.
	batched []string
}

// or is o, or the origin around it if o has no place.
func (o origin) or(around origin) origin {
	if o.pos == 0 {
		return around
	}
	return o
}

func literal(v cty.Value) *node { return &node{kind: literalNode, value: v} }
func null() *node               { return literal(cty.NullVal(cty.DynamicPseudoType)) }
func code(text string) *node    { return &node{kind: codeNode, text: text} }
func list(items ...*node) *node { return &node{kind: listNode, items: items} }
func newBody() *node            { return &node{kind: bodyNode} }
func newObject() *node          { return &node{kind: objectNode} }
func raw(text string) *node     { return &node{kind: rawNode, text: string(appendString(nil, text))} }
func quote(text string) string  { return bridge.Literal(cty.StringVal(text)) }

func rawList(texts []string) *node {
	items := make([]*node, len(texts))
	for i, text := range texts {
		items[i] = raw(text)
	}
	return list(items...)
}

func (n *node) isNull() bool { return n == nil || n.kind == literalNode && n.value.IsNull() }

func (n *node) add(name string, value *node, pos syntax.Pos) *node {
	n.members = append(n.members, member{name: name, value: value, origin: origin{pos: pos}})
	return n
}

func (n *node) get(name string) *node {
	// Members are mostly added in order, so the last is the likeliest.
	for _, m := range slices.Backward(n.members) {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

// at gives the body at a path of labels, which it makes if need be.
func (n *node) at(labels ...string) *node {
	for _, label := range labels {
		next := n.get(label)
		if next == nil {
			next = newBody()
			n.add(label, next, 0)
		}
		n = next
	}
	return n
}

// walk visits n, which may be nil, and all that is in it.
func (n *node) walk(visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, m := range n.members {
		m.value.walk(visit)
	}
	for _, item := range n.items {
		item.walk(visit)
	}
}

func (n *node) equal(other *node) bool {
	if n == nil || other == nil {
		return n == other
	}
	return n.kind == other.kind && n.text == other.text &&
		(n.kind != literalNode || n.value.RawEquals(other.value)) &&
		slices.EqualFunc(n.items, other.items, (*node).equal) &&
		slices.EqualFunc(n.members, other.members, func(a, b member) bool { return a.name == b.name && a.value.equal(b.value) })
}

// native is a value in the engine's native syntax.
func (n *node) native() string {
	var parts []string
	switch n.kind {
	case literalNode:
		return bridge.Literal(n.value)
	case listNode:
		for _, item := range n.items {
			parts = append(parts, item.native())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case objectNode, bodyNode:
		for _, m := range n.members {
			parts = append(parts, quote(m.name)+" = "+m.value.native())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return n.text
}
