package eval

import (
	"slices"
	"strings"

	"firn/internal/nix/syntax"
)

// A sketch is what is certain about an unknown without its value: every outermost form that it may
// turn out to have, or the error that it must end in.
//
// A leaf's sketch is its type. Stuck code is sketched piece by piece (sketch_code.go), and each piece
// is first evaluated for real, so only what touches an unknown is approximated. The members of a form
// are ordinary lazy values. Where there is no real value for one, such as the element of a late list,
// a stand-in takes its place: an unknown that has only a sketch. Functions are applied to stand-ins
// by the ordinary evaluator, and what gets stuck on them is sketched in turn.
//
// Two rules keep this sound. A sketch may list forms that never occur, but never leaves one out; when
// in doubt, or out of time, it is "anything". And it fails only if every form of its operands fails.
// A sketch never decides a value: evaluation does not look at it.

// Sketch is what is certain about a value.
type Sketch struct {
	forms   []Form
	failure *Error
	doubts  []Doubt
	tested  Test       // which may rule out a branch that looks wrong
	origin  LeafSource // for messages, if it is a leaf or a part of one
	deep    *Sketch    // see SketchDeep
}

// Kinds is a set of Nix's types.
type Kinds uint16

// The kinds.
const (
	NullKind Kinds = 1 << iota
	BoolKind
	IntKind
	FloatKind
	StringKind
	PathKind
	ListKind
	SetKind
	FunctionKind

	NumberKinds = IntKind | FloatKind
	AllKinds    = FunctionKind<<1 - 1

	callableKinds = FunctionKind | SetKind
	textKinds     = StringKind | PathKind | SetKind // those that "${…}" may take
)

// Form is one outermost form that a value may have.
type Form struct {
	Kind Kinds // exactly one
	// Known is the value, if its outermost form is known. The other fields are then unset.
	Known Value
	// Pieces are the known pieces of a string, with late text between each two.
	Pieces Pieces
	// Members are those that a set certainly has, or nil.
	Members *Attrs
	// Parts are the elements of a list, in order, or the further members of a set.
	Parts []Part
	// record, if it is set, has all that a known name can select from a set.
	record *Attrs
}

// Part stands for some elements of a list or members of a set.
type Part struct {
	Name  Value // of a member; it may be unknown
	Value Value
	Pos   syntax.Pos
	Count Count
}

// Count is how many there are of something.
type Count uint8

// The counts. Each allows all that the one before it does.
const (
	One Count = iota
	Optional
	Many // any number, none included
)

// Doubt is a mistake that only some values of the leaves lead to.
type Doubt struct {
	Err *Error
	// ForEachElement says that any element of a late collection leads to it, so that only an empty one is safe.
	ForEachElement bool
}

// Sketch gives what is certain about v, whatever its leaves are.
func (ev *Evaluator) Sketch(v Value) (s *Sketch) {
	ev.Sketching(nil, func() { s = ev.sketch(v) })
	return s
}

// Forms lists the forms that the value may have. There are none if it must fail.
func (s *Sketch) Forms() []Form { return s.forms }

// Failure is the error that evaluating the value must end in, unless another comes first, or nil.
func (s *Sketch) Failure() *Error { return s.failure }

// Doubts are the mistakes in some of the branches that lead to the value's outermost form.
func (s *Sketch) Doubts() []Doubt { return s.doubts }

// Tested is the test that chooses among the forms.
func (s *Sketch) Tested() Test { return s.tested }

// IsFromLeaf reports whether the value is a leaf or a part of one, so that its forms are a type's.
func (s *Sketch) IsFromLeaf() bool { return s.origin != nil }

// Kinds are those that the value may have.
func (s *Sketch) Kinds() Kinds { return kindsOf(s.forms) }

// MayBeAnyData reports whether the value may have every kind that the host's values have.
func (s *Sketch) MayBeAnyData() bool { return s.Kinds()&AnyType.Kinds() == AnyType.Kinds() }

// Known is the one outermost form that the value has unless it fails, or nil.
func (s *Sketch) Known() Value {
	if len(s.forms) == 1 {
		return s.forms[0].Known
	}
	return nil
}

func kindsOf(forms []Form) (kinds Kinds) {
	for _, f := range forms {
		kinds |= f.Kind
	}
	return kinds
}

// Only gives the forms of some kinds.
func Only(forms []Form, kinds Kinds) []Form {
	all := kindsOf(forms)
	if all&^kinds == 0 {
		return forms
	} else if &forms[0] == &FormsOf(all)[0] {
		return FormsOf(all & kinds)
	}
	return slices.DeleteFunc(slices.Clone(forms), func(f Form) bool { return f.Kind&kinds == 0 })
}

