package forecast

import (
	"encoding/json"

	"firn/internal/graph"
	"firn/internal/pieces"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Value is what is certain about an argument, or a part of one.
type Value struct {
	Kind Kind `json:"kind"`
	// Value is a known string, number, Boolean or null.
	Value json.RawMessage `json:"value,omitempty"`
	// Pieces are the known pieces of a string, with late text between each two.
	Pieces pieces.Text `json:"pieces,omitempty"`
	// Parts are the elements of a list, or the members of a set.
	Parts     []Part `json:"parts,omitempty"`
	MayBeNull bool   `json:"may_be_null,omitempty"`
}

// Kind says which of a value's fields is set.
type Kind string

// The kinds of value.
const (
	Late   Kind = "late"
	Secret Kind = "secret"
	Known  Kind = "known"
	Text   Kind = "text"
	List   Kind = "list"
	Set    Kind = "set"
)

// Part stands for some elements of a list, or some members of a set.
type Part struct {
	Name  pieces.Text `json:"name,omitempty"`
	Count graph.Times `json:"count"`
	Value Value       `json:"value"`
}

var kinds = map[graph.SketchKind]Kind{graph.LateSketch: Late, graph.KnownSketch: Known, graph.TextSketch: Text, graph.ListSketch: List, graph.SetSketch: Set}

func valueOf(s graph.Sketch) Value {
	if s.Secret {
		return Value{Kind: Secret}
	}
	v := Value{Kind: kinds[s.Kind], Pieces: s.Text, MayBeNull: s.MayBeNull}
	if v.Kind == Known {
		var err error
		if v.Value, err = (ctyjson.SimpleJSONValue{Value: s.Value}).MarshalJSON(); err != nil { // such as infinity
			return Value{Kind: Late}
		}
	}
	for _, part := range s.Parts {
		v.Parts = append(v.Parts, Part{Name: part.Name, Count: part.Times, Value: valueOf(part.Value)})
	}
	return v
}

// Constant is the value of the kind Known.
func (v Value) Constant() cty.Value {
	var known ctyjson.SimpleJSONValue
	if known.UnmarshalJSON(v.Value) != nil {
		return cty.DynamicVal
	}
	return known.Value
}

// textOf is a string, number or Boolean as the engine would convert it to a string.
func textOf(v cty.Value) (_ string, ok bool) {
	if v == cty.NilVal || v.IsNull() || !v.IsKnown() {
		return "", false
	}
	text, err := convert.Convert(v, cty.String)
	if err != nil {
		return "", false
	}
	return text.AsString(), true
}
