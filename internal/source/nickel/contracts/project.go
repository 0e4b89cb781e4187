package contracts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"firn/internal/engine/schema"
)

// Project is what the contracts of a project with a main.ncl are made from.
type Project struct {
	Env string
	// Sources are those of the providers, by name.
	Sources map[string]string
	// Types and Providers are the schemas in use, by name.
	Types     map[schema.Kind]map[string]*schema.Block
	Providers map[string]*schema.Block
	// Offered are the names of all types, for an editor to complete.
	Offered map[schema.Kind][]string
}

// Unchecked is the same interface as Checked, with a Schema that takes anything.
func (p *Project) Unchecked() string { return p.file("", "{ .. }", "") }

// Checked is the text of the contracts. It lets the types and providers that it lacks pass, since a
// late set of blocks may bring some. Further keys pass too: firn knows which rules and options there are.
func (p *Project) Checked() string {
	var definitions, reversedInSchema, reversedInConfig strings.Builder
	for _, key := range metaKeys {
		fmt.Fprintf(&definitions, "let Meta_%s = (%s) in\n", key, metaArguments(key))
	}
	var providers []member
	for _, name := range slices.Sorted(maps.Keys(p.Providers)) {
		providers = append(providers, member{name, "(" + providerContract(p.Providers[name], "Meta_provider") + ")"})
	}
	keys := map[string]string{"provider": record(providers, "..")}
	for _, kind := range schema.Kinds {
		var used []member
		for i, name := range slices.Sorted(maps.Keys(p.Types[kind])) {
			contract := fmt.Sprintf("Type_%s_%d", kind, i)
			fmt.Fprintf(&definitions, "let %s = (%s) in\n", contract, typeContract(kind, name, p.Types[kind][name], "Meta_"+kind.String()))
			used = append(used, member{name, contract})
			fmt.Fprintf(&reversedInSchema, "%s.%s = %s.any, ", Quote(name), kind, contract)
			fmt.Fprintf(&reversedInConfig, "%s.%s.config = %s.any, ", Quote(name), kind, contract)
		}
		var offered strings.Builder
		for _, name := range p.Offered[kind] {
			offered.WriteString(Quote(name) + ",\n")
		}
		keys[kind.String()] = editable("{\n"+offered.String()+"}", record(used, ".."))
	}
	// Inside `resource.TYPE.NAME = { … }`, the language server of Nickel 1.18 looks the dotted path up
	// backwards. These outlines have the types where it looks, with and without `config.` in front.
	reversed := fmt.Sprintf("  Schema | default = { _ | { %s} },\n  Config | default = { _ | { %s} },\n", &reversedInSchema, &reversedInConfig)
	return p.file(definitions.String(), configuration(keys, ".."), reversed)
}

func (p *Project) file(definitions, configuration, more string) string {
	more += `  env | doc "The environment that firn runs in." = { name = ` + Quote(p.Env) + " },\n  _settle = Lib.settle,\n  _exported = Lib.exported,\n  _Shared = Lib.Shared,\n"
	return "let Lib = (\n" + library + ") in\n" + definitions + interfaceOf(configuration, p.Sources, more) + "\n"
}
