package regex

import (
	"errors"
	"fmt"
	"strings"
)

// special holds the characters that a backslash may precede.
const special = `.[\()*+?{|^$`

// byteSet is the bytes that one position of a pattern accepts.
type byteSet [256]bool

type nodeKind uint8

const (
	nodeBytes nodeKind = iota
	nodeBegin
	nodeEnd
	nodeGroup
	nodeSequence
	nodeChoice
	nodeRepeat
)

type node struct {
	kind     nodeKind
	bytes    *byteSet
	group    int
	min, max int // max is -1 if there is none
	children []*node
}

type parser struct {
	rest   string
	groups int
	depth  int
}

func (p *parser) take(prefix string) bool {
	rest, found := strings.CutPrefix(p.rest, prefix)
	p.rest = rest
	return found
}

func (p *parser) choice() (*node, error) {
	if p.depth++; p.depth > maxNesting {
		return nil, ErrTooBig
	}
	defer func() { p.depth-- }()
	choice := &node{kind: nodeChoice}
	for {
		sequence := &node{kind: nodeSequence}
		for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
			term, err := p.term()
			if err != nil {
				return nil, err
			}
			sequence.children = append(sequence.children, term)
		}
		choice.children = append(choice.children, sequence)
		if !p.take("|") {
			return choice, nil
		}
	}
}

func (p *parser) term() (*node, error) {
	switch {
	case p.take("^"):
		return &node{kind: nodeBegin}, nil
	case p.take("$"):
		return &node{kind: nodeEnd}, nil
	}
	term, err := p.atom()
	for stacked := 0; err == nil; stacked++ {
		repeat := node{kind: nodeRepeat, max: -1}
		switch {
		case stacked > maxNesting:
			return nil, ErrTooBig
		case p.take("*"):
		case p.take("+"):
			repeat.min = 1
		case p.take("?"):
			repeat.max = 1
		case p.take("{"):
			repeat.min, repeat.max, err = p.interval()
		default:
			return term, nil
		}
		repeat.children = []*node{term}
		term = &repeat
	}
	return nil, err
}

func (p *parser) interval() (least, most int, err error) {
	least = p.number()
	most = least
	if p.take(",") {
		most = p.number()
	}
	if least < 0 || most >= 0 && most < least || !p.take("}") {
		return 0, 0, errors.New("a count must be {n}, {n,} or {n,m} with n at most m")
	}
	return least, most, nil
}

// number reads digits, and gives -1 if there are none.
func (p *parser) number() int {
	n := -1
	for ; p.rest != "" && isDigit(p.rest[0]); p.rest = p.rest[1:] {
		n = min(max(n, 0)*10+int(p.rest[0]-'0'), maxStates+1)
	}
	return n
}

func (p *parser) atom() (*node, error) {
	c := p.rest[0]
	p.rest = p.rest[1:]
	switch c {
	case '(':
		p.groups++
		group := p.groups
		inner, err := p.choice()
		if err == nil && !p.take(")") {
			err = errors.New("a ( is not closed")
		}
		return &node{kind: nodeGroup, group: group, children: []*node{inner}}, err
	case '[':
		set, err := p.bracket()
		return &node{bytes: set}, err
	case '.':
		return &node{bytes: new(byteSet).complement()}, nil
	case '*', '+', '?', '{':
		return nil, fmt.Errorf("%c has nothing to repeat", c)
	case '\\':
		if p.rest == "" || !strings.Contains(special, p.rest[:1]) {
			return nil, fmt.Errorf("a backslash may only precede one of %s (for a digit, write [0-9])", special)
		}
		c, p.rest = p.rest[0], p.rest[1:]
	}
	set := new(byteSet)
	set[c] = true
	return &node{bytes: set}, nil
}

func (s *byteSet) complement() *byteSet {
	for i := range s {
		s[i] = !s[i]
	}
	return s
}

func (p *parser) bracket() (*byteSet, error) {
	set, negated := new(byteSet), p.take("^")
	rangeStart := -1 // the last member, if a range may start at it
	for first := true; first || !p.take("]"); first = false {
		var err error
		switch {
		case p.rest == "":
			err = errors.New("a [ is not closed")
		case p.take("[:"):
			rangeStart, err = -1, p.class(set)
		case p.take("[="):
			rangeStart, err = -1, p.equivalents(set)
		case p.take("[."):
			if rangeStart, err = p.element(".]"); err == nil {
				set[rangeStart] = true
			}
		case !first && p.rest[0] == '-' && !strings.HasPrefix(p.rest, "-]"):
			rangeStart, err = -1, p.byteRange(set, rangeStart)
		default:
			rangeStart, p.rest = int(p.rest[0]), p.rest[1:]
			set[rangeStart] = true
		}
		if err != nil {
			return nil, err
		}
	}
	if negated {
		set.complement()
	}
	return set, nil
}

// byteRange reads "-z". Bytes are ordered as signed, like C's char.
func (p *parser) byteRange(set *byteSet, start int) error {
	if start < 0 || len(p.rest) < 2 || int8(p.rest[1]) < int8(start) ||
		len(p.rest) > 2 && p.rest[1] == '[' && strings.Contains(":=.", p.rest[2:3]) {
		return errors.New("a range in [ ] is malformed")
	}
	for c := int(int8(start)); c <= int(int8(p.rest[1])); c++ {
		set[byte(c)] = true
	}
	p.rest = p.rest[2:]
	return nil
}

func (p *parser) element(closer string) (int, error) {
	name, rest, found := strings.Cut(p.rest, closer)
	if !found || len(name) != 1 || !isLetter(name[0]) {
		return 0, errors.New("[. .] and [= =] may only hold one letter")
	}
	p.rest = rest
	return int(name[0]), nil
}

func (p *parser) equivalents(set *byteSet) error {
	c, err := p.element("=]")
	set[c|0x20], set[c&^0x20] = true, true
	return err
}

func (p *parser) class(set *byteSet) error {
	name, rest, found := strings.Cut(p.rest, ":]")
	ranges, known := classes[strings.ToLower(name)]
	if !found || !known {
		return fmt.Errorf("there is no character class %q", name)
	}
	p.rest = rest
	for ; ranges != ""; ranges = ranges[2:] {
		for c := ranges[0]; c <= ranges[1]; c++ {
			set[c] = true
		}
	}
	return nil
}

// classes gives each class as pairs of first and last byte.
var classes = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09",
	"graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ", "upper": "AZ",
	"xdigit": "09AFaf", "d": "09", "s": "\t\r  ", "w": "09AZaz__",
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
