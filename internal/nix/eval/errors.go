package eval

import (
	"errors"
	"fmt"

	"firn/internal/diag"
	"firn/internal/nix/syntax"
)

// ErrorKind is the class of an evaluation error.
type ErrorKind uint8

// The kinds. Only ThrownError and AssertionError can be caught by tryEval.
const (
	GeneralError ErrorKind = iota
	TypeError
	MissingAttrError
	UndefinedError
	SyntaxError
	ThrownError
	AssertionError
	AbortError
	RecursionError // a value that needs itself
	LimitError
	HostError // an error of Go code, passing through
)

func (k ErrorKind) String() string {
	return [...]string{
		GeneralError: "evaluation failed", TypeError: "a value has the wrong type",
		MissingAttrError: "an attribute is missing", UndefinedError: "a variable is undefined",
		SyntaxError: "syntax error", ThrownError: "an error was thrown", AssertionError: "an assertion failed",
		AbortError: "evaluation was aborted", RecursionError: "infinite recursion encountered",
		LimitError: "a limit was exceeded", HostError: "evaluation failed",
	}[k]
}

// Error is a failed evaluation. It gathers its trace while it unwinds.
type Error struct {
	Kind    ErrorKind
	Message string
	Fix     string
	Pos     syntax.Pos

	ev      *Evaluator
	fault   Fault           // if the kind does not tell it
	cause   error           // what Go code or the parser returned
	suggest func() []string // what typo may stand for, listed only if the error is shown
	typo    string
	// lateMessage, if set, gives more of the message, and is asked only if the error is shown.
	lateMessage func() string
	lasting     bool         // see TooLarge
	frames      []frame      // innermost first
	within      []syntax.Pos // see Within
}

// Fail makes an error of a given kind.
func (ev *Evaluator) Fail(kind ErrorKind, pos syntax.Pos, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...), Pos: pos, ev: ev}
}

// Errorf makes an error that tryEval does not catch.
func (ev *Evaluator) Errorf(pos syntax.Pos, format string, args ...any) *Error {
	return ev.Fail(GeneralError, pos, format, args...)
}

// Expected is the error for a forced value of the wrong type; want is like "a set".
func (ev *Evaluator) Expected(pos syntax.Pos, want string, got Value) *Error {
	return ev.Fail(TypeError, pos, "expected %s but found %s: %s", want, TypeName(got), Describe(got)).about(got)
}

// MissingAttr is the error for selecting a name that a set lacks.
func (ev *Evaluator) MissingAttr(pos syntax.Pos, set *Attrs, name string) *Error {
	err := ev.Fail(MissingAttrError, pos, "attribute '%s' missing", name)
	err.typo, err.suggest = name, set.Names
	err.Fix = ev.missingAttrFix(set, name)
	return err
}

func (ev *Evaluator) missingAttrFix(set *Attrs, name string) string {
	if ev.advisor != nil {
		if fix := ev.advisor.Missing(set, name); fix != "" {
			return fix
		}
	}
	if ev.config.MissingAttrFix == nil {
		return ""
	}
	return ev.config.MissingAttrFix(set, name)
}

// WithFix sets the advice and returns e.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.Fix = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Diagnostic().Error() }

func (e *Error) Unwrap() error { return e.cause }

// adopt turns any error but a stop into an *Error that has a position, if pos is one.
func (ev *Evaluator) adopt(err error, pos syntax.Pos) error {
	e, ok := err.(*Error) //nolint:errorlint // a wrapped *Error keeps its wrapper's words
	if !ok {
		if s, isStop := errors.AsType[*stop](err); isStop {
			return s
		}
		e = &Error{Kind: HostError, Message: err.Error(), ev: ev, cause: err}
	}
	if e.Pos == 0 {
		e.Pos = pos
	}
	return e
}

func hasKind(err error, kind ErrorKind) bool {
	for {
		e, ok := errors.AsType[*Error](err)
		if !ok || e.Kind == kind {
			return ok
		}
		err = e.cause
	}
}

// IsCatchable reports whether tryEval catches err.
func IsCatchable(err error) bool {
	e, ok := err.(*Error) //nolint:errorlint // what Go code has wrapped is its own error
	return ok && (e.Kind == ThrownError || e.Kind == AssertionError)
}

// IsInfiniteRecursion reports whether err says that a value needs itself.
func IsInfiniteRecursion(err error) bool { return hasKind(err, RecursionError) }

// Hidden is the detail of an error whose own message may quote a secret.
const Hidden = "The message is hidden because the expression read a sensitive value."

// Redacted describes an error by its position and kind alone.
func Redacted(err error) *diag.Diagnostic {
	d := &diag.Diagnostic{Summary: "this value cannot be computed", Range: diag.From(err)[0].Range, Detail: Hidden}
	if e, ok := errors.AsType[*Error](err); ok {
		d.Summary, d.Range = fmt.Sprint(e.Kind), e.Diagnostic().Range
	}
	return d
}
