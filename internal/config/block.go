package config

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/schema"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Repeat says which helper, if any, made a block's instances.
type Repeat uint8

// The ways to repeat a block. The engine's own for_each and count are arguments of a Single block.
const (
	Single Repeat = iota
	ForEach
	Count
)

// Block is a top-level block, or one local.
type Block struct {
	Address addr.Block // the engine's
	Local   addr.Block // as its scope's modules wrote it
	Scope   *Scope
	Pos     syntax.Pos

	Repeat    Repeat
	Instances []*Instance
	// Sample is the body of a repeated block for the engine's each.key or count.index, or of a
	// waiting block as far as it is known. It may be nil.
	Sample *Instance

	// Provider is NAME or NAME.ALIAS, for the kinds that have a type.
	Provider string
	// IsNixCall says that this module block calls a Nix module, and never reaches the engine.
	IsNixCall bool

	// Why lists the late values that decided its shape.
	Why Decision
	// Wait is set if its shape is not known. It then has no instances.
	Wait *Wait

	value eval.Value // what reading it gives
}

// Display is the block's address as the user would write it.
func (b *Block) Display() string { return b.Scope.qualify(b.Local.String()) }

// ReachesEngine reports whether the block is part of the engine's configuration.
func (b *Block) ReachesEngine() bool {
	kind := b.Address.Kind
	return !b.IsNixCall && (b.Scope.Parent == nil || kind != addr.Local && kind != addr.Output && kind != addr.Terraform)
}

// Instance is one body of a block.
type Instance struct {
	Block *Block
	Key   cty.Value // cty.NilVal unless the block is repeated
	Pos   syntax.Pos

	args   map[string][]definition
	local  eval.Value // the value, if the block is a local
	body   *eval.Attrs
	child  *Scope
	loaded bool
}

// Address is the instance's address in the engine.
func (i *Instance) Address() string { return i.Block.Address.String() + addr.Index(i.Key) }

// Display is the instance's address as the user would write it.
func (i *Instance) Display() string { return i.Block.Display() + addr.Index(i.Key) }

// Names lists the arguments that any definition sets, without evaluating them.
func (i *Instance) Names() []string { return slices.Sorted(maps.Keys(i.args)) }

// Arg is one merged argument. Its value may be unknown, or fail when it is forced.
func (i *Instance) Arg(name string) (eval.Attr, bool) {
	if i.body != nil {
		return i.body.Get(name)
	}
	defs := i.args[name]
	if defs == nil {
		return eval.Attr{}, false
	}
	c := i.Block.Scope.config
	v, there := merger{Config: c, name: name, nullable: true}.merge(defs)
	return attr(name, c.winningPos(defs), v), there != absent
}

// Body is all the merged arguments, each with the position of the definition that won.
func (i *Instance) Body() *eval.Attrs {
	if i.body == nil {
		attrs := make([]eval.Attr, 0, len(i.args))
		for _, name := range i.Names() {
			if a, ok := i.Arg(name); ok {
				attrs = append(attrs, a)
			}
		}
		i.body = eval.NewAttrs(attrs)
	}
	return i.body
}

// Definitions lists every place that sets an argument, in the order of merging.
func (i *Instance) Definitions(name string) []syntax.Pos {
	var places []syntax.Pos
	for _, d := range i.args[name] {
		places = append(places, d.pos)
	}
	return places
}

// slot remembers the outcome of loading one address.
type slot struct {
	block   *Block // nil if no definition applies
	sources []*source
	busy    bool
}

// block gives the block that the scope's modules declare at an address, or nil.
func (s *Scope) block(local addr.Block) (*Block, error) {
	c := s.config
	if known := s.blocks[local]; known != nil && known.busy {
		return nil, c.Errorf(known.sources[0].pos, "cycle: the shape of %s depends on that same block", s.qualify(local.String())).
			WithDetail("Whether it exists, and with which instances, must be known before it can be read.").
			WithFix("Decide it from other objects. For instances that read each other, use separate blocks from lib.mapAttrs.")
	} else if known != nil {
		return known.block, nil
	}
	sources, err := s.nodeOf(local.Kind, local.Type).sources(local.Name)
	if err != nil || len(sources) == 0 {
		return nil, err
	}
	if known := s.blocks[local]; known != nil { // loaded while the definitions were being opened
		return s.block(local)
	}
	loading := &slot{sources: sources, busy: true}
	s.blocks[local] = loading
	b, err := s.newBlock(local, sources)
	if err == nil && b != nil {
		err = c.register(b)
	}
	if err != nil {
		delete(s.blocks, local) // it may only have been asked for too early
		return nil, err
	}
	loading.block, loading.busy = b, false
	return b, nil
}

// checkOverlap refuses a definition that adds to a block which had to be read without it.
func (s *Scope) checkOverlap(local addr.Block) error {
	c := s.config
	sources, err := s.nodeOf(local.Kind, local.Type).sources(local.Name)
	if err != nil || len(sources) < 2 {
		return err
	}
	sources = slices.DeleteFunc(sources, func(s *source) bool {
		left, err := c.symbolic().flatten(nil, s.definition, 0)
		return err == nil && len(left) == 0
	})
	for i, this := range sources {
		other := sources[(i+1)%len(sources)]
		if this.late != nil && this.late != other.late || !slices.Contains(s.blocks[local].sources, this) {
			return c.Errorf(this.pos, "%s is declared here, by a definition whose names depend on other objects, and elsewhere too", s.qualify(local.String())).
				WithNote(c.Ev.Range(other.pos), "the other declaration").
				WithFix("Such a definition may only add blocks. Rename one of them, or use lib.mkIf to set arguments on a condition.")
		}
	}
	return nil
}

