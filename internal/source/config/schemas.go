package config

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/syntax"
)

// Schema is the provider's schema for the block's body. It is nil if the block's kind has none, or
// its provider is not installed.
func (b *Block) Schema() (*schema.Block, error) {
	c := b.Scope.config
	if b.Address.Kind == addr.Provider {
		if source := c.SourceOf(b.Address.Name); c.installed(source) {
			return c.Schemas.Provider(source)
		}
	}
	if !b.Address.Kind.HasType() {
		return nil, nil
	}
	return c.schemaOf(b.Address, cmp.Or(b.Provider, b.Scope.ProviderFor(addr.ImpliedProvider(b.Address.Type))), c.Ev.Range(b.Pos))
}

// SchemaAt is the schema of the resource or data source at an engine address, from Nix or *.tf.
func (c *Config) SchemaAt(address addr.Block) (*schema.Block, error) {
	if b := c.byAddress[address]; b != nil {
		return b.Schema()
	}
	if written := c.written[address]; written != nil && address.Kind.HasType() {
		return c.schemaOf(address, written.Provider, written.Range)
	}
	return nil, nil
}

// SchemaOf is the schema of a block that is not declared, if it belongs to the given provider.
func (c *Config) SchemaOf(address addr.Block, provider string) (*schema.Block, error) {
	if !address.Kind.HasType() {
		return nil, nil
	}
	return c.schemaOf(address, provider, diag.Range{})
}

// SchemaIn is SchemaOf for a block that lies inside another, at pos.
func (c *Config) SchemaIn(address addr.Block, provider string, pos syntax.Pos) (*schema.Block, error) {
	return c.schemaOf(address, provider, c.Ev.Range(pos))
}

func (c *Config) installed(source string) bool {
	ok := c.Schemas != nil && c.Schemas.Has(source)
	c.Uninstalled = c.Uninstalled || !ok
	return ok
}

func (c *Config) schemaOf(address addr.Block, provider string, at diag.Range) (*schema.Block, error) {
	source := c.SourceOf(provider)
	if !c.installed(source) {
		return nil, nil
	}
	kind, _ := schema.KindOf(string(address.Kind))
	found, err := c.Schemas.Type(source, kind, address.Type)
	if found != nil || err != nil {
		return found, err
	}
	problem := diag.Errorf(at, "the provider %s has no %s type %q", source, address.Kind, address.Type)
	problem.Fix = cmp.Or(diag.DidYouMean(address.Type, c.Schemas.Names(source, kind)), "Search its types with firn schema.")
	for _, other := range schema.Kinds {
		if slices.Contains(c.Schemas.Names(source, other), address.Type) {
			problem.Fix = "It has one of that name under " + other.String() + "."
		}
	}
	return nil, problem
}
