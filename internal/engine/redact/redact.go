// Package redact takes the secrets out of the engine's `show -json`, which prints them in clear.
//
// The engine marks secrets with masks: trees in the shape of a value, with true where it is
// sensitive. An object appears in several sections, each with its own mask, and not every mask is
// complete. So all of an object's masks are joined, and the result is applied to every appearance.
package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/secrets"
)

// Placeholder stands for a secret string. Other secrets become null, so that types still fit.
const Placeholder = secrets.Placeholder

// Document is a plan or a state, as encoding/json decodes it. Numbers are json.Number.
type Document = map[string]any

// Parse reads the output of `show -json`, secrets and all.
func Parse(text []byte) (Document, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var document Document
	if err := decoder.Decode(&document); err != nil {
		return nil, fmt.Errorf("cannot read the engine's JSON: %w", err)
	}
	return document, nil
}

// appearance is one copy of an object's attributes: holder[value], with its mask in holder[mask].
type appearance struct {
	holder      map[string]any
	value, mask string
}

// object is all that a document says about one resource instance.
type object struct {
	appearances []appearance
	mask        any
	echoes      bool // it is a terraform_data, which copies its input to its output and drops the mark
}

type redactor struct {
	objects   map[string]*object
	hidden    map[string]bool // every string that was taken out
	variables []string        // the strings in sensitive variables
}

// Secrets removes every secret from the document. variables are the values of the sensitive variables,
// which a plan has itself, but a state has not.
func Secrets(document Document, variables ...cty.Value) {
	r := collect(document)
	for _, value := range variables {
		secrets.EachText(value, func(text string) { r.variables = append(r.variables, text) })
	}
	module := at(document, "configuration", "root_module")
	for name, variable := range at(document, "variables") {
		if variable, ok := variable.(map[string]any); ok && isSecretVariable(at(module, "variables", name)) {
			eachString(variable["value"], func(text string) { r.variables = append(r.variables, text) })
			variable["value"] = r.hide(variable["value"], true)
		}
	}
	for _, o := range r.objects {
		for _, a := range o.appearances {
			if value, ok := a.holder[a.value]; ok {
				a.holder[a.value] = r.scrub(r.hide(value, o.mask))
			}
			for _, shape := range []string{a.mask, "after_unknown"} {
				if value, ok := a.holder[shape]; ok {
					a.holder[shape] = flatten(value, o.mask, shape == a.mask)
				}
			}
			if importing := at(a.holder, "importing"); importing != nil {
				r.scrub(importing)
			}
		}
	}
	r.outputs(document)
	r.configuration(at(document, "configuration"))
}

// Echoes lists the terraform_data objects whose output is an unmarked copy of a secret input.
func Echoes(document Document) []string {
	var addresses []string
	for address, o := range collect(document).objects {
		if mask, _ := o.mask.(map[string]any); o.echoes && anyTrue(mask["input"]) {
			addresses = append(addresses, address)
		}
	}
	slices.Sort(addresses)
	return addresses
}

func valueSections(document Document) []map[string]any {
	return []map[string]any{at(document, "planned_values"), at(document, "prior_state", "values"), at(document, "values")}
}

func collect(document Document) *redactor {
	r := &redactor{objects: map[string]*object{}, hidden: map[string]bool{}}
	for _, section := range valueSections(document) {
		r.collectModule(at(section, "root_module"))
	}
	changes := slices.Concat(items(document["resource_changes"]), items(document["resource_drift"]))
	for _, deferred := range items(document["deferred_changes"]) {
		changes = append(changes, at(deferred, "resource_change"))
	}
	for _, resource := range changes {
		r.add(resource, appearance{at(resource, "change"), "before", "before_sensitive"})
		r.add(resource, appearance{at(resource, "change"), "after", "after_sensitive"})
	}
	for _, o := range r.objects {
		if mask, ok := o.mask.(map[string]any); ok && o.echoes {
			mask["output"] = join(mask["output"], mask["input"])
		}
	}
	return r
}

func (r *redactor) collectModule(module map[string]any) {
	for _, resource := range items(module["resources"]) {
		r.add(resource, appearance{resource, "values", "sensitive_values"})
	}
	for _, child := range items(module["child_modules"]) {
		r.collectModule(child)
	}
}

func (r *redactor) add(resource map[string]any, a appearance) {
	address, _ := resource["address"].(string)
	o := r.objects[address]
	if o == nil {
		o = &object{echoes: resource["type"] == "terraform_data"}
		r.objects[address] = o
	}
	o.appearances, o.mask = append(o.appearances, a), join(o.mask, a.holder[a.mask])
}

func (r *redactor) outputs(document Document) {
	secret := map[string]bool{}
	for name := range at(document, "output_changes") {
		change := at(document, "output_changes", name)
		secret[name] = anyTrue(change["before_sensitive"]) || anyTrue(change["after_sensitive"])
		for _, side := range []string{"before", "after"} {
			if value, ok := change[side]; ok {
				change[side] = r.scrub(r.hide(value, secret[name]))
			}
		}
		if unknown, ok := change["after_unknown"]; ok {
			change["after_unknown"] = flatten(unknown, secret[name], false)
		}
	}
	for _, section := range valueSections(document) {
		for name := range at(section, "outputs") {
			output := at(section, "outputs", name)
			isSecret := secret[name] || output["sensitive"] == true
			if value, ok := output["value"]; ok {
				output["value"] = r.scrub(r.hide(value, isSecret))
			}
			if _, primitive := output["type"].(string); isSecret && !primitive {
				delete(output, "type") // an object's type lists its keys
			}
		}
	}
}

// hide is value without the parts that mask marks.
func (r *redactor) hide(value, mask any) any {
	return overlay(value, mask, func(secret any) any {
		eachString(secret, func(text string) { r.hidden[text] = true })
		if _, isString := secret.(string); isString {
			return Placeholder
		}
		return nil
	})
}

// shortestTraced is the length from which a secret is recognised inside other text. Shorter ones
// would match by chance, and the match itself would give them away.
const shortestTraced = 8

// scrub hides the strings that hold a sensitive variable's text, where a provider lost its mark.
func (r *redactor) scrub(value any) any {
	switch value := value.(type) {
	case string:
		if slices.ContainsFunc(r.variables, func(secret string) bool { return len(secret) >= shortestTraced && strings.Contains(value, secret) }) {
			return Placeholder
		}
	case []any:
		for i := range value {
			value[i] = r.scrub(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = r.scrub(value[key])
		}
	}
	return value
}
