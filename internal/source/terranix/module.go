package terranix

import (
	"cmp"
	"slices"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
)

// Module is the configuration as a module of firn, in which each template is a leaf of scope.
func (c *Configuration) Module(scope *config.Scope) eval.Value {
	t := translator{c, scope}
	var keys []eval.Attr
	for _, key := range sortedKeys() {
		keys = append(keys, attr(key, c.pos, t.lazily(&place{name: key}, c.key(key), c.pos)))
	}
	return eval.NewAttrs(keys)
}

type translator struct {
	*Configuration
	scope *config.Scope
}

func (t translator) lazily(at *place, v eval.Value, pos syntax.Pos) eval.Value {
	switch v := v.(type) {
	case eval.Int, eval.Float, eval.Bool, eval.Null:
		return v
	case *eval.String:
		if !isTemplate(v.Text()) {
			return v
		}
	}
	return eval.Suspend(pos, []eval.Value{v}, func(*eval.Evaluator) (eval.Value, error) { return t.translate(at, v, pos) })
}

func (t translator) translate(at *place, v eval.Value, pos syntax.Pos) (eval.Value, error) {
	v, err := t.Ev.Peek(v)
	if u, ok := v.(*eval.Unknown); ok && t.undecided[u] != nil {
		var each []eval.Value
		for _, d := range t.undecided[u] {
			each = append(each, t.lazily(at, d.value, d.pos))
		}
		return mkMerge(each), nil
	}
	if err == nil {
		v, err = t.settle(v, pos)
	}
	switch v := v.(type) {
	case *eval.String:
		if isTemplate(v.Text()) && takesTemplates(at) {
			return t.template(v, pos)
		}
		t.scope.Config().NoteLiteral(v.Text())
	case *eval.List:
		// The engine's JSON may spread a block over a list of objects.
		if key := at.at(0); at.depth <= labels[key] && !slices.Contains([]string{"provider", "import", "moved", "removed"}, key) {
			return mkMerge(t.each(at, v.Items(), pos)), nil
		}
		return eval.NewList(t.each(at.child("*"), v.Items(), pos)), nil
	case *eval.Attrs:
		if kind, _ := t.wrapperOf(v); kind != "" {
			return t.wrapper(at, kind, v, pos)
		}
		if at.depth == 0 && v.Len() == 0 {
			return eval.Null{}, nil
		}
		if !v.IsStringLike() {
			return t.set(at, v, pos)
		}
	}
	return v, err
}

func mkMerge(contents []eval.Value) eval.Value {
	return attrs(attr("_type", 0, eval.NewString("merge")), attr("contents", 0, eval.NewList(contents)))
}

func (t translator) each(at *place, items []eval.Value, pos syntax.Pos) []eval.Value {
	translated := make([]eval.Value, len(items))
	for i, item := range items {
		translated[i] = t.lazily(at, item, pos)
	}
	return translated
}

func takesTemplates(at *place) bool { return tffiles.TakesTemplates(at.at(0), at.at(2)) }

func (t translator) wrapper(at *place, kind string, set *eval.Attrs, pos syntax.Pos) (eval.Value, error) {
	if kind != "merge" {
		return set.Update(attrs(attr("content", pos, t.lazily(at, field(set, "content"), pos)))), nil
	}
	contents, err := t.settle(field(set, "contents"), pos)
	if list, ok := contents.(*eval.List); ok {
		return mkMerge(t.each(at, list.Items(), pos)), nil
	}
	return set, err
}

func (t translator) set(at *place, set *eval.Attrs, pos syntax.Pos) (eval.Value, error) {
	strip, err := t.stripsNulls()
	if err != nil {
		return nil, err
	}
	inBlock := at.depth - labels[at.at(0)]
	members := make([]eval.Attr, 0, set.Len())
	namesAreTemplates := false
	for _, a := range set.Unordered() {
		name := a.Name.String()
		if !isWritten(name) || name == "//" && inBlock <= 0 {
			continue
		}
		if a.Pos = cmp.Or(a.Pos, pos); strip && inBlock >= 0 {
			if v, _, err := t.outline(a.Value, a.Pos); err == nil && v == (eval.Null{}) {
				continue
			}
		}
		namesAreTemplates = namesAreTemplates || isTemplate(name) && inBlock > 0 && takesTemplates(at)
		a.Value = t.lazily(at.child(name), a.Value, a.Pos)
		members = append(members, a)
	}
	if !namesAreTemplates {
		return eval.NewAttrs(members), nil
	}
	var names, values []eval.Value
	for _, a := range eval.NewAttrs(members).Sorted() {
		names, values = append(names, t.lazily(at, eval.NewString(a.Name.String()), a.Pos)), append(values, a.Value)
	}
	return eval.NewLeaf(&eval.Leaf{Source: &config.Call{Function: "zipmap"}, Args: []eval.Value{eval.NewList(names), eval.NewList(values)}, Pos: pos}), nil
}

// template gives the leaf for a string of the engine's JSON syntax, or its text if it only has escapes.
func (t translator) template(s *eval.String, pos syntax.Pos) (eval.Value, error) {
	template, problems := tffiles.ParseTemplate(s.Text())
	if problems.HasErrors() {
		return nil, diag.Errorf(t.Ev.Range(pos), "this string is not a template of the engine: %s", problems[0].Summary).
			WithDetail("%s", problems[0].Detail).WithFix(`In a terranix module, write a literal "${" as "$${" and "%%{" as "%%%%{".`)
	}
	if template.Code == "" {
		t.scope.Config().NoteLiteral(template.Text)
		return eval.NewStringWithContext(template.Text, s.Context()), nil
	}
	if err := t.build(s, pos); err != nil {
		return nil, err
	}
	return t.scope.Expression(template.Code, pos)
}
