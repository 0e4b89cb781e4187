package eval

import (
	"math/bits"
	"slices"

	"firn/internal/nix/syntax"
)

// Draft is a sketch in the making. It fails if something that it needs fails, or if it gets no form.
type Draft struct {
	ev       *Evaluator
	forms    []Form
	failure  *Error
	rejected *Error // the most telling reason for which an alternative gave no form
	doubts   []Doubt
	// branchDoubts are dropped if a test chooses the branch.
	branchDoubts []Doubt
	tested       Test
	origin       LeafSource
}

// maxForms is how many forms a sketch keeps apart, and maxDoubts how many doubts it carries.
const (
	maxForms  = 16
	maxDoubts = 8
)

// draw makes a sketch, unless time has run out.
func (ev *Evaluator) draw(fill func(*Draft)) *Sketch {
	if !ev.sketcher.afford(1) {
		return anySketch
	}
	s := &ev.sketcher
	if s.nesting == len(s.drafts) {
		s.drafts = append(s.drafts, new(Draft))
	}
	d := s.drafts[s.nesting]
	*d = Draft{ev: ev}
	s.nesting++
	fill(d)
	drawn := d.finish()
	s.nesting--
	return drawn
}

// Of is the sketch of another value. It does not affect the draft.
func (d *Draft) Of(v Value) *Sketch { return d.ev.sketch(v) }

// Need records that a value is always evaluated, and gives its forms.
func (d *Draft) Need(s *Sketch) []Form {
	if d.failure == nil {
		d.failure = s.failure
	}
	d.doubts, d.tested = withDoubts(d.doubts, s.doubts...), max(d.tested, s.tested)
	return s.forms
}

// Take makes another value the result.
func (d *Draft) Take(s *Sketch) {
	d.Add(d.Need(s)...)
	d.origin = s.origin
}

// Add records forms that the result may have.
func (d *Draft) Add(forms ...Form) {
	if d.forms == nil {
		d.forms = slices.Clip(forms) // most sketches only pass forms on
	} else {
		d.forms = append(d.forms, forms...)
	}
}

// Branch makes another value one of the possible results.
func (d *Draft) Branch(s *Sketch) {
	d.Add(d.Perhaps(s, Optional)...)
	d.reject(s.failure)
}

// Perhaps records that a value is evaluated so many times, and gives its forms.
func (d *Draft) Perhaps(s *Sketch, count Count) []Form {
	if count == One {
		return d.Need(s)
	}
	for _, doubt := range s.doubts {
		d.branchDoubts = withDoubts(d.branchDoubts, Doubt{doubt.Err, doubt.ForEachElement && count == Many})
	}
	if s.failure != nil && s.failure.raisesDoubt(count) {
		d.branchDoubts = withDoubts(d.branchDoubts, Doubt{s.failure, count == Many})
	}
	// Only a choice among results passes the test on. One in an element decides nothing about the whole.
	if count == Optional {
		d.tested = max(d.tested, s.tested)
	}
	return s.forms
}

// Fail records an error of real evaluation on the path that is always taken. One that may not come
// again, as a stop, makes the result anything.
func (d *Draft) Fail(err error) { d.Take(d.ev.failed(err)) }

// Refuse records that a late value on the path that is always taken has a type that will not do.
func (d *Draft) Refuse(pos syntax.Pos, format string, args ...any) {
	d.Fail(d.ev.Fail(TypeError, pos, format, args...).WithFault(LateMisfit))
}

// reject records that one form of an operand leads to an error.
func (d *Draft) reject(err *Error) {
	if err != nil && (d.rejected == nil || err.Fault() > d.rejected.Fault()) {
		d.rejected = err
	}
}

// attempt adds the result for one form of an operand. That it fails is no doubt: the program may
// well see to it that this form never gets here.
func (d *Draft) attempt(s *Sketch) {
	if d.reject(s.failure); s.failure == nil {
		d.Branch(s)
	}
}

func withDoubts(have []Doubt, more ...Doubt) []Doubt {
	for _, doubt := range more {
		same := func(other Doubt) bool {
			return other.Err.Pos == doubt.Err.Pos && other.Err.Message == doubt.Err.Message
		}
		if len(have) < maxDoubts && !slices.ContainsFunc(have, same) {
			have = append(have, doubt)
		}
	}
	return have
}

func (d *Draft) finish() *Sketch {
	switch {
	case d.failure != nil:
		return &Sketch{failure: d.failure}
	case len(d.forms) == 0 && d.rejected != nil:
		return &Sketch{failure: d.rejected}
	case len(d.forms) == 0:
		d.forms = anySketch.forms
	}
	for _, doubt := range d.branchDoubts {
		if !d.tested.MayRuleOut(doubt.Err.Fault()) || doubt.ForEachElement {
			d.doubts = withDoubts(d.doubts, doubt)
		}
	}
	return &Sketch{forms: d.ev.fewer(d.forms), doubts: d.doubts, tested: d.tested, origin: d.origin}
}

// fewer drops forms that are there twice, and joins those of each kind if there are still too many.
func (ev *Evaluator) fewer(forms []Form) []Form {
	if len(forms) == bits.OnesCount16(uint16(kindsOf(forms))) {
		return forms
	}
	var distinct []Form
	for _, f := range forms {
		if len(distinct) > maxForms || !slices.ContainsFunc(distinct, f.same) {
			distinct = append(distinct, f)
		}
	}
	if len(distinct) <= maxForms {
		return distinct
	}
	var joined []Form
	for kind := NullKind; kind <= FunctionKind; kind <<= 1 {
		if alike := Only(distinct, kind); len(alike) > 0 {
			joined = append(joined, ev.Join(alike))
		}
	}
	return joined
}

func (f Form) same(other Form) bool {
	if a, ok := f.Known.(*String); ok {
		b, ok := other.Known.(*String)
		return ok && *a == *b
	}
	return f.Kind == other.Kind && f.Known == other.Known && f.Members == other.Members && f.record == other.record &&
		slices.Equal(f.Pieces, other.Pieces) && slices.Equal(f.Parts, other.Parts)
}

// Join gives one form that covers several of one kind.
func (ev *Evaluator) Join(forms []Form) Form {
	if len(forms) == 1 {
		return forms[0]
	}
	switch forms[0].Kind {
	case StringKind:
		return Form{Kind: StringKind, Pieces: commonPieces(forms)}
	case ListKind:
		return joinLists(forms)
	case SetKind:
		return ev.joinSets(forms)
	}
	return FormsOf(forms[0].Kind)[0]
}
