package emit

import (
	"slices"
	"strconv"
	"strings"

	"firn/internal/diag"
	"firn/internal/graph"
)

// mergeMeta writes the meta-arguments of all instances, or the nested blocks at one path in them, as
// one. They must agree, except in the values inside conditions, provisioners and connections.
func (m merger) mergeMeta(bodies []*graph.Body, path []string) (*graph.Body, error) {
	first := bodies[0]
	differ := func(i int, name string) error { return m.notShared(i, append(slices.Clip(path), name)[0]) }
	for i, body := range bodies {
		if name, found := structuralDifference(first, body); found {
			return nil, differ(i, name)
		}
	}
	merged := first.Clone()
	mayDiffer := len(path) > 0 && (path[0] != graph.LifecycleBlock || len(path) > 2)
	for k, a := range first.Arguments {
		values := mapped(bodies, func(body *graph.Body) graph.Expr { return body.Argument(a.Name) })
		_, isKeyword := a.Value.(graph.Keyword)
		if i := slices.IndexFunc(values, func(e graph.Expr) bool { return !graph.Equal(e, a.Value) }); i >= 0 && (isKeyword || !mayDiffer) {
			return nil, differ(i, a.Name)
		}
		places := ofEach(m.Block, func(i graph.Instance) diag.Range { return i.At })
		merged.Arguments[k].Value = perInstance(strings.Join(append(slices.Clip(path), a.Name), "."), values, places)
	}
	for k, group := range first.Nested {
		merged.Nested[k].Bodies = make([]*graph.Body, len(group.Bodies))
		for j := range group.Bodies {
			inner := mapped(bodies, func(body *graph.Body) *graph.Body {
				same, _ := body.Group(group.Type)
				return same.Bodies[j]
			})
			var err error
			if merged.Nested[k].Bodies[j], err = m.mergeMeta(inner, append(slices.Clip(path), group.Type, strconv.Itoa(j))); err != nil {
				return nil, err
			}
		}
	}
	return merged, nil
}

// structuralDifference names an argument that only one of two bodies has, or nested blocks whose
// number or labels differ.
func structuralDifference(a, b *graph.Body) (name string, found bool) {
	for _, member := range slices.Concat(a.Arguments, b.Arguments) {
		if a.Argument(member.Name) == nil || b.Argument(member.Name) == nil {
			return member.Name, true
		}
	}
	for _, group := range slices.Concat(a.Nested, b.Nested) {
		ours, _ := a.Group(group.Type)
		theirs, _ := b.Group(group.Type)
		if !slices.EqualFunc(ours.Bodies, theirs.Bodies, func(x, y *graph.Body) bool { return x.Label == y.Label }) {
			return group.Type, true
		}
	}
	return "", false
}
