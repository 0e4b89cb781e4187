package outline

import (
	"regexp"
	"strings"
)

type tokenKind uint8

const (
	name   tokenKind = iota // an identifier, a keyword, or a string that is plain text
	path                    // ./file.nix
	prose                   // a comment, or a piece of a string that is not a name
	symbol                  // anything else
)

type token struct {
	kind       tokenKind
	text       string
	start, end int
	quoted     bool
}

var (
	identifierPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_'-]*`)
	pathPattern       = regexp.MustCompile(`^[A-Za-z0-9._+-]*(/[A-Za-z0-9._+-]+)+`)
	symbolPattern     = regexp.MustCompile(`^(?s:[0-9][0-9.]*|\.\.\.|[=!<>]=|//|\$\{|.)`)
	plainPattern      = regexp.MustCompile(`^"[^"\\$\n]*"`)
)

// lookAhead bounds the text that one pattern sees, so that scanning stays linear.
const lookAhead = 256

// scan splits any text into tokens. Unlike the real scanner it never fails.
func scan(text string) []token {
	var tokens []token
	// For each open brace, the quote of the string that it interrupts, if any.
	var braces []string
	at := 0
	emit := func(kind tokenKind, end int) {
		tokens = append(tokens, token{kind: kind, text: text[at:end], start: at, end: end})
		at = end
	}
	resume := func(quote string, from int) {
		end, interpolates := stringEnd(text, from, quote)
		emit(prose, end)
		if interpolates {
			braces = append(braces, quote)
			emit(symbol, end+len("${"))
		}
	}
	for at < len(text) {
		rest := text[at:min(at+lookAhead, len(text))]
		switch {
		case strings.ContainsRune(" \t\r\n", rune(rest[0])):
			at++
		case rest[0] == '#':
			emit(prose, after(text, at, "\n"))
		case strings.HasPrefix(rest, "/*"):
			emit(prose, after(text, at+2, "*/"))
		case rest[0] == '"':
			if plain := plainPattern.FindString(rest); plain != "" {
				tokens = append(tokens, token{kind: name, text: plain[1 : len(plain)-1], start: at, end: at + len(plain), quoted: true})
				at += len(plain)
			} else {
				resume(`"`, at+1)
			}
		case strings.HasPrefix(rest, "''"):
			resume("''", at+2)
		default:
			if match := pathPattern.FindString(rest); match != "" {
				emit(path, at+len(match))
			} else if match := identifierPattern.FindString(rest); match != "" {
				emit(name, at+len(match))
			} else {
				match := symbolPattern.FindString(rest)
				emit(symbol, at+len(match))
				if match == "{" || match == "${" {
					braces = append(braces, "")
				} else if last := len(braces) - 1; match == "}" && last >= 0 {
					quote := braces[last]
					if braces = braces[:last]; quote != "" {
						resume(quote, at)
					}
				}
			}
		}
	}
	return tokens
}

// after is the offset past the next mark, or the end of the text.
func after(text string, from int, mark string) int {
	if i := strings.Index(text[from:], mark); i >= 0 {
		return from + i + len(mark)
	}
	return len(text)
}

// stringEnd finds the end of a string's text: past its closing quote, or before an interpolation.
func stringEnd(text string, at int, quote string) (end int, interpolates bool) {
	for at < len(text) {
		switch rest := text[at:]; {
		case quote == `"` && rest[0] == '\\', strings.HasPrefix(rest, "$$"):
			at += 2
		case quote == "''" && strings.HasPrefix(rest, `''\`):
			at += 4
		case quote == "''" && (strings.HasPrefix(rest, "'''") || strings.HasPrefix(rest, "''$")):
			at += 3
		case strings.HasPrefix(rest, quote):
			return at + len(quote), false
		case strings.HasPrefix(rest, "${"):
			return at, true
		default:
			at++
		}
	}
	return len(text), false
}
