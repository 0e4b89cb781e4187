package syntax

import (
	"math"
	"strings"
)

// interpolated parses the ${…} at offset open. It leaves the closing brace as the current token, so
// that the caller can go on reading text from p.end.
func (p *parser) interpolated(open int) Expr {
	p.end = open + len("${")
	p.next()
	e := p.nested()
	if p.token != closeBrace {
		panic(p.unclosed(closeBrace, open))
	}
	return e
}

// resume goes back to tokens at offset i, and gives the span from start to there.
func (p *parser) resume(start, i int) Span {
	p.end = i
	p.next()
	return p.span(start, i)
}

func (p *parser) unterminated(start int, closing Token) {
	panic(p.errorAt(start, start+len(closing.String()), "syntax error, unexpected end of file: this string never ends").
		WithFix("Close it with %s.", closing))
}

func (p *parser) refuseNull(start, end int) {
	if i := strings.IndexByte(p.source[start:end], 0); i >= 0 {
		panic(p.errorAt(start+i, start+i+1, "a Nix string cannot contain a null byte").WithFix("Save the file as UTF-8 text."))
	}
}

func (p *parser) quoted() Expr {
	start := p.start
	var parts []Expr
	for i := p.end; ; i = p.end {
		end := p.skipQuotedText(i)
		if end >= len(p.source) {
			p.unterminated(start, quote)
		}
		p.refuseNull(i, end)
		text := unescape(p.source[i:end])
		if p.source[end] == '"' && parts == nil {
			return &String{Span: p.resume(start, end+1), Value: text}
		}
		if text != "" {
			parts = append(parts, &String{Span: p.span(i, end), Value: text})
		}
		if p.source[end] == '"' {
			return &Interpolation{Span: p.resume(start, end+1), Parts: parts}
		}
		parts = append(parts, p.interpolated(end))
	}
}

// skipQuotedText finds the next closing quote or ${.
func (p *parser) skipQuotedText(i int) int {
	for ; i < len(p.source); i++ {
		switch p.source[i] {
		case '"':
			return i
		case '\\':
			i++
		case '$':
			if p.has(i, "${") {
				return i
			}
			if p.has(i, "$$") {
				i++
			}
		}
	}
	return i
}

// unescape also turns each line end into LF, as Nix does in this kind of string only.
func unescape(raw string) string {
	if !strings.ContainsAny(raw, "\\\r") {
		return raw
	}
	text := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		switch c {
		case '\\':
			i++
			c = escaped(raw[i])
		case '\r':
			if c = '\n'; strings.HasPrefix(raw[i:], "\r\n") {
				i++
			}
		}
		text = append(text, c)
	}
	return string(text)
}

func escaped(c byte) byte {
	switch c {
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	}
	return c
}

// piece is a part of an indented string: raw text, an escape, or an interpolation.
type piece struct {
	span Span
	text string
	raw  bool
	expr Expr
}

func (p *parser) indented() Expr {
	start, i := p.start, p.end
	if rest := strings.TrimLeft(p.source[i:], " "); strings.HasPrefix(rest, "\n") {
		i = len(p.source) - len(rest) + 1
	}
	var pieces []piece
	for {
		next, end := piece{}, p.skipIndentedText(i)
		switch {
		case i >= len(p.source):
			p.unterminated(start, indentedQuote)
		case end > i:
			next = piece{text: p.source[i:end], raw: true}
		case p.has(i, "''$"):
			next.text, end = "$", i+3
		case p.has(i, "'''"):
			next.text, end = "''", i+3
		case p.has(i, `''\`) && i+3 < len(p.source):
			next.text, end = string([]byte{escaped(p.source[i+3])}), i+4
		case p.has(i, "''"):
			return stripIndentation(p.resume(start, i+2), pieces)
		case p.has(i, "${"):
			next.expr = p.interpolated(i)
			end = p.end
		default:
			next.text, end = p.source[i:i+1], i+1
		}
		if next.expr == nil {
			p.refuseNull(i, end)
		}
		next.span = p.span(i, end)
		pieces, i = append(pieces, next), end
	}
}

// skipIndentedText passes ordinary text. A $ or a ' is ordinary together with the byte after it,
// unless the two could begin something else.
func (p *parser) skipIndentedText(i int) int {
	for ; i < len(p.source); i++ {
		if c := p.source[i]; c == '$' || c == '\'' {
			if i+1 == len(p.source) || p.source[i+1] == '\'' || p.has(i, "${") || p.has(i, "'$") {
				break
			}
			i++
		}
	}
	return i
}

// commonIndentation is the least number of spaces that begins a line with anything else on it.
func commonIndentation(pieces []piece) int {
	least, spaces, atLineStart := math.MaxInt, 0, true
	for _, piece := range pieces {
		text := piece.text
		if !piece.raw {
			text = "x" // an escape or an interpolation is never indentation
		}
		for i := range len(text) {
			switch {
			case text[i] == '\n':
				spaces, atLineStart = 0, true
			case atLineStart && text[i] == ' ':
				spaces++
			case atLineStart:
				least, atLineStart = min(least, spaces), false
			}
		}
	}
	return least
}

func stripIndentation(span Span, pieces []piece) Expr {
	indentation := commonIndentation(pieces)
	var parts []Expr
	dropped, atLineStart := 0, true
	for n, piece := range pieces {
		if piece.expr != nil {
			parts, atLineStart = append(parts, piece.expr), false
			continue
		}
		kept := make([]byte, 0, len(piece.text))
		for _, c := range []byte(piece.text) {
			switch {
			case c == '\n':
				dropped, atLineStart = 0, true
			case c != ' ':
				atLineStart = false
			case atLineStart && dropped < indentation:
				dropped++
				continue
			}
			kept = append(kept, c)
		}
		text := string(kept)
		if trimmed := strings.TrimRight(text, " "); n == len(pieces)-1 && strings.HasSuffix(trimmed, "\n") {
			text = trimmed
		}
		if text != "" {
			parts = append(parts, &String{Span: piece.span, Value: text})
		}
	}
	if len(parts) == 0 {
		return &String{Span: span}
	}
	if only, ok := parts[0].(*String); ok && len(parts) == 1 {
		return &String{Span: span, Value: only.Value}
	}
	return &Interpolation{Span: span, Parts: parts}
}

func (p *parser) path() Expr {
	start, i := p.start, p.end
	result := &Path{Text: p.text()}
	for p.has(i, "${") {
		result.Parts = append(result.Parts, p.interpolated(i))
		if i = p.skipPath(p.end); i > p.end {
			result.Parts = append(result.Parts, &String{Span: p.span(p.end, i), Value: p.source[p.end:i]})
		}
	}
	if p.source[i-1] == '/' {
		panic(p.errorAt(start, i, "path has a trailing slash").WithFix("Remove the slash."))
	}
	result.Span = p.resume(start, i)
	return result
}
