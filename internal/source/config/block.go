package config

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"

	"github.com/zclconf/go-cty/cty"
)

// Repeat says which helper, if any, made a block's instances.
type Repeat = graph.Repeat

// The ways to repeat a block.
const (
	Single  = graph.Single
	ForEach = graph.ForEach
	Count   = graph.Count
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
	// Disabled says that its lifecycle.enabled is false. It then has no instances.
	Disabled bool

	// Why lists the late values that decided its shape.
	Why Decision
	// Wait is set if its shape is not known. It then has no instances.
	Wait *Wait

	undecided bool       // it is not known yet whether it is enabled
	value     eval.Value // what reading it gives
	defs      []definition
	templates *lazyTemplates
}

// Display is the block's address as the user would write it.
func (b *Block) Display() string { return b.Scope.qualify(b.Local.String()) }

// Patterns match the block, and for a module call the blocks that a Nix module of its name has.
func (b *Block) Patterns() []addr.Pattern {
	patterns := []addr.Pattern{addr.Only(b.Address)}
	if b.Local.Kind == addr.Module {
		patterns = append(patterns, addr.Pattern{Name: b.Scope.Prefix + addr.Step{Name: b.Local.Name}.Prefix()})
	}
	return patterns
}

// Prefixes are those of the instances that a call of a Nix module has.
func (b *Block) Prefixes() (prefixes []string) {
	for _, instance := range b.Instances {
		if b.IsNixCall {
			prefixes = append(prefixes, b.Scope.Prefix+addr.Step{Name: b.Local.Name, Key: instance.Key}.Prefix())
		}
	}
	return prefixes
}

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
	// template is set if the instance is the body of one.
	template *Template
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
