package emit

import (
	"cmp"
	"strings"

	"firn/internal/diag"
	"firn/internal/graph"
)

// SourceMap says where each line of the generated files comes from, by file.
type SourceMap map[string][]Line

// Line is what is known of one generated line.
type Line struct {
	graph.Origin
	// Batched are the callbacks whose results the line reads from a batch.
	Batched []string
}

// At gives the line at a place, and whether that place is in a generated file.
func (m SourceMap) At(place diag.Range) (_ Line, generated bool) {
	lines, generated := m[place.File]
	if place.Line < 1 || place.Line > len(lines) {
		return Line{}, generated
	}
	return lines[place.Line-1], true
}

// For is the line's place in the user's files, for the instance at an address.
func (l Line) For(address string) diag.Range { return cmp.Or(l.ByInstance[address], l.Range) }

// page is a file that is being written.
type page struct {
	text  []byte
	lines []Line
}

func newPage(firstLine string) *page { return &page{text: []byte(firstLine), lines: []Line{{}}} }

func (p *page) newline(depth int, from graph.Origin) {
	p.text = append(p.text, '\n')
	for range depth {
		p.text = append(p.text, ' ', ' ')
	}
	p.lines = append(p.lines, Line{Origin: from})
}

// write adds text to the line. A user's own code may go on over further lines.
func (p *page) write(text string) {
	p.text = append(p.text, text...)
	for range strings.Count(text, "\n") {
		p.lines = append(p.lines, p.lines[len(p.lines)-1])
	}
}

// sequence writes n elements between brackets, each of which starts its own line.
func (p *page) sequence(brackets string, n, depth int, from graph.Origin, element func(int)) {
	p.write(brackets[:1])
	for i := range n {
		if i > 0 {
			p.write(",")
		}
		element(i)
	}
	if n > 0 {
		p.newline(depth, from)
	}
	p.write(brackets[1:])
}

func (p *page) bytes() []byte { return append(p.text, '\n') }
