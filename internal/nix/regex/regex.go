// Package regex matches POSIX extended regular expressions with the results that Nix gives.
//
// Go's regexp differs from Nix in ways that programs can see: it reads UTF-8 where Nix reads
// bytes, accepts other patterns, and picks other submatches. Nix's rules, on Linux, are those of a
// backtracking search in which a repetition takes as much as it can, every branch of a choice is
// tried, and the first of the longest matches wins. A loop may go round twice without consuming
// input. A search that takes many steps starts to remember its outcomes, so none is exponential.
package regex

import "errors"

const (
	maxStates  = 100_000
	maxNesting = 1_000
	maxDepth   = 500_000 // choices and repetitions of groups that are open at one time
)

// ErrTooBig is the error for a pattern or a match beyond the limits.
var ErrTooBig = errors.New("it is too big, or repeats a group too often")

type opcode uint8

const (
	opAccept opcode = iota
	opByte
	opByteRun // any number of bytes from a set
	opBegin
	opEnd
	opSave
	opChoice // both branch and next
	opLoop   // branch, and next only if that fails
)

type state struct {
	op           opcode
	next, branch int
	slot         int
	bytes        *byteSet
}

// Regex is a compiled pattern. It is not safe for concurrent use.
type Regex struct {
	states  []state
	start   int
	matcher matcher
}

// Compile parses a pattern.
func Compile(pattern string) (*Regex, error) {
	if len(pattern) > maxStates {
		return nil, ErrTooBig
	}
	p := parser{rest: pattern}
	tree, err := p.choice()
	if err != nil {
		return nil, err
	}
	if p.rest != "" {
		return nil, errors.New("a ) has no (")
	}
	re := &Regex{states: []state{{op: opAccept}}}
	re.start = re.compile(tree, 0)
	if len(re.states) > maxStates {
		return nil, ErrTooBig
	}
	slots := 2 * (p.groups + 1)
	re.matcher = matcher{
		states: re.states, loops: make([]loopCount, len(re.states)),
		open: make([]int, slots), best: make([]int, slots),
	}
	return re, nil
}

func (re *Regex) add(s state) int {
	re.states = append(re.states, s)
	return len(re.states) - 1
}

// compile adds the states that match n and go on to next, and gives the first of them.
func (re *Regex) compile(n *node, next int) int {
	if len(re.states) > maxStates {
		return next
	}
	switch n.kind {
	case nodeBytes:
		return re.add(state{op: opByte, bytes: n.bytes, next: next})
	case nodeBegin:
		return re.add(state{op: opBegin, next: next})
	case nodeEnd:
		return re.add(state{op: opEnd, next: next})
	case nodeGroup:
		inner := re.compile(n.children[0], re.add(state{op: opSave, slot: 2*n.group + 1, next: next}))
		return re.add(state{op: opSave, slot: 2 * n.group, next: inner})
	case nodeSequence:
		for i := len(n.children) - 1; i >= 0; i-- {
			next = re.compile(n.children[i], next)
		}
		return next
	case nodeChoice:
		first := re.compile(n.children[0], next)
		for _, child := range n.children[1:] {
			first = re.add(state{op: opChoice, branch: first, next: re.compile(child, next)})
		}
		return first
	default:
		return re.compileRepeat(n, next)
	}
}

func (re *Regex) compileRepeat(n *node, next int) int {
	body, first := n.children[0], next
	switch {
	case n.max >= 0:
		for i := n.min; i < n.max && len(re.states) <= maxStates; i++ {
			first = re.add(state{op: opLoop, branch: re.compile(body, first), next: next})
		}
	case body.kind == nodeBytes:
		first = re.add(state{op: opByteRun, bytes: body.bytes, next: next})
	default:
		first = re.add(state{op: opLoop, next: next})
		branch := re.compile(body, first)
		re.states[first].branch = branch
	}
	for range n.min {
		before := len(re.states)
		if first = re.compile(body, first); len(re.states) == before {
			break
		}
	}
	return first
}

// Match matches the whole text. It gives the start and end of the match and of each group, -1 for
// a group that took no part, or nil. The slice is valid until the next use of re.
func (re *Regex) Match(text string) ([]int, error) {
	m := re.matcher.reset(text)
	m.whole = true
	if m.try(re.start, 0) {
		return m.best, m.err
	}
	return nil, m.err
}

// Each calls found for every match in the text, with offsets like those of Match.
func (re *Regex) Each(text string, found func(offsets []int)) error {
	m := re.matcher.reset(text)
	for at := 0; at <= len(text) && m.err == nil; {
		if first := &re.states[re.start]; first.op == opByte && (at == len(text) || !first.bytes[text[at]]) {
			at++
			continue
		}
		if !m.try(re.start, at) {
			at, m.notEmpty = at+1, false
			continue
		}
		found(m.best)
		m.notEmpty = m.best[1] == at
		at, m.steps, m.outcomes = m.best[1], 0, nil
	}
	return m.err
}
