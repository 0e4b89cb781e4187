package forecast

import (
	"reflect"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/pieces"
)

// Template is a block that a later round may declare, or an instance of one.
type Template struct {
	// Address is as the user would write it, with * for what is late.
	Address string `json:"address"`
	// Kind, Type and Name are the engine's. An empty Kind or Type stands for any.
	Kind addr.Kind   `json:"kind"`
	Type string      `json:"type,omitempty"`
	Name pieces.Text `json:"name"`
	// Key is nil for a block that has no instances. AnyKey says that it is not known whether it has.
	Key    pieces.Text `json:"key,omitempty"`
	AnyKey bool        `json:"any_key,omitempty"`
	Count  graph.Times `json:"count"`

	Arguments Value `json:"arguments"`
	// Source is set if the objects cannot be sketched. They are then whatever this source declares.
	Source *Source `json:"source,omitempty"`
}

// Source is a file, or the folder of an engine module.
type Source struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Hash string `json:"hash"`
}

// Sketched is the forecast of one of the graph's templates.
func Sketched(t graph.Template) Template {
	anyKey := slices.ContainsFunc(t.Arguments.Parts, func(p graph.SketchPart) bool { return p.Name.Matches("for_each") || p.Name.Matches("count") })
	return Template{Address: t.Display, Kind: t.Kind, Type: t.Type, Name: t.Name, Key: t.Key, AnyKey: anyKey, Count: t.Times, Arguments: valueOf(t.Arguments)}
}

// Unsketched is the forecast of blocks of which only the addresses and the source are known.
func Unsketched(p addr.Pattern, source Source) Template {
	t := Template{Address: p.String(), Kind: p.Kind, Type: p.Type, Name: pieces.Text{p.Name}, AnyKey: true, Count: graph.AnyNumber, Arguments: Value{Kind: Late}, Source: &source}
	if !p.Exact {
		t.Name = append(t.Name, "")
	}
	return t
}

// Append adds a template to a list. One with a late address that is like the last makes that stand for any number.
func Append(list []Template, t Template) []Template {
	if last := len(list) - 1; last >= 0 && !t.IsExact() {
		twin := t
		if twin.Count = list[last].Count; reflect.DeepEqual(twin, list[last]) {
			list[last].Count = graph.AnyNumber
			return list
		}
	}
	return append(list, t)
}

// IsExact reports whether the template has one address.
func (t Template) IsExact() bool { return len(t.Name) == 1 && len(t.Key) <= 1 && !t.AnyKey }

// Declares reports whether the object or the output at an address may be the template's.
func (t Template) Declares(address string) bool {
	b := addr.BlockOf(address)
	if t.Kind != "" && t.Kind != b.Kind || t.Type != "" && t.Type != b.Type || !t.Name.Matches(b.Name) {
		return false
	} else if t.AnyKey || b.Kind == addr.Output {
		return true
	}
	parsed, err := addr.Parse(address)
	step := parsed.Step
	if len(parsed.Modules) > 0 {
		step = parsed.Modules[0]
	}
	key, hasKey := textOf(step.Key)
	return err == nil && hasKey == (t.Key != nil) && (!hasKey || t.Key.Matches(key))
}
