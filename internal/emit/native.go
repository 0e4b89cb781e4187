package emit

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
)

// hasNativeForm reports whether the graph can tell the arguments of a kind of block from its nested blocks.
func hasNativeForm(kind addr.Kind) bool {
	return kind.HasType() || slices.Contains([]addr.Kind{addr.Module, addr.Provider, addr.Output, addr.Local}, kind)
}

// wholeBody is all that stands inside a block.
func wholeBody(b *graph.Block) *graph.Body {
	body, meta := b.Body.Clone(), b.Meta.Clone()
	body.Arguments, body.Nested = slices.Concat(meta.Arguments, b.Fixed, body.Arguments), append(body.Nested, meta.Nested...)
	return body
}

// blockOrigin is where a block comes from, for each of its instances.
func blockOrigin(b *graph.Block) graph.Origin {
	if len(b.Instances) < 2 {
		return graph.Origin{Range: b.At}
	}
	return originOf(b, ofEach(b, func(i graph.Instance) diag.Range { return i.At }))
}

// labelsOf lists the labels that follow the keyword of a block.
func labelsOf(address addr.Block) []string {
	switch {
	case address.Kind.HasType():
		return []string{address.Type, address.Name}
	case address.Kind == addr.Provider:
		name, _, _ := strings.Cut(address.Name, ".")
		return []string{name}
	case address.Name == "":
		return nil
	}
	return []string{address.Name}
}

// nativePage writes the engine's native syntax.
type nativePage struct{ *page }

func (p nativePage) topLevel(b *graph.Block) {
	if b.Address.Kind == addr.Local {
		p.local(b.Address.Name, b.Body.Argument("value"), blockOrigin(b))
	} else {
		p.block(b.Address.Kind.Key(), labelsOf(b.Address), wholeBody(b), 0, blockOrigin(b))
	}
}

func (p nativePage) local(name string, value graph.Expr, from graph.Origin) {
	p.block("locals", nil, (&graph.Body{}).Set(name, value), 0, from)
}

func (p nativePage) block(keyword string, labels []string, body *graph.Body, depth int, from graph.Origin) {
	p.newline(depth, from)
	p.write(keyword)
	for _, label := range labels {
		p.write(" " + graph.Quote(label))
	}
	p.write(" {")
	for _, a := range body.Arguments {
		p.assign(a.Name, a.Value, depth+1, a.At.Or(from))
	}
	for _, group := range body.Nested {
		for _, inner := range group.Bodies {
			var labels []string
			if group.Labelled {
				labels = []string{inner.Label}
			}
			p.block(group.Type, labels, inner, depth+1, inner.At.Or(group.At).Or(from))
		}
	}
	p.newline(depth, from)
	p.write("}")
}

func (p nativePage) assign(name string, value graph.Expr, depth int, from graph.Origin) {
	p.newline(depth, from)
	p.write(name + " = ")
	p.value(value, depth, from)
}

// asItem quotes the path of an attribute named for, which the engine would take for the start of a
// loop in a list. It reads a quoted path too.
func asItem(e graph.Expr) graph.Expr {
	if word, ok := e.(graph.Keyword); ok && (word == "for" || strings.HasPrefix(string(word), "for.") || strings.HasPrefix(string(word), "for[")) {
		return graph.Text(string(word))
	}
	return e
}

// asKey leaves out the quotes where it can, since the engine parses and walks a quoted key as a template.
func asKey(name string) string {
	if graph.IsWord(name) && !slices.Contains([]string{"for", "null", "true", "false"}, name) {
		return name
	}
	return graph.Quote(name)
}

func (p nativePage) value(e graph.Expr, depth int, from graph.Origin) {
	switch e := e.(type) {
	case graph.List:
		p.sequence("[]", len(e.Items), depth, from, func(i int) {
			p.newline(depth+1, from)
			p.value(asItem(e.Items[i]), depth+1, from)
		})
	case graph.Object:
		p.sequence("{}", len(e.Members), depth, from, func(i int) {
			m := e.Members[i]
			p.assign(asKey(m.Name), m.Value, depth+1, m.At.Or(from))
		})
	default:
		if batched, ok := e.(graph.Batched); ok {
			p.lines[len(p.lines)-1].Batched = batched.Keys
		}
		p.write(graph.Native(e))
	}
}
