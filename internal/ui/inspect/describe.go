package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/engine/workspace"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/rounds"
	"firn/internal/run/folder"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"

	"github.com/zclconf/go-cty/cty"
)

// Setting is one value in a configuration, in a form for comparing it with another's.
type Setting struct {
	Text     string // safe to show
	identity string // may be a secret
}

// Same reports whether two settings are equal, also in what Text hides.
func (s Setting) Same(other Setting) bool { return s == other }

func setting(text string, secret bool) Setting {
	if secret {
		return Setting{Text: "(sensitive)", identity: text}
	}
	return Setting{Text: text}
}

// Description is a configuration by block, and in each by the path to a value. A variable or a local
// that is not a set has the empty path.
type Description map[string]map[string]Setting

// Describe evaluates the project, and flattens what it declares, with its overrides applied.
func Describe(ctx context.Context, p *folder.Folder) (Description, error) {
	e, err := p.Evaluate(ctx, folder.Request{SkipLateChecks: true})
	if err != nil {
		return nil, err
	}
	d := describer{Config: e.Config, all: Description{}}
	for _, v := range d.Variables {
		text := "(no value)"
		if value, ok := p.Values()[v.Name]; ok {
			text = graph.Format(value)
		}
		d.block("var." + v.Name)[""] = setting(text, v.IsSecret())
	}
	for _, w := range rounds.NewLayout(e.Graph).All {
		if w.Wait != nil {
			d.block(w.Display)[""] = Setting{Text: "(waits for " + strings.Join(w.For, ", ") + ")"}
		}
	}
	for _, b := range d.Blocks {
		if b.ReachesEngine() {
			d.addNix(b)
		}
	}
	for _, b := range p.Files.Blocks {
		d.addWritten(b)
	}
	backend, err := p.Workspace().BackendFileSettings()
	for name, value := range backend {
		if value.IsWhollyKnown() {
			d.block("backend")["."+name] = setting(graph.Format(value), workspace.HoldsSecret(name, graph.Format(value)))
		}
	}
	return d.all, err
}

type describer struct {
	*config.Config
	all Description
}

func (d describer) block(name string) map[string]Setting {
	if d.all[name] == nil {
		d.all[name] = map[string]Setting{}
	}
	return d.all[name]
}

func (d describer) addNix(b *config.Block) {
	described, _ := b.Schema() // Evaluate has reported any mistake
	written := d.Written(b.Address)
	for _, instance := range b.Instances {
		name := instance.Display()
		for n := 2; b.Address.Name == "" && d.all[name] != nil; n++ {
			name = fmt.Sprintf("%s[%d]", instance.Display(), n)
		}
		into := d.block(name)
		flag, _ := instance.Arg("sensitive")
		hidden := b.Address.Kind == addr.Output && flag.Value == eval.Bool(true)
		for _, a := range instance.Body().Sorted() {
			if written != nil {
				if _, replaced := written.Setting(a.Name.String()); replaced {
					continue
				}
			}
			d.flatten(into, pathOf(b.Address.Kind, a.Name.String()), a, described, hidden && a.Name.String() == "value")
		}
	}
}

func pathOf(kind addr.Kind, argument string) string {
	if kind == addr.Local {
		return ""
	}
	return "." + argument
}

func (d describer) addWritten(b *tffiles.Block) {
	address, name := addr.BlockOf(b.Address), b.Address
	if b.Kind == string(addr.Import) {
		name = "import " + name
	}
	var described *schema.Block
	if address.Kind.HasType() {
		described, _ = d.SchemaAt(address)
	} else if address.Kind == addr.Provider && d.Schemas != nil {
		described, _ = d.Schemas.Provider(d.SourceOf(address.Name))
	}
	into := d.block(name)
	flag, _ := b.Setting("sensitive")
	hidden := address.Kind == addr.Output && (flag.Text == "true" || into[".sensitive"].Text == "true")
	for _, s := range b.Settings {
		path, text := pathOf(address.Kind, s.Name), s.Text
		if s.Expr != nil {
			if value, problems := s.Expr.Value(nil); !problems.HasErrors() && !strings.Contains(text, "${") {
				text = graph.Format(value)
			}
		}
		for n := 2; into[path] != (Setting{}); n++ {
			path = fmt.Sprintf(".%s[%d]", s.Name, n)
		}
		into[path] = setting(text, hidden && s.Name == "value" || described.HoldsSensitive(s.Name) || strings.Contains(text, "sensitive("))
	}
}

