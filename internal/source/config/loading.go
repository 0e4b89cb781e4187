package config

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/nix/eval"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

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
	if len(c.targets) > 0 && c.Ev.IsSketching() {
		return nil, c.stopOn(s.qualify(local.String()), nil, sources[0].pos) // only a real need loads what no target matches
	}
	loading := &slot{sources: sources, busy: true}
	s.blocks[local] = loading
	b, err := s.newBlock(local, sources)
	if err == nil && b != nil {
		err = c.register(b)
	}
	if err != nil {
		delete(s.blocks, local) // it may only have been asked for too early
		return nil, eval.Within(err, sources[0].pos)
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
		left, err := c.symbolic().flatten(nil, s.definition, Depth{})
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
	b.defs = defs
	b.templates = b.templatesOf(true)
	exists, err := c.instantiate(b, defs, &own)
	if err == nil && exists && len(own.Missing) == 0 {
		err = c.readMeta(b, &own)
	}
	if err == nil && exists {
		err = c.applyPerResource(b, &own)
	}
	if err == nil && exists && len(own.Missing) == 0 {
		err = c.readEnabled(b, &own)
	}
	if err != nil {
		return nil, err
	}
	s.noteShapeOf(b.templates, b.Display(), b.Pos, own, b.Patterns()...)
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
	b.Wait = &Wait{Pattern: addr.Only(b.Address), Display: b.Display(), Pos: b.Pos, Decision: b.Why, templates: b.templatesOf(false)}
	if b.Repeat != Single {
		b.Wait.Display += "[*]"
	}
	if b.Address.Kind != addr.Module {
		return
	}
	// A call that may be of either kind waits as both, so that the objects of both are held.
	kind := c.kindOf(b.Sample)
	if b.IsNixCall = kind == nixCall; kind != engineCall {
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
		b.IsNixCall = c.kindOf(first) != engineCall
		return c.decideSources(b, why)
	}
	if !b.Address.Kind.HasType() {
		return nil
	}
	name := addr.ImpliedProvider(b.Address.Type)
	if a, ok := first.argIfAny("provider"); ok {
		v, err := c.decideProvider(a.Value, len(b.Instances) == 0, why)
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

// decideProvider is Decide for a provider argument, whose key may be the engine's to compute. In a
// sample the key does not matter: the state knows the provider's instance of each object.
func (c *Config) decideProvider(v eval.Value, isSample bool, why *Decision) (eval.Value, error) {
	peeked, _ := c.Ev.Peek(v)
	if u := eval.AsUnknown(peeked); u != nil && u.Term() != nil {
		switch t := u.Term(); {
		case t.Op == eval.TermLeaf:
			if code, ok := t.Leaf.Source.(*Expression); ok && len(code.Parts) == 1 && len(code.Reads) > 0 && code.Reads[0].Kind == addr.Resource && strings.HasPrefix(code.Parts[0], code.Reads[0].String()+"[") {
				return eval.NewString(code.Parts[0]), nil
			}
		case t.Op == eval.TermInterpolate && isSample:
			if start, ok := t.Args[0].Value.(*eval.String); ok && strings.Contains(start.Text(), "[") {
				return eval.NewString(start.Text()[:strings.Index(start.Text(), "[")] + `["firn--none"]`), nil
			}
		}
	}
	return c.Decide(v, why)
}

func (i *Instance) argIfAny(name string) (eval.Attr, bool) {
	if i == nil {
		return eval.Attr{}, false
	}
	return i.Arg(name)
}
