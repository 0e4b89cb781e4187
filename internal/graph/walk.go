package graph

import (
	"slices"

	"firn/internal/addr"
)

// MapParts is e with change applied to each expression directly inside it.
func MapParts(e Expr, change func(Expr) Expr) Expr {
	all := func(parts []Expr) []Expr {
		changed := make([]Expr, len(parts))
		for i, part := range parts {
			changed[i] = change(part)
		}
		return changed
	}
	switch e := e.(type) {
	case List:
		return List{Items: all(e.Items)}
	case Object:
		return Object{Members: mapMembers(e.Members, change)}
	case Interpolation:
		return Interpolation{Parts: all(e.Parts)}
	case Operation:
		return Operation{Pieces: e.Pieces, Operands: all(e.Operands)}
	case Call:
		return Call{Function: e.Function, Args: all(e.Args)}
	case Select:
		return Select{Of: change(e.Of), Name: e.Name}
	case Code:
		e.Args = all(e.Args)
		return e
	case PerInstance:
		e.Values = all(e.Values)
		return e
	case Batched:
		e.Index = change(e.Index)
		return e
	case Callback:
		e.Inputs = slices.Clone(e.Inputs)
		for i, input := range e.Inputs {
			if input.Value != nil {
				e.Inputs[i].Value = change(input.Value)
			}
		}
		return e
	}
	return e
}

func mapMembers(members []Member, change func(Expr) Expr) []Member {
	members = slices.Clone(members)
	for i := range members {
		members[i].Value = change(members[i].Value)
	}
	return members
}

// Rewrite applies change to every part of e, innermost first.
func Rewrite(e Expr, change func(Expr) Expr) Expr {
	var visit func(Expr) Expr
	visit = func(e Expr) Expr { return change(MapParts(e, visit)) }
	return visit(e)
}

// RewriteElements applies change to what the lists and objects in e hold, or to e if it is neither.
func RewriteElements(e Expr, change func(Expr) Expr) Expr {
	switch e.(type) {
	case List, Object:
		return MapParts(e, func(part Expr) Expr { return RewriteElements(part, change) })
	}
	return change(e)
}

// Walk visits e and every part of it, outermost first.
func Walk(e Expr, visit func(Expr)) {
	visit(e)
	var parts []Expr
	switch e := e.(type) {
	case List:
		parts = e.Items
	case Interpolation:
		parts = e.Parts
	case Operation:
		parts = e.Operands
	case Call:
		parts = e.Args
	case Code:
		parts = e.Args
	case PerInstance:
		parts = e.Values
	case Select:
		Walk(e.Of, visit)
	case Batched:
		Walk(e.Index, visit)
	case Object:
		for _, m := range e.Members {
			Walk(m.Value, visit)
		}
	case Callback:
		for _, input := range e.Inputs {
			if input.Value != nil {
				Walk(input.Value, visit)
			}
		}
	}
	for _, part := range parts {
		Walk(part, visit)
	}
}

// Contains reports whether e or any part of it passes a test.
func Contains(e Expr, test func(Expr) bool) (found bool) {
	Walk(e, func(part Expr) { found = found || test(part) })
	return found
}

// Reads lists the blocks that e refers to, in order.
func Reads(e Expr) (blocks []addr.Block) {
	Walk(e, func(part Expr) {
		switch part := part.(type) {
		case Reference:
			blocks = append(blocks, part.Block)
		case Code:
			blocks = append(blocks, part.Reads...)
		}
	})
	slices.SortFunc(blocks, addr.Compare)
	return slices.Compact(blocks)
}

// UsesSelf reports whether e reads the object that it belongs to.
func UsesSelf(e Expr) bool {
	return Contains(e, func(part Expr) bool {
		code, isCode := part.(Code)
		_, isSelf := part.(Self)
		return isSelf || isCode && code.Uses("self")
	})
}

// NeedsInstance reports whether e has a meaning only inside an instance of its block.
func NeedsInstance(e Expr) bool {
	return Contains(e, func(part Expr) bool {
		switch part := part.(type) {
		case Self, InstanceKey:
			return true
		case Code:
			return part.Uses("self", "each", "count")
		}
		return false
	})
}
