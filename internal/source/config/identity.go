package config

import (
	"fmt"
	"slices"

	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
)

// Identity tells leaves apart. A leaf with arguments is made afresh whenever its code is run again,
// so it is known by its place and by a description of its arguments.
type Identity struct {
	Text string
	// opaque are the unknowns in its arguments that Text knows only by their place.
	opaque []*eval.Unknown
}

// IsExact reports whether Text alone tells the leaf from every other.
func (id Identity) IsExact() bool { return len(id.opaque) == 0 }

// Collides reports whether two different leaves have the same Text.
func (id Identity) Collides(other Identity) bool {
	return id.Text == other.Text && !slices.Equal(id.opaque, other.opaque)
}

// Identify gives a leaf's identity.
func (c *Config) Identify(l *eval.Leaf) Identity {
	if l.Key != "" {
		return Identity{Text: l.Key}
	}
	d := describer{Config: c, leaf: l}
	args := d.value(eval.NewList(l.Args), 0)
	return Identity{Text: fmt.Sprint(l.Pos, " ", l.Source, args), opaque: d.opaque}
}

// describer describes the arguments of one leaf.
type describer struct {
	*Config
	leaf   *eval.Leaf
	opaque []*eval.Unknown
}

func (d *describer) inner(l *eval.Leaf) (graph.Expr, error) {
	id := d.Identify(l)
	d.opaque = append(d.opaque, id.opaque...)
	return graph.Keyword("<" + id.Text + ">"), nil
}

func (d *describer) value(v eval.Value, depth int) string {
	v, err := d.Plain(v, d.leaf.Pos)
	if err != nil || depth > MaxDepth {
		return "!"
	}
	var parts []string
	switch v := v.(type) {
	case *eval.Unknown:
		if term, _ := bridge.Term(v, bridge.Parts{Leaf: d.inner}); term != nil {
			return graph.Native(term)
		}
		d.opaque = append(d.opaque, v)
		return fmt.Sprint("?", v.Pos())
	case *eval.Namespace:
		return v.Tag.String()
	case *eval.List:
		for _, item := range v.Items() {
			parts = append(parts, d.value(item, depth+1))
		}
		return fmt.Sprintf("%q", parts)
	case *eval.Attrs:
		if v.IsStringLike() {
			return d.value(AsString(v, d.leaf.Pos), depth+1)
		}
		for _, a := range v.Sorted() {
			parts = append(parts, a.Name.String(), d.value(a.Value, depth+1))
		}
		return fmt.Sprintf("set%q", parts)
	case eval.Float:
		return fmt.Sprintf("%b", float64(v))
	}
	return eval.Show(v)
}
