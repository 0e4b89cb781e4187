package graph

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
)

// Repeat says which helper, if any, made a block's instances.
type Repeat uint8

// The ways to repeat a block. The engine's own for_each and count are meta-arguments of a Single block.
const (
	Single Repeat = iota
	ForEach
	Count
)

// Block is one block of the engine's root module, from Nix, from a *.tf file, or from both.
type Block struct {
	Address addr.Block
	// Display is the address as the user would write it, and Module the Nix module that it lies in.
	Display, Module string
	At              diag.Range
	// InNix is false if only *.tf files have the block. Written is nil if they neither declare nor override it.
	InNix   bool
	Written *Written

	Repeat Repeat
	// Counted says that its instances have numbers, from tf.count or from the engine's count.
	Counted bool
	// Disabled says that it has no instance because its lifecycle.enabled is false.
	Disabled  bool
	Instances []Instance
	// Body and Meta are the arguments and meta-arguments that the engine is given for all instances.
	// Lowering sets them only for a block without instances, where Body has just the names that a
	// valid block needs. A local has one argument, named value.
	Body, Meta *Body
	// Fixed are the meta-arguments that say what sort of block it is, such as provider and source.
	Fixed []Member
	// Helpers are the locals of firn's own that Body and Meta read.
	Helpers []Helper
	Guards  Guards

	// Wait is set if it is not known which instances it has, or whether it exists.
	Wait *Wait
	// Needs lists the late values that decided its shape, and those that it lacks.
	Needs Needs
	Lates []Late
	// Limit is the maxTier that holds where the block is written.
	Limit Limit

	// Reads are in the order of their addresses.
	Reads []Read
	// BodyReads are those of them that it would read even if its shape were known.
	BodyReads []addr.Block
	DependsOn []addr.Block
	// Triggers are the entries of replace_triggered_by.
	Triggers []Trigger
	// Providers are the configurations that it uses, as NAME or NAME.ALIAS.
	Providers []string
	// UnknownProviders says that it has no instances, and that its providers may have come from those that it had.
	UnknownProviders bool
	// Source is that of the engine module that it calls, if it is known.
	Source string
	// Inside has the resources of the engine module that it calls, by their addresses in that module. It
	// is nil if the module cannot be read yet. Unsteady says that the call may have changes in every plan.
	Inside   map[string]InnerResource
	Unsteady bool
	// OwnProviders says that the module configures providers itself, or may. The engine then refuses for_each and count on the call.
	OwnProviders bool
	// Moves are what a moved block moves, or what a removed block removes.
	Moves []Move
	// Imports is the block that an import block fills.
	Imports addr.Block
	// Condition is set for a block of firn's own, which only has the engine check a late condition.
	// It is the key of that condition's callback.
	Condition string
	// ValidatesRoot says that the condition is a validation of one of the root's variables.
	ValidatesRoot bool

	// Mistakes keep the block from being planned.
	Mistakes diag.List
}

// Instance is one body of a block.
type Instance struct {
	Key        cty.Value // cty.NilVal unless the block is repeated
	At         diag.Range
	Body, Meta *Body
}

// Written is what the graph needs to know of a block in a *.tf file. The engine reads the rest itself.
type Written struct {
	// Override says that no *.tf file declares the block: it changes one from Nix, or is an added local.
	Override bool
	// References are all that it has. Repeated says that it sets for_each or count, which has those in RepeatedOver.
	References, RepeatedOver []Leaf
	Repeated                 bool
	// Switched says that it is lifecycle.enabled that it sets in their place.
	Switched bool
	// OtherReads is what the rest of the block reads.
	OtherReads []addr.Block
	// Selects are the blocks that it takes an attribute from, with no instance key.
	Selects []addr.Block
}

// InnerResource is a resource in an engine module.
type InnerResource struct {
	Guards   Guards
	Triggers []Trigger
}

// Read is one block that another refers to or depends on.
type Read struct {
	Block addr.Block
	At    diag.Range
	// Speculative says that only a branch which may not be taken reads it.
	Speculative bool
	// ByName says that engine code names the block, so that it must be declared even if it is empty.
	ByName bool
}

// Trigger is one entry of replace_triggered_by.
type Trigger struct {
	Block addr.Block
	// Expr is the entry as the engine reads it, with any key and attribute.
	Expr string
	// Partial says that the entry is partly late, and Expr is the whole resource in its place.
	Partial bool
}

// Helper is a local of firn's own, which does once what the engine would do for each of its readers.
type Helper struct {
	Name  string
	Value Expr
}

// Tier is the way in which a late value reaches the engine.
type Tier string

