package nickel

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
)

// translate makes a Nix value of a part of the engine's JSON syntax.
func (m *module) translate(p part) eval.Value {
	switch data := p.data.(type) {
	case bool:
		return eval.Bool(data)
	case json.Number:
		return bridge.FromCty(cty.MustParseNumberVal(data.String()), nil)
	case string:
		return m.text(p, data, p.masked)
	case []any:
		var items []eval.Value
		for _, item := range p.items() {
			items = append(items, m.translate(item))
		}
		// The JSON syntax may spread a block over an array of objects.
		if p.depthInBlock() <= 0 && !p.isInput && !slices.Contains([]string{"provider", "import", "moved", "removed"}, p.name(0)) {
			return merge(items...)
		}
		return eval.NewList(items)
	case map[string]any:
		if texts, _ := data[mistakeMarker].([]any); len(texts) == 2 {
			return failing(p.pos, m.scope.Config().Errorf(p.pos, "%v", texts[0]).WithFix("%v", texts[1]))
		}
		if data[marker] == nil {
			return m.record(p)
		}
		late := m.late(p)
		if p.depthInBlock() >= 0 || p.isInput || len(data) == 1 {
			return late
		}
		p.data = without(data, marker)
		return merge(m.record(p), late)
	}
	return eval.Null{}
}

func merge(definitions ...eval.Value) eval.Value {
	return eval.NewAttrs([]eval.Attr{attr("_type", 0, eval.NewString("merge")), attr("contents", 0, eval.NewList(definitions))})
}

func (m *module) record(p part) eval.Value {
	members := p.members()
	var names, values []eval.Value
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member := members[name]
		names, values = append(names, eval.NewString(name)), append(values, m.translate(member))
		if p.depthInBlock() > 0 {
			names[len(names)-1] = m.text(member, name, member.maskedName)
		}
	}
	var attrs []eval.Attr
	for i, name := range slices.Sorted(maps.Keys(members)) {
		text, isKnown := names[i].(*eval.String)
		if !isKnown {
			return m.zip(names, values, p)
		}
		attrs = append(attrs, attr(text.Text(), members[name].pos, values[i]))
	}
	return eval.NewAttrs(attrs)
}

// zip is a record in which some names are templates.
func (m *module) zip(names, values []eval.Value, p part) eval.Value {
	args := []eval.Value{eval.NewList(names), eval.NewList(values)}
	if !p.inCallback {
		return eval.NewLeaf(&eval.Leaf{Source: &config.Call{Function: "zipmap"}, Args: args, Pos: p.pos})
	}
	return eval.Suspend(p.pos, args, func(ev *eval.Evaluator) (eval.Value, error) {
		attrs := make([]eval.Attr, len(names))
		for i := range names {
			name, err := ev.CoerceString(p.pos, names[i])
			if err != nil {
				return nil, err
			}
			attrs[i] = attr(name.Text(), p.pos, values[i])
		}
		return eval.NewAttrs(attrs), nil
	})
}

// text translates a string, which is a template wherever the engine would take it for one.
func (m *module) text(p part, s string, masked any) eval.Value {
	c := m.scope.Config()
	source, isTemplate, err := m.templateOf(p, s, masked)
	template := tffiles.Template{Text: s}
	if isTemplate && (p.isInput || tffiles.TakesTemplates(p.name(0), p.name(2))) {
		template, err = m.parse(p, source)
	}
	switch {
	case err != nil:
		return failing(p.pos, err)
	case template.Code == "":
		if !p.inCallback { // a callback's result is not checked for forgotten references, and may be a secret
			c.NoteLiteral(template.Text)
		}
		return eval.NewString(template.Text)
	case p.inCallback && strings.HasPrefix(template.Code, `"`):
		if joined := m.join(p, source); joined != nil {
			return joined
		}
	}
	return m.expression(p, template.Code)
}

func (m *module) parse(p part, source string) (tffiles.Template, error) {
	template, problems := tffiles.ParseTemplate(source)
	if problems.HasErrors() {
		return template, m.scope.Config().Errorf(p.pos, "this string is not a template of the engine: %s", problems[0].Summary).
			WithDetail("%s", problems[0].Detail).WithFix("If it is plain text, pass it through Tf.literal.")
	}
	m.warnOfEscapes(p, source)
	return template, m.checkNames(p, source)
}

// join is a template in the result of a callback. Each interpolation is a leaf of its own, since the
// engine must be given its code, and the text around it is late. It is nil if there is a directive.
func (m *module) join(p part, source string) eval.Value {
	var pieces []eval.Value
	for i, piece := range tffiles.SplitTemplate(source) {
		template, problems := tffiles.ParseTemplate(piece)
		switch {
		case problems.HasErrors() || i%2 == 1 && (strings.HasPrefix(piece, "${~") || strings.HasSuffix(piece, "~}")):
			return nil
		case template.Code == "":
			pieces = append(pieces, eval.NewString(template.Text))
		default:
			pieces = append(pieces, m.expression(p, "tostring("+template.Code+")"))
		}
	}
	return eval.Suspend(p.pos, pieces, func(ev *eval.Evaluator) (eval.Value, error) {
		var joined strings.Builder
		for _, piece := range pieces {
			text, err := ev.CoerceString(p.pos, piece)
			if err != nil {
				return nil, err
			}
			joined.WriteString(text.Text())
		}
		return eval.NewString(joined.String()), nil
	})
}

// expression is code for the engine. An object's attribute is read as Nix would read it, so that it
// is checked, has a type, and can come from the state. So is any plain reference whose value firn
// itself needs, which makes a variable known at once.
func (m *module) expression(p part, code string) eval.Value {
	return eval.Suspend(p.pos, nil, func(ev *eval.Evaluator) (eval.Value, error) {
		block, attributes, isPlain := plainReference(code)
		// The iterator of a dynamic block looks like an object, and a check may have data sources of its own.
		isAttribute := block.Kind.HasType() && len(attributes) > 0 && block.Name != "value" && p.name(0) != "check" && !p.inCallback
		if !isPlain || !isAttribute && !p.isInput && p.name(0) != "terraform" {
			return m.scope.Expression(code, p.pos)
		}
		v := m.scope.Lookup(block, p.pos)
		for i, name := range attributes {
			whole, err := ev.Peek(v)
			if err != nil {
				return nil, err
			}
			if _, hasCount := whole.(*eval.List); hasCount && i == 0 && block.Kind.HasType() {
				return nil, m.scope.Config().Errorf(p.pos, "%s has a count, so a reference must say which instance it means", block).
					WithFix(`Write a template, such as "${%s[0].%s}".`, block, name)
			}
			if v, err = ev.Select(p.pos, whole, eval.Intern(name)); err != nil {
				return nil, err
			}
		}
		return ev.Peek(v)
	})
}

// plainReference splits code that is only names and dots into a block, and the attributes after it.
func plainReference(code string) (block addr.Block, attributes []string, ok bool) {
	reads, err := tffiles.References(code)
	if err != nil || len(reads) != 1 {
		return block, nil, false
	}
	names, steps := strings.Split(code, "."), strings.Count(reads[0], ".")+1
	if len(names) < steps || strings.Join(names[:steps], ".") != reads[0] || slices.ContainsFunc(names, func(name string) bool { return !hclsyntax.ValidIdentifier(name) }) {
		return block, nil, false
	}
	return addr.BlockOf(reads[0]), names[steps:], true
}
