// Package lower turns a configuration into the engine's JSON.
//
// Each block becomes a Unit. A known value is written as it is; an unknown becomes an engine
// expression if it is a term, and otherwise a callback, which Program.Call answers while the engine
// runs. A late shape becomes a Probe, through which a plan reports the values that the shape used.
//
// A Layout then says which units can be planned this round, and Files writes them out.
package lower

import (
	"slices"
	"strings"
	"sync"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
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
	batches   map[string]batch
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
		callbacks: map[string]*callback{}, batches: map[string]batch{},
		probeOf: map[string]*Probe{}, shapeKeys: map[syntax.Pos]int{}, running: newRunning(),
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
		if !options.Destroy && (!options.Export || assertion.Scope.Parent != nil || assertion.IsRule) {
			p.lowerAssertion(i, assertion)
		}
	}
	slices.SortStableFunc(p.Units, func(a, b *Unit) int { return addr.Compare(a.Address, b.Address) })
	p.breakCycles()
	p.batchAcrossBlocks()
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
