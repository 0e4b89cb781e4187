package engine

import (
	"encoding/json"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
)

// Detail is what a plan does to one managed object, with its values.
type Detail struct {
	Address, Type, Name string
	// Action is create, update, replace, delete, forget or noop.
	Action string
	// Before and After are null where there is no object. After may be partly unknown. Their sensitive
	// parts have the mark Sensitive.
	Before, After cty.Value
	Importing     bool
}

type mark uint8

// Sensitive marks the parts of a Detail's values that must not be shown.
const Sensitive mark = 0

// DetailsOf lists the managed objects of a plan, also those that stay as they are.
func DetailsOf(plan *PlanFile) (details []Detail) {
	for _, c := range plan.ResourceChanges {
		if c.Mode != tfjson.ManagedResourceMode {
			continue
		}
		change := c.Change
		details = append(details, Detail{
			Address: c.Address, Type: c.Type, Name: c.Name, Action: actionOf(change.Actions), Importing: change.Importing != nil,
			Before: plannedValue(change.Before, nil, change.BeforeSensitive), After: plannedValue(change.After, change.AfterUnknown, change.AfterSensitive),
		})
	}
	return details
}

func actionOf(actions tfjson.Actions) string {
	switch {
	case actions.NoOp():
		return "noop"
	case len(actions) > 1:
		return "replace"
	}
	return string(actions[0])
}

// plannedValue joins a decoded JSON value with the two trees of the same form that flag its unknown
// and its sensitive parts.
func plannedValue(value, unknown, sensitive any) cty.Value {
	if sensitive == true {
		return plannedValue(value, unknown, nil).Mark(Sensitive)
	} else if unknown == true {
		return cty.DynamicVal
	}
	switch value := value.(type) {
	case string:
		return cty.StringVal(value)
	case bool:
		return cty.BoolVal(value)
	case json.Number:
		return cty.MustParseNumberVal(value.String())
	case []any:
		items := make([]cty.Value, len(value))
		for i, item := range value {
			items[i] = plannedValue(item, flagAt(unknown, i), flagAt(sensitive, i))
		}
		return cty.TupleVal(items)
	case map[string]any:
		unknowns, _ := unknown.(map[string]any)
		sensitives, _ := sensitive.(map[string]any)
		members := make(map[string]cty.Value, len(value))
		for _, names := range []map[string]any{value, unknowns} { // an unknown member is absent from the value
			for name := range names {
				if _, done := members[name]; !done {
					members[name] = plannedValue(value[name], unknowns[name], sensitives[name])
				}
			}
		}
		return cty.ObjectVal(members)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

func flagAt(flags any, i int) any {
	if list, _ := flags.([]any); i < len(list) {
		return list[i]
	}
	return nil
}
