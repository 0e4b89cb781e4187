// Package contracts writes schemas as Nickel contracts.
//
// Nickel parses every file that an import names, used or not, and a large provider has thousands of
// types. So no configuration is given all of them: a project gets those that it uses, and a folder
// has a file for each.
package contracts

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"firn/internal/engine/schema"
)

//go:embed lib.ncl
var library string

// namedKeys are the top-level keys whose blocks have a name that the user picks.
var namedKeys = map[string]bool{"variable": true, "output": true, "module": true, "check": true}

// metaKeys are those whose blocks have a provider's arguments beside the engine's own.
var metaKeys = []string{"resource", "data", "ephemeral", "provider"}

func metaArguments(key string) string {
	f, block := newFile(), schema.Core().Blocks[key].Block
	return "let At = null in\n" + f.around(editable(f.outline(block), f.fields(block)))
}

func providerContract(block *schema.Block, meta string) string {
	f := newFile()
	return f.around(editable(f.oneOrMany(f.outline(block), meta), "Lib.Blocks 'Set 0 0 "+f.body(block, meta)+" null"))
}

// typeContract is the contract for all objects of one type.
func typeContract(kind schema.Kind, name string, block *schema.Block, meta string) string {
	prefix := name
	if kind != schema.Resource {
		prefix = kind.String() + "." + name
	}
	f := newFile()
	return f.around(editable("{ _ | "+f.outline(block)+" & "+meta+" }", "Lib.Type "+Quote(prefix)+" "+f.body(block, meta)))
}

// configuration is the contract of a whole configuration, given those of the metaKeys. tail is as for record.
func configuration(keys map[string]string, tail string) string {
	f := newFile()
	var members []member
	for _, key := range schema.Core().Names() {
		contract, block := keys[key], schema.Core().Blocks[key].Block
		if namedKeys[key] {
			contract = editable("{ _ | "+f.outline(block)+" }", "Lib.Named ("+f.anyNumber(block)+")")
		} else if contract == "" {
			contract = editable(f.oneOrMany(f.outline(block)), f.anyNumber(block))
		}
		members = append(members, member{key, contract})
	}
	return f.around(record(members, tail))
}

// interfaceOf is what a configuration imports as Tf. sources are those of the providers by name, and
// more holds further fields.
func interfaceOf(configuration string, sources map[string]string, more string) string {
	var required strings.Builder
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		fmt.Fprintf(&required, "%s.source | default = %s, ", Quote(name), Quote(sources[name]))
	}
	return `{
  Schema | doc "The contract of a configuration, in the shape of the engine's JSON syntax." = (
` + configuration + `),
  Config = {
    config | Schema | doc "What you write, in the shape of the engine's JSON syntax.",
    renderable_config | doc "What to export as a *.tf.json file." | Lib.AllChecked = config,
    ..
  },
  required_providers | doc "The source of each provider, for terraform.required_providers." = { ` + required.String() + `},
  late | doc "Tf.late inputs (fun known => result) computes on values that are known only after apply." = Lib.late,
  literal | doc "Escapes a string, so that the engine takes no part of it for a template." = Lib.literal,
` + more + "}"
}

// member is a field of a record contract.
type member struct{ name, contract string }

// record is a record contract whose fields are all optional. tail is ".." if it takes others too.
func record(members []member, tail string) string {
	var out strings.Builder
	for _, m := range members {
		fmt.Fprintf(&out, "  %s | %s | optional,\n", Quote(m.name), m.contract)
	}
	return "{\n" + out.String() + tail + "}"
}
