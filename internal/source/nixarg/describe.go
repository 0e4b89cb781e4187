package nixarg

import (
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/eval"
	"firn/internal/nixos/preview"
	"firn/internal/source/config"
)

// maxTypeNesting is how deeply the type of a late object is spelled out. Some have millions of parts.
const maxTypeNesting = 3

// describer turns an argument into the data that a preview takes. Use it within Config.Sketching.
type describer struct {
	*config.Config
	depth config.Depth
	// planned may be nil.
	planned Planned
	// undecided is that of the nix.public which is being described.
	undecided map[*eval.Unknown]bool
	// from names the leaves behind each late part.
	from map[string][]string
}

// value describes v, with the parts that planned knows in place of late ones. nesting counts the late objects around it.
func (d *describer) value(v eval.Value, planned cty.Value, path string, nesting int) preview.Value {
	anything := preview.Value{Kind: preview.Late, MayBeNull: true}
	v, err := d.Ev.Peek(v)
	if ns, ok := v.(*eval.Namespace); ok {
		v, err = d.Members(ns, 0)
	}
	if err != nil || d.depth.Exceeded() {
		return anything
	}
	defer func(outer int) { d.depth.Level = outer }(d.depth.Level)
	d.depth = d.depth.Next()
	switch v := v.(type) {
	case *eval.Unknown:
		described := d.late(v, planned, path, nesting)
		described.MayBeDropped = d.undecided[v] && planned == cty.NilVal
		return described
	case eval.Null:
		return preview.Value{}
	case eval.Bool:
		return preview.Value{Kind: preview.Bool, Bool: bool(v)}
	case eval.Int:
		return preview.Value{Kind: preview.Int, Int: int64(v)}
	case eval.Float:
		return preview.Value{Kind: preview.Float, Float: float64(v)}
	case *eval.String:
		return preview.Value{Kind: preview.String, Pieces: eval.Pieces{v.Text()}}
	case *eval.Path:
		return d.value(config.AsString(v, 0), planned, path, nesting)
	case *eval.List:
		list := preview.Value{Kind: preview.List}
		for i, item := range v.Items() {
			list.Items = append(list.Items, d.value(item, partOf(planned, cty.NumberIntVal(int64(i))), preview.ItemPath(path, i), nesting))
		}
		return list
	case *eval.Attrs:
		if v.IsStringLike() {
			return d.value(config.AsString(v, 0), planned, path, nesting)
		}
		set := preview.Value{Kind: preview.Set, Members: map[string]preview.Value{}}
		for _, a := range v.Sorted() {
			name := a.Name.String()
			set.Members[name] = d.value(a.Value, partOf(planned, cty.StringVal(name)), preview.MemberPath(path, name), nesting)
		}
		return set
	}
	return anything
}

var lateTypes = map[eval.Kinds]eval.Type{
	eval.BoolKind: eval.BoolType, eval.ListKind: eval.ListType, eval.SetKind: eval.SetType,
	eval.IntKind: eval.NumberType, eval.FloatKind: eval.NumberType, eval.NumberKinds: eval.NumberType,
}

func (d *describer) late(u *eval.Unknown, planned cty.Value, path string, nesting int) preview.Value {
	if planned != cty.NilVal && planned.IsWhollyKnown() {
		if known, err := plain(planned); err == nil {
			return fromData(known)
		}
	}
	if l := u.Leaf(); l != nil {
		if p, ok := l.Source.(*public); ok {
			if _, _ = p.compute(); p.fullest != nil {
				return d.public(p, l, path, nesting)
			}
		}
	}
	leaves, _ := d.Ev.Leaves(u, nil)
	for _, l := range leaves {
		if name := l.Source.String(); !slices.Contains(d.from[path], name) {
			d.from[path] = append(d.from[path], name)
		}
	}
	sketch := d.Ev.Sketch(u)
	forms, kinds := eval.Only(sketch.Forms(), eval.AllKinds&^eval.NullKind), sketch.Kinds()&^eval.NullKind
	described := preview.Value{Kind: preview.Late, Type: lateTypes[kinds], MayBeNull: sketch.Kinds()&eval.NullKind != 0}
	switch {
	case kinds == eval.StringKind:
		if described.Kind, described.Pieces = preview.String, sketch.Text(); len(described.Pieces) == 1 {
			described.Pieces = eval.Pieces{"", ""}
		}
	case len(forms) == 1 && forms[0].Known != nil && kinds&(eval.SetKind|eval.ListKind) != 0 && nesting < maxTypeNesting:
		return d.value(forms[0].Known, planned, path, nesting+1)
	}
	return described
}

// public describes the result of nix.public. That is late as a whole, but its job has been told the known parts.
func (d *describer) public(p *public, l *eval.Leaf, path string, nesting int) preview.Value {
	planned := cty.NilVal
	if d.planned != nil {
		args, _ := d.planned(l)
		planned = partOf(partOf(args, cty.Zero), cty.StringVal("value"))
	}
	inner := *d
	inner.undecided = p.undecided
	return inner.value(p.fullest, planned, path, nesting)
}

// partOf is a member or an item of a value, or cty.NilVal.
func partOf(v, key cty.Value) cty.Value {
	switch {
	case v == cty.NilVal || !v.IsKnown() || v.IsNull():
	case v.Type().IsObjectType() && key.Type() == cty.String && v.Type().HasAttribute(key.AsString()):
		return v.GetAttr(key.AsString())
	case v.Type().IsTupleType() && v.HasIndex(key).True():
		return v.Index(key)
	}
	return cty.NilVal
}

// fromData describes what plain gives.
func fromData(data any) preview.Value {
	switch data := data.(type) {
	case bool:
		return preview.Value{Kind: preview.Bool, Bool: data}
	case int64:
		return preview.Value{Kind: preview.Int, Int: data}
	case json.Number:
		f, _ := data.Float64() // plain has written it
		return preview.Value{Kind: preview.Float, Float: f}
	case string:
		return preview.Value{Kind: preview.String, Pieces: eval.Pieces{data}}
	case []any:
		list := preview.Value{Kind: preview.List}
		for _, item := range data {
			list.Items = append(list.Items, fromData(item))
		}
		return list
	case map[string]any:
		set := preview.Value{Kind: preview.Set, Members: map[string]preview.Value{}}
		for name, member := range data {
			set.Members[name] = fromData(member)
		}
		return set
	}
	return preview.Value{}
}

// knownData is a known string or a list in the forms of plain. Anything else is false.
func knownData(v preview.Value) any {
	if v.Kind == preview.String && len(v.Pieces) == 1 {
		return v.Pieces[0]
	} else if v.Kind != preview.List {
		return false
	}
	items := make([]any, len(v.Items))
	for i, item := range v.Items {
		items[i] = knownData(item)
	}
	return items
}
