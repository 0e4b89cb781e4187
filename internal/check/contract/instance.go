package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// escapeBlock holds arguments of a provider's that have the name of a meta-argument.
const escapeBlock = "_"

// instance checks one top-level body. provided is its provider's schema, if it has one that is known.
func (c *checker) instance(instance *config.Instance, provided *schema.Block) {
	address, body := c.block.Address, instance.Body()
	at := place{owner: typePath(c.block.Local), pos: instance.Pos, own: provided == nil}
	at.stored = address.Kind == addr.Resource || address.Kind == addr.Data
	block := c.schemaFor(address.Kind, provided)
	body, overridden := c.withoutOverridden(body)
	var given []string
	if escaped, ok := body.Get(escapeBlock); ok && provided != nil {
		body = without(body, escapeBlock)
		c.eachBody(escaped.Value, at, func(set *eval.Attrs, here place) { given = append(given, c.members(set, provided, here)...) })
	}
	given = slices.Concat(given, overridden, c.members(body, block, at))

	switch address.Kind {
	case addr.Output:
		if _, ok := body.Get("value"); ok {
			given = append(given, "value") // here null is a value
		}
	case addr.Provider:
		given = append(given, c.fromEnvironment(block, at, given)...)
	case addr.Check:
		c.dataOfCheck(body, at)
	case addr.Import:
		if !c.partial && !slices.Contains(given, "id") && !slices.Contains(given, "identity") {
			c.errorf(at, `import needs the argument "id"`).advise("Set id to the provider's name for the object.")
		}
	case addr.Module:
		c.moduleArguments(instance, at, overridden)
	case addr.Terraform:
		c.requiredProviders(body, at)
		c.requiredVersion(body, at)
	case addr.Resource:
		c.ignoredChanges(body, provided, at)
		c.connections(body, at)
	}
	c.references(body, at)
	c.providerAlias(body, at)
	c.missing(block, at, given)
}

func (c *checker) schemaFor(kind addr.Kind, provided *schema.Block) *schema.Block {
	switch {
	case provided != nil:
		if c.withMeta[provided] == nil {
			c.withMeta[provided] = schema.WithMeta(kind.Key(), provided)
		}
		return c.withMeta[provided]
	case kind.HasType() || kind == addr.Provider:
		return schema.WithMeta(kind.Key(), &schema.Block{Open: true})
	}
	return schema.Core().Blocks[kind.Key()].Block
}

// isMeta reports whether a name in the top-level body is the engine's and not the provider's.
func (c *checker) isMeta(name string) bool {
	meta := schema.Core().Blocks[c.block.Address.Kind.Key()]
	return meta.Attributes[name] != nil || meta.Blocks[name] != nil
}

// withoutOverridden leaves out what an override file replaces, and lists those names.
func (c *checker) withoutOverridden(body *eval.Attrs) (*eval.Attrs, []string) {
	written := c.cfg.Written(c.block.Address)
	if written == nil || !c.block.ReachesEngine() {
		return body, nil
	}
	var names []string
	for _, setting := range written.Settings {
		if _, ok := body.Get(setting.Name); ok {
			names = append(names, setting.Name)
		}
	}
	return without(body, names...), names
}

func without(set *eval.Attrs, names ...string) *eval.Attrs {
	return eval.NewAttrs(slices.DeleteFunc(set.Sorted(), func(a eval.Attr) bool { return slices.Contains(names, a.Name.String()) }))
}

// fromEnvironment warns of the required arguments that a provider's block lacks, and lists them.
// They are no errors: many providers call an argument required only while its environment variable
// is unset, as it may have been when the schema was cached.
func (c *checker) fromEnvironment(block *schema.Block, at place, given []string) (names []string) {
	for _, name := range block.Names() {
		if attribute := block.Attributes[name]; attribute != nil && attribute.Required && !slices.Contains(given, name) {
			names = append(names, name)
			c.warnf(at, "%s needs the argument %q", at.owner, name).advise("Set it, unless the provider takes it from the environment.")
		}
	}
	return names
}

// eachNested visits the blocks of one name in a body.
func (c *checker) eachNested(body *eval.Attrs, name string, at place, visit func(*eval.Attrs, place)) tally {
	a, ok := body.Get(name)
	if !ok {
		return tally{}
	}
	at.stored = false
	return c.eachBody(a.Value, at.member(a), visit)
}

// dataOfCheck checks the data source that a check block has for itself.
func (c *checker) dataOfCheck(body *eval.Attrs, top place) {
	c.eachNested(body, "data", top, func(types *eval.Attrs, at place) {
		for _, typeName := range types.Names() {
			c.eachNested(types, typeName, at, func(sources *eval.Attrs, at place) {
				for _, name := range sources.Names() {
					c.eachNested(sources, name, at, func(source *eval.Attrs, at place) {
						data := c.block.Scope.DataOfCheck(typeName, name, source)
						if provided, _ := c.cfg.SchemaOf(data.Address, data.Provider); provided != nil {
							c.body(source, c.schemaFor(addr.Data, provided), place{owner: typePath(data.Local), pos: at.pos, depth: at.depth})
						}
					})
				}
			})
		}
	})
}

