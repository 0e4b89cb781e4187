// Package config turns a project's Nix modules into blocks.
//
// A Config is the project as it reads under one table of facts. Each leaf that a shape looks up there
// is a Question, and whatever needs a fact that the table lacks is a Wait. Arguments are never
// resolved here: they stay Nix values that may be unknown.
//
// The words of this package:
//
//   - A definition is one value that one module gives for one place.
//   - A node is a place above the blocks (resource, resource.TYPE). Its definitions are opened one
//     by one, so that each may read the blocks that the others declare.
//   - A Scope is the root module or one instance of a Nix module, with its own nodes and variables.
package config

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/functions"
	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/tffiles"
	"firn/internal/source/vars"

	"github.com/zclconf/go-cty/cty"
)

// Schemas gives the schemas of the installed providers.
type Schemas interface {
	Has(source string) bool
	Type(source string, kind schema.Kind, name string) (*schema.Block, error)
	Provider(source string) (*schema.Block, error)
	Names(source string, kind schema.Kind) []string
}

// EngineModule is what an installed engine module offers and uses.
type EngineModule struct {
	Variables []*vars.Declaration
	Outputs   []string
	Providers []string // the default configurations that it would inherit
	// Resources are by their addresses in the module, those of the modules that it calls included.
	Resources map[string]graph.InnerResource
	Unsteady  bool // it calls a function such as timestamp
	// Shaping are the variables that a for_each or count in its own files reads.
	Shaping []string
	// HasSecrets says that some output is sensitive, and OwnProviders that it or a module in it configures a provider.
	HasSecrets, OwnProviders bool
}

// Input is all that a Config is a function of.
type Input struct {
	Ev      *eval.Evaluator
	Dir     string
	Env     string
	Modules []eval.Value // paths, sets or functions
	// Lib gives the lib argument, in which tfRef is tf.expr.
	Lib func(tf eval.Value) eval.Value
	// Args adds module arguments beyond the standard ones.
	Args  func(*Scope) map[string]eval.Value
	Files *tffiles.Files
	// Engine is the release that will be given the configuration.
	Engine engine.Release
	// Terranix is tf.terranix: it makes one module of terranix modules. It may be nil.
	Terranix func(s *Scope, modules eval.Value, pos syntax.Pos) eval.Value
	// Nickel gives the module that main.ncl stands for. It may be nil.
	Nickel func(root *Scope) eval.Value
	// Untyped lets any attribute be read from an object whose provider or module is not installed.
	Untyped bool

	// Functions are the engine's. Without them every tf.call is left to the engine, as it is in the
	// saved plans of format 1, whose callbacks count on that.
	Functions *functions.Catalog
	// Schemas is nil until providers are installed.
	Schemas Schemas
	// EngineModule is nil for a module that is not installed.
	EngineModule func(name string) *EngineModule
	// LocalModule reads an engine module from its source, and gives nil if that is no local folder. It may be nil.
	LocalModule func(source string) *EngineModule
	// Variable gives a root variable's value, which may be unknown, and where it came from.
	Variable func(*vars.Declaration) (cty.Value, string, error)
	// Output may give a value in place of an output of the Nix module at an address. It may be nil.
	Output func(module, name string) (cty.Value, bool)
	// Facts are the values for shapes, by the keys of their questions.
	Facts graph.Facts
	// Guess looks a reference that has no fact up in the state. It may be nil.
	Guess func(*Config, graph.Reference) (graph.Fact, bool)
	// Realise puts what a string refers to into the Nix store.
	Realise func(*eval.String, syntax.Pos) error
	// StoredFact is Guess for what is no shape, and also where nothing is guessed. It may be nil.
	StoredFact func(*Config, graph.Reference) (graph.Fact, bool)
	// WarnLate gives a warning that was decided while the engine runs. It may be nil.
	WarnLate func(*diag.Diagnostic)
	// Stored lists the root blocks that the state has objects of.
	Stored func() []addr.Block

	// ConstVariables says that the engine takes const in a variable. Others have no need of it.
	ConstVariables bool

	// Destroying says that the objects are to be destroyed.
	Destroying bool
	// SkipLateChecks is for a command that creates and updates nothing, which a mistake behind a late value must not prevent.
	SkipLateChecks bool

	// LoadedProvidersOnly leaves out the providers that only a later round needs. A saved plan of format 1
	// was made without them, and the engine refuses it once they are in the lock file.
	LoadedProvidersOnly bool
	// WholeObjects takes no value apart, and takes every block for enabled. The callbacks of a saved plan of format 1 count on that.
	WholeObjects bool

	// Targets, if any, are the addresses to load. Other blocks are loaded when something reads them.
	Targets []addr.Address
}

