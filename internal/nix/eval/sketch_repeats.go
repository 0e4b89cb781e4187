package eval

import "golang.org/x/text/unicode/norm"

// A leaf that has no type of its own may repeat a value of the program. It then has that value's type.
//
// Only the type passes, as if a schema gave it: no text, no length of a list, and no list of names. So
// no piece of a secret is shown, and what is made from the leaf also stands for what it held before.

// repeat sketches what the host gives back for v. origin names the result in messages.
func (d *Draft) repeat(v Value, origin LeafSource) {
	d.origin = origin
	s := d.Of(v)
	if s.MayBeAnyData() || s.Kinds()&(AnyType.Kinds()|PathKind) == 0 {
		d.Add(FormsOf(kindsOfType[AnyType])...)
		return
	}
	part := func(v Value, step string) Value {
		return StandIn(nil, func(d *Draft) { d.repeat(v, partName{origin, step}) })
	}
	each := func(parts []Part) Value {
		if len(parts) == 0 {
			return part(anyValue, "[…]")
		}
		return part(Either(valuesOf(parts)...), "[…]")
	}
	kinds := NullKind
	for _, f := range s.forms {
		switch f.Kind {
		case PathKind:
			kinds |= StringKind
		case FloatKind: // the host has one kind of number
			kinds |= NumberKinds
		case ListKind:
			d.Add(ListForm([]Part{{Value: each(f.Elements()), Count: Many}}))
		case SetKind:
			members, others := d.ev.Contents(f)
			if members.IsStringLike() || len(others) > 0 && mayBeStringLike(d.ev, others) {
				kinds |= StringKind
			}
			if members.IsStringLike() {
				continue
			}
			set := SetForm(emptyAttrs, []Part{{Name: anyString, Value: each(d.ev.AsParts(f)), Count: Many}})
			if len(others) == 0 && d.ev.sketcher.afford(members.Len()/partsForAStep) {
				attrs := make([]Attr, members.Len())
				for i, a := range members.Unordered() {
					attrs[i] = Attr{Name: Intern(norm.NFC.String(a.Name.String())), Value: part(a.Value, "."+a.Name.String())}
				}
				set.record = NewAttrs(attrs)
			}
			d.Add(set)
		default:
			kinds |= f.Kind &^ FunctionKind
		}
	}
	d.Add(FormsOf(kinds)...)
}

func mayBeStringLike(ev *Evaluator, parts []Part) bool {
	return len(ev.partsNamed(parts, Pieces{"outPath"}))+len(ev.partsNamed(parts, Pieces{"__toString"})) > 0
}
