package rounds

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// trigger is an entry of the replace_triggered_by of a held object.
type trigger struct {
	// resource is what it names, as the state's dependencies do.
	resource string
	// expr is the entry itself, which is relative to the object's module.
	expr string
	// partial says that the entry may name only a part of expr.
	partial bool
}

// NeedsDetails reports whether Review must be given the plan's values. Reading them takes another run of the engine.
func (a *Attempt) NeedsDetails() bool {
	r := a.newReview()
	return slices.ContainsFunc(r.atStake, func(object engine.Object) bool {
		return r.verdict(object) == noVerdict && slices.ContainsFunc(a.codeOf(object).triggers, func(t trigger) bool { return r.plan.altered[t.resource] })
	})
}

// NeedsGuess reports whether the plan replaces something that a held object may go with, or may set off its
// trigger, and no guess has told whether it would.
func (a *Attempt) NeedsGuess() bool {
	r := a.newReview()
	mayFire := func(t trigger) bool { return t.partial && r.plan.altered[t.resource] }
	return slices.ContainsFunc(r.atStake, func(object engine.Object) bool {
		code := a.codeOf(object)
		return r.fateOf(object, code).unknown || r.verdict(object) == noVerdict && slices.ContainsFunc(code.triggers, mayFire)
	})
}

// fires reports whether a plan sets a trigger off for an object. As in the engine, an update or a
// replacement sets off a trigger that names the instance or its resource. One that names an attribute
// goes off only if that attribute changes, or becomes unknown.
func (t trigger) fires(object engine.Object, details []engine.Detail) bool {
	expr, problems := hclsyntax.ParseExpression([]byte(t.expr), "", hcl.InitialPos)
	if problems.HasErrors() {
		return true
	}
	return slices.ContainsFunc(details, func(d engine.Detail) bool {
		if d.Action != "update" && d.Action != "replace" || addr.WithoutKeys(d.Address) != t.resource || object.Module != "" && !addr.Within(d.Address, object.Module) {
			return false
		}
		before, hadValue := valueWith(expr, object, d, d.Before, false)
		after, hasValue := valueWith(expr, object, d, d.After, true)
		return hadValue != hasValue || hasValue && !before.RawEquals(after)
	})
}

// valueWith evaluates a trigger for an object, where the instance that changes has the given attributes.
// ok is false if the trigger names another instance, or something that this one lacks.
func valueWith(expr hcl.Expression, object engine.Object, d engine.Detail, attributes cty.Value, isAfter bool) (_ cty.Value, ok bool) {
	attributes, _ = attributes.UnmarkDeep()
	members := map[string]cty.Value{"firn--is-after": cty.BoolVal(isAfter)} // so the instance as a whole always differs
	maps.Copy(members, attributes.AsValueMap())
	instances := cty.ObjectVal(members)
	if parsed, _ := addr.Parse(d.Address); parsed.Key != cty.NilVal {
		key, _ := convert.Convert(parsed.Key, cty.String)
		instances = cty.ObjectVal(map[string]cty.Value{key.AsString(): instances})
	}
	names := map[string]cty.Value{d.Type: cty.ObjectVal(map[string]cty.Value{d.Name: instances})}
	if object.Key != cty.NilVal {
		names["each"], names["count"] = cty.ObjectVal(map[string]cty.Value{"key": object.Key}), cty.ObjectVal(map[string]cty.Value{"index": object.Key})
	}
	value, problems := expr.Value(&hcl.EvalContext{Variables: names})
	return value, !problems.HasErrors()
}
