package eval

import "slices"

// How many functions and pieces of stuck code a precise pass may enter, for a whole value and for the
// message of an error within it. For a whole value, only the steps deep inside a recursion count. The
// others are in proportion to the data, however large that is.
const (
	preciseSteps = 4000
	messageSteps = 200
	// deepRecursion is how often code must be met inside itself for its steps to count.
	deepRecursion = 5
)

// LookAsFirstRelease makes the look-ahead give the leaves that the first release gave, which its saved
// plans pass to their callbacks. That one counted every step, and looked coarsely at the user's code too.
func (ev *Evaluator) LookAsFirstRelease(asFirst bool) { ev.looksAsFirst = asFirst }

// step counts one function or piece of stuck code.
func (l *looker) step() {
	if l.recursing > 0 || l.inMessage || l.ev.looksAsFirst {
		l.steps--
	}
}

// isUsers reports whether code is the user's own, which even a coarse pass takes apart.
func (l *looker) isUsers(c *code) bool {
	if l.ev.looksAsFirst || c.pos == 0 {
		return l.users[c]
	}
	return remember(&l.users, c, func() bool { return l.ev.IsUsers(c.pos) })
}

// guess runs a part of the look that forces values which no code may read. Nothing is built or
// fetched for those. What needs that is taken to use all that it is given.
func (l *looker) guess(look func()) {
	if !l.ev.looksAsFirst {
		l.ev.guessing++
		defer func() { l.ev.guessing-- }()
	}
	look()
}

// pass is one walk over a value. A precise pass follows calls into their functions, which can take
// any amount of time in a large library. A coarse pass takes a library's stuck code to need all that its
// variables hold. That is linear in the size of the heap, but may find leaves that are never needed.
type pass struct {
	coarse     bool
	steps      int // those left; below zero the pass has failed
	seen       map[use]bool
	recursions map[*code]*recursion
	recursing  int // how many of them are deep
	inMessage  bool
}

func (p *pass) isExhausted() bool { return p.steps < 0 }

// within looks at v precisely if that takes at most so many steps, and else coarsely.
func (l *looker) within(steps int, v Value, d *demand) {
	outer := l.pass
	if outer.coarse || outer.seen != nil && outer.steps <= steps && (steps != messageSteps || outer.inMessage || l.ev.looksAsFirst) {
		l.value(v, d)
		return
	}
	found, incomplete, visits := len(l.leaves), l.incomplete, l.visits
	l.pass = pass{steps: steps, inMessage: steps == messageSteps, seen: map[use]bool{}}
	l.value(v, d)
	if outer.recursing > 0 || l.ev.looksAsFirst {
		outer.steps -= steps - max(l.steps, 0)
	}
	if l.isExhausted() {
		for _, leaf := range l.leaves[found:] {
			delete(l.found, leaf.id())
		}
		l.leaves, l.incomplete = l.leaves[:found], incomplete
		l.pass = pass{coarse: true, steps: maxLookVisits, seen: map[use]bool{}}
		l.visits = visits
		l.guess(func() { l.value(v, d) })
		l.incomplete = l.incomplete || l.isExhausted()
	}
	l.pass = outer
}

// escapeScope lets the variables of some code, and the arguments that it is given, escape. It
// declines if one of them is something that cannot escape without loss, so that code which reads
// objects is taken apart even in a coarse pass.
func (l *looker) escapeScope(c *code, e *env, d *demand) bool {
	if _, ok := c.node.(*goNode); ok {
		return false
	}
	values := c.captured(e)
	for step := d; step != nil; step = step.rest {
		if step.kind == useCall {
			values = append(values, step.arg)
		}
	}
	values = slices.DeleteFunc(values, l.isSpent)
	if slices.ContainsFunc(values, l.givesLeaves) {
		return false
	}
	for _, v := range values {
		l.value(v, whole)
	}
	return true
}

// givesLeaves reports whether v is a namespace or a function of the host's, or a set that has one.
func (l *looker) givesLeaves(v Value) bool {
	isSource := func(v Value) bool {
		switch v := l.content(v).(type) {
		case *Builtin:
			return v.fromHost
		case *Namespace:
			return true
		}
		return false
	}
	if set, ok := l.content(v).(*Attrs); ok {
		return remember(&l.sources, set, func() bool {
			return slices.ContainsFunc(set.Unordered(), func(a Attr) bool { return !l.ev.isClosed(a.Value) && isSource(a.Value) })
		})
	}
	return isSource(v)
}
