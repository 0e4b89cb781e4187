package contracts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
)

// file collects the bodies of one contract. Equal bodies are written once, which keeps types such
// as aws_wafv2_web_acl, with thousands of equal nested blocks, small.
//
// The names that it binds start with a capital, so that no argument's name hides them.
type file struct {
	definitions strings.Builder
	names       map[string]string // by the text of the definition
}

func newFile() *file { return &file{names: map[string]string{}} }

// around is an expression with the file's definitions in scope.
func (f *file) around(result string) string { return f.definitions.String() + result }

// define gives the name of a definition, and adds it if it is new.
func (f *file) define(text string) string {
	if f.names[text] == "" {
		f.names[text] = fmt.Sprintf("Body%d", len(f.names))
		fmt.Fprintf(&f.definitions, "let %s = %s in\n", f.names[text], text)
	}
	return f.names[text]
}

// body names a function from an address to the contract of one body. more is a record of further
// fields, or empty.
func (f *file) body(block *schema.Block, more string) string {
	var computed, required, requiredBlocks []string
	for _, m := range block.Members() {
		switch {
		case m.Attribute != nil && m.Attribute.Computed:
			computed = append(computed, m.Name)
		case m.Attribute != nil && m.Required():
			required = append(required, m.Name)
		case m.Required():
			requiredBlocks = append(requiredBlocks, m.Name)
		}
	}
	fields := f.fields(block)
	if more != "" {
		fields = "(" + fields + " & " + more + ")"
	}
	return f.define(fmt.Sprintf("fun At => Lib.Body At { computed = %s, required = %s, required_blocks = %s } %s",
		quoteAll(computed), quoteAll(required), quoteAll(requiredBlocks), fields))
}

func (f *file) fields(block *schema.Block) string {
	var out strings.Builder
	out.WriteString("{\n")
	repeats := false
	for _, m := range block.Members() {
		fmt.Fprintf(&out, "  %s | ", Quote(m.Name))
		address := "(Lib.member At " + Quote(m.Name) + ")"
		if m.Attribute != nil {
			out.WriteString(f.attribute(m.Name, m.Attribute, address))
		} else {
			out.WriteString(f.blocks(block.Blocks[m.Name], address))
		}
		// Lib.Body asks for what is required, since it can point at the user's record.
		out.WriteString(" | optional,\n")
		repeats = repeats || m.Inner != nil
	}
	if _, taken := block.Member("dynamic"); repeats && !taken {
		out.WriteString("  \"dynamic\" | { _ | Dyn } | optional,\n")
	}
	if block.Open {
		out.WriteString("  ..\n")
	}
	return out.String() + "}"
}

func (f *file) attribute(name string, a *schema.Attribute, address string) string {
	if a.ReadOnly() {
		return "Lib.ReadOnly At " + Quote(name)
	}
	contract := valueContract(a.Type)
	switch {
	case len(a.Choices) > 0:
		contract = "Lib.OneOf " + quoteAll(a.Choices)
	case a.Nested != nil && a.Nested.Nesting == schema.NestingSingle:
		contract = fmt.Sprintf("Lib.Object (%s %s)", f.body(a.Nested.Block, ""), address)
	case a.Nested != nil && a.Nested.Nesting == schema.NestingMap:
		contract = fmt.Sprintf("Lib.MapOf (Lib.Object (%s null))", f.body(a.Nested.Block, ""))
	case a.Nested != nil:
		contract = fmt.Sprintf("Lib.ListOf (Lib.Object (%s null))", f.body(a.Nested.Block, ""))
	}
	if a.Required && a.Type != cty.DynamicPseudoType {
		return "Lib.NotNull | " + contract
	}
	return contract
}

func (f *file) blocks(n *schema.NestedBlock, address string) string {
	if n.Variants != nil {
		var variants []string
		for _, label := range n.Labels() {
			variants = append(variants, fmt.Sprintf("%s | %s | optional", Quote(label), f.anyNumber(n.Variants[label])))
		}
		return "Lib.Labelled { " + strings.Join(variants, ", ") + " }"
	}
	nesting, most := "'List", n.MaxItems
	switch n.Nesting {
	case schema.NestingMap:
		return fmt.Sprintf("Lib.Labelled { _ | %s }", f.anyNumber(n.Block))
	case schema.NestingSingle, schema.NestingGroup:
		nesting, most = "'Single", 1
	case schema.NestingSet:
		nesting = "'Set"
	}
	return fmt.Sprintf("Lib.Blocks %s %d %d %s %s", nesting, n.MinItems, most, f.body(n.Block, ""), address)
}

// anyNumber is the contract for one such block or an array of them, which have no address.
func (f *file) anyNumber(block *schema.Block) string {
	return fmt.Sprintf("Lib.Blocks 'Set 0 0 %s null", f.body(block, ""))
}

func valueContract(ty cty.Type) string {
	switch {
	case ty == cty.String:
		return "Lib.Text"
	case ty == cty.Number:
		return "Lib.Numeric"
	case ty == cty.Bool:
		return "Lib.Boolean"
	case ty.IsListType(), ty.IsSetType():
		return "Lib.ListOf (" + valueContract(ty.ElementType()) + ")"
	case ty.IsTupleType():
		return "Lib.ListOf Dyn"
	case ty.IsMapType():
		return "Lib.MapOf (" + valueContract(ty.ElementType()) + ")"
	case ty.IsObjectType():
		// The engine's JSON syntax wants every field of an object, so the missing ones are null.
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
			fields = append(fields, fmt.Sprintf("%s | %s | default = null", Quote(name), valueContract(ty.AttributeType(name))))
		}
		return "Lib.Object { " + strings.Join(fields, ", ") + " }"
	}
	return "Dyn"
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%{", `\%{`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// Quote writes a Nickel string that holds exactly the text.
func Quote(text string) string { return `"` + escapes.Replace(text) + `"` }

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