var providerRequirement = &schema.Block{Attributes: map[string]*schema.Attribute{
	"source":                {Type: cty.String, Optional: true},
	"version":               {Type: cty.String, Optional: true},
	"configuration_aliases": {Type: cty.List(cty.String), Optional: true},
}}

func (c *checker) requiredProviders(body *eval.Attrs, at place) {
	c.eachNested(body, "required_providers", at, func(entries *eval.Attrs, at place) {
		for _, entry := range entries.Sorted() {
			v, _ := c.peek(entry.Value, at)
			if set, ok := v.(*eval.Attrs); ok {
				c.body(set, providerRequirement, at.member(entry))
			}
		}
	})
}

// requiredVersion checks that of a Nix module, whose terraform block the engine never sees.
// It only warns, since the first release applies such a module.
func (c *checker) requiredVersion(body *eval.Attrs, top place) {
	a, stated := body.Get("required_version")
	if !stated || c.block.ReachesEngine() {
		return
	}
	at := top.member(a)
	v, _ := c.peek(a.Value, at)
	text, isText := v.(*eval.String)
	if !isText {
		return
	}
	if allowed, err := c.cfg.Engine.Meets(text.Text()); err != nil {
		c.warnf(at, "%q is not a constraint on versions", text.Text()).advise(`Write one such as ">= 1.8, < 2.0".`)
	} else if !allowed {
		c.warnf(at, "%s requires the version %s, and this is %s %s", c.block.Scope.Path, text.Text(), c.cfg.Engine.Name(), c.cfg.Engine.Version).
			advise("Use an engine of that version, or change the module's required_version.")
	}
}

// ignoredChanges checks that lifecycle.ignore_changes names arguments of the type.
func (c *checker) ignoredChanges(body *eval.Attrs, provided *schema.Block, top place) {
	c.eachNested(body, "lifecycle", top, func(lifecycle *eval.Attrs, at place) {
		a, ok := lifecycle.Get("ignore_changes")
		if !ok || provided == nil {
			return
		}
		at = at.member(a)
		v, _ := c.peek(a.Value, at)
		var items []eval.Value
		if list, ok := v.(*eval.List); ok {
			items = list.Items()
		} else if text, ok := v.(*eval.String); ok && text.Text() != "all" {
			items = append(items, text)
		}
		for _, item := range items {
			item, _ := c.peek(item, at)
			text, ok := item.(*eval.String)
			if !ok {
				continue
			}
			name := strings.TrimSpace(text.Text()[:strings.IndexAny(text.Text()+".", ".[")])
			if _, known := provided.Member(name); !known {
				c.errorf(at, "%s has no argument %q to ignore", top.owner, name).
					advise("%s", cmp.Or(diag.DidYouMean(name, provided.Names()), seeSchema(top.owner)))
			}
		}
	})
}

// connections checks that each provisioner's connection has a host, in its own block or in the resource's.
func (c *checker) connections(body *eval.Attrs, top place) {
	// lacking is the place of a connection without a host; has says that there is or may be a host.
	inspect := func(owner *eval.Attrs, at place) (lacking *place, has bool) {
		count := c.eachNested(owner, "connection", at, func(connection *eval.Attrs, here place) {
			lacking = &here
			if host, ok := connection.Get("host"); ok {
				v, _ := c.peek(host.Value, here)
				has = has || !isNull(v)
			}
		})
		return lacking, has || count.maybe > 0 || count.unbounded
	}
	shared, sharedHasHost := inspect(body, top)
	if sharedHasHost || c.partial {
		return
	}
	c.eachNested(body, "provisioner", top, func(labels *eval.Attrs, at place) {
		for _, label := range labels.Names() {
			c.eachNested(labels, label, at, func(provisioner *eval.Attrs, at place) {
				own, hasHost := inspect(provisioner, at)
				if lacking := cmp.Or(own, shared); lacking != nil && !hasHost {
					c.errorf(*lacking, "%s needs the argument %q", lacking.path(), "host").advise("Set host to the address to connect to.")
				}
			})
		}
	})
}

// typePath is the name under which `firn schema` knows a block.
func typePath(b addr.Block) string {
	switch {
	case b.Kind == addr.Resource:
		return b.Type
	case b.Kind.HasType():
		return string(b.Kind) + "." + b.Type
	case b.Kind == addr.Provider:
		name, _, _ := strings.Cut(b.Name, ".")
		return "provider." + name
	}
	return b.Kind.Key()
}
