package tffiles

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
)

// Enabled is the setting that decides whether a block has its one instance.
const Enabled = "lifecycle.enabled"

// Block is a top-level block, or one local, with its overrides merged in.
type Block struct {
	Kind        string // resource, data, ephemeral, module, output, local, provider, import, check or action
	Address     string // T.N, data.T.N, module.N, local.N, provider.NAME[.ALIAS]...; an import's to
	Type, Name  string
	Repeat      string       // "", "count", "for_each" or Enabled
	Provider    string       // NAME[.ALIAS], explicit or implied
	Providers   []string     // those that a module is given
	Reads       []string     // the addresses that it refers to, variables and depends_on included
	RepeatReads []string     // the traversals in count or for_each, as written
	Triggers    []string     // the entries of replace_triggered_by, as written
	Selects     []addr.Block // the blocks that it takes an attribute from, with no instance key
	Settings    []Setting
	Range       diag.Range
	Layer       bool // it comes from a .tflocals or .tfoverride file, is changed by one, or has NoBase
	NoBase      bool // no *.tf file declares it: it overrides a block from Nix, or is an added local
}

// Setting is an argument or a nested block. A local has one, named "value".
type Setting struct {
	Name     string // lifecycle's arguments are "lifecycle.NAME"; a dynamic block has the name of what it makes
	Text     string // as written
	Range    diag.Range
	Replaced []diag.Range // the settings that it overrides, weakest first
	Reads    []string
	Expr     hcl.Expression // nil for a nested block
	// Overrides says that it stands in an override file.
	Overrides bool

	references    []hcl.Traversal
	triggers      []string // if it is replace_triggered_by
	runsOnDestroy bool     // it is a destroy provisioner
}

func newLocal(src *file, attr *hcl.Attribute) *Block {
	value := argument(src, "value", attr, nil)
	return &Block{Kind: "local", Address: "local." + attr.Name, Name: attr.Name, Range: value.Range, Settings: []Setting{value}}
}

func newBlock(src *file, block *hcl.Block) *Block {
	b := &Block{Kind: block.Type, Address: blockAddress(src, block), Range: src.Range(block.DefRange), Settings: settingsOf(src, block.Body)}
	if len(block.Labels) == 2 {
		b.Type = block.Labels[0]
	}
	if len(block.Labels) > 0 {
		b.Name = block.Labels[len(block.Labels)-1]
	}
	if block.Type == "import" {
		if to := attributes(block.Body)["to"]; to != nil {
			if parts := strings.FieldsFunc(b.Address, func(r rune) bool { return r == '.' || r == '[' }); len(parts) > 1 && parts[0] != "module" {
				b.Type, b.Name = parts[0], parts[1]
			}
		}
		b.Settings = slices.DeleteFunc(b.Settings, func(s Setting) bool { return s.Name == "to" })
	}
	return b
}

func blockAddress(src *file, block *hcl.Block) string {
	labels := strings.Join(block.Labels, ".")
	switch block.Type {
	case "resource":
		return labels
	case "import":
		return addressText(src, attributes(block.Body)["to"])
	case "provider":
		if alias := attributes(block.Body)["alias"]; alias != nil {
			labels += "." + constantString(alias.Expr)
		}
	}
	return block.Type + "." + labels
}

// override merges as the engine does: a setting replaces all earlier ones of its name.
func (b *Block) override(by *Block) {
	for i := range by.Settings {
		for _, old := range b.Settings {
			if s := &by.Settings[i]; old.Name == s.Name {
				s.Replaced = append(slices.Concat(s.Replaced, old.Replaced), old.Range)
			}
		}
	}
	b.Settings = append(slices.DeleteFunc(b.Settings, func(old Setting) bool {
		return slices.ContainsFunc(by.Settings, func(s Setting) bool { return s.Name == old.Name })
	}), by.Settings...)
	if b.Kind == "local" {
		b.Range = by.Range
	}
	b.summarize()
}

// summarize derives the block's fields from its settings.
func (b *Block) summarize() *Block {
	b.Reads, b.Providers, b.Selects = nil, nil, nil
	if b.Type != "" {
		b.Provider, _, _ = strings.Cut(b.Type, "_")
	}
	for _, s := range b.Settings {
		switch {
		case s.Name == "provider" && b.Kind != "module" && s.Expr != nil:
			b.Provider = providerName(s.Expr)
			continue
		case s.Name == "providers" && b.Kind == "module" && s.Expr != nil:
			pairs, _ := hcl.ExprMap(s.Expr)
			for _, pair := range pairs {
				b.Providers = append(b.Providers, providerName(pair.Value))
			}
			continue
		case s.Name == "lifecycle.ignore_changes":
			continue
		case s.Name == "lifecycle.replace_triggered_by":
			b.Triggers = s.triggers
		case s.Name == "count" || s.Name == "for_each" || s.Name == Enabled:
			b.Repeat, b.RepeatReads = s.Name, s.referenceTexts()
		}
		for _, t := range s.references {
			if selected, ok := addr.SelectedFrom(t); ok {
				b.Selects = append(b.Selects, selected)
			}
		}
		b.Reads = append(b.Reads, s.Reads...)
	}
	slices.Sort(b.Reads)
	b.Reads = slices.Compact(b.Reads)
	return b
}