// KnownForm is the form of a value that is evaluated and no unknown.
func KnownForm(v Value) Form {
	kind := FunctionKind
	switch v.(type) {
	case Null:
		kind = NullKind
	case Bool:
		kind = BoolKind
	case Int:
		kind = IntKind
	case Float:
		kind = FloatKind
	case *String:
		kind = StringKind
	case *Path:
		kind = PathKind
	case *List:
		kind = ListKind
	case *Attrs, *Namespace:
		kind = SetKind
	}
	return Form{Kind: kind, Known: v}
}

// FormsOf gives the most general form of each kind. The caller must not change them.
func FormsOf(kinds Kinds) []Form { return generalForms[kinds] }

var generalForms [AllKinds + 1][]Form

func makeForms(kinds Kinds) (forms []Form) {
	for kind := NullKind; kind <= FunctionKind; kind <<= 1 {
		f := Form{Kind: kind}
		switch kind & kinds {
		case 0:
			continue
		case NullKind:
			f.Known = Null{}
		case StringKind:
			f.Pieces = anyText
		case ListKind:
			f.Parts = anyElements
		case SetKind:
			f.Parts = anyMembers
		}
		forms = append(forms, f)
	}
	return slices.Clip(forms)
}

// These are shared by all evaluators, which is safe since their sketches are there from the start.
var (
	anySketch   = new(Sketch)
	anyText     = Pieces{"", ""}
	anyValue    = sketched(anySketch)
	anyString   = sketched(&Sketch{forms: []Form{{Kind: StringKind, Pieces: anyText}}})
	anyInt      = sketched(&Sketch{forms: []Form{{Kind: IntKind}}})
	anyElements = []Part{{Value: anyValue, Count: Many}}
	anyMembers  = []Part{{Name: anyString, Value: anyValue, Count: Many}}
)

func init() {
	for kinds := range generalForms {
		generalForms[kinds] = makeForms(Kinds(kinds))
	}
	anySketch.forms = FormsOf(AllKinds)
}

// Anything is a stand-in of which nothing is known.
func Anything() Value { return anyValue }

// standIn is an unknown that sketching made up. It never has a value.
type standIn struct {
	from []Value // what the real value comes from, for the look-ahead
	// isChoice says that the real value is one of those.
	isChoice bool
	draw     func(*Draft)
}

func sketched(s *Sketch) *Unknown { return &Unknown{standIn: new(standIn), sketch: s} }

// StandIn makes an unknown that has only a sketch, which draw gives when it is first needed. The real
// value would be computed from the values in from.
func StandIn(from []Value, draw func(*Draft)) Value {
	return &Unknown{standIn: &standIn{from: from, draw: draw}}
}

// IsMadeUp reports whether u is a stand-in, or is stuck on one.
func (u *Unknown) IsMadeUp() bool { return u.leaf == nil }

// OneOf is a value that has one of some forms.
func OneOf(forms ...Form) Value {
	if len(forms) == 1 && forms[0].Known != nil {
		return forms[0].Known
	}
	u := sketched(&Sketch{forms: forms})
	for _, f := range forms {
		if f.Known != nil {
			u.standIn.from = append(u.standIn.from, f.Known)
		} else if f.Members != nil {
			u.standIn.from = append(u.standIn.from, f.Members)
		}
		u.standIn.from = append(u.standIn.from, valuesOf(f.Parts)...)
	}
	return u
}

// maxAlternatives is how many values are evaluated to sketch one that may be any of them.
const maxAlternatives = 256

// Either is a value that is one of several, of which there is at least one.
func Either(values ...Value) Value {
	if len(values) > maxAlternatives {
		return &Unknown{standIn: &standIn{from: values, isChoice: true}, sketch: anySketch}
	}
	var distinct []Value
	for _, v := range values {
		if v = settled(v); !slices.Contains(distinct, v) {
			distinct = append(distinct, v)
		}
	}
	if len(distinct) == 1 {
		return distinct[0]
	}
	return &Unknown{standIn: &standIn{from: distinct, isChoice: true, draw: func(d *Draft) {
		for _, v := range distinct {
			d.Branch(d.Of(v))
		}
	}}}
}

func valuesOf(parts []Part) []Value {
	values := make([]Value, len(parts))
	for i, part := range parts {
		values[i] = part.Value
	}
	return values
}

// String names the kinds for a message: "a string or null".
func (kinds Kinds) String() string {
	if kinds == AllKinds {
		return "any value"
	}
	var names []string
	for _, named := range []struct {
		kinds Kinds
		name  string
	}{
		{BoolKind, "a Boolean"}, {NumberKinds, "a number"}, {IntKind, "an integer"}, {FloatKind, "a float"}, {StringKind, "a string"},
		{PathKind, "a path"}, {ListKind, "a list"}, {SetKind, "a set"}, {FunctionKind, "a function"}, {NullKind, "null"},
	} {
		if kinds&named.kinds == named.kinds {
			names, kinds = append(names, named.name), kinds&^named.kinds
		}
	}
	return strings.Join(names, " or ")
}
