package config

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/pieces"

	"github.com/zclconf/go-cty/cty"
)

// Template is a block that a definition may declare, with holes for what is late. For a repeated
// block it is one of its instances.
type Template struct {
	Kind addr.Kind
	Type string
	Step // its name, as its module writes it, and its key
	// Modules are the instances of Nix modules that it lies in, the outermost first.
	Modules []Step
	Odds
	Pos syntax.Pos
	// Provider is the root's NAME or NAME.ALIAS, for the kinds that have a type. It is "" if it is late.
	Provider string

	// Body has the arguments. Read them only within Config.Sketching, and through Evaluator.Sketch:
	// they may hold stand-ins, and may fail. One that is set on some runs only may be null.
	Body *Instance
	// Open says that the block may have arguments beyond those, or other values for them.
	Open bool

	chancy  map[string]bool // see IsWritten
	members []memberIndex
}

// Step is a block's name and an instance's key, as far as they are known.
type Step struct {
	Name   eval.Pieces
	Repeat Repeat
	Key    eval.Pieces // nil unless it is repeated; for tf.count, the digits
}

// Templates are all that one definition may declare.
type Templates struct {
	List []*Template
	// Partial says that it may declare blocks beyond those, which could not be sketched.
	Partial bool
	// Findings are the mistakes on the way to the bodies. Those within the arguments are not among them.
	Findings diag.List

	// calls are those of Nix modules, whose blocks are in List. The body of each has the module's instance.
	calls []*Template
}

// lazyTemplates makes templates when they are first needed. Nil stands for those that cannot be made.
type lazyTemplates struct {
	config *Config
	anyKey bool
	key    *string
	walk   func(*templater, Odds)
	made   *Templates
}

func (l *lazyTemplates) get() *Templates {
	if l == nil {
		return &Templates{Partial: true}
	}
	if l.made == nil {
		l.made = &Templates{Partial: true} // which is what a definition that reads its own blocks sees
		w := &templater{Config: l.config, anyKey: l.anyKey, key: l.key, out: new(Templates)}
		l.config.Sketching(func() { l.walk(w, Odds{}) })
		w.openOverlapping()
		l.made = w.out
	}
	return l.made
}

// AllWaits lists the waits of definitions and those of blocks.
func (c *Config) AllWaits() []*Wait {
	waits := slices.Clone(c.Waits)
	for _, b := range c.Blocks {
		if b.Wait != nil {
			waits = append(waits, b.Wait)
		}
	}
	return waits
}

// Templates gives the blocks that the wait may declare. Ask only once the configuration is loaded.
func (w *Wait) Templates() *Templates { return w.templates.get() }

// Templates gives the blocks that the shape may declare with any late values, and with any keys. They
// hold the guards of what it does not declare now.
func (s Shape) Templates() *Templates { return s.templates.get() }

// Templates gives the bodies that the block has for any key, also for one that it lacks now. For a call
// of a Nix module, those are the blocks of the module.
func (b *Block) Templates() *Templates { return b.templates.get() }

// TemplatesOfKey is Templates for one key of a repeated block, or for the digits of one index.
func (b *Block) TemplatesOfKey(key string) *Templates {
	templates := b.templatesOf(true)
	if templates != nil {
		templates.key = &key
	}
	return templates.get()
}

// templatesOf is the templates of a definition at a node.
func (n *node) templatesOf(s *source, anyKey bool) *lazyTemplates {
	d, isModule := s.definition, s.module
	walk := func(w *templater, odds Odds) {
		at := place{scope: n.scope, kind: n.pattern.Kind, typeName: n.pattern.Type, isModule: isModule}
		if n.parent != nil && at.kind == "" {
			w.out.Partial = true
			return
		}
		w.node(at, d, odds)
	}
	return &lazyTemplates{config: n.scope.config, walk: walk, anyKey: anyKey}
}

// templatesOf is the templates of a block's definitions.
func (b *Block) templatesOf(anyKey bool) *lazyTemplates {
	if b.defs == nil {
		return nil
	}
	return &lazyTemplates{config: b.Scope.config, anyKey: anyKey, walk: func(w *templater, odds Odds) {
		w.block(place{scope: b.Scope, kind: b.Local.Kind, typeName: b.Local.Type}, eval.Pieces{b.Local.Name}, b.defs, odds)
	}}
}

// Template gives an instance that is known as a template, so that it can be shown like one.
func (i *Instance) Template() *Template {
	b := i.Block
	return &Template{Kind: b.Local.Kind, Type: b.Local.Type, Step: i.step(), Modules: b.Scope.steps(), Pos: i.Pos, Provider: b.Provider, Body: i}
}

