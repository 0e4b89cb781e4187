package eval

import "firn/internal/nix/syntax"

// Many callbacks may read one late value that takes long to look at. A look notes each such value.
// The next look that meets it looks at it by itself, and keeps that outcome for all later ones. No
// value that two looks meet can hold a hole, since each look makes its own.

// costlyVisits is the effort from which a value is noted.
const costlyVisits = 2000

// sharedUse is a use that means the same in every look.
type sharedUse struct {
	v        Value
	d        *demand
	guessing bool
}

// sharedLook is what is known of a costly use.
type sharedLook struct {
	notedBy int // the number of that look
	done    bool

	leaves     []*Leaf
	computed   map[syntax.Pos]bool
	incomplete bool
}

// openShared is open, but takes a costly value apart at most twice in all looks.
func (l *looker) openShared(v Value, d *demand) {
	if l.number == 0 || l.coarse || l.recursing > 0 || l.inMessage || d != data && d != whole && d != shallow {
		l.open(v, d)
		return
	}
	key, before := sharedUse{v, d, l.ev.guessing > 0}, l.visits
	shared := l.ev.sharedLooks[key]
	if shared == nil || shared.notedBy == l.number {
		if l.open(v, d); l.visits-before >= costlyVisits {
			remember(&l.ev.sharedLooks, key, func() *sharedLook { return &sharedLook{notedBy: l.number} })
		}
		return
	}
	if !shared.done {
		alone := &looker{ev: l.ev, pieces: l.pieces}
		alone.within(preciseSteps, v, d)
		shared.leaves, shared.computed, shared.incomplete, shared.done = alone.leaves, alone.computed, alone.incomplete, true
	}
	for pos := range shared.computed {
		remember(&l.computed, pos, func() bool { return true })
	}
	for _, leaf := range shared.leaves {
		l.add(leaf)
	}
	l.incomplete = l.incomplete || shared.incomplete
}

// ForgetLooks drops what looks have kept for each other. The same looks then give the same leaves,
// whatever was looked at before.
func (ev *Evaluator) ForgetLooks() { ev.pieces, ev.sharedLooks = nil, nil }
