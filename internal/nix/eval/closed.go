package eval

import "iter"

// isClosed reports whether no use of v can lead to a leaf: nothing that it reaches, through members
// and through the variables that its code uses, is an unknown, a namespace or a function of the
// host's. It forces nothing. All of lib and of nixpkgs is closed, so the look-ahead skips it.
//
// A closed value stays closed. An open one may turn out closed once forced, but then looking into it
// finds nothing, so remembering either answer changes no result.
func (ev *Evaluator) isClosed(v Value) bool {
	search := closedSearch{ev: ev}
	_, closed := search.visit(v, 0)
	for _, v := range search.pending {
		ev.closed[v] = false
	}
	return closed
}

// closedSearch is Tarjan's search for strongly connected components, since a value is closed only
// when its whole cycle is. When it meets an open value, everything still pending reaches that value.
type closedSearch struct {
	ev      *Evaluator
	pending []Value
	index   map[Value]int // in pending
}

const noCycle = int(^uint(0) >> 1)

// visit gives the lowest pending index that v reaches.
func (s *closedSearch) visit(v Value, depth int) (lowest int, closed bool) {
	switch v = settled(v); v := v.(type) {
	case *Unknown, *Namespace:
		return 0, false
	case *Builtin:
		if v.fromHost || len(v.applied) == 0 {
			return noCycle, !v.fromHost
		}
	case *Thunk:
		if v.env == running || isHostThunk(v) {
			return 0, false
		}
	case *List, *Attrs, *Lambda:
	default:
		return noCycle, true
	}
	if closed, ok := s.ev.closed[v]; ok {
		return noCycle, closed
	}
	if i, ok := s.index[v]; ok {
		return i, true
	}
	if depth > MaxDepth {
		return 0, false
	}
	if s.index == nil {
		s.index = map[Value]int{}
	}
	own := len(s.pending)
	s.index[v], s.pending, lowest = own, append(s.pending, v), own
	for next := range s.ev.reachedFrom(v) {
		low, closed := s.visit(next, depth+1)
		if !closed {
			return 0, false
		}
		lowest = min(lowest, low)
	}
	if lowest == own {
		for _, v := range s.pending[own:] {
			s.ev.closed[v] = true
		}
		s.pending = s.pending[:own]
	}
	return lowest, true
}

func isHostThunk(t *Thunk) bool {
	c, ok := t.v.(*code)
	if !ok {
		return false
	}
	n, ok := c.node.(*goNode)
	return ok && n.fromHost
}

// reachedFrom gives the values that v holds directly.
func (ev *Evaluator) reachedFrom(v Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		var values []Value
		switch v := v.(type) {
		case *Attrs:
			for _, attr := range v.Unordered() {
				if !yield(attr.Value) {
					return
				}
			}
		case *List:
			values = v.items
		case *Builtin:
			values = v.applied
		case *Lambda:
			values = ev.codeOf(v.fn).captured(v.env)
		case *Thunk:
			c, e := ev.computation(v)
			values = c.captured(e)
		}
		for _, v := range values {
			if !yield(v) {
				return
			}
		}
	}
}

// captured gives the values that c uses when it runs in e.
func (c *code) captured(e *env) []Value {
	if n, ok := c.node.(*goNode); ok {
		return n.inputs
	}
	free := c.freeVariables()
	values := make([]Value, len(free))
	for i, a := range free {
		values[i] = *e.outer(a.level).slot(a.slot)
	}
	return values
}