// Setting is the first argument or nested block of that name.
func (b *Block) Setting(name string) (Setting, bool) {
	if i := slices.IndexFunc(b.Settings, func(s Setting) bool { return s.Name == name }); i >= 0 {
		return b.Settings[i], true
	}
	return Setting{}, false
}

func settingsOf(src *file, body hcl.Body) []Setting {
	var settings []Setting
	for _, attr := range inOrder(attributes(body)) {
		if !src.isJSON || attr.Name != "lifecycle" {
			settings = append(settings, argument(src, attr.Name, attr, nil))
		}
	}
	for _, lifecycle := range blocksIn(body, "lifecycle") {
		for _, s := range settingsOf(src, lifecycle.Body) {
			s.Name = "lifecycle." + s.Name
			settings = append(settings, s)
		}
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			if block.Type == "lifecycle" {
				continue
			}
			s := Setting{Name: block.Type, Text: src.Slice(hcl.RangeBetween(block.OpenBraceRange, block.CloseBraceRange)), Range: src.Range(block.DefRange())}
			s.addNested(src, block, nil)
			if when := block.Body.Attributes["when"]; when != nil && block.Type == "provisioner" {
				s.runsOnDestroy = hcl.ExprAsKeyword(when.Expr) == "destroy"
			}
			if block.Type == "dynamic" && len(block.Labels) == 1 {
				s.Name = block.Labels[0]
			}
			settings = append(settings, s)
		}
	}
	return settings
}

// argument reads an attribute. bound are the iterators of the dynamic blocks around it.
func argument(src *file, name string, attr *hcl.Attribute, bound []string) Setting {
	s := Setting{Name: name, Text: src.Slice(attr.Expr.Range()), Range: src.Range(attr.NameRange), Expr: attr.Expr}
	if name == "replace_triggered_by" {
		s.triggers = s.entries(src)
	}
	traversals := attr.Expr.Variables()
	if src.isJSON && (name == "depends_on" || name == "replace_triggered_by") {
		// In JSON these hold bare expressions, not templates.
		items, _ := hcl.ExprList(attr.Expr)
		for _, item := range items {
			if parsed, problems := parseExpression(constantString(item)); !problems.HasErrors() {
				traversals = append(traversals, parsed.Variables()...)
			}
		}
	}
	for _, t := range traversals {
		if names := leadingNames(t); name == "actions" && len(names) == 3 && names[0] == string(addr.Action) && len(bound) == 0 {
			s.Reads = append(s.Reads, strings.Join(names, "."))
		} else if address := addressOf(t); address != "" && !slices.Contains(bound, t.RootName()) {
			s.Reads = append(s.Reads, address)
			s.references = append(s.references, t)
		}
	}
	return s
}

func (s Setting) referenceTexts() (texts []string) {
	for _, t := range s.references {
		texts = append(texts, traversalText(t))
	}
	return texts
}

// addNested adds what a nested block refers to.
func (s *Setting) addNested(src *file, block *hclsyntax.Block, bound []string) {
	if block.Type == "dynamic" && len(block.Labels) == 1 {
		iterator := block.Labels[0]
		if named := block.Body.Attributes["iterator"]; named != nil {
			iterator = hcl.ExprAsKeyword(named.Expr)
		}
		bound = append(slices.Clone(bound), iterator)
	}
	for name, attr := range block.Body.Attributes {
		// The data block inside a check names its provider.
		if name != "provider" || block.Type != "data" {
			inner := argument(src, name, attr.AsHCLAttribute(), bound)
			s.Reads, s.references = append(s.Reads, inner.Reads...), append(s.references, inner.references...)
		}
	}
	for _, inner := range block.Body.Blocks {
		s.addNested(src, inner, bound)
	}
}

// attributes gives a body's arguments and ignores its blocks. JSON does not tell the two apart.
func attributes(body hcl.Body) hcl.Attributes {
	attrs, _ := body.JustAttributes()
	return attrs
}

func inOrder(attrs hcl.Attributes) []*hcl.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hcl.Attribute) int {
		return cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte)
	})
}

// constantString is the value of an expression that is a fixed string, or "".
func constantString(expr hcl.Expression) string {
	v, problems := expr.Value(nil)
	if problems.HasErrors() || v.Type() != cty.String || v.IsNull() || !v.IsKnown() {
		return ""
	}
	return v.AsString()
}
