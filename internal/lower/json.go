package lower

import (
	"bytes"
	"encoding/json"
	"strings"

	"firn/internal/source/bridge"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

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
			inner := origin{pos: n.items[i].pos}.or(from)
			w.newline(depth+1, inner)
			w.write(n.items[i], depth+1, inner)
		})
	default:
		w.sequence('{', '}', len(n.members), depth, from, func(i int) {
			m := n.members[i]
			m.origin = m.origin.or(from)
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
