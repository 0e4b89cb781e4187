package eval

import "slices"

// maxUnrolling is how often stuck code may be met inside itself before it is widened. Until then
// nothing is lost, which keeps nested uses of one library function, and loops over short known
// lists, exact.
const maxUnrolling = 32

// recursion is the state of one piece of code that the look is inside of.
type recursion struct {
	entries int
	// Once widened: the most general variables and demand that it has been looked at with.
	captured []Value
	demand   *demand
}

// stuck looks at code that cannot be evaluated.
func (l *looker) stuck(c *code, e *env, d *demand) {
	isUsers, isRecursion := l.isUsers(c), l.recursions[c] != nil && l.recursions[c].entries > 0
	if l.step(); l.coarse && (!isUsers || isRecursion) && l.escapeScope(c, e, d) {
		return
	}
	defer func(outer bool) { l.inUsers = outer }(l.inUsers)
	l.inUsers = isUsers
	if _, ok := c.node.(*applyNode); ok {
		// All delayed calls share this code, so meeting it again says nothing.
		l.takeApart(c.node, e, d)
		return
	}
	r := remember(&l.recursions, c, func() *recursion { return new(recursion) })
	if r.entries++; r.entries == deepRecursion {
		l.recursing++
		defer func() { l.recursing-- }()
	}
	if r.demand != nil {
		l.widen(c, e, d, r)
	} else {
		if r.entries > maxUnrolling {
			r.captured, r.demand = slices.Clone(c.captured(e)), d
		}
		l.takeApart(c.node, e, d)
	}
	if r.entries--; r.entries == 0 {
		*r = recursion{}
	}
}

// widen covers one more entry into recursive code. What differs from the entries before escapes, and
// a hole takes its place. The code needs another look only if that made a new hole, so this ends.
func (l *looker) widen(c *code, e *env, d *demand, r *recursion) {
	anything, changed := l.anything(), false
	if d != r.demand && r.demand != whole {
		r.demand, changed = whole, true
	}
	var escaping []Value
	for i, v := range c.captured(e) {
		if settled(v) != settled(r.captured[i]) {
			changed = changed || r.captured[i] != anything
			r.captured[i], escaping = anything, append(escaping, v)
		}
	}
	general := r.demand
	if changed {
		l.takeApart(c.node, l.ev.scopeOf(c.freeVariables(), r.captured), general)
	}
	for _, v := range escaping {
		l.value(v, whole)
	}
	if d != general {
		l.escapeArguments(d)
	}
}

// scopeOf makes a chain of scopes that holds just these values at these addresses, which are sorted.
func (ev *Evaluator) scopeOf(addresses []address, values []Value) *env {
	if len(addresses) == 0 {
		return noScope
	}
	var e *env
	i := len(addresses) - 1
	for level := addresses[i].level; level >= 0; level-- {
		slots := 0
		if i >= 0 && addresses[i].level == level {
			slots = addresses[i].slot + 1
		}
		for e = ev.newEnv(e, slots); i >= 0 && addresses[i].level == level; i-- {
			*e.slot(addresses[i].slot) = values[i]
		}
	}
	return e
}