// flatten adds a member of the block that parent describes.
func (d describer) flatten(into map[string]Setting, path string, a eval.Attr, parent *schema.Block, secret bool) {
	name := a.Name.String()
	v, _ := d.Plain(a.Value, a.Pos)
	if set, ok := v.(*eval.Attrs); ok && !set.IsStringLike() && !secret && !parent.HoldsSensitive(name) && set.Len() > 0 {
		for _, member := range set.Sorted() {
			d.flatten(into, path+"."+member.Name.String(), member, nil, false)
		}
		return
	}
	if v == (eval.Null{}) && path != "" {
		return
	}
	s := d.show(v, a.Pos)
	if secret || parent.HoldsSensitive(name) || workspace.HoldsSecret(name, s.Text) && v != nil && !eval.IsUnknown(v) {
		s = setting(s.Text+s.identity, true)
	}
	into[path] = s
}

// show writes a value on one line, with its late parts as engine code where they have any.
func (d describer) show(v eval.Value, pos syntax.Pos) Setting {
	var identity strings.Builder
	var write func(v eval.Value) (string, error)
	leaf := func(l *eval.Leaf) (string, error) {
		if len(l.Args) == 0 {
			return l.Source.String(), nil
		}
		args, _ := write(eval.NewList(l.Args))
		if call, ok := l.Source.(*config.Call); ok && call.Function != "sensitive" {
			return call.Function + "(" + args[1:len(args)-1] + ")", nil
		}
		identity.WriteString(args)
		return l.Source.String(), nil
	}
	write = func(v eval.Value) (string, error) {
		v, err := d.Plain(v, pos)
		var parts []string
		switch v := v.(type) {
		case *eval.Unknown:
			if term, _ := bridge.Term(v, bridge.Parts{Leaf: func(l *eval.Leaf) (graph.Expr, error) {
				text, err := leaf(l)
				return graph.Code{Parts: []string{text}}, err
			}}); term != nil {
				return graph.Native(term), nil
			}
			leaves, _ := d.Ev.Leaves(v, nil)
			for _, l := range leaves {
				text, _ := leaf(l)
				parts = append(parts, text)
			}
			identity.WriteString(d.sample(v, pos))
			return "(computed from " + strings.Join(slices.Compact(parts), ", ") + ")", nil
		case *eval.Namespace:
			return v.Tag.String(), nil
		case *eval.List:
			for _, item := range v.Items() {
				text, _ := write(item)
				parts = append(parts, text)
			}
			return "[" + strings.Join(parts, ", ") + "]", nil
		case *eval.Attrs:
			if v.IsStringLike() {
				return write(config.AsString(v, pos))
			}
			for _, a := range v.Sorted() {
				text, _ := write(a.Value)
				parts = append(parts, graph.Format(cty.StringVal(a.Name.String()))+" = "+text)
			}
			return "{" + strings.Join(parts, ", ") + "}", nil
		}
		if err == nil {
			if value, err := d.Converter(nil).ToCty(v, pos); err == nil {
				return graph.Format(value), nil
			}
		}
		return "(no value)", nil
	}
	text, _ := write(v)
	return Setting{Text: text, identity: identity.String()}
}

// sample runs an opaque computation on made-up values, which tells apart two that read the same leaves.
func (d describer) sample(v eval.Value, pos syntax.Pos) string {
	k := eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) {
		switch l.Type {
		case eval.NumberType:
			return eval.Int(7), nil
		case eval.BoolType:
			return eval.Bool(true), nil
		case eval.ListType:
			return eval.NewList(nil), nil
		case eval.SetType:
			return eval.NewAttrs(nil), nil
		}
		return eval.NewString(l.Source.String()), nil
	})
	k.Quiet = true
	value, err := d.Converter(k).ToCty(v, pos)
	if err != nil {
		return ""
	}
	return value.GoString()
}
