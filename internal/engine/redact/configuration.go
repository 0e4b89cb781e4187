package redact

import (
	"slices"
	"strings"
)

// The configuration section has no masks, yet it shows every constant. A constant is hidden if it
// was hidden elsewhere, or if it stands in a place that is made for secrets.

// publicProviderArguments are those that cost and policy tools read. Any other may be a credential.
var publicProviderArguments = []string{"region", "zone", "location", "project", "default_tags", "default_labels"}

func isSecretVariable(declaration map[string]any) bool {
	return declaration["sensitive"] == true || declaration["ephemeral"] == true
}

func (r *redactor) configuration(configuration map[string]any) {
	for name := range at(configuration, "provider_config") {
		for argument, expression := range at(configuration, "provider_config", name, "expressions") {
			r.constants(expression, !slices.Contains(publicProviderArguments, argument))
		}
	}
	r.module(at(configuration, "root_module"))
}

func (r *redactor) module(module map[string]any) {
	for name := range at(module, "variables") {
		if variable := at(module, "variables", name); variable["default"] != nil {
			variable["default"] = r.hide(variable["default"], isSecretVariable(variable))
		}
	}
	for name := range at(module, "outputs") {
		output := at(module, "outputs", name)
		r.constants(output["expression"], output["sensitive"] == true)
	}
	r.constants(module["resources"], false)
	for name := range at(module, "module_calls") {
		call := at(module, "module_calls", name)
		for argument, expression := range at(call, "expressions") {
			r.constants(expression, isSecretVariable(at(call, "module", "variables", argument)))
		}
		r.module(at(call, "module"))
	}
}

// constants hides the constants in a tree of expressions: all of them if secret is set.
func (r *redactor) constants(tree any, secret bool) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			r.constants(item, secret)
		}
	case map[string]any:
		constant, ok := tree["constant_value"]
		if !ok {
			for name, member := range tree {
				r.constants(member, secret || strings.HasSuffix(name, "_wo")) // write-only, so in no other section
			}
			return
		}
		eachString(constant, func(text string) { secret = secret || text != "" && r.hidden[text] })
		tree["constant_value"] = r.scrub(r.hide(constant, secret))
	}
}
