// Package lower turns a configuration into the engine's JSON.
//
// Each block becomes a Unit. A known value is written as it is; an unknown becomes an engine
// expression if it is a term, and otherwise a callback, which Program.Call answers while the engine
// runs. A late shape becomes a Probe, through which a plan reports the values that the shape used.
//
// A Layout then says which units can be planned this round, and Files writes them out.
package lower

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"firn/internal/addr"
	"firn/internal/config"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/tffiles"
)

// Options says what is known, and what the program is for.
type Options struct {
	// Facts are the values for shapes, by the name of their probe.
	Facts map[string]Fact
	// State gives a reference's last known value. It may be nil.
	State func(*config.Config, *config.Reference) (Fact, bool)
	// Guess lets a shape with no fact use State.
	Guess bool
	// Destroy takes providers' arguments from State, and keeps the rest from failing the plan.
	Destroy bool
	// Export uses every exact engine form, however long.
	Export bool
	// Missed are leaves that the look-ahead did not find, by callback.
	Missed map[string][]*eval.Leaf
	// Jobs remembers finished jobs. Without it, none runs.
	Jobs *Jobs
	// Lock guards the evaluator once the engine is calling back.
	Lock   *sync.Mutex
	IsTofu bool
}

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

// Program is a configuration, lowered.
type Program struct {
	Config *config.Config
	// Units are in the order of their addresses.
	Units []*Unit
	// Probes are the late values that shapes asked for, by name.
	Probes      map[string]*Probe
	Diagnostics diag.List

	options   Options
	ev        *eval.Evaluator
	units     map[addr.Block]*Unit
	callbacks map[string]*callback
	batches   map[string]*batch
	probeOf   map[string]*Probe // by the identity of a leaf
	shapeKeys map[syntax.Pos]int
	texts     []text
	moved     []Move
	running   running
	sampling  bool // a sample is being lowered, for which no probe may be made
}

// Lower loads a configuration and lowers it. Mistakes are in Diagnostics.
func Lower(in config.Input, options Options) *Program {
	p := &Program{
		options: options, ev: in.Ev, Probes: map[string]*Probe{}, units: map[addr.Block]*Unit{},
		callbacks: map[string]*callback{}, batches: map[string]*batch{},
		probeOf: map[string]*Probe{}, shapeKeys: map[syntax.Pos]int{},
	}
	in.Know = p.know
	p.Config = config.New(in)
	c := p.Config
	c.Load()
	for _, written := range in.Files.Blocks {
		p.addWritten(written)
	}
	lowered := p.lowerLoaded(0)
	if len(in.Targets) > 0 {
		p.lowerOutputsUnderTarget(lowered)
	}
	for i, assertion := range slices.Clone(c.Assertions) {
		// An export gives the root's validations to the engine.
		if !options.Destroy && (!options.Export || assertion.Scope.Parent != nil) {
			p.lowerAssertion(i, assertion)
		}
	}
	slices.SortStableFunc(p.Units, func(a, b *Unit) int { return addr.Compare(a.Address, b.Address) })
	p.breakCycles()
	for _, u := range p.Units {
		p.moved = append(p.moved, u.Moves...)
	}
	p.warnOfTemplates()
	p.Diagnostics = slices.Concat(c.Diagnostics, p.Diagnostics).Unique()
	return p
}

// lowerLoaded lowers the loaded blocks from one on, and those that lowering them loads.
func (p *Program) lowerLoaded(from int) int {
	c := p.Config
	for ; from < len(c.Blocks); from++ {
		b := c.Blocks[from]
		if !b.ReachesEngine() {
			continue
		}
		u := p.units[b.Address]
		if u == nil || b.Address.Name == "" {
			u = p.newUnit(b.Address)
		}
		u.Block, u.Display, u.Range = b, b.Display(), p.ev.Range(b.Pos)
		p.lowerUnit(u)
		for _, read := range u.Reads() {
			c.Find(read)
		}
	}
	return from
}

// lowerOutputsUnderTarget adds the outputs that the targets are enough for.
func (p *Program) lowerOutputsUnderTarget(lowered int) {
	c := p.Config
	c.Seal()
	units, mistakes, earlier, uninstalled := len(p.Units), len(p.Diagnostics), len(c.Diagnostics), c.Uninstalled
	c.LoadOutputs()
	p.lowerLoaded(lowered)
	for _, u := range p.Units[units:] {
		if u.failed || u.Address.Kind != addr.Output {
			u.failed, u.Why.Missing = false, []string{"a run without -target"}
		}
	}
	p.Diagnostics, c.Diagnostics, c.Uninstalled = p.Diagnostics[:mistakes], c.Diagnostics[:earlier], uninstalled
}

func (p *Program) newUnit(address addr.Block) *Unit {
	u := &Unit{Address: address, Display: address.String(), reads: map[addr.Block]edge{}}
	p.Units = append(p.Units, u)
	if address.Name != "" {
		p.units[address] = u
	}
	return u
}

func (p *Program) addWritten(written *tffiles.Block) {
	address := addr.BlockOf(written.Address)
	var u *Unit
	if written.Kind == string(addr.Import) {
		u = p.newUnit(addr.Block{Kind: addr.Import})
		u.Imports = address
	} else {
		u = p.newUnit(address)
	}
	u.Written, u.Range = written, written.Range
	p.addWrittenReads(u)
	for _, read := range u.Reads() {
		p.Config.Find(read)
	}
	p.Config.Find(address)
}

func (p *Program) addWrittenReads(u *Unit) {
	written := u.Written
	for _, read := range written.Reads {
		single := slices.ContainsFunc(written.Settings, func(s tffiles.Setting) bool { return strings.Contains(s.Text, read+".") })
		u.read(addr.BlockOf(read), edge{byName: true, single: single})
	}
	for _, trigger := range written.Triggers {
		u.Triggers = append(u.Triggers, addr.BlockOf(trigger))
	}
	_, names := written.Setting("provider")
	switch {
	case u.Address.Kind == addr.Module && u.Block == nil:
		u.Providers = p.moduleProviders(u.Address.Name, written.Providers)
	case u.Address.Kind.HasType() && (names || u.Block == nil):
		u.Providers = []string{written.Provider}
	}
}

// moduleProviders lists the configurations that an engine module is given, or else inherits.
func (p *Program) moduleProviders(name string, given []string) []string {
	if module := p.Config.EngineModule(name); module != nil && len(given) == 0 {
		return module.Providers
	}
	return given
}

// Unit is the unit at an address, or nil.
func (p *Program) Unit(address addr.Block) *Unit { return p.units[address] }

func (p *Program) report(err error) { p.Diagnostics = append(p.Diagnostics, diag.From(err)...) }

func (p *Program) errorf(pos syntax.Pos, format string, args ...any) *diag.Diagnostic {
	return p.Config.Errorf(pos, format, args...)
}
