package config

import (
	"maps"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

var kindOfKey = map[string]addr.Kind{
	"resource": addr.Resource, "data": addr.Data, "ephemeral": addr.Ephemeral, "module": addr.Module,
	"provider": addr.Provider, "variable": addr.Variable, "locals": addr.Local, "output": addr.Output, "check": addr.Check,
	"terraform": addr.Terraform, "import": addr.Import, "moved": addr.Moved, "removed": addr.Removed,
}

// isList reports whether blocks of a kind have no name, so that a key holds them directly.
func isList(kind addr.Kind) bool {
	return kind == addr.Terraform || kind == addr.Import || kind == addr.Moved || kind == addr.Removed
}

// Scope is the root module, or one instance of a Nix module.
type Scope struct {
	// Path is the instance's address, such as module.site["shop"]; empty at the root.
	Path string
	// Prefix stands before the engine's name of each of its blocks.
	Prefix string
	Parent *Scope
	// Call is the instance of the module block that made it; nil at the root.
	Call *Instance
	// Args are the standard module arguments.
	Args map[string]eval.Value
	// Variables are those of a Nix module that have been read or validated.
	Variables []*Variable

	config    *Config
	root      *node
	file      string // of the first module
	collected bool
	declared  []declaredOptions
	options   eval.Value
	why       Decision // what decided that the instance exists
	modules   []eval.Value
	providers map[string]string // the call's providers argument
	// lateProviders says that this is the scope of a template, in which that argument is not known.
	lateProviders bool

	blocks    map[addr.Block]*slot // by the names that its modules wrote
	variables map[string]*Variable
	validator *Scope

	limit graph.Limit // its own maxTier
	// rules is nil until Rules is called.
	rules    *Rules
	rulesErr error
	// loadedEarly is the first resource that was loaded before all of the scope's modules could be opened.
	loadedEarly *Block
	rulesSeen   int // how many definitions of perResource there were then
}

// Config is the configuration that the scope is part of.
func (s *Scope) Config() *Config { return s.config }

func (s *Scope) prepare() {
	c := s.config
	s.root = newNode(s, nil, "", addr.Pattern{Name: s.Prefix})
	s.blocks, s.variables = map[addr.Block]*slot{}, map[string]*Variable{}
	s.options = lazily(0, s.evaluateOptions)
	s.Args = map[string]eval.Value{
		"resource":  s.typesView(addr.Resource),
		"data":      s.typesView(addr.Data),
		"ephemeral": s.typesView(addr.Ephemeral),
		"module":    s.blocksView(addr.Module, ""),
		"local":     s.localsView(),
		"var":       s.variablesView(true),
		"config":    s.configView(),
		"options":   selectPath(s.options, 0, "options"),
		"env":       attrsOf(attr("name", 0, eval.NewString(c.Env))),
		"tf":        s.helpers(s),
	}
	s.Args["lib"] = c.Lib(s.Args["tf"])
	if c.Args != nil {
		maps.Copy(s.Args, c.Args(s))
	}
}

// qualify is a name as seen from the root.
func (s *Scope) qualify(name string) string {
	if s.Path == "" {
		return name
	}
	return s.Path + "." + name
}

// engineAddress is where the engine has the block that the scope's modules call local.
func (s *Scope) engineAddress(local addr.Block) addr.Block {
	if s.Parent != nil {
		local.Name = s.Prefix + addr.Escape(local.Name)
	}
	return local
}

// nodeOf is the node whose members are the blocks of a kind and type.
func (s *Scope) nodeOf(kind addr.Kind, typeName string) *node {
	n := s.root.child(kind.Key())
	if kind.HasType() {
		n = n.child(typeName)
	}
	return n
}

// load loads the scope's blocks: all, or under -target those that a target may match.
func (s *Scope) load() {
	c := s.config
	keys, err := s.root.names()
	c.Report(err)
	if s.Parent == nil {
		_, settingsErr := s.settings()
		c.Partial = err != nil || settingsErr != nil
	}
	s.checkKeys(keys)
	s.loadVariables()
	for _, kind := range []addr.Kind{addr.Terraform, addr.Moved, addr.Import, addr.Removed} {
		c.Report(s.loadList(kind))
	}
	s.loadKind(addr.Provider, nil)
	s.loadMatching(c.targets)
	if len(c.targets) == 0 {
		s.loadKind(addr.Output, nil)
		s.loadKind(addr.Check, nil)
	}
	s.loadRules()
}

func (s *Scope) loadMatching(patterns []addr.Pattern) {
	for _, kind := range []addr.Kind{addr.Resource, addr.Data, addr.Ephemeral, addr.Module, addr.Local} {
		s.loadKind(kind, patterns)
	}
}

// LoadOutputs loads the root's outputs, which Load leaves out under -target. One with a mistake is skipped.
func (c *Config) LoadOutputs() []*Block {
	var outputs []*Block
	names, _ := c.Root.nodeOf(addr.Output, "").names()
	for _, name := range names {
		if b, _ := c.Root.block(addr.Block{Kind: addr.Output, Name: name}); b != nil {
			outputs = append(outputs, b)
		}
	}
	return outputs
}

func (s *Scope) loadKind(kind addr.Kind, patterns []addr.Pattern) {
	c := s.config
	types := []string{""}
	if kind.HasType() {
		var err error
		types, err = s.root.child(kind.Key()).names()
		c.Report(err)
	}
	for _, typeName := range types {
		n := s.nodeOf(kind, typeName)
		if !overlapsAny(n.pattern, patterns) && kind != addr.Module {
			continue
		}
		names, err := n.names()
		c.Report(err)
		for _, name := range names {
			local := addr.Block{Kind: kind, Type: typeName, Name: name}
			inside := addr.Pattern{Name: s.Prefix + addr.Step{Name: name}.Prefix()}
			switch {
			case kind == addr.Provider:
				c.Report(s.loadProviders(name))
			case overlapsAny(addr.Only(s.engineAddress(local)), patterns) || kind == addr.Module && overlapsAny(inside, patterns):
				c.Report(s.loadBlock(local, patterns))
			}
		}
	}
}

func overlapsAny(p addr.Pattern, patterns []addr.Pattern) bool {
	for _, q := range patterns {
		if p.Overlaps(q) {
			return true
		}
	}
	return len(patterns) == 0
}

func (s *Scope) loadBlock(local addr.Block, patterns []addr.Pattern) error {
	b, err := s.block(local)
	if err != nil {
		return err
	}
	if err := s.checkOverlap(local); err != nil || b == nil || !b.IsNixCall || b.Wait != nil {
		return err
	}
	for _, instance := range b.Instances {
		if !overlapsAny(instance.Pattern(), patterns) {
			continue
		}
		child, err := instance.scope()
		switch {
		case err != nil:
			s.config.Report(err)
		case instance.loaded:
			child.loadMatching(patterns)
		default:
			instance.loaded = true
			child.load()
			child.loadMatching(patterns)
		}
	}
	return nil
}

// ProviderFor is the root's provider configuration that the scope knows as NAME or NAME.ALIAS.
func (s *Scope) ProviderFor(name string) string {
	for ; s != nil; s = s.Parent {
		if outer, ok := s.providers[name]; ok {
			name = outer
		}
	}
	return name
}

// HasLateProviders reports whether ProviderFor may be wrong, because a call on the way here has providers that are not known.
func (s *Scope) HasLateProviders() bool {
	return s != nil && (s.lateProviders || s.Parent.HasLateProviders())
}

// Lookup evaluates an address such as TYPE.NAME or var.NAME as the scope's modules would.
func (s *Scope) Lookup(local addr.Block, pos syntax.Pos) eval.Value {
	path := []string{local.Name}
	if local.Kind.HasType() {
		path = []string{local.Type, local.Name}
	}
	return lazily(pos, func() (eval.Value, error) {
		v := s.Args[string(local.Kind)]
		for _, name := range path {
			ns := v.(*eval.Namespace)
			member, found, err := ns.Member(s.config.Ev, name, pos)
			if err == nil && !found {
				err = ns.Missing(s.config.Ev, name, pos)
			}
			if err != nil {
				return nil, err
			}
			v = member
		}
		return s.config.Ev.Peek(v)
	})
}
