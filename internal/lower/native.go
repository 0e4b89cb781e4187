package lower

import (
	"encoding/json"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/source/tffiles"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// The engine parses its native syntax once, and each string of the JSON syntax some twenty times.
// Where many resources make calls that no batch can take, they go into a file in the native syntax.

// manyCallers is the number of such resources from which that file is worth having.
const manyCallers = 100

// nativeUnits gives the units to write in the native syntax.
func (l *Layout) nativeUnits() map[*Unit]bool {
	units := map[*Unit]bool{}
	for _, u := range l.Program.Units {
		calls := false
		u.body.walk(func(n *node) { calls = calls || n.call != nil })
		if calls && u.Address.Kind == addr.Resource && hasNativeForm(u.body) {
			units[u] = true
		}
	}
	if len(units) < manyCallers {
		return nil
	}
	return units
}

// hasNativeForm reports whether a resource's body has only arguments and unlabelled blocks. The rest
// stays in JSON, where the engine tells labels from blocks, and keywords from strings.
func hasNativeForm(body *node) bool {
	return !slices.ContainsFunc(body.members, func(m member) bool {
		return m.name != "provider" && (slices.Contains(metaArguments[addr.Resource], m.name) || !isPlainMember(m))
	})
}

func isPlainMember(m member) bool {
	plain := hclsyntax.ValidIdentifier(m.name)
	if isBlocks(m.value) {
		for _, block := range m.value.items {
			plain = plain && !slices.ContainsFunc(block.members, func(inner member) bool { return !isPlainMember(inner) })
		}
		return plain
	}
	m.value.walk(func(n *node) {
		plain = plain && n.kind != bodyNode && n.kind != rawNode && n.template == "" && !strings.ContainsAny(n.text, "\r\n")
	})
	return plain
}

func isBlocks(n *node) bool { return len(n.items) > 0 && n.items[0].kind == bodyNode }

// nativeWriter is writer for the native syntax.
type nativeWriter struct{ writer }

func newNativeWriter() *nativeWriter {
	return &nativeWriter{writer{out: []byte("# " + tffiles.Marker + doNotEdit), lines: []origin{{}}}}
}

func (w *nativeWriter) text(text string) { w.out = append(w.out, text...) }

func (w *nativeWriter) resource(address addr.Block, body *node, from origin) {
	w.block("resource "+quote(address.Type)+" "+quote(address.Name), body, 0, from)
}

func (w *nativeWriter) block(header string, body *node, depth int, from origin) {
	w.newline(depth, from)
	w.text(header + " {")
	for _, m := range body.members {
		inner := m.origin.or(from)
		if !isBlocks(m.value) {
			w.assign(m.name, m.value, depth+1, inner)
			continue
		}
		for _, block := range m.value.items {
			w.block(m.name, block, depth+1, origin{pos: block.pos}.or(inner))
		}
	}
	w.newline(depth, from)
	w.text("}")
}

func (w *nativeWriter) assign(name string, value *node, depth int, from origin) {
	w.newline(depth, from)
	w.text(name + " = ")
	w.value(value, depth, from)
}

func (w *nativeWriter) value(n *node, depth int, from origin) {
	switch n.kind {
	case rawNode: // an address, in provider or depends_on
		var address string
		_ = json.Unmarshal([]byte(n.text), &address) // raw wrote it
		w.text(address)
	case listNode:
		w.sequence('[', ']', len(n.items), depth, from, func(i int) {
			w.newline(depth+1, from)
			w.value(n.items[i], depth+1, from)
		})
	case objectNode:
		w.sequence('{', '}', len(n.members), depth, from, func(i int) {
			m := n.members[i]
			w.assign(quote(m.name), m.value, depth+1, m.origin.or(from))
		})
	default:
		w.text(n.native())
		w.lines[len(w.lines)-1].batched = n.batched
	}
}
