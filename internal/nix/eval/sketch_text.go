package eval

import (
	"slices"
	"strings"
	"unicode/utf8"

	"firn/internal/nix/syntax"
	"firn/internal/pieces"
)

// Pieces are the known pieces of a string.
type Pieces = pieces.Text

// Text is what is known of a form that is a string.
func (f Form) Text() Pieces {
	if s, ok := f.Known.(*String); ok {
		return Pieces{s.text}
	}
	return f.Pieces
}

// Text is what is known of the value, if it turns out to be a string.
func (s *Sketch) Text() Pieces {
	if forms := Only(s.forms, StringKind); len(forms) > 0 {
		return commonPieces(forms)
	}
	return anyText
}

// commonPieces keeps the start and the end that several strings share.
func commonPieces(forms []Form) Pieces {
	first := forms[0].Text()
	if !slices.ContainsFunc(forms[1:], func(f Form) bool { return !slices.Equal(f.Text(), first) }) {
		return first
	}
	start, end := first[0], first[len(first)-1]
	for _, f := range forms {
		for !strings.HasPrefix(f.Text()[0], start) {
			_, size := utf8.DecodeLastRuneInString(start)
			start = start[:len(start)-size]
		}
	}
	for _, f := range forms {
		p := f.Text()
		last := p[len(p)-1]
		if len(p) == 1 {
			last = last[len(start):]
		}
		for !strings.HasSuffix(last, end) {
			_, size := utf8.DecodeRuneInString(end)
			end = end[size:]
		}
	}
	return Pieces{start, end}
}

// text needs a value as a string, and gives the strings that it may become.
func (d *Draft) text(pos syntax.Pos, s *Sketch, how Coercion) []Form {
	forms := d.Need(s)
	if s.failure != nil || s.Kinds() == StringKind {
		return forms
	}
	texts := d.Need(d.ev.draw(func(d *Draft) {
		kinds := textKinds
		if how&CoerceMore != 0 {
			kinds = AllKinds &^ FunctionKind
		}
		if s.Kinds()&kinds&(ListKind|SetKind) != 0 && s.Kinds()&kinds&StringKind != 0 && s.origin != nil {
			d.Add(FormsOf(StringKind)...) // a leaf with no type may become any string
			return
		}
		for _, f := range Only(forms, kinds) {
			d.attempt(d.ev.draw(func(d *Draft) { d.coerce(pos, f, how) }))
		}
		refusal := func() *Error {
			err := d.ev.misfit(pos, "cannot coerce %s to a string", s)
			if s.Kinds()&NumberKinds != 0 {
				return err.WithFix("Convert it with toString.")
			}
			return err.WithFix("Convert it first, for example with builtins.toJSON.")
		}
		switch {
		case len(d.forms) == 0 && d.rejected == nil:
			d.reject(refusal())
		case s.origin != nil && s.Kinds()&^NullKind == SetKind && d.ev.IsUsers(pos):
			// A map is a string only if one of its keys is outPath.
			d.doubts = withDoubts(d.doubts, Doubt{Err: refusal()})
		}
	}))
	return Only(texts, StringKind)
}

func (d *Draft) coerce(pos syntax.Pos, f Form, how Coercion) {
	if f.Known != nil {
		if s, err := d.ev.Coerce(pos, f.Known, how); StoppedOn(err) == nil {
			d.Take(d.ev.outcome(s, err))
			return
		}
	}
	set, _ := f.Known.(*Attrs)
	switch {
	case f.Kind == StringKind:
		d.Add(f)
	case f.Kind == ListKind:
		for _, part := range f.Elements() {
			d.Perhaps(d.ev.draw(func(d *Draft) { d.Add(d.text(pos, d.Of(part.Value), how)...) }), part.Count)
		}
		d.Add(FormsOf(StringKind)...)
	case set != nil && set.Find(symToString) != nil:
		d.Add(d.text(pos, d.Of(d.ev.Apply(set.Find(symToString).Value, set)), how)...)
	case set != nil:
		d.Add(d.text(pos, d.Of(set.Find(symOutPath).Value), how)...)
	default:
		d.Add(FormsOf(StringKind)...)
	}
}

func (d *Draft) interpolation(n *interpolationNode, e *env) {
	how := Coercion(0)
	if n.isPath {
		how = KeepPaths
	}
	parts := make([][]Form, len(n.parts))
	for i, part := range n.parts {
		parts[i] = d.text(part.pos, d.piece(part.node, e), how)
	}
	d.addText(n.parts[0].pos, n.isPath, parts...)
}

// addText adds what some strings make end to end. Each is given by its forms. If just one has several,
// they stay apart.
func (d *Draft) addText(pos syntax.Pos, isPath bool, parts ...[]Form) {
	if d.failure != nil {
		return
	}
	several := func(forms []Form) bool { return len(forms) > 1 }
	if i := slices.IndexFunc(parts, several); i >= 0 && !slices.ContainsFunc(parts[i+1:], several) {
		parts = slices.Clone(parts)
		for _, f := range parts[i] {
			parts[i] = []Form{f}
			d.addText(pos, isPath, parts...)
		}
		return
	}
	var known []*String
	var size int
	texts := make([]Pieces, len(parts))
	for i, forms := range parts {
		if s, ok := forms[0].Known.(*String); ok && len(forms) == 1 {
			known = append(known, s)
		}
		texts[i] = commonPieces(forms)
		for _, piece := range texts[i] {
			size += len(piece) + 1
		}
	}
	const bytesForAStep = 1024
	switch affordable := d.ev.sketcher.afford(size / bytesForAStep); {
	case affordable && len(known) == len(parts):
		d.attempt(d.ev.outcome(d.ev.join(pos, isPath, known...)))
	case isPath:
		d.Add(Form{Kind: PathKind})
	case affordable:
		d.Add(Form{Kind: StringKind, Pieces: pieces.Concat(texts...)})
	default:
		d.Add(FormsOf(StringKind)...)
	}
}

func sketchJoined(d *Draft, c call) {
	separator, begun := c.forms[0], false
	var parts [][]Form
	for _, part := range d.elements(c.forms[1]) {
		text := d.Perhaps(d.ev.draw(func(d *Draft) { d.Add(d.text(c.pos, d.Of(part.Value), 0)...) }), part.Count)
		switch text = Only(text, StringKind); {
		case part.Count != One:
			parts = append(parts, FormsOf(StringKind))
		case begun:
			parts = append(parts, separator, text)
		default:
			parts, begun = append(parts, text), true
		}
	}
	// The result has the separator's context, even where there is nothing to separate.
	d.addText(c.pos, false, append(parts, []Form{{Kind: StringKind, Pieces: Pieces{""}}})...)
}
