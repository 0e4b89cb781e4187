package eval

import (
	"errors"
	"slices"

	"firn/internal/nix/syntax"
)

// Fault says what an error that sketching meets shows about the program. A later one shows more.
type Fault uint8

// The faults.
const (
	// Unsure may not come again: it is a limit, a cycle, or the host's, which may mean "not yet".
	Unsure Fault = iota
	// Deliberate is a throw, an assertion or a condition.
	Deliberate
	// Misfit is a known value that an operation does not take, such as null or an empty list, and with other data might.
	Misfit
	// WrongType is a known value, other than null, of a type that an operation does not take.
	WrongType
	// Absent is a member or a file that is not there, and with other data might be.
	Absent
	// LateMisfit is a late value whose type an operation does not take.
	LateMisfit
	// Undeclared is a name that the host or a late value's type does not have.
	Undeclared
)

// faulted is an error of Go code that says what it shows.
type faulted struct {
	error
	fault Fault
}

func (f faulted) Unwrap() error { return f.error }

// AsFault marks an error of the host's as one that does not depend on what is unknown, or on when it is asked.
func AsFault(fault Fault, err error) error { return faulted{err, fault} }

// FaultOf says what any error shows.
func FaultOf(err error) Fault {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Fault()
	} else if f, ok := errors.AsType[faulted](err); ok {
		return f.fault
	}
	return Unsure
}

// Fault says what the error shows.
func (e *Error) Fault() Fault {
	if e.fault != Unsure {
		return e.fault
	}
	switch e.Kind {
	case RecursionError, LimitError:
		return Unsure
	case HostError:
		return FaultOf(e.cause)
	case ThrownError, AssertionError, AbortError:
		return Deliberate
	case TypeError:
		return WrongType
	case MissingAttrError, UndefinedError, SyntaxError:
		return Absent
	}
	return Misfit
}

// WithFault says what the error shows, and returns it.
func (e *Error) WithFault(fault Fault) *Error {
	e.fault = fault
	return e
}

// about notes the values whose types an error complains of.
func (e *Error) about(values ...Value) *Error {
	if slices.Contains(values, Value(Null{})) {
		e.fault = Misfit
	}
	return e
}

// IsAboutNull reports whether an error complains of a known null, where another type is needed.
func IsAboutNull(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == TypeError && e.fault == Misfit
}

// IsWorthDoubting reports whether the error deserves a warning in a branch that may not be taken.
// Libraries are full of branches for values that never reach them.
func (e *Error) IsWorthDoubting() bool { return e.Fault() >= WrongType && e.ev.IsUsers(e.Pos) }

// failed is the sketch of an evaluation that gave err.
func (ev *Evaluator) failed(err error) *Sketch {
	e, ok := errors.AsType[*Error](ev.adopt(err, 0))
	if !ok || e.Fault() == Unsure {
		return anySketch
	}
	return &Sketch{failure: e}
}

// called adds a call to the trace of a sketch's failure, which others may share.
func (s *Sketch) called(pos syntax.Pos, name string) *Sketch {
	if s.failure == nil {
		return s
	}
	e := *s.failure
	if e.frames = append(slices.Clip(e.frames), frame{pos: pos, text: name}); e.Pos == 0 {
		e.Pos = pos
	}
	return &Sketch{failure: &e}
}

// misfit is the error for an operand none of whose forms will do. format takes its kinds and its name.
func (ev *Evaluator) misfit(pos syntax.Pos, format string, s *Sketch) *Error {
	if v := s.Known(); v != nil {
		return ev.Fail(TypeError, pos, format+": %s", TypeName(v), Describe(v)).about(v)
	}
	kinds, name := s.Kinds(), "a value that is known after apply"
	if kinds != NullKind {
		kinds &^= NullKind
	}
	if s.origin != nil {
		name = s.origin.String()
	}
	return ev.Fail(TypeError, pos, format+": %s", kinds, name).WithFault(LateMisfit)
}

// expect needs an operand, which must be of some kinds, and gives its forms of those.
func (d *Draft) expect(pos syntax.Pos, s *Sketch, kinds Kinds) []Form {
	forms := Only(d.Need(s), kinds)
	if len(forms) == 0 && d.failure == nil {
		want := kinds.String()
		switch kinds {
		case callableKinds:
			want = FunctionKind.String()
		case textKinds:
			want = StringKind.String()
		}
		d.failure = d.ev.misfit(pos, "expected "+want+" but found %s", s)
	}
	return forms
}
