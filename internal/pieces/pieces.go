// Package pieces describes a string of which only some pieces are known before apply.
package pieces

import "strings"

// Text is the known pieces of a string, with any text between each two. One piece is the whole text.
type Text []string

// String shows the pieces with a mark for what is late.
func (p Text) String() string { return strings.Join(p, "‹late›") }

// Matches reports whether the string may be text.
func (p Text) Matches(text string) bool {
	if len(p) == 1 {
		return text == p[0]
	}
	text, ok := strings.CutPrefix(text, p[0])
	for _, piece := range p[1 : len(p)-1] {
		if !ok {
			break
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return ok && strings.HasSuffix(text, p[len(p)-1])
}

// Overlaps reports whether two strings may be the same.
func (p Text) Overlaps(q Text) bool {
	switch {
	case len(p) == 1:
		return q.Matches(p[0])
	case len(q) == 1:
		return p.Matches(q[0])
	}
	endP, endQ := p[len(p)-1], q[len(q)-1]
	return (strings.HasPrefix(p[0], q[0]) || strings.HasPrefix(q[0], p[0])) && (strings.HasSuffix(endP, endQ) || strings.HasSuffix(endQ, endP))
}

// Concat joins strings end to end.
func Concat(all ...Text) Text {
	var joined Text
	var last strings.Builder
	for _, p := range all {
		for i, piece := range p {
			// Two late texts side by side are one.
			if i > 0 && (last.Len() > 0 || joined == nil) {
				joined = append(joined, last.String())
				last.Reset()
			}
			last.WriteString(piece)
		}
	}
	return append(joined, last.String())
}

// Map gives the text with each known piece changed.
func (p Text) Map(change func(string) string) Text {
	var changed Text
	for _, piece := range p {
		changed = append(changed, change(piece))
	}
	return changed
}
