package emit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"

	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// node is a piece of a document in the engine's JSON syntax: an object, an array, or else text.
type node struct {
	members map[string]*node
	items   []*node
	text    string
	from    graph.Origin
}

func newObject() *node { return &node{members: map[string]*node{}} }
func newArray() *node  { return &node{items: []*node{}} }

// plain is a string that the engine does not read as a template.
func plain(text string) *node {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return &node{text: strings.TrimSuffix(encoded.String(), "\n")}
}

// at gives the member at a path of names, and makes the objects on the way there.
func (n *node) at(names ...string) *node {
	for _, name := range names {
		if n.members[name] == nil {
			n.members[name] = newObject()
		}
		n = n.members[name]
	}
	return n
}

// push adds an item to the array that a member holds.
func (n *node) push(name string, item *node) {
	if n.members[name] == nil {
		n.members[name] = newArray()
	}
	n.members[name].items = append(n.members[name].items, item)
}

// addBlock adds a top-level block to a document.
func (n *node) addBlock(b *graph.Block) {
	key, labels := b.Address.Kind.Key(), labelsOf(b.Address)
	if b.Address.Kind == addr.Local {
		n.addLocal(b.Address.Name, b.Body.Argument("value"), blockOrigin(b))
		return
	}
	body := jsonBody(wholeBody(b))
	body.from = blockOrigin(b)
	switch last := len(labels) - 1; {
	case b.Address.Kind == addr.Terraform:
		maps.Copy(n.at(key).members, body.members)
	case b.Address.Kind == addr.Provider:
		n.at(key).push(labels[0], body)
	case last < 0:
		n.push(key, body)
	default:
		n.at(key).at(labels[:last]...).members[labels[last]] = body
	}
}

func (n *node) addLocal(name string, value graph.Expr, from graph.Origin) {
	n.at("locals").members[name] = jsonValue(value, from)
}

func jsonBody(body *graph.Body) *node {
	n := newObject()
	n.from = body.At
	for _, a := range body.Arguments {
		n.members[a.Name] = jsonValue(a.Value, a.At)
	}
	for _, group := range body.Nested {
		for _, inner := range group.Bodies {
			switch {
			case !group.Labelled:
				n.push(group.Type, jsonBody(inner))
			case group.Type == graph.ProvisionerBlock: // only an array keeps their order
				n.push(group.Type, &node{members: map[string]*node{inner.Label: jsonBody(inner)}})
			default:
				n.at(group.Type).push(inner.Label, jsonBody(inner))
			}
		}
	}
	return n
}

func jsonValue(e graph.Expr, from graph.Origin) (n *node) {
	switch e := e.(type) {
	case graph.List:
		n = newArray()
		for _, item := range e.Items {
			n.items = append(n.items, jsonValue(item, graph.Origin{}))
		}
	case graph.Object:
		n = newObject()
		for _, m := range e.Members {
			n.members[EscapeTemplate(m.Name)] = jsonValue(m.Value, m.At)
		}
	case graph.ProviderMap:
		n = newObject()
		for name, outer := range e {
			n.members[name] = plain(outer)
		}
	case graph.Keyword:
		n = plain(string(e))
	case graph.Constant:
		text, _ := ctyjson.SimpleJSONValue{Value: e.Value}.MarshalJSON() // a constant is known and finite
		n = &node{text: string(text)}
	case graph.Literal:
		if n = (&node{text: graph.Native(e)}); isText(e) {
			n = plain(EscapeTemplate(e.Value.AsString()))
		}
	default:
		n = plain(asTemplate(e))
	}
	n.from = from
	return n
}

func isText(e graph.Expr) bool {
	_, ok := graph.StringOf(e)
	return ok
}

// asTemplate is an expression as a string of the JSON syntax.
func asTemplate(e graph.Expr) string {
	needsEscape := func(part graph.Expr) bool {
		text, _ := graph.StringOf(part)
		return strings.ContainsAny(text, "$%\r\uFEFF")
	}
	if code, ok := e.(graph.Code); ok && code.JSON != "" {
		return code.JSON
	} else if joined, ok := e.(graph.Interpolation); ok && !slices.ContainsFunc(joined.Parts, needsEscape) {
		return joined.Bare()
	}
	return "${" + graph.Native(e) + "}"
}

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

// EscapeTemplate writes text as a string of the engine's JSON syntax, where every string is a template.
func EscapeTemplate(text string) string {
	escaped := templateEscaper.Replace(text)
	// The engine skips a leading byte order mark, and misreads the escapes after a carriage return.
	if strings.HasPrefix(text, "\uFEFF") || escaped != text && strings.Contains(text, "\r") {
		return "${" + graph.Quote(text) + "}"
	}
	return escaped
}

// encode writes a document with one member or item on each line. The engine's columns drift inside
// escaped strings, so only its line numbers can be trusted.
func (n *node) encode() *page {
	p := newPage("")
	n.write(p, 0, graph.Origin{})
	return p
}

func (n *node) write(p *page, depth int, from graph.Origin) {
	element := func(prefix string, inner *node) {
		p.newline(depth+1, inner.from.Or(from))
		p.write(prefix)
		inner.write(p, depth+1, inner.from.Or(from))
	}
	switch {
	case n.members != nil:
		names := slices.Sorted(maps.Keys(n.members))
		// Nested blocks keep the order of the text, and the native syntax has the dynamic ones first too.
		if i := slices.Index(names, graph.DynamicBlock); i > 0 {
			names = slices.Insert(slices.Delete(names, i, i+1), 0, graph.DynamicBlock)
		}
		p.sequence("{}", len(names), depth, from, func(i int) { element(plain(names[i]).text+": ", n.members[names[i]]) })
	case n.items != nil:
		p.sequence("[]", len(n.items), depth, from, func(i int) { element("", n.items[i]) })
	default:
		p.write(n.text)
	}
}
