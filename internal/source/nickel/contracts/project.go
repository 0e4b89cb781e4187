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
func (p *Project) Unchecked() string { return p.file("{ .. }") }

// Checked is the text of the contracts. It lets the types and providers that it lacks pass, since a
// late set of blocks may bring some.
func (p *Project) Checked() string {
	var definitions strings.Builder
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
		for _, name := range slices.Sorted(maps.Keys(p.Types[kind])) {
			used = append(used, member{name, "(" + typeContract(kind, name, p.Types[kind][name], "Meta_"+kind.String()) + ")"})
		}
		var offered strings.Builder
		for _, name := range p.Offered[kind] {
			offered.WriteString(Quote(name) + ",\n")
		}
		keys[kind.String()] = editable("{\n"+offered.String()+"}", record(used, ".."))
	}
	return p.file(definitions.String() + configuration(keys))
}

func (p *Project) file(configuration string) string {
	more := `  env | doc "The environment that firn runs in." = { name = ` + Quote(p.Env) + " },\n  _settle = Lib.settle,\n"
	return "let Lib = (\n" + library + ") in\n" + interfaceOf(configuration, p.Sources, more) + "\n"
}
