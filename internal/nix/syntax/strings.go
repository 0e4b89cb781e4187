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
	mark := p.exprs.mark()
	for i := p.end; ; i = p.end {
		end := p.skipQuotedText(i)
		if end >= len(p.source) {
			p.unterminated(start, quote)
		}
		p.refuseNull(i, end)
		text := unescape(p.source[i:end])
		if p.source[end] == '"' && p.exprs.mark() == mark {
			return p.strings.New(String{Span: p.resume(start, end+1), Value: text})
		}
		if text != "" {
			p.exprs.push(p.strings.New(String{Span: p.span(i, end), Value: text}))
		}
		if p.source[end] == '"' {
			return &Interpolation{Span: p.resume(start, end+1), Parts: p.exprs.take(mark)}
		}
		p.exprs.push(p.interpolated(end))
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
	if strings.IndexByte(raw, '\\') < 0 && strings.IndexByte(raw, '\r') < 0 {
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
	mark := p.pieces.mark()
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
			return p.stripIndentation(p.resume(start, i+2), p.pieces.take(mark))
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
		p.pieces.push(next)
		i = end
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

// indentOf is the number of spaces that text begins with.
func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }

// commonIndentation is the least number of spaces that begins a line with anything else on it.
func commonIndentation(pieces []piece) int {
	least, spaces, atLineStart := math.MaxInt, 0, true
	for _, piece := range pieces {
		text := piece.text
		if !piece.raw {
			text = "x" // an escape or an interpolation is never indentation
		}
		for line := range strings.Lines(text) {
			if atLineStart {
				n := indentOf(line)
				if spaces += n; n < len(line) && line[n] != '\n' {
					least, atLineStart = min(least, spaces), false
				}
			}
			if strings.HasSuffix(line, "\n") {
				spaces, atLineStart = 0, true
			}
		}
	}
	return least
}

func (p *parser) stripIndentation(span Span, pieces []piece) Expr {
	indentation, mark := commonIndentation(pieces), p.exprs.mark()
	toDrop := indentation // from the line that is being read
	for n, piece := range pieces {
		if piece.expr != nil {
			p.exprs.push(piece.expr)
			toDrop = 0
			continue
		}
		var kept strings.Builder
		kept.Grow(len(piece.text))
		for line := range strings.Lines(piece.text) {
			spaces := indentOf(line)
			dropped := min(spaces, toDrop)
			kept.WriteString(line[dropped:])
			switch {
			case strings.HasSuffix(line, "\n"):
				toDrop = indentation
			case spaces < len(line):
				toDrop = 0
			default:
				toDrop -= dropped
			}
		}
		text := kept.String()
		if trimmed := strings.TrimRight(text, " "); n == len(pieces)-1 && strings.HasSuffix(trimmed, "\n") {
			text = trimmed
		}
		if text != "" {
			p.exprs.push(p.strings.New(String{Span: piece.span, Value: text}))
		}
	}
	parts := p.exprs.take(mark)
	if len(parts) == 0 {
		return &String{Span: span}
	}
	if only, ok := parts[0].(*String); ok && len(parts) == 1 {
		only.Span = span
		return only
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