// The tiers, cheapest first.
const (
	NativeTier   Tier = "native"
	CallbackTier Tier = "callback"
	RoundTier    Tier = "round"
)

// Late is one late value in a block.
type Late struct {
	Path   string // the instance's address and the way to the value
	At     diag.Range
	Tier   Tier
	Leaves []Leaf
	// Inner says that it is an argument of another's leaf.
	Inner bool
	// Secret says that it is the argument of tf.sensitive, which a callback keeps out of the files.
	Secret bool
}

// Leaf is something that a late value is computed from.
type Leaf struct {
	Kind LeafKind
	// Name is the leaf as the user would write it. Key is the same for equal leaves, or empty.
	Name, Key string
	// Reads are the blocks that it and its arguments refer to.
	Reads []addr.Block
	// Notes is what it has to say of itself, such as the values that nix.public dropped.
	Notes []string
}

// LeafKind says who gives a leaf its value.
type LeafKind uint8

// The kinds of leaf.
const (
	CodeLeaf      LeafKind = iota // the engine, from code or a function
	ReferenceLeaf                 // the engine, from a block
	JobLeaf                       // firn, by work such as a Nix build
	PendingLeaf                   // nobody: it is read from a declaration that waits
)

// Failed reports whether the block has a mistake.
func (b *Block) Failed() bool { return b.Mistakes.HasErrors() }

// IsInternal reports whether the block is one of firn's own making.
func (b *Block) IsInternal() bool { return b.Condition != "" }

// IsEmpty reports whether the block is known to have no instances.
func (b *Block) IsEmpty() bool { return b.InNix && b.Wait == nil && len(b.Instances) == 0 }

// IsComplete reports whether Nix gives all that the engine needs to plan instances of the block.
func (b *Block) IsComplete() bool {
	return len(b.Instances) > 0 && len(b.Needs.Missing) == 0 && !b.Failed()
}

// IsDeclared is false for an override of something that Nix does not declare, or not yet.
func (b *Block) IsDeclared() bool {
	return b.InNix || !b.Written.Override || b.Address.Kind == addr.Local
}

// HasObjects reports whether -target and -exclude can name the block.
func (b *Block) HasObjects() bool {
	kind := b.Address.Kind
	return kind == addr.Resource || kind == addr.Data || kind == addr.Module
}

// FixedValue is one of the Fixed meta-arguments, or nil.
func (b *Block) FixedValue(name string) Expr { return (&Body{Arguments: b.Fixed}).Argument(name) }

// AddressOf is the engine's address of an instance.
func (b *Block) AddressOf(i Instance) string { return b.Address.String() + addr.Index(i.Key) }

// ReadBlocks lists the addresses in Reads.
func (b *Block) ReadBlocks() []addr.Block {
	blocks := make([]addr.Block, len(b.Reads))
	for i, read := range b.Reads {
		blocks[i] = read.Block
	}
	return blocks
}

// ReadOf is the entry of Reads for a block. It is zero if there is none.
func (b *Block) ReadOf(other addr.Block) Read {
	if i, ok := slices.BinarySearchFunc(b.Reads, other, func(r Read, other addr.Block) int { return addr.Compare(r.Block, other) }); ok {
		return b.Reads[i]
	}
	return Read{}
}

// Selects reports whether engine code in the block takes an attribute straight from another, which
// therefore must not have instances.
func (b *Block) Selects(other addr.Block) bool {
	selects := func(e Expr) bool {
		code, ok := e.(Code)
		return ok && code.Selects(other)
	}
	return b.Written != nil && slices.Contains(b.Written.Selects, other) ||
		slices.ContainsFunc(b.Instances, func(i Instance) bool { return i.Body.Contains(selects) || i.Meta.Contains(selects) })
}

// RepeatedOver lists what the engine's own for_each or count of the block reads.
func (b *Block) RepeatedOver() (leaves []Leaf) {
	if b.Written != nil {
		leaves = slices.Clone(b.Written.RepeatedOver)
	}
	for _, late := range b.Lates {
		if own := b.Address.String(); addr.Within(late.Path, own+".for_each") || addr.Within(late.Path, own+".count") {
			leaves = append(leaves, late.Leaves...)
		}
	}
	return leaves
}

// Renamed is the block at another address, or nil if its body does not fit there.
func (b *Block) Renamed(address addr.Block) *Block {
	if address.Kind != b.Address.Kind || address.Type != b.Address.Type {
		return nil
	}
	renamed := *b
	renamed.Address, renamed.Display = address, address.String()
	return &renamed
}