// Config is a project's blocks under one set of values for its shapes.
type Config struct {
	Input
	Root *Scope

	// Blocks are those loaded so far, waiting ones included, in the order of loading.
	Blocks []*Block
	// Waits are the definitions whose very names are not known.
	Waits []*Wait
	// Questions are the leaves that shapes have asked for, in that order.
	Questions []*Question
	// Shapes are the places whose shape is late, whether it is known by now or not.
	Shapes []Shape
	// Assertions are the conditions that cannot be decided while evaluating.
	Assertions []Assertion
	// Variables are the root's, from Nix and from *.tf.
	Variables   []*Variable
	Diagnostics diag.List
	// Unnamed are the deprecated attributes, without keys, that are read only as parts of their objects.
	Unnamed []string
	// Partial says that a mistake kept the root's own keys from being read.
	Partial bool
	// Uninstalled says that a provider or engine module was needed and is not installed.
	Uninstalled bool

	asked          map[string]*Question
	timesAsked     map[string]int
	byAddress      map[addr.Block]*Block
	written        map[addr.Block]*tffiles.Block
	required       map[string]tffiles.Requirement
	foreseen       map[string]syntax.Pos // see RequireForeseen
	needed         map[string]syntax.Pos // see Need
	literals       []string
	outputs        map[eval.Value]bool // see IsOutput
	parts          map[addr.Block]knownParts
	foreseenLocals map[string]cty.Value
	typed          map[eval.Value]cty.Value     // see Typed
	described      map[*schema.Block]eval.Value // see argumentsOf
	targets        []addr.Pattern
	sealed         bool
	book           *addr.Book
	inBook         int   // how many of Blocks it has
	endless        error // modules were found to call each other without end
	trial          trial
	// texts are the known strings in the arguments of blocks, and named says which names of files they have.
	texts, named map[string]bool
}

// New makes a configuration in which nothing is loaded yet.
func New(in Input) *Config {
	c := &Config{Input: in, byAddress: map[addr.Block]*Block{}, written: map[addr.Block]*tffiles.Block{}, typed: map[eval.Value]cty.Value{}}
	c.asked, c.timesAsked = map[string]*Question{}, map[string]int{}
	for _, b := range in.Files.Blocks {
		if b.Kind != string(addr.Import) {
			c.written[addr.BlockOf(b.Address)] = b
		}
	}
	in.Ev.SetAdvisor(fromHCL{})
	in.Ev.ForgetLooks()
	c.named = map[string]bool{}
	c.Root = &Scope{config: c}
	c.Root.prepare()
	return c
}

// Load evaluates the project's modules as far as their blocks. Mistakes are in Diagnostics.
func (c *Config) Load() {
	if c.Nickel != nil {
		c.Modules = append(slices.Clip(c.Modules), c.Nickel(c.Root))
	}
	if err := c.Root.collect(c.Modules, 0); err != nil {
		c.Report(err)
		c.Partial = true
		return
	}
	for _, target := range c.Targets {
		c.targets = append(c.targets, c.Root.Flatten(target).Pattern)
	}
	c.Root.load()
}

// Report records mistakes.
func (c *Config) Report(err error) {
	if eval.StoppedOn(err) != nil {
		return // it read something that waits, and is tried again when that is known
	}
	if c.trial.failed != nil && err != nil {
		c.trial.failed(err)
		return
	}
	for _, d := range diag.From(err) {
		if eval.IsInfiniteRecursion(err) {
			d.Summary = "cycle: " + d.Summary
		}
		c.Diagnostics = append(c.Diagnostics, d)
	}
}

// Errorf makes an error at a place in a Nix file.
func (c *Config) Errorf(pos syntax.Pos, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(c.Ev.Range(pos), format, args...)
}

// Written is the block that the project's *.tf files have at an address, or nil.
func (c *Config) Written(address addr.Block) *tffiles.Block { return c.written[address] }

// Loaded is the Nix block at an address, or nil if none is loaded.
func (c *Config) Loaded(address addr.Block) *Block { return c.byAddress[address] }

// Find loads the Nix block at an engine address. Without one, it gives the wait that could yet
// declare it, if any.
func (c *Config) Find(address addr.Block) (*Block, *Wait) {
	if b := c.byAddress[address]; b != nil {
		return b, nil
	}
	if len(c.targets) > 0 && !c.sealed && c.written[address] == nil {
		c.Root.loadMatching([]addr.Pattern{addr.Only(address)})
		if b := c.byAddress[address]; b != nil {
			return b, nil
		}
	}
	if c.written[address] == nil {
		if i := slices.IndexFunc(c.Waits, func(w *Wait) bool { return w.Pattern.Matches(address) }); i >= 0 {
			return nil, c.Waits[i]
		}
	}
	return nil, nil
}

// Declared lists the names of the blocks of a kind that are loaded, or are in *.tf files.
func (c *Config) Declared(kind addr.Kind) (names []string) {
	for _, address := range slices.Concat(slices.Collect(maps.Keys(c.byAddress)), slices.Collect(maps.Keys(c.written))) {
		if address.Kind == kind {
			names = append(names, address.Name)
		}
	}
	if kind == addr.Variable {
		for _, v := range c.Variables {
			names = append(names, v.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// TargetPatterns matches the blocks that Input.Targets name.
func (c *Config) TargetPatterns() []addr.Pattern { return c.targets }

// Seal makes the Nix modules that nothing has needed so far read as waiting, so that under
// -target an output cannot cause them to be evaluated.
func (c *Config) Seal() { c.sealed = true }
