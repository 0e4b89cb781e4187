package forecast

import (
	"encoding/json"
	"slices"
	"strings"

	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// A template has a value as Nix gives it, and a plan has it as the provider took it: converted to the
// argument's type, with defaults filled in, and perhaps still unknown. Only what was shown is compared.

// misfit names the first argument of a planned object that is not as a template shows it, or gives "".
// What an update leaves as it was does not count, since ignore_changes may keep it so.
func (t Template) misfit(before, after cty.Value) string {
	before, _ = before.UnmarkDeep()
	after, _ = after.UnmarkDeep()
	if t.Source != nil || t.Arguments.Kind != Set || !after.Type().IsObjectType() {
		return ""
	}
	for _, part := range t.Arguments.Parts {
		name := part.Name[0]
		if len(part.Name) > 1 || !after.Type().HasAttribute(name) { // such as for_each, or dynamic
			continue
		}
		planned := after.GetAttr(name)
		unchanged := before.Type().IsObjectType() && before.Type().HasAttribute(name) && before.GetAttr(name).RawEquals(planned)
		// An argument that is null is not set, and gets the provider's default.
		if !unchanged && !part.Value.MayBeNull && !part.Value.fits(planned) {
			return name
		}
	}
	return ""
}

func (v Value) fits(planned cty.Value) bool {
	switch ty := planned.Type(); {
	case v.Kind == Late || v.Kind == Secret || !planned.IsKnown():
		return true
	case planned.IsNull():
		return v.MayBeNull || v.mayBeEmpty()
	case v.Kind == Known:
		return sameConstant(v.Constant(), planned)
	case v.Kind == Text:
		text, ok := textOf(planned)
		return ok && (v.Pieces.Matches(text) || v.Pieces.Matches(asNixWritesJSON(text)))
	case v.Kind == List && ty.IsTupleType():
		return v.fitsElements(planned.AsValueSlice())
	case v.Kind == Set && ty.IsObjectType():
		return v.fitsMembers(planned.AsValueMap())
	// One nested block may be written as a set or as a list, whichever the provider has.
	case v.Kind == Set && ty.IsTupleType():
		return slices.ContainsFunc(planned.AsValueSlice(), v.fits)
	case v.Kind == List && ty.IsObjectType():
		return v.fitsElements([]cty.Value{planned})
	}
	return false
}

// mayBeEmpty reports whether the value may be one that older providers do not tell from null.
func (v Value) mayBeEmpty() bool {
	switch v.Kind {
	case Known:
		return slices.Contains([]string{"null", `""`, "0", "false"}, string(v.Value))
	case Text:
		return v.Pieces.Matches("")
	}
	return !slices.ContainsFunc(v.Parts, func(p Part) bool { return p.Count == graph.Once && !p.Value.mayBeEmpty() })
}

func sameConstant(shown, planned cty.Value) bool {
	if shown.IsNull() {
		return true
	} else if converted, err := convert.Convert(shown, planned.Type()); err == nil && converted.RawEquals(planned) {
		return true
	}
	return shown.Type() == cty.String && planned.Type() == cty.String && asNixWritesJSON(shown.AsString()) == asNixWritesJSON(planned.AsString())
}

// asNixWritesJSON undoes the layout that a provider gives a JSON document, such as a policy. Other text stays as it is.
func asNixWritesJSON(text string) string {
	var document any
	var written strings.Builder
	decoder, encoder := json.NewDecoder(strings.NewReader(text)), json.NewEncoder(&written)
	decoder.UseNumber()
	encoder.SetEscapeHTML(false)
	if !json.Valid([]byte(text)) || !strings.ContainsAny(text, "{[") || decoder.Decode(&document) != nil || encoder.Encode(document) != nil {
		return text
	}
	return strings.TrimSuffix(written.String(), "\n")
}

// fitsElements ignores their order, which a plan does not keep where the argument is a set.
func (v Value) fitsElements(planned []cty.Value) bool {
	isMissing := func(p Part) bool {
		return p.Count == graph.Once && !slices.ContainsFunc(planned, p.Value.fits) && !p.Value.MayBeNull && string(p.Value.Value) != "null"
	}
	isStrange := func(element cty.Value) bool {
		return !slices.ContainsFunc(v.Parts, func(p Part) bool { return p.Value.fits(element) })
	}
	return !slices.ContainsFunc(v.Parts, isMissing) && !slices.ContainsFunc(planned, isStrange)
}

func (v Value) fitsMembers(planned map[string]cty.Value) bool {
	return !slices.ContainsFunc(v.Parts, func(p Part) bool {
		if len(p.Name) > 1 || p.Count != graph.Once || p.Value.MayBeNull || p.Name[0] == graph.DynamicBlock {
			return false
		}
		member, present := planned[p.Name[0]]
		if !present {
			member = cty.NullVal(cty.DynamicPseudoType)
		}
		return !p.Value.fits(member)
	})
}
