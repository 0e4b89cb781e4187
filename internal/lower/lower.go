package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
)

// Options is what lowering needs besides the configuration.
type Options struct {
	// Terms writes the unknowns that the engine can compute itself.
	Terms bridge.TermWriter
	// Missed are the leaves that callbacks turned out to need beyond those that the look-ahead found.
	Missed map[string][]*eval.Leaf
	// Judge asks the policies about a block, and gives the late checks of each instance, if any has one. It may be nil.
	Judge func(*config.Block) []eval.Value
}

// Result is a configuration, lowered.
type Result struct {
	Graph  *graph.Graph
	Config *config.Config
	// Computations holds the Nix code behind each callback, by its key.
	Computations map[string]*Computation
	// ProbeOf names the probe of each of the configuration's questions, by the question's key.
	ProbeOf map[string]string
	// Diagnostics are the mistakes and warnings that belong to no block.
	Diagnostics diag.List
	// Uninstalled says that a provider or an engine module was needed and is not installed.
	Uninstalled bool

	lowerer *lowerer
}

// lowerer is the state of one lowering.
type lowerer struct {
	Options
	config *config.Config

	drafts       []*draft
	byAddress    map[addr.Block]*draft
	blocksSeen   int // of config.Blocks
	computations map[string]*Computation
	ranges       map[syntax.Pos]diag.Range

	probes        map[string]*graph.Probe
	probeOf       map[string]string
	questionsSeen int // of config.Questions
	probesAt      map[syntax.Pos]int
}

func newLowerer(c *config.Config, options Options) *lowerer {
	return &lowerer{
		Options: options, config: c, byAddress: map[addr.Block]*draft{}, computations: map[string]*Computation{}, ranges: map[syntax.Pos]diag.Range{},
		probes: map[string]*graph.Probe{}, probeOf: map[string]string{}, probesAt: map[syntax.Pos]int{},
	}
}

// Lower loads a configuration and lowers it.
func Lower(in config.Input, options Options) *Result {
	c := config.New(in)
	l := newLowerer(c, options)
	c.Load()
	result := &Result{Config: c, Computations: l.computations, ProbeOf: l.probeOf, lowerer: l}
	for _, written := range in.Files.Blocks {
		l.addWritten(written)
	}
	mistakes := l.addLoaded()
	// What is loaded past this point is not the targets' business, and neither are its mistakes.
	result.Diagnostics, result.Uninstalled = slices.Concat(c.Diagnostics, mistakes, l.checkWrittenAddresses()), c.Uninstalled
	if len(in.Targets) > 0 {
		l.addOutputsUnderTarget()
	}
	for i, assertion := range slices.Clone(c.Assertions) {
		l.addCondition(i, assertion)
	}
	slices.SortStableFunc(l.drafts, func(a, b *draft) int { return addr.Compare(a.Address, b.Address) })
	result.Uninstalled = !c.RequireForeseen() || result.Uninstalled
	result.Graph = l.graph()
	if l.avoidCycles(result.Graph) {
		result.Graph = l.graph()
	}
	result.Diagnostics = slices.Concat(result.Diagnostics, cycleErrors(result.Graph), l.warnOfLiterals())
	return result
}

// addLoaded lowers the blocks and questions that the configuration has loaded since the last call,
// and those that lowering them loads. It gives the mistakes in the questions that no block asked.
func (l *lowerer) addLoaded() (mistakes diag.List) {
	c := l.config
	for {
		mistakes = append(mistakes, l.addProbes()...)
		if l.blocksSeen == len(c.Blocks) {
			return mistakes
		}
		b := c.Blocks[l.blocksSeen]
		if l.blocksSeen++; !b.ReachesEngine() {
			continue
		}
		d := l.byAddress[b.Address]
		if d == nil {
			d = l.add(b.Address)
		}
		d.source, d.index = b, l.blocksSeen-1
		d.lower()
	}
}

// addOutputsUnderTarget adds the outputs that the targets are enough for. The others wait.
func (l *lowerer) addOutputsUnderTarget() {
	first, judge := len(l.drafts), l.Judge
	l.Judge = nil // what only an output loads is not planned
	defer func() { l.Judge = judge }()
	l.config.Seal()
	l.config.LoadOutputs()
	_ = l.addLoaded() // what the targets do not need has no mistakes, and waits
	for _, d := range l.drafts[first:] {
		if d.Failed() || d.Address.Kind != addr.Output {
			d.Mistakes, d.why.Missing = nil, []string{"a run without -target"}
		}
	}
}

// add starts the draft of a block of the graph.
func (l *lowerer) add(address addr.Block) *draft {
	d := l.newDraft(address)
	l.drafts = append(l.drafts, d)
	if address.Name != "" {
		l.byAddress[address] = d
	}
	return d
}

// place is the range of a position. The instances of a block ask for the same few many times.
func (l *lowerer) place(pos syntax.Pos) diag.Range {
	at, ok := l.ranges[pos]
	if !ok {
		at = l.config.Ev.Range(pos)
		l.ranges[pos] = at
	}
	return at
}

func (l *lowerer) origin(pos syntax.Pos) graph.Origin { return graph.Origin{Range: l.place(pos)} }

func (l *lowerer) errorf(pos syntax.Pos, format string, args ...any) *diag.Diagnostic {
	return l.config.Errorf(pos, format, args...)
}