func (s *Scope) newBlock(local addr.Block, sources []*source) (*Block, error) {
	c := s.config
	b := &Block{Address: s.engineAddress(local), Local: local, Scope: s, Pos: sources[0].pos}
	var own Decision
	for _, source := range sources {
		b.Why = b.Why.With(source.why)
	}
	defs := definitionsOf(sources)
	if local.Kind == addr.Local {
		return c.newLocal(b, defs)
	}
	exists, err := c.instantiate(b, defs, &own)
	if err == nil && exists && len(own.Missing) == 0 {
		err = c.readMeta(b, &own)
	}
	if err != nil {
		return nil, err
	}
	patterns := []addr.Pattern{addr.Only(b.Address)}
	if local.Kind == addr.Module {
		patterns = append(patterns, addr.Pattern{Name: s.Prefix + addr.Step{Name: local.Name}.Prefix()})
	}
	c.NoteShape(b.Display(), b.Pos, own, patterns...)
	b.Why = b.Why.With(own).With(s.why)
	if len(own.Missing) > 0 {
		b.wait()
	} else if !exists {
		return nil, nil
	}
	return b, nil
}

// wait marks the block as waiting for what its Why lacks.
func (b *Block) wait() {
	c := b.Scope.config
	if b.Sample == nil && len(b.Instances) > 0 {
		b.Sample = b.Instances[0]
	}
	b.Instances = nil
	b.Wait = &Wait{Pattern: addr.Only(b.Address), Display: b.Display(), Pos: b.Pos, Decision: b.Why}
	if b.Repeat != Single {
		b.Wait.Display += "[*]"
	}
	if b.Address.Kind == addr.Module && !c.callsEngineModule(b.Sample) {
		inside := *b.Wait
		inside.Pattern = addr.Pattern{Name: b.Scope.Prefix + addr.Step{Name: b.Local.Name}.Prefix()}
		c.Waits = append(c.Waits, &inside)
	}
}

func (c *Config) newLocal(b *Block, defs []definition) (*Block, error) {
	v, there := merger{Config: c, name: b.Local.Name, nullable: true}.merge(defs)
	if there == absent {
		return nil, nil
	}
	b.Pos, b.Why = c.winningPos(defs), b.Why.With(b.Scope.why)
	b.Instances = []*Instance{{Block: b, Pos: b.Pos, local: v, body: attrsOf(attr("value", b.Pos, v))}}
	return b, nil
}

// register checks the block's name and adds it to the configuration.
func (c *Config) register(b *Block) error {
	if b.ReachesEngine() && b.Address.Name != "" {
		if name := b.Address.Name; b.Address.Kind != addr.Provider && !hclsyntax.ValidIdentifier(name) {
			return c.Errorf(b.Pos, "%q cannot be the name of a block", name).
				WithFix("Start with a letter, and use only letters, digits, - and _. The keys of tf.forEach may be any string.")
		}
		if other := c.byAddress[b.Address]; other != nil {
			return c.Errorf(b.Pos, "%s and %s would both be %s in the state", b.Display(), other.Display(), b.Address).
				WithNote(c.Ev.Range(other.Pos), "the other declaration").WithFix("Rename one of them.")
		}
		if other := c.written[b.Address]; other != nil && !other.NoBase {
			return c.Errorf(b.Pos, "%s is declared both in Nix and in a *.tf file", b.Address).
				WithNote(other.Range, "the other declaration").WithFix("Remove one of them.")
		}
		c.byAddress[b.Address] = b
	}
	c.Blocks = append(c.Blocks, b)
	return nil
}

// readMeta reads the meta-arguments that say what sort of block this is.
func (c *Config) readMeta(b *Block, why *Decision) error {
	first := b.Sample
	if len(b.Instances) > 0 {
		first = b.Instances[0]
	}
	if b.Address.Kind == addr.Module {
		b.IsNixCall = !c.callsEngineModule(first)
		return c.decideSources(b, why)
	}
	if !b.Address.Kind.HasType() {
		return nil
	}
	name := addr.ImpliedProvider(b.Address.Type)
	if a, ok := first.argIfAny("provider"); ok {
		v, err := c.Decide(a.Value, why)
		switch v := v.(type) {
		case *eval.String:
			name = v.Text()
		case *eval.Unknown, eval.Null:
		default:
			if err == nil {
				err = c.Errorf(a.Pos, `provider must be a string such as "aws.west", not %s`, eval.TypeName(v))
			}
			if len(b.Instances) > 0 {
				return err
			}
		}
	}
	b.Provider = b.Scope.ProviderFor(name)
	return nil
}

func (i *Instance) argIfAny(name string) (eval.Attr, bool) {
	if i == nil {
		return eval.Attr{}, false
	}
	return i.Arg(name)
}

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
