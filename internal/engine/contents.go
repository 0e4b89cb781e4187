package engine

import (
	"encoding/json"

	tfjson "github.com/hashicorp/terraform-json"
)

// Contents is what a plan says of every object, and of the code behind it.
type Contents struct {
	Details []Detail
	// Data holds the data sources that the plan has read, by address. Their values are in After.
	Data map[string]Detail
	// Code holds the resources, by their addresses without keys.
	Code map[string]Code
}

// Code is the block of a resource.
type Code struct {
	// Provider is the provider's source.
	Provider string
	// Sets holds the names of its arguments. The engine leaves dynamic blocks out.
	Sets map[string]bool
}

// ContentsOf gives the contents of a plan.
func ContentsOf(plan *PlanFile) *Contents {
	c := &Contents{Details: DetailsOf(plan), Data: map[string]Detail{}, Code: map[string]Code{}}
	if root := plan.PriorState.Values.RootModule; root != nil {
		for _, r := range root.Resources {
			var sensitive any
			if r.Mode == tfjson.DataResourceMode && json.Unmarshal(r.SensitiveValues, &sensitive) == nil {
				values := plannedValue(r.AttributeValues, nil, sensitive)
				c.Data[r.Address] = Detail{Address: r.Address, Type: r.Type, Name: r.Name, Before: values, After: values}
			}
		}
	}
	for _, change := range plan.ResourceChanges { // what is read again during the apply is out of date
		delete(c.Data, change.Address)
	}
	if plan.Config != nil {
		c.addCode(plan.Config, plan.Config.RootModule, "")
	}
	return c
}

func (c *Contents) addCode(config *tfjson.Config, module *tfjson.ConfigModule, prefix string) {
	if module == nil {
		return
	}
	for _, r := range module.Resources {
		if provider := config.ProviderConfigs[r.ProviderConfigKey]; provider != nil {
			code := Code{Provider: provider.FullName, Sets: map[string]bool{}}
			for name := range r.Expressions {
				code.Sets[name] = true
			}
			c.Code[prefix+r.Address] = code
		}
	}
	for name, call := range module.ModuleCalls {
		c.addCode(config, call.Module, prefix+"module."+name+".")
	}
}
