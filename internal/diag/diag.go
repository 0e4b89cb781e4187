// Package diag holds diagnostics as data: what went wrong, where, and what to do about it.
package diag

import (
	"errors"
	"fmt"
	"strings"
)

// Severity tells an error from a warning.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
)

func (s Severity) String() string {
	if s == Warning {
		return "warning"
	}
	return "error"
}

// Range is a stretch of a file. Lines and columns start at 1, columns count bytes, and the end is
// exclusive. A zero end means that only the start is known; a zero Line, that only the file is.
type Range struct {
	File               string
	Line, Column       int
	EndLine, EndColumn int
}

// IsZero reports whether the range names no place at all.
func (r Range) IsZero() bool { return r.File == "" }

func (r Range) String() string {
	if r.Line == 0 {
		return r.File
	}
	return fmt.Sprintf("%s:%d:%d", r.File, r.Line, r.Column)
}

// Note is a further place that a diagnostic concerns, such as one step of a trace.
type Note struct {
	Text  string
	Range Range
}

// Diagnostic is one message for the user.
type Diagnostic struct {
	Severity Severity
	Summary  string // the cause, in one line
	Detail   string
	Fix      string // what to do, as a sentence
	Address  string // the object concerned, if any
	Range    Range
	Notes    []Note
}

// Errorf makes an error at a place.
func Errorf(at Range, format string, args ...any) *Diagnostic {
	return &Diagnostic{Summary: fmt.Sprintf(format, args...), Range: at}
}

// Warnf makes a warning at a place.
func Warnf(at Range, format string, args ...any) *Diagnostic {
	return &Diagnostic{Severity: Warning, Summary: fmt.Sprintf(format, args...), Range: at}
}

// WithFix sets the advice and returns d.
func (d *Diagnostic) WithFix(format string, args ...any) *Diagnostic {
	d.Fix = fmt.Sprintf(format, args...)
	return d
}

// WithDetail sets the explanation and returns d.
func (d *Diagnostic) WithDetail(format string, args ...any) *Diagnostic {
	d.Detail = fmt.Sprintf(format, args...)
	return d
}

// WithNote adds a further place and returns d.
func (d *Diagnostic) WithNote(at Range, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, Note{Text: fmt.Sprintf(format, args...), Range: at})
	return d
}

func (d *Diagnostic) Error() string {
	text := d.Summary
	if !d.Range.IsZero() {
		text = d.Range.String() + ": " + text
	}
	for _, more := range []string{d.Detail, d.Fix} {
		if more != "" {
			text += "\n" + more
		}
	}
	return text
}

// List is several diagnostics, in the order in which they were found.
type List []*Diagnostic

// HasErrors reports whether any entry is more than a warning.
func (l List) HasErrors() bool {
	for _, d := range l {
		if d.Severity == Error {
			return true
		}
	}
	return false
}

// Err is the list as an error, or nil if it holds only warnings.
func (l List) Err() error {
	if l.HasErrors() {
		return l
	}
	return nil
}

// Unique drops the entries that repeat an earlier one.
func (l List) Unique() List {
	type key struct {
		summary, detail, address string
		at                       Range
	}
	seen := map[key]bool{}
	var unique List
	for _, d := range l {
		if k := (key{d.Summary, d.Detail, d.Address, d.Range}); !seen[k] {
			seen[k] = true
			unique = append(unique, d)
		}
	}
	return unique
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}

// Source is an error that can describe itself as a diagnostic.
type Source interface {
	error
	Diagnostic() *Diagnostic
}

// From gives the diagnostics that an error stands for.
func From(err error) List {
	if err == nil {
		return nil
	}
	if list, ok := errors.AsType[List](err); ok {
		return list
	}
	if source, ok := errors.AsType[Source](err); ok {
		return List{source.Diagnostic()}
	}
	if d, ok := errors.AsType[*Diagnostic](err); ok {
		return List{d}
	}
	return List{{Summary: err.Error()}}
}
