package lower

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"firn/internal/bridge"
	"firn/internal/nix/syntax"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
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

// writer prints one member or item on each line, since the engine's columns drift inside escaped
// strings and only its line numbers can be trusted.
type writer struct {
	out   []byte
	lines []origin // by line, from 0
}

func encode(root *node) *writer {
	w := &writer{lines: []origin{{}}}
	w.write(root, 0, origin{})
	w.out = append(w.out, '\n')
	return w
}

func (w *writer) newline(depth int, from origin) {
	w.out = append(w.out, '\n')
	for range depth {
		w.out = append(w.out, ' ', ' ')
	}
	w.lines = append(w.lines, from)
}

func (w *writer) write(n *node, depth int, from origin) {
	switch n.kind {
	case rawNode:
		w.out = append(w.out, n.text...)
	case codeNode:
		w.out, w.lines[len(w.lines)-1].batched = appendString(w.out, n.asTemplate()), n.batched
	case literalNode:
		if n.value.Type() == cty.String && !n.value.IsNull() {
			w.out = appendString(w.out, bridge.EscapeTemplate(n.value.AsString()))
		} else {
			w.out = append(w.out, strings.Trim(bridge.Literal(n.value), "()")...)
		}
	case listNode:
		w.sequence('[', ']', len(n.items), depth, from, func(i int) {
			inner := from
			if n.items[i].pos != 0 {
				inner = origin{pos: n.items[i].pos}
			}
			w.newline(depth+1, inner)
			w.write(n.items[i], depth+1, inner)
		})
	default:
		w.sequence('{', '}', len(n.members), depth, from, func(i int) {
			m := n.members[i]
			if m.origin.pos == 0 {
				m.origin = from
			}
			if n.kind == objectNode {
				m.name = bridge.EscapeTemplate(m.name)
			}
			w.newline(depth+1, m.origin)
			w.out = append(appendString(w.out, m.name), ':', ' ')
			w.write(m.value, depth+1, m.origin)
		})
	}
}

func (w *writer) sequence(open, end byte, n, depth int, from origin, element func(int)) {
	w.out = append(w.out, open)
	for i := range n {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		element(i)
	}
	if n > 0 {
		w.newline(depth, from)
	}
	w.out = append(w.out, end)
}

// asTemplate is code as a string of the JSON syntax. A quoted template stands for itself.
func (n *node) asTemplate() string {
	if n.template != "" {
		return n.template
	}
	if strings.HasPrefix(n.text, `"`) && strings.HasSuffix(n.text, `"`) && !strings.Contains(n.text, `\`) {
		parsed, problems := hclsyntax.ParseExpression([]byte(n.text), "", hcl.InitialPos)
		if _, isTemplate := parsed.(*hclsyntax.TemplateExpr); isTemplate && !problems.HasErrors() {
			return n.text[1 : len(n.text)-1]
		}
	}
	return "${" + n.text + "}"
}

func appendString(out []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(out, '"'), text...), '"')
	}
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
