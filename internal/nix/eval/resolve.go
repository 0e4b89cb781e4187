package eval

// Knowledge is values for leaves, and what has been resolved with them. Its answers must not change.
type Knowledge struct {
	Quiet  bool        // print no traces
	Redact func() bool // when it says true, a trace shows only its position
	// Inspect, if set, hears of each string whose text decides something: a comparison, a name, a match.
	Inspect func(s *String) error

	lookup func(l *Leaf) (Value, error)
	memo   map[*Unknown]Value // nil while that unknown is being resolved
}

// NewKnowledge makes knowledge from a function that gives a leaf's value, or nil if it is not known.
// The value may hold further unknowns.
func NewKnowledge(lookup func(l *Leaf) (Value, error)) *Knowledge { return &Knowledge{lookup: lookup} }

// Resolve gives v's weak head normal form under k, or an unknown if that needs a leaf that k lacks.
// The members of the result are not resolved, and a namespace is returned as it is. With no
// knowledge it is Peek. It may be called from within evaluation.
func (ev *Evaluator) Resolve(v Value, k *Knowledge) (Value, error) {
	defer ev.restore(ev.use(k))
	return ev.reduce(v)
}

// mode is the knowledge that an evaluator works under.
type mode struct{ resolving, innermost *Knowledge }

func (ev *Evaluator) use(k *Knowledge) (previous mode) {
	previous = mode{ev.resolving, ev.innermost}
	ev.resolving = k
	if k != nil {
		ev.innermost = k
	}
	return previous
}

func (ev *Evaluator) restore(m mode) { ev.resolving, ev.innermost = m.resolving, m.innermost }

// reduce takes v as far as the current mode allows. It never stops.
func (ev *Evaluator) reduce(v Value) (Value, error) {
	v, err := ev.reduceToLeaf(v)
	if u, ok := v.(*Unknown); ok && ev.resolving != nil && u.Leaf() != nil {
		return ev.resolve(u, ev.resolving)
	}
	return v, err
}

// reduceToLeaf is reduce, except that it does not ask for a leaf that v comes down to.
func (ev *Evaluator) reduceToLeaf(v Value) (Value, error) {
	v, err := ev.peek(v)
	if u, ok := v.(*Unknown); ok && ev.resolving != nil && u.code != nil && u.under != ev.resolving {
		return ev.resolve(u, ev.resolving)
	}
	return v, err
}

func (ev *Evaluator) resolve(u *Unknown, k *Knowledge) (Value, error) {
	if v, ok := k.memo[u]; ok {
		if v == nil {
			return nil, ev.infiniteRecursion(u.Pos())
		}
		return v, nil
	}
	if err := ev.Enter(u.Pos()); err != nil {
		return nil, err
	}
	defer ev.Leave()
	if k.memo == nil {
		k.memo = map[*Unknown]Value{}
	}
	k.memo[u] = nil
	v, err := ev.recompute(u, k)
	if err != nil {
		delete(k.memo, u)
		return nil, Within(ev.adopt(err, u.Pos()), u.Pos())
	}
	k.memo[u] = v
	return v, nil
}

func (ev *Evaluator) recompute(u *Unknown, k *Knowledge) (Value, error) {
	if u.code == nil {
		v, err := k.lookup(u.leaf)
		switch {
		case err != nil && StoppedOn(err) == nil:
			return nil, err
		case err != nil || v == nil || isLeaf(v, u.leaf):
			return u, nil
		}
		return ev.reduce(v)
	}
	v, err := u.code.node.eval(ev, u.env)
	if on := StoppedOn(err); on != nil {
		return &Unknown{leaf: on.leaf, code: u.code, env: u.env, ev: ev, under: k}, nil
	}
	if err != nil {
		return nil, err
	}
	return ev.reduceToLeaf(v)
}

// isLeaf reports whether v is that very leaf, which is how a host may say that it knows no more.
func isLeaf(v Value, leaf *Leaf) bool {
	u, ok := v.(*Unknown)
	return ok && u.Leaf() != nil && (u.leaf == leaf || leaf.Key != "" && u.leaf.Key == leaf.Key)
}

// Inspect tells the knowledge in use that the text of these values, where they are strings, decides
// what happens next.
func (ev *Evaluator) Inspect(values ...Value) error {
	if ev.innermost == nil || ev.innermost.Inspect == nil {
		return nil
	}
	for _, v := range values {
		if s, ok := settled(v).(*String); ok {
			if err := ev.innermost.Inspect(s); err != nil {
				return err
			}
		}
	}
	return nil
}
