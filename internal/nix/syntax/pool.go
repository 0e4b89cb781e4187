package syntax

import (
	"slices"

	"firn/internal/nix/heap"
)

// pools holds the commonest parts of a tree, so that the next tree can take their memory.
type pools struct {
	vars     heap.Arena[Var]
	strings  heap.Arena[String]
	selects  heap.Arena[Select]
	calls    heap.Arena[Call]
	sets     heap.Arena[Attrs]
	lists    heap.Arena[List]
	exprs    series[Expr]
	names    series[Name]
	bindings series[Binding]
	formals  series[Formal]
	pieces   series[piece]
}

func (p *pools) reset() {
	for _, each := range []interface{ Reset() }{
		&p.vars, &p.strings, &p.selects, &p.calls, &p.sets, &p.lists, &p.exprs, &p.names, &p.bindings, &p.formals, &p.pieces,
	} {
		each.Reset()
	}
}

// series makes slices whose items are pushed one by one, and then taken together. They nest as the
// syntax does, so one stack serves them all.
type series[T any] struct {
	arena heap.Arena[T]
	stack []T
}

func (s *series[T]) Reset() {
	s.arena.Reset()
	s.stack = s.stack[:0]
}

func (s *series[T]) mark() int { return len(s.stack) }

func (s *series[T]) push(item T) {
	if len(s.stack) == cap(s.stack) {
		s.stack = slices.Grow(s.stack, len(s.stack)) // append alone grows in many small steps
	}
	s.stack = append(s.stack, item)
}

// take gives what was pushed since the mark, or nil.
func (s *series[T]) take(mark int) []T {
	if len(s.stack) == mark {
		return nil
	}
	items := s.arena.Clone(s.stack[mark:])
	s.stack = s.stack[:mark]
	return items
}
