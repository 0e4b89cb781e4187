package lsp

import (
	"strings"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"firn/internal/diag"
	"firn/internal/ui/lsp/outline"
)

// document is a file that the editor has open.
type document struct {
	uri     uri.URI
	file    string // without links, as the evaluator names it
	text    string
	project *project // nil if the file is in none
	outline *outline.Outline
}

func (d *document) apply(change protocol.TextDocumentContentChangeEvent) {
	switch change := change.(type) {
	case *protocol.TextDocumentContentChangeWholeDocument:
		d.text = change.Text
	case *protocol.TextDocumentContentChangePartial:
		start := offsetOf(d.text, change.Range.Start)
		d.text = d.text[:start] + change.Text + d.text[max(start, offsetOf(d.text, change.Range.End)):]
	}
	d.outline = nil
}

func (d *document) read() *outline.Outline {
	if d.outline == nil {
		d.outline = outline.Read(d.text)
	}
	return d.outline
}

func (d *document) rangeOf(word outline.Word) protocol.Range {
	return protocol.Range{Start: positionOf(d.text, word.Start), End: positionOf(d.text, word.End)}
}

// lineAt gives a line's offset, and its text without the line end. Lines count from 0.
func lineAt(text string, number int) (start int, line string) {
	for line := range strings.Lines(text) {
		if number == 0 {
			return start, strings.TrimRight(line, "\r\n")
		}
		start += len(line)
		number--
	}
	return len(text), ""
}

// offsetOf turns the protocol's position, whose columns count UTF-16 units, into a byte offset.
func offsetOf(text string, position protocol.Position) int {
	start, line := lineAt(text, int(position.Line))
	units := 0
	for i, r := range line {
		if units >= int(position.Character) {
			return start + i
		}
		units += utf16.RuneLen(r)
	}
	return start + len(line)
}

func positionOf(text string, offset int) protocol.Position {
	before := text[:offset]
	position := protocol.Position{Line: uint32(strings.Count(before, "\n"))}
	for _, r := range before[strings.LastIndexByte(before, '\n')+1:] {
		position.Character += uint32(utf16.RuneLen(r))
	}
	return position
}

// rangeIn turns a place in a file with that text into the protocol's range.
func rangeIn(text string, at diag.Range) protocol.Range {
	position := func(line, column int) protocol.Position {
		start, content := lineAt(text, max(line-1, 0))
		return positionOf(text, start+min(max(column-1, 0), len(content)))
	}
	start := position(at.Line, at.Column)
	if at.EndLine == 0 {
		return protocol.Range{Start: start, End: start}
	}
	return protocol.Range{Start: start, End: position(at.EndLine, at.EndColumn)}
}
