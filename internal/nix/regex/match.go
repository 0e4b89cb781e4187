package regex

// stepsBeforeMemo is how long a search runs, beyond a few steps for each byte, before it starts
// to remember outcomes.
const stepsBeforeMemo = 100_000

// loopCount is how often a loop has been entered at one offset.
type loopCount struct{ at, times int }

type place struct{ state, at int }

type matcher struct {
	states   []state
	loops    []loopCount
	open     []int // offsets of the groups on the path being tried
	best     []int
	text     string
	whole    bool // a match must reach the end of the text
	notEmpty bool
	steps    int
	depth    int
	outcomes map[place]bool
	err      error
}

func (m *matcher) reset(text string) *matcher {
	m.text, m.whole, m.notEmpty, m.steps, m.outcomes, m.err = text, false, false, 0, nil, nil
	for i := range m.open {
		m.open[i] = -1
	}
	return m
}

func (m *matcher) try(start, at int) bool {
	m.open[0], m.best[1] = at, -1
	return m.search(start, at) && m.err == nil
}

// search reports whether a match can be completed from a state, and records it if it is the longest.
func (m *matcher) search(from, at int) (found bool) {
	if m.depth >= maxDepth {
		m.err = ErrTooBig
	}
	if m.err != nil {
		return false
	}
	if m.steps++; m.steps == stepsBeforeMemo+16*len(m.text) {
		m.outcomes = map[place]bool{}
	}
	if m.outcomes != nil {
		if found, known := m.outcomes[place{from, at}]; known {
			return found
		}
	}
	m.depth++
	found = m.step(from, at)
	m.depth--
	if m.outcomes != nil {
		m.outcomes[place{from, at}] = found
	}
	return found
}

func (m *matcher) step(current, at int) bool {
	for {
		s := &m.states[current]
		switch s.op {
		case opByte:
			if at == len(m.text) || !s.bytes[m.text[at]] {
				return false
			}
			at++
		case opBegin:
			if at != 0 {
				return false
			}
		case opEnd:
			if at != len(m.text) {
				return false
			}
		case opByteRun:
			return m.byteRun(s, at)
		case opSave:
			saved := m.open[s.slot]
			m.open[s.slot] = at
			found := m.step(s.next, at)
			m.open[s.slot] = saved
			return found
		case opChoice:
			found := m.search(s.branch, at)
			// Nothing can be longer than a match that ends with the text.
			return found && m.best[1] == len(m.text) || m.search(s.next, at) || found
		case opLoop:
			return m.goRound(current, at) || m.search(s.next, at)
		case opAccept:
			return m.accept(at)
		}
		current = s.next
	}
}

func (m *matcher) byteRun(s *state, start int) bool {
	end := start
	for end < len(m.text) && s.bytes[m.text[end]] {
		end++
	}
	next := &m.states[s.next]
	for ; end >= start; end-- {
		if next.op == opByte && (end == len(m.text) || !next.bytes[m.text[end]]) {
			continue
		}
		if m.search(s.next, end) {
			return true
		}
	}
	return false
}

func (m *matcher) goRound(loop, at int) bool {
	saved := m.loops[loop]
	switch {
	case saved.times == 0 || saved.at != at:
		m.loops[loop] = loopCount{at, 1}
	case saved.times == 1:
		m.loops[loop].times = 2
	default:
		return false
	}
	found := m.search(m.states[loop].branch, at)
	m.loops[loop] = saved
	return found
}

func (m *matcher) accept(at int) bool {
	if m.whole && at != len(m.text) || m.notEmpty && at == m.open[0] {
		return false
	}
	if at > m.best[1] {
		copy(m.best, m.open)
		m.best[1] = at
	}
	return true
}
