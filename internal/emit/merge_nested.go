package emit

import (
	"maps"
	"slices"

	"firn/internal/graph"
)

// Nested blocks that differ between instances become data, which one dynamic block goes through.

// holdsDynamic reports whether any of the blocks has a dynamic block of the user's, which is no data.
func holdsDynamic(group graph.Nested) bool {
	return slices.ContainsFunc(group.Bodies, func(body *graph.Body) bool {
		return slices.ContainsFunc(body.Nested, func(inner graph.Nested) bool { return inner.Type == graph.DynamicBlock || holdsDynamic(inner) })
	})
}

// widen gives fields, which may be nil, with the names that a group sets.
func widen(fields *graph.Fields, group graph.Nested) *graph.Fields {
	if group.Late != nil {
		return group.Fields // all that the schema has
	}
	for _, body := range group.Bodies {
		wider := &graph.Fields{Labelled: group.Labelled, Nested: map[string]*graph.Fields{}}
		if fields != nil {
			wider.Arguments = slices.Clone(fields.Arguments)
			maps.Copy(wider.Nested, fields.Nested)
		}
		for _, a := range body.Arguments {
			if i, found := slices.BinarySearch(wider.Arguments, a.Name); !found {
				wider.Arguments = slices.Insert(wider.Arguments, i, a.Name)
			}
		}
		for _, inner := range body.Nested {
			wider.Nested[inner.Type] = widen(wider.Nested[inner.Type], inner)
		}
		fields = wider
	}
	return fields
}

// asData is a group as a collection of objects that have all the fields.
func asData(group graph.Nested, fields *graph.Fields) graph.Expr {
	if group.Late != nil {
		return group.Late
	}
	var list graph.List
	var byLabel graph.Object
	for _, body := range group.Bodies {
		object := graph.Object{Members: slices.Clone(body.Arguments)}
		for _, name := range fields.Arguments {
			if body.Argument(name) == nil {
				object.Members = append(object.Members, graph.Member{Name: name, Value: graph.Null})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(fields.Nested)) {
			inner, _ := body.Group(name)
			object.Members = append(object.Members, graph.Member{Name: name, Value: asData(inner, fields.Nested[name])})
		}
		list.Items = append(list.Items, object)
		byLabel.Members = append(byLabel.Members, graph.Member{Name: body.Label, Value: object, At: body.At})
	}
	if group.Labelled {
		return byLabel
	}
	return list
}
