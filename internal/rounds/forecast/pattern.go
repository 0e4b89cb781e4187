package forecast

import (
	"slices"
	"strings"
	"unicode"

	"firn/internal/addr"
)

// IsMalformed reports whether no address could match a pattern of -allow-destroy, whatever its stars stand for.
func IsMalformed(pattern string) bool {
	if !strings.Contains(pattern, "*") && !slices.ContainsFunc([]string{"", ".name", ".type.name"}, func(rest string) bool {
		_, err := addr.Parse(pattern + rest)
		return err == nil
	}) {
		return true
	}
	places := []place{beforeName}
	for _, c := range pattern {
		if c == '*' && len(places) > 0 {
			places = []place{beforeName, inName, beforeKey, inNumber, inText, inEscape, afterText, afterKey}
			continue
		}
		for i, p := range places {
			places[i] = p.after(c)
		}
		places = slices.DeleteFunc(places, func(p place) bool { return p == nowhere })
	}
	return !slices.Contains(places, inName) && !slices.Contains(places, afterKey)
}

// place is where a reader stands in an address.
type place uint8

const (
	nowhere place = iota
	beforeName
	inName
	beforeKey
	inNumber
	inText
	inEscape
	afterText
	afterKey
)

func (p place) after(c rune) place {
	switch {
	case p == inText && c == '\\':
		return inEscape
	case p == inText && c == '"':
		return afterText
	case p == inText, p == inEscape, p == beforeKey && c == '"':
		return inText
	case (p == beforeKey || p == inNumber) && unicode.IsDigit(c):
		return inNumber
	case (p == inNumber || p == afterText) && c == ']':
		return afterKey
	case (p == inName || p == afterKey) && c == '.':
		return beforeName
	case p == inName && c == '[':
		return beforeKey
	case (p == beforeName || p == inName) && (c == '_' || c == '-' || unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark)):
		return inName
	}
	return nowhere
}
