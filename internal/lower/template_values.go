package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
)

// sketchWriter turns the sketches in one template into plain data.
type sketchWriter struct {
	*config.Config
	parts int
}

// A template is for people to read. Past these limits, a value counts as late.
const (
	maxSketchDepth = 12
	maxSketchParts = 2000
)

// arguments is the sketch of a template's body, without its meta-arguments and its secrets.
func (l *lowerer) arguments(t *config.Template) graph.Sketch {
	w := &sketchWriter{Config: l.config}
	described := w.secrecyOf(t)
	body := graph.Sketch{Kind: graph.SetSketch}
	for _, a := range t.Body.Body().Sorted() {
		// The engine's own for_each and count, and a module's source, say what the block will make.
		name := a.Name.String()
		if name == "//" || slices.Contains(metaArguments[t.Kind], name) && !slices.Contains([]string{"count", "for_each", "source", "version"}, name) {
			continue
		}
		value := w.member(a.Value, described, eval.Pieces{name}, 0)
		if value.Kind != graph.KnownSketch || !value.Value.IsNull() {
			body.Parts = append(body.Parts, graph.SketchPart{Name: eval.Pieces{name}, Times: graph.Once, Value: value})
		}
	}
	if t.Open {
		body.Parts = append(body.Parts, graph.SketchPart{Name: eval.Pieces{"", ""}, Times: graph.AnyNumber})
	}
	return body
}

// unknownSecrecy describes a body of which any argument may be a secret.
var unknownSecrecy = &schema.Block{}

// secrecyOf describes a template's body as far as that says which arguments are secrets.
func (w *sketchWriter) secrecyOf(t *config.Template) *schema.Block {
	described := &schema.Block{Attributes: map[string]*schema.Attribute{}}
	switch name := t.EngineName(); {
	case t.Kind == addr.Output:
		for _, mark := range []string{"sensitive", "ephemeral"} {
			if a, ok := t.Body.Arg(mark); t.Open || ok && w.Ev.Sketch(a.Value).Known() != eval.Bool(false) {
				described.Attributes["value"] = &schema.Attribute{Sensitive: true}
			}
		}
	case t.Kind == addr.Module:
		if len(name) > 1 || w.EngineModule(name[0]) == nil {
			return unknownSecrecy
		}
		for _, v := range w.EngineModule(name[0]).Variables {
			described.Attributes[v.Name] = &schema.Attribute{Sensitive: v.IsSecret()}
		}
	case t.Kind.HasType():
		if described, _ = t.Body.Block.Schema(); described == nil || t.Provider == "" {
			return unknownSecrecy
		}
	}
	return described
}

// member is the sketch of what a body has under a name.
func (w *sketchWriter) member(v eval.Value, body *schema.Block, name eval.Pieces, depth int) graph.Sketch {
	switch {
	case body == nil:
		return w.value(v, nil, depth)
	case depth == 0 && (name[0] == "source" || name[0] == "version") && body == unknownSecrecy:
		return w.value(v, nil, depth)
	case body == unknownSecrecy, len(name) > 1 && hasSecret(body), (name[0] == graph.DynamicBlock || name[0] == "_") && hasSecret(body):
		return graph.Sketch{}
	}
	if a := body.Attributes[name[0]]; a != nil && (a.Sensitive || a.WriteOnly) {
		return graph.Sketch{Secret: true}
	} else if a != nil && a.Nested != nil {
		return w.nested(v, a.Nested, depth)
	} else if nested := body.Blocks[name[0]]; nested != nil {
		return w.nested(v, nested, depth)
	}
	return w.value(v, nil, depth)
}

func (w *sketchWriter) nested(v eval.Value, nested *schema.NestedBlock, depth int) graph.Sketch {
	switch {
	case !hasSecret(nested.Block):
		return w.value(v, nil, depth)
	case nested.Nesting == schema.NestingMap:
		return graph.Sketch{}
	}
	return w.value(v, nested.Block, depth)
}

func hasSecret(body *schema.Block) bool {
	for _, a := range body.Attributes {
		if a.Sensitive || a.WriteOnly || a.Nested != nil && hasSecret(a.Nested.Block) {
			return true
		}
	}
	for _, nested := range body.Blocks {
		if nested.Block != nil && hasSecret(nested.Block) {
			return true
		}
	}
	return false
}

// value is the sketch of v. If body is set, it describes the sets that v is or holds in a list.
func (w *sketchWriter) value(v eval.Value, body *schema.Block, depth int) graph.Sketch {
	// As in the engine's diff, what a secret has a part in or chooses is one too.
	if w.ReadsSecret(v) {
		return graph.Sketch{Secret: true}
	}
	s := w.Ev.Sketch(v)
	kinds := s.Kinds() &^ eval.NullKind
	forms := eval.Only(s.Forms(), kinds)
	if w.parts++; depth > maxSketchDepth || w.parts > maxSketchParts || s.IsFromLeaf() || s.Failure() != nil || kinds&(kinds-1) != 0 {
		return graph.Sketch{}
	}
	f := eval.KnownForm(eval.Null{})
	if len(forms) > 0 {
		f = w.Ev.Join(forms)
	}
	written := graph.Sketch{MayBeNull: len(forms) > 0 && s.Kinds() != kinds}
	switch _, isObject := f.Known.(*eval.Namespace); {
	case f.Kind == eval.ListKind:
		written.Kind = graph.ListSketch
		for _, part := range f.Elements() {
			written.Parts = append(written.Parts, graph.SketchPart{Times: timesOf[part.Count], Value: w.value(part.Value, body, depth+1)})
		}
	case f.Kind == eval.SetKind:
		if members, _ := w.Ev.Contents(f); isObject || members.IsStringLike() {
			return graph.Sketch{}
		}
		written.Kind = graph.SetSketch
		for _, part := range w.Ev.AsParts(f) {
			name := w.Ev.Sketch(part.Name).Text()
			written.Parts = append(written.Parts, graph.SketchPart{Name: bridge.Normalized(name), Times: timesOf[part.Count], Value: w.member(part.Value, body, name, depth+1)})
		}
	case f.Known != nil:
		converter := w.Converter(nil)
		converter.Realise = nil
		known, err := converter.ToCty(f.Known, 0)
		if err != nil {
			return graph.Sketch{}
		}
		written.Kind, written.Value = graph.KnownSketch, known
	case f.Kind == eval.StringKind && !slices.Equal(f.Text(), eval.Pieces{"", ""}):
		written.Kind, written.Text = graph.TextSketch, bridge.Normalized(f.Text())
	default:
		return graph.Sketch{}
	}
	return written
}
