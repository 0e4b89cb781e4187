package eval

import "firn/internal/nix/syntax"

// SketchedSource is a source that knows more about its leaf than a type.
type SketchedSource interface {
	LeafSource
	Sketch(d *Draft, l *Leaf)
}

func (ev *Evaluator) sketchLeaf(l *Leaf) *Sketch {
	if source, ok := l.Source.(SketchedSource); ok {
		return ev.draw(func(d *Draft) { source.Sketch(d, l) })
	}
	if l.Repeats != nil {
		if v := l.Repeats(); v != nil {
			return ev.draw(func(d *Draft) { d.repeat(v, l.Source) })
		}
	}
	if l.Configured != nil {
		return &Sketch{forms: l.Forms(), origin: configuredMap{l}}
	}
	return &Sketch{forms: l.Forms(), origin: l.Source}
}

// configuredMap names a leaf that is Configured.
type configuredMap struct{ *Leaf }

func (m configuredMap) String() string { return m.Source.String() }

// doubtName doubts a name that the program has not given to a map. It is no error, since the host may add names.
func (d *Draft) doubtName(pos syntax.Pos, s *Sketch, step attrName) {
	m, ok := s.origin.(configuredMap)
	if !ok || step.dynamic != nil {
		return
	}
	if v := m.Configured(); v != nil {
		if set, ok := d.Of(v).Known().(*Attrs); ok && set.Find(step.symbol) == nil {
			d.doubts = withDoubts(d.doubts, Doubt{Err: d.ev.MissingAttr(pos, set, step.symbol.String())})
		}
	}
}

// Forms are those that a leaf's type allows.
func (l *Leaf) Forms() []Form {
	forms := FormsOf(kindsOfType[l.Type])
	if l.Shape != nil {
		forms = ShapeForms(l.Shape, l.Source)
	}
	if l.NotNull {
		return Only(forms, AllKinds&^NullKind)
	}
	return forms
}

var kindsOfType = [...]Kinds{
	AnyType:    AllKinds &^ (PathKind | FunctionKind),
	StringType: StringKind | NullKind, NumberType: NumberKinds | NullKind, BoolType: BoolKind | NullKind,
	ListType: ListKind | NullKind, SetType: SetKind | NullKind,
}

// Kinds are those of the values of a type, apart from null.
func (t Type) Kinds() Kinds { return kindsOfType[t] &^ NullKind }

var nounOfType = [...]string{StringType: "a string", NumberType: "a number", BoolType: "a Boolean", ListType: "a list", SetType: "a set"}

// Noun names a type in a message. It is "" for AnyType.
func (t Type) Noun() string { return nounOfType[t] }

// ShapeForms are the forms that the host's values of a shape have. origin names the value in messages.
func ShapeForms(shape Shape, origin LeafSource) []Form {
	// Some providers have types with millions of parts, so each is sketched when it is needed.
	part := func(shape Shape, step string) Value {
		name := partName{origin, step}
		return StandIn(nil, func(d *Draft) { d.forms, d.origin = ShapeForms(shape, name), name })
	}
	null := KnownForm(Null{})
	switch names, fixed := shape.Names(); {
	case shape.Type() == ListType:
		return []Form{ListForm([]Part{{Value: part(shape.Each(), "[…]"), Count: Many}}), null}
	case shape.Type() != SetType:
		return FormsOf(kindsOfType[shape.Type()])
	case fixed:
		attrs := make([]Attr, len(names))
		for i, name := range names {
			attrs[i] = Attr{Name: Intern(name), Value: part(shape.Attr(name), "."+name)}
		}
		return []Form{KnownForm(NewAttrs(attrs)), null}
	}
	return []Form{SetForm(emptyAttrs, []Part{{Name: anyString, Value: part(shape.Each(), "[…]"), Count: Many}}), null}
}

// partName names a part of a leaf.
type partName struct {
	whole LeafSource
	step  string
}

func (n partName) String() string { return n.whole.String() + n.step }
