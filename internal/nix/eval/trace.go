package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/syntax"
)

// frame is one step on the way to an error.
type frame struct {
	pos  syntax.Pos
	kind frameKind
	text string
}

type frameKind uint8

const (
	callFrame      frameKind = iota // text is the function's name, if it has one
	attributeFrame                  // text is the attribute's name
	contextFrame                    // text is the whole note
)

const shortTraceLength = 4

func (f frame) note() string {
	switch {
	case f.kind == contextFrame:
		return f.text
	case f.kind == attributeFrame:
		return fmt.Sprintf("while evaluating the attribute '%s'", f.text)
	case f.text == "":
		return "while calling a function"
	}
	return fmt.Sprintf("while calling '%s'", f.text)
}

func (ev *Evaluator) addFrame(err error, f frame) error {
	if _, ok := err.(*stop); ok { //nolint:errorlint // the common case; adopt unwraps
		return err
	}
	err = ev.adopt(err, f.pos)
	if e, ok := err.(*Error); ok { //nolint:errorlint // adopt does not wrap
		e.frames = append(e.frames, f)
	}
	return err
}

// AddContext adds a note to the trace of err, as builtins.addErrorContext does. A stop passes unchanged.
func (ev *Evaluator) AddContext(err error, pos syntax.Pos, note string) error {
	return ev.addFrame(err, frame{pos: pos, kind: contextFrame, text: note})
}

// Within notes that an error arose while the value at pos was being computed. That place is shown if
// no call on the way lies in the user's files, as when map has applied a function of a library.
func Within(err error, pos syntax.Pos) error {
	if e, ok := err.(*Error); ok && pos != 0 { //nolint:errorlint // what Go code has wrapped has its own place
		e.within = append(e.within, pos)
	}
	return err
}

// usersPlace is the innermost place on the way to the error that lies in the user's files, or 0.
func (e *Error) usersPlace() syntax.Pos {
	if i := slices.IndexFunc(e.frames, e.ev.isUserFrame); i >= 0 {
		return e.frames[i].pos
	}
	if i := slices.IndexFunc(e.within, e.ev.IsUsers); i >= 0 {
		return e.within[i]
	}
	return 0
}

// Diagnostic describes the error at the innermost place in the user's own files, with a short trace.
func (e *Error) Diagnostic() *diag.Diagnostic {
	d := e.headline()
	frames := e.frames
	if !e.ev.isUserFile(d.Range.File) {
		if pos := e.usersPlace(); pos != 0 {
			// A file whose name starts with < is built in, so nobody can open it.
			if !d.Range.IsZero() && (e.ev.config.ShowTrace || !strings.HasPrefix(d.Range.File, "<")) {
				d.WithNote(d.Range, "raised here")
			}
			d.Range = e.ev.Range(pos)
		}
	}
	if e.ev.config.ShowTrace {
		d.Notes = append(d.Notes, e.ev.fullTrace(frames)...)
	} else {
		d.Notes = append(d.Notes, e.ev.shortTrace(frames, d.Range)...)
	}
	return d
}

func (e *Error) headline() *diag.Diagnostic {
	d := &diag.Diagnostic{Summary: e.Message}
	if e.lateMessage != nil {
		d.Summary = e.lateMessage()
	}
	if e.cause != nil {
		if list := diag.From(e.cause); len(list) > 0 {
			*d = *list[0]
			d.Notes = slices.Clone(d.Notes)
		}
	}
	if d.Range.IsZero() {
		d.Range = e.ev.Range(e.Pos)
	}
	if e.Fix != "" {
		d.Fix = e.Fix
	} else if e.suggest != nil {
		d.Fix = diag.DidYouMean(e.typo, e.suggest())
	}
	return d
}

func (ev *Evaluator) isUserFile(name string) bool {
	return name != "" && (ev.config.IsLibrary == nil || !ev.config.IsLibrary(name))
}

func (ev *Evaluator) isUserFrame(f frame) bool {
	return ev.isUserFile(ev.Range(f.pos).File)
}

// shortTrace keeps the innermost steps that are in the user's files, one for each line, and the
// notes that the code itself added.
func (ev *Evaluator) shortTrace(frames []frame, shown diag.Range) []diag.Note {
	var notes []diag.Note
	lines := map[diag.Range]bool{{File: shown.File, Line: shown.Line}: true}
	for _, f := range frames {
		note := diag.Note{Text: f.note()}
		if ev.isUserFrame(f) {
			note.Range = ev.Range(f.pos)
		}
		line := diag.Range{File: note.Range.File, Line: note.Range.Line}
		if f.kind != contextFrame && (note.Range.IsZero() || lines[line]) {
			continue
		}
		if len(notes) == shortTraceLength {
			return append(notes, diag.Note{Text: "the trace goes on; -show-trace prints all of it"})
		}
		lines[line] = true
		notes = append(notes, note)
	}
	return notes
}

// fullTrace lists every step once, and counts those that a recursion repeats.
func (ev *Evaluator) fullTrace(frames []frame) []diag.Note {
	counts := map[frame]int{}
	for _, f := range frames {
		counts[f]++
	}
	var notes []diag.Note
	for _, f := range frames {
		text := f.note()
		switch count := counts[f]; {
		case count == 0:
			continue
		case count > 1:
			text += fmt.Sprintf(" (%d times)", count)
		}
		counts[f] = 0
		notes = append(notes, diag.Note{Text: text, Range: ev.Range(f.pos)})
	}
	return notes
}

// isFromHost reports whether Go code, not Nix's rules, is the origin of err.
func isFromHost(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return !ok || e.Kind == HostError
}
