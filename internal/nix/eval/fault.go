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

// Test is the strongest kind of test that takes part in choosing a branch. A later one rules out more.
type Test uint8

// The tests.
const (
	NoTest Test = iota
	// PresenceTest asks whether a list has an element, or whether a file exists.
	PresenceTest
	// TypeTest asks for a value's type or for a member, or catches errors.
	TypeTest
)

// MayRuleOut reports whether such a test may be there to keep a branch from an error.
func (t Test) MayRuleOut(fault Fault) bool {
	return t == TypeTest || t == PresenceTest && (fault < WrongType || fault == Absent)
}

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

// IsWorthDoubting reports whether the error is a mistake in the user's own files, and so deserves a
// warning in a branch that may not be taken.
func (e *Error) IsWorthDoubting() bool { return e.Fault() >= WrongType && e.ev.IsUsers(e.Pos) }

// raisesDoubt is IsWorthDoubting for code that may lie in a library, and is evaluated so many times.
// Libraries are full of branches for forms that a late value never has. There it takes a known value of
// the wrong type, or a failure for every element.
func (e *Error) raisesDoubt(count Count) bool {
	fault := e.Fault()
	return fault == WrongType || fault == LateMisfit && count == Many || e.IsWorthDoubting()
}

// Mistyped marks the error for a known value whose type the host does not take.
func Mistyped(v Value, err error) error {
	if v == (Null{}) {
		return AsFault(Misfit, err)
	}
	return AsFault(WrongType, err)
}

// failed is the sketch of an evaluation that gave err.
func (ev *Evaluator) failed(err error) *Sketch {
	e, ok := errors.AsType[*Error](ev.adopt(err, 0))
	if !ok || e.Fault() == Unsure {
		return anySketch
	}
	return &Sketch{failure: e}
}

// called adds a call to the traces of a sketch's errors.
func (s *Sketch) called(pos syntax.Pos, name string) *Sketch {
	if s.failure != nil {
		return &Sketch{failure: s.failure.called(pos, name)}
	} else if len(s.doubts) == 0 {
		return s
	}
	with := &Sketch{forms: s.forms, tested: s.tested, origin: s.origin}
	for _, doubt := range s.doubts {
		with.doubts = append(with.doubts, Doubt{doubt.Err.called(pos, name), doubt.ForEachElement})
	}
	return with
}

// called is a copy of the error with one more call, since other sketches may share it.
func (e *Error) called(pos syntax.Pos, name string) *Error {
	with := *e
	if with.frames = append(slices.Clip(e.frames), frame{pos: pos, text: name}); e.Pos == 0 {
		with.Pos = pos
	}
	return &with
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
