package eval

import (
	"strconv"
	"strings"

	"firn/internal/pieces"
)

// sketchToJSON keeps the known parts of a document, so that a policy with a late name in it can be read.
func sketchToJSON(d *Draft, c call) {
	d.NeedAll(c.args[0])
	text := d.jsonPieces(c.args[0], 0)
	if len(text) == 1 { // what made it late lies where the sketch does not look
		text = anyText
	}
	d.Add(Form{Kind: StringKind, Pieces: text})
}

func (d *Draft) jsonPieces(v Value, depth int) Pieces {
	s := d.Of(v)
	if len(s.forms) != 1 || s.origin != nil || depth > maxDataNesting || !d.ev.sketcher.afford(1) {
		return anyText
	}
	var items []Pieces
	f, open, end := s.forms[0], "[", "]"
	switch known := f.Known.(type) {
	case Null:
		return Pieces{"null"}
	case Bool:
		return Pieces{strconv.FormatBool(bool(known))}
	case Int:
		return Pieces{strconv.FormatInt(int64(known), 10)}
	case *Namespace:
		return anyText
	}
	switch f.Kind {
	case StringKind:
		return jsonString(f.Text())
	case ListKind:
		for _, part := range f.Elements() {
			if part.Count != One {
				return Pieces{open, end}
			}
			items = append(items, d.jsonPieces(part.Value, depth+1))
		}
	case SetKind:
		members, more := d.ev.Contents(f)
		if len(more) > 0 || members.IsStringLike() {
			return anyText
		}
		open, end = "{", "}"
		for _, a := range members.Sorted() {
			items = append(items, pieces.Concat(jsonString(Pieces{a.Name.String()}), Pieces{":"}, d.jsonPieces(a.Value, depth+1)))
		}
	default:
		return anyText
	}
	all := []Pieces{{open}}
	for i, item := range items {
		if i > 0 {
			all = append(all, Pieces{","})
		}
		all = append(all, item)
	}
	return pieces.Concat(append(all, Pieces{end})...)
}

var jsonEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\t", `\t`)

// jsonString takes a piece with a rarer control character for late.
func jsonString(text Pieces) Pieces {
	escaped := text.Map(jsonEscapes.Replace)
	if strings.ContainsFunc(strings.Join(escaped, ""), func(r rune) bool { return r < ' ' || r == 0x7f }) {
		escaped = anyText
	}
	return pieces.Concat(Pieces{`"`}, escaped, Pieces{`"`})
}