// AsTemplate is the template whose body the instance is, or nil.
func (i *Instance) AsTemplate() *Template { return i.template }

func (i *Instance) step() Step {
	if i.template != nil {
		return i.template.Step
	}
	step := Step{Name: eval.Pieces{i.Block.Local.Name}, Repeat: i.Block.Repeat}
	switch {
	case i.Key == cty.NilVal:
	case i.Key.Type() == cty.String:
		step.Key = eval.Pieces{i.Key.AsString()}
	default:
		step.Key = eval.Pieces{i.Key.AsBigFloat().Text('f', -1)}
	}
	return step
}

func (s *Scope) steps() []Step {
	if s.Parent == nil {
		return nil
	}
	return append(s.Parent.steps(), s.Call.step())
}

// EngineName is the name that the block has in the engine, where Nix modules are flattened.
func (t *Template) EngineName() eval.Pieces {
	if len(t.Modules) == 0 {
		return t.Name
	}
	var all []eval.Pieces
	add := func(p eval.Pieces, end string) {
		if p != nil {
			all = append(all, p.Map(addr.Escape), eval.Pieces{end})
		}
	}
	for _, step := range t.Modules {
		add(step.Name, "--")
		add(step.Key, "--")
	}
	add(t.Name, "")
	return pieces.Concat(all...)
}

// Display is the template's address as the user would write it, with * for what is late.
func (t *Template) Display() string {
	text := ""
	for _, step := range t.Modules {
		text += "module." + step.String() + "."
	}
	return text + addr.Block{Kind: t.Kind, Type: t.Type, Name: t.Step.String()}.String()
}

func (s Step) String() string {
	switch name, key := starred(s.Name), starred(s.Key); {
	case s.Key == nil:
		return name
	case s.Repeat == Count || key == "*":
		return name + "[" + key + "]"
	default:
		return name + addr.Index(cty.StringVal(key))
	}
}

func starred(p eval.Pieces) string { return strings.Join(p, "*") }

// text is a name of the block as a Nix value. In the block of a template, * stands for what is late.
func (b *Block) text(name string) eval.Value {
	if known := strings.Split(name, "*"); len(known) > 1 && b.Scope.config.Ev.IsSketching() {
		return eval.OneOf(eval.Form{Kind: eval.StringKind, Pieces: known})
	}
	return eval.NewString(name)
}

// IsWritten reports whether the user wrote an argument so that it is set on every run, or under a mkIf.
func (t *Template) IsWritten(name string) bool { return !t.chancy[name] }

// Reads matches the blocks that a value in a template's body refers to. Ask within Config.Sketching.
func (c *Config) Reads(v eval.Value) (reads []addr.Pattern) {
	leaves, _ := c.Ev.Leaves(v, nil)
	for _, l := range leaves {
		for _, b := range ReadBy(l) {
			reads = union(reads, []addr.Pattern{PatternOf(b)})
		}
		if pending, ok := l.Source.(*Pending); ok && pending.Wait != nil {
			pattern := pending.Wait.Pattern
			if before, _, late := strings.Cut(pattern.Name, lateName); late {
				pattern.Name, pattern.Exact = before, false
			}
			reads = union(reads, []addr.Pattern{pattern})
		}
		if len(l.Args) > 0 {
			reads = union(reads, c.Reads(eval.NewList(l.Args)))
		}
	}
	return reads
}

// ReadsSecret reports whether a value is late, and is computed from a secret. Ask within Config.Sketching.
func (c *Config) ReadsSecret(v eval.Value) bool {
	peeked, _ := c.Ev.Peek(v)
	return eval.IsUnknown(peeked) && c.hasSecretLeaf(peeked)
}

func (c *Config) hasSecretLeaf(v eval.Value) bool {
	leaves, _ := c.Ev.Leaves(v, nil)
	return slices.ContainsFunc(leaves, func(l *eval.Leaf) bool {
		if call, ok := l.Source.(*Call); ok && (call.Function == "sensitive" || call.Function == "nonsensitive") {
			return call.Function == "sensitive"
		}
		r, ok := l.Source.(*Reference)
		return ok && r.Secret || len(l.Args) > 0 && c.hasSecretLeaf(eval.NewList(l.Args))
	})
}

// lateName stands in the address of a template's block for the late part of a module's name or key.
var lateName = addr.Escape("*")

// PatternOf matches the blocks that an address in a template may turn out to be.
func PatternOf(b addr.Block) addr.Pattern {
	before, _, late := strings.Cut(b.Name, lateName)
	return addr.Pattern{Kind: b.Kind, Type: b.Type, Name: before, Exact: !late}
}
