package rounds

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
)

// placeholder is a resource that is never planned. Whatever reads it is left out of a plan too.
var placeholder = addr.Block{Kind: addr.Resource, Type: "terraform_data", Name: "firn--waiting"}

// synthetic is a block of firn's own making.
func synthetic(address addr.Block, body, meta *graph.Body) *graph.Block {
	return &graph.Block{Address: address, Display: address.String(), InNix: true, Body: body, Meta: meta}
}

func with(name string, value graph.Expr) *graph.Body { return (&graph.Body{}).Set(name, value) }

// blank is a block with its names, its fixed meta-arguments, and one value in place of all of its own.
// The engine validates a block even if it has no instances, and an unknown passes every rule.
func blank(b *graph.Block, unknown graph.Expr, meta *graph.Body) *graph.Block {
	return &graph.Block{
		Address: b.Address, Display: b.Display, At: b.At, InNix: true, Fixed: b.Fixed, UnknownProviders: b.UnknownProviders,
		Body: blankBody(b.Body, unknown), Meta: meta,
	}
}

func blankBody(body *graph.Body, unknown graph.Expr) *graph.Body {
	body = body.Clone()
	for i, a := range body.Arguments {
		if _, isIterator := a.Value.(graph.Keyword); isIterator {
			continue
		} else if a.Name == "labels" && body.First("content") != nil { // those of a dynamic block
			body.Arguments[i].Value = graph.List{Items: []graph.Expr{unknown}}
		} else {
			body.Arguments[i].Value = unknown
		}
	}
	for i, group := range body.Nested {
		body.Nested[i].Bodies = slices.Clone(group.Bodies)
		for j, inner := range group.Bodies {
			body.Nested[i].Bodies[j] = blankBody(inner, unknown)
		}
	}
	return body
}

// stub is a block that is valid to name, and that no plan may include. single says that it must
// not have instances.
func stub(b *graph.Block, single bool) *graph.Block {
	unknown := graph.Op("one(@[*].output)", graph.Keyword(placeholder.String()))
	switch kind := b.Address.Kind; {
	case !kind.HasType() && kind != addr.Module:
		stub := synthetic(b.Address, with("value", unknown), nil)
		stub.At = b.At
		return stub
	case single || b.OwnProviders || b.Written != nil && b.Written.Repeated: // an override's for_each would clash with ours
		return blank(b, unknown, nil)
	}
	return blank(b, unknown, with("for_each", unknown))
}

// emptied is a block without instances. The engine destroys those in the state, under its guards.
func emptied(b *graph.Block) *graph.Block {
	if b.Disabled { // only this form reads as null. No instance evaluates the body, and timestamp is unknown to validation
		return blank(b, graph.Op("jsondecode(timestamp())"), withLifecycle(b.Guards.Meta(), "enabled", graph.Bool(false)))
	} else if b.Counted {
		return blank(b, graph.Op("jsondecode(count.index)"), b.Guards.Meta().Set("count", graph.Int(0)))
	}
	return blank(b, graph.Op("each.value"), b.Guards.Meta().Set("for_each", graph.Object{}))
}

// unconfigured is a provider block with no arguments. That is enough for objects that are not planned.
func unconfigured(b *graph.Block) *graph.Block {
	stub := &graph.Block{Address: b.Address, Display: b.Display, At: b.At, InNix: true, Fixed: b.Fixed}
	if b.Meta.Argument("for_each") != nil { // its users name an instance
		stub.Meta = with("for_each", graph.Object{})
	}
	return stub
}
