package eval

import "strings"

// TypeOf says in words what is certain about the type of a value: "a list of strings, or null". It is
// "" if that is nothing, or if the value must fail.
func (ev *Evaluator) TypeOf(v Value) (text string) {
	ev.Sketching(nil, func() { text = ev.typeOf(ev.sketch(v)) })
	return text
}

var pluralNames = map[Kinds]string{
	BoolKind: "Booleans", IntKind: "integers", FloatKind: "floats", NumberKinds: "numbers",
	StringKind: "strings", PathKind: "paths", ListKind: "lists", SetKind: "sets",
}

func (ev *Evaluator) typeOf(s *Sketch) string {
	const mostNames = 6
	kinds := s.Kinds()
	if data := AnyType.Kinds(); kinds&data == data {
		return ""
	}
	var parts []Part
	var names []string
	switch main := kinds &^ NullKind; main {
	case ListKind:
		parts = ev.Join(Only(s.forms, main)).Elements()
	case SetKind:
		members, others := ev.Contents(ev.Join(Only(s.forms, main)))
		if parts = others; members.Len() > 0 {
			parts, names = nil, members.Names()
		}
	}
	var inner Kinds
	for _, part := range parts {
		inner |= ev.sketch(part.Value).Kinds() &^ NullKind
	}
	text := (kinds &^ NullKind).String()
	switch {
	case pluralNames[inner] != "":
		text += " of " + pluralNames[inner]
	case len(names) > mostNames:
		text += " with " + strings.Join(names[:mostNames], ", ") + " and more"
	case len(names) > 0:
		text += " with " + strings.Join(names, ", ")
	default:
		return kinds.String()
	}
	if kinds&NullKind != 0 {
		text += ", or null"
	}
	return text
}
