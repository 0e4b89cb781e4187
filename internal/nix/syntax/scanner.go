package syntax

import (
	"strings"
	"unicode/utf8"
)

// Classes of bytes, as bits.
const (
	digitByte = 1 << iota
	letterByte
	nameByte
	pathByte
	schemeByte
	uriByte
	spaceByte
)

var classes = func() (table [256]uint8) {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for class, members := range map[uint8]string{
		digitByte:  digits,
		letterByte: letters,
		nameByte:   digits + letters + "_'-",
		pathByte:   digits + letters + "._-+",
		schemeByte: digits + letters + "+-.",
		uriByte:    digits + letters + "%/?:@&=+$,-_.!~*'",
		spaceByte:  " \t\r\n",
	} {
		for i := range len(members) {
			table[members[i]] |= class
		}
	}
	return table
}()

// scanner holds one token. As in Nix the longest match wins, so a/b is a path and a:b a URI. The
// insides of strings and paths are read by the parser. Copying a scanner saves its place.
type scanner struct {
	source      string
	token       Token
	start, end  int
	previousEnd int

	// Before these offsets no path or URI starts. They keep a run like 1+1+1+… linear.
	noPathUntil, noURIUntil int
}

func (s *scanner) text() string { return s.source[s.start:s.end] }

func (s *scanner) is(i int, class uint8) bool {
	return i < len(s.source) && classes[s.source[i]]&class != 0
}

func (s *scanner) skip(i int, class uint8) int {
	for s.is(i, class) {
		i++
	}
	return i
}

func (s *scanner) has(i int, text string) bool {
	return i <= len(s.source) && strings.HasPrefix(s.source[i:], text)
}

func (s *scanner) next() {
	s.previousEnd = s.end
	s.start = s.skipBlanks(s.end)
	s.token, s.end = s.scan(s.start)
}

func (s *scanner) skipBlanks(i int) int {
	for {
		i = s.skip(i, spaceByte)
		switch {
		case i < len(s.source) && s.source[i] != '#' && s.source[i] != '/':
			return i
		case s.has(i, "#"):
			length := strings.IndexAny(s.source[i:], "\r\n")
			if length < 0 {
				return len(s.source)
			}
			i += length
		case s.has(i, "/*"):
			length := strings.Index(s.source[i+2:], "*/")
			if length < 0 {
				return i
			}
			i += length + len("/**/")
		default:
			return i
		}
	}
}

func (s *scanner) scan(i int) (Token, int) {
	if i == len(s.source) {
		return endOfFile, i
	}
	c := s.source[i]
	if s.startsPath(i) {
		return path, s.skipPath(i + 1)
	}
	switch {
	case s.is(i, letterByte) || c == '_':
		if end := s.scanURI(i); end > i {
			return uri, end
		}
		end := s.skip(i, nameByte)
		return word(s.source[i:end]), end
	case s.is(i, digitByte) || c == '.' && s.is(i+1, digitByte):
		return s.scanNumber(i)
	case c == '<' && s.is(i+1, pathByte):
		end := s.skip(i+1, pathByte)
		for s.has(end, "/") && s.is(end+1, pathByte) {
			end = s.skip(end+1, pathByte)
		}
		if s.has(end, ">") {
			return searchPath, end + 1
		}
	case s.has(i, "/*"):
		return illegal, i + 2
	}
	for _, t := range punctuation[c] {
		if s.has(i, spellings[t]) {
			return t, i + len(spellings[t])
		}
	}
	_, size := utf8.DecodeRuneInString(s.source[i:])
	return illegal, i + size
}

func (s *scanner) startsPath(i int) bool {
	if i < s.noPathUntil {
		return false
	}
	slash := i + 1
	if s.source[i] != '~' {
		slash = s.skip(i, pathByte)
	}
	if s.has(slash, "/") && (s.is(slash+1, pathByte) || s.has(slash+1, "${")) {
		return true
	}
	s.noPathUntil = slash
	return false
}

func (s *scanner) skipPath(i int) int {
	for s.is(i, pathByte) || s.has(i, "/") {
		i++
	}
	return i
}

// scanURI gives the end of the URI at i, or i.
func (s *scanner) scanURI(i int) int {
	if i < s.noURIUntil || !s.is(i, letterByte) {
		return i
	}
	end := s.skip(i, schemeByte)
	if s.has(end, ":") && s.is(end+1, uriByte) {
		return s.skip(end+1, uriByte)
	}
	s.noURIUntil = end
	return i
}

func (s *scanner) scanNumber(i int) (Token, int) {
	end := s.skip(i, digitByte)
	// A float is 1. or 1.5 or 0.5 or .5, but neither 0. nor 01.5.
	leadingZero := s.source[i] == '0'
	if !s.has(end, ".") || leadingZero && (end > i+1 || !s.is(end+1, digitByte)) {
		return integer, end
	}
	end = s.skip(end+1, digitByte)
	if s.has(end, "e") || s.has(end, "E") {
		exponent := end + 1
		if s.has(exponent, "+") || s.has(exponent, "-") {
			exponent++
		}
		if s.is(exponent, digitByte) {
			end = s.skip(exponent, digitByte)
		}
	}
	return float, end
}
