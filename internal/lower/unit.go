package lower

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
)

// Tier is the way in which a late value reaches the engine.
type Tier string

// The tiers, cheapest first.
const (
	Native   Tier = "native"
	Callback Tier = "callback"
	Round    Tier = "round"
)

// Late is one unknown in a block.
type Late struct {
	Path   string // the instance's address and the way to the value
	Pos    syntax.Pos
	Tier   Tier
	Leaves []*eval.Leaf
	// Inner says that it is an argument of another's leaf.
	Inner bool
}

// Unit is one block of the engine's configuration, from Nix or from a *.tf file.
type Unit struct {
	Address addr.Block
	Display string
	Range   diag.Range
	// Block is nil if only *.tf files declare it; Written is nil if they neither declare nor override it.
	Block   *config.Block
	Written *tffiles.Block

	Lates []Late
	// Why lists the late values that decided its shape, or that it lacks.
	Why config.Decision
	// Triggers are the blocks in replace_triggered_by.
	Triggers []addr.Block
	// Providers are the configurations that it uses, as NAME or NAME.ALIAS.
	Providers []string
	// Moves are what a moved block moves; From is also what a removed block removes.
	Moves []Move
	// Imports is the block that an import block fills.
	Imports addr.Block

	reads     map[addr.Block]edge
	after     []addr.Block // depends_on
	body      *node
	table     *node             // the bodies of its instances, where they differ
	helpers   map[string]string // the further locals that it reads, with their expressions
	guards    *node             // what must outlive the instances: prevent_destroy and destroy provisioners
	static    *node             // provider, source and the like, which even a stub needs
	counted   bool              // by count rather than for_each
	empty     bool              // it has no instances
	failed    bool
	condition string // the callback of the late condition, if carrying that is all that it does
	// lostGuards says that it has guards which cannot be written without its instances.
	lostGuards bool
	avoiding   map[addr.Block]bool // blocks that a branch must not read until it is taken
}

// Move is one pair of engine addresses.
type Move struct{ From, To string }

type edge struct {
	pos syntax.Pos
	// speculative says that only a branch which may not be taken reads it.
	speculative bool
	// byName says that engine code names the block, so that it must be there even if it is empty.
	byName bool
	// single says that the code selects an attribute straight from the block.
	single bool
}

// Reads lists the blocks that the unit refers to or depends on.
func (u *Unit) Reads() []addr.Block { return slices.SortedFunc(maps.Keys(u.reads), addr.Compare) }

// RepeatedOver lists what the engine's own for_each or count of the unit reads.
func (u *Unit) RepeatedOver() []string {
	var reads []string
	if u.Written != nil {
		reads = slices.Clone(u.Written.RepeatReads)
	}
	for _, late := range u.Lates {
		if len(late.Leaves) > 0 && (strings.HasSuffix(late.Path, ".for_each") || strings.HasSuffix(late.Path, ".count")) {
			reads = append(reads, late.Leaves[0].Source.String())
		}
	}
	if len(reads) == 0 {
		return []string{"its for_each or count"}
	}
	return reads
}

// GuardsKnown reports whether enough of the unit's body is known to tell its guards.
func (u *Unit) GuardsKnown() bool {
	return u.Block == nil || !u.lostGuards && (len(u.Block.Instances) > 0 || u.Block.Sample != nil)
}

// MayCheck reports whether the unit may use a value that a late condition guards. Such a value is
// a callback that needs all that the condition needs.
func (u *Unit) MayCheck(condition *Unit) bool {
	return slices.ContainsFunc(u.Lates, func(late Late) bool {
		return late.Tier == Callback && !slices.ContainsFunc(condition.Lates[len(condition.Lates)-1].Leaves, func(l *eval.Leaf) bool {
			return !slices.ContainsFunc(late.Leaves, func(other *eval.Leaf) bool { return other.Key == l.Key })
		})
	})
}

// IsInternal reports whether the unit is one of firn's own making.
func (u *Unit) IsInternal() bool { return u.condition != "" }

func (u *Unit) read(block addr.Block, e edge) {
	if old, ok := u.reads[block]; ok {
		e = edge{pos: old.pos, speculative: old.speculative && e.speculative, byName: old.byName || e.byName, single: old.single || e.single}
	}
	u.reads[block] = e
}
