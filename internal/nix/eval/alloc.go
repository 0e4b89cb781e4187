package eval

import (
	"reflect"
	"slices"

	"firn/internal/nix/heap"
)

// Go's allocator takes a third of an evaluation's time, so the commonest objects are cut from slabs.
// One live object keeps its whole slab alive, with all that the dead ones point to, so in the worst
// case no slab is ever freed. That is why an evaluator takes only so many bytes in slabs, and then
// allocates each object on its own, unless a small heap shows that the slabs are being freed.
const (
	slabBudget  = 768 << 20
	slabRenewal = 32 << 20
	slabSize    = 32<<10 - 8 // with its header, the largest of the allocator's small sizes
)

type allocator struct {
	spent   int
	unused  *env // scopes of one slot, linked by up
	thunks  slab[Thunk]
	envs    slab[env]
	lambdas slab[Lambda]
	sets    slab[Attrs]
	lists   slab[List]
	attrs   slab[Attr]
	values  slab[Value]
}

type slab[T any] struct {
	items []T
	used  int
}

func (s *slab[T]) one(a *allocator) *T {
	if s.used >= len(s.items) {
		return s.refillOne(a)
	}
	s.used++
	return &s.items[s.used-1]
}

//go:noinline
func (s *slab[T]) refillOne(a *allocator) *T {
	if a.spent >= slabBudget {
		return new(T)
	}
	return &s.refill(a, 1)[0]
}

func (s *slab[T]) many(a *allocator, n int) []T {
	end := s.used + n
	if end > len(s.items) {
		return s.refill(a, n)
	}
	items := s.items[s.used:end:end]
	s.used = end
	return items
}

func (s *slab[T]) refill(a *allocator, n int) []T {
	const mostFromSlab = 64
	if a.spent >= slabBudget || n > mostFromSlab {
		return make([]T, n)
	}
	// Slabs start small, for the sake of short evaluations.
	size := int(reflect.TypeFor[T]().Size())
	s.items, s.used = make([]T, min(max(2*len(s.items), mostFromSlab), slabSize/size)), n
	if a.countSlab(len(s.items) * size); a.spent >= slabBudget && isHeapSmall() {
		a.spent -= slabRenewal
	}
	return s.items[:n:n]
}

// isHeapSmall is false before the first collection, when nothing is known.
func isHeapSmall() bool {
	live := heap.Live()
	return live > 0 && live < slabRenewal
}

func (a *allocator) newThunk(v Value, e *env) *Thunk {
	t := a.thunks.one(a)
	t.v, t.env = v, e
	return t
}

func (a *allocator) newLambda(fn *lambdaNode, e *env) *Lambda {
	l := a.lambdas.one(a)
	l.fn, l.env = fn, e
	return l
}

// scopeWith makes a scope of one slot.
func (a *allocator) scopeWith(up *env, v Value) *env {
	e := a.unused
	if e != nil {
		a.unused = e.up
	} else {
		e = a.envs.one(a)
	}
	e.up, e.first = up, v
	return e
}

// freeScopes takes back the scopes of one slot from e up to, but without, outer.
func (a *allocator) freeScopes(e, outer *env) {
	for e != outer {
		up := e.up
		e.up, e.first, a.unused = a.unused, nil, e
		e = up
	}
}

func (a *allocator) newAttrs(attrs []Attr, under *Attrs) *Attrs {
	set := a.sets.one(a)
	set.attrs, set.under = attrs, under
	return set
}

// makeAttrs makes a set of n members for the caller to fill.
func (a *allocator) makeAttrs(n int) *Attrs { return a.newAttrs(a.attrs.many(a, n), nil) }

// NewList is the function NewList, but faster.
func (a *allocator) NewList(items []Value) *List {
	list := a.lists.one(a)
	list.items = slices.Clip(items)
	return list
}

// MakeList is the function MakeList, but faster.
func (a *allocator) MakeList(n int) *List { return a.NewList(a.values.many(a, n)) }
