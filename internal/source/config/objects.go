package config

import (
	"cmp"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/tffiles"

	"github.com/zclconf/go-cty/cty"
)

// Object is the tag of the namespace that reading a block, or one of its instances, gives.
type Object struct {
	Block    addr.Block
	Instance string // its address in the engine; the block's own for a set of instances
	// Call is set if it is a Nix module, or a set of their instances, which the engine does not know.
	Call []*Instance
}

func (o *Object) String() string { return o.Instance }

func wholeBlock(address addr.Block, pos syntax.Pos) *eval.Unknown {
	return (&Reference{Block: address, Instance: address.String(), Type: cty.DynamicPseudoType, Secret: address.Kind == addr.Ephemeral}).Leaf(pos, false)
}

// read gives a resource, data source or module call as a Nix value.
func (s *Scope) read(local addr.Block, pos syntax.Pos) (eval.Value, error) {
	c := s.config
	address := s.engineAddress(local)
	switch written := c.written[address]; {
	case written == nil:
	case written.Repeat == "for_each" || written.Repeat == "count":
		leaf := wholeBlock(address, pos)
		leaf.Leaf().Repeats = func() eval.Value { return c.writtenInstances(address, written.Repeat == "count") }
		return leaf, nil
	case written.Repeat == tffiles.Enabled && !c.WholeObjects && !c.writtenEnabled(written).IsKnown():
		return c.objectOrNull(address, pos)
	case written.Repeat == tffiles.Enabled && !c.WholeObjects && c.writtenEnabled(written).False():
		return eval.Null{}, nil
	case !written.NoBase && s.Parent == nil:
		return c.instanceAt(address, cty.NilVal), nil
	}
	b, err := s.block(local)
	switch {
	case b == nil:
		return nil, err
	case b.Wait != nil:
		return nil, c.stopOn(b.Display(), b.Wait, pos)
	case b.Disabled:
		return eval.Null{}, nil
	case b.undecided:
		return c.objectOrNull(address, pos)
	case b.value != nil:
		return b.value, nil
	}
	instances := b.Instances
	repeat := b.Repeat
	if repeat == Single && !b.IsNixCall {
		if repeat, instances, err = c.engineInstances(b); err != nil {
			return nil, err
		} else if instances == nil {
			return wholeBlock(address, pos), nil
		}
	}
	attributes := c.attributesOf(address, b.Schema)
	object := func(i *Instance) eval.Value {
		if b.IsNixCall {
			return i.outputsView()
		}
		if i.args == nil { // the engine makes it from the block's one body
			return c.object(address, i.Address(), attributes, b.Instances[0])
		}
		return c.object(address, i.Address(), attributes, i)
	}
	switch repeat {
	case Single:
		b.value = object(instances[0])
	case Count:
		items := make([]eval.Value, len(instances))
		for i, instance := range instances {
			items[i] = object(instance)
		}
		b.value = eval.NewList(items)
	case ForEach:
		attrs := make([]eval.Attr, len(instances))
		for i, instance := range instances {
			attrs[i] = attr(instance.Key.AsString(), 0, object(instance))
		}
		tag := &Object{Block: address, Instance: address.String()}
		if b.IsNixCall {
			tag.Call = append([]*Instance{}, instances...)
		}
		b.value = c.instancesView(b, tag, eval.NewAttrs(attrs))
	}
	return b.value, nil
}

// engineInstances lists the instances of a block that may use the engine's own for_each or count.
// The list is nil if only the engine can tell them.
func (c *Config) engineInstances(b *Block) (Repeat, []*Instance, error) {
	for _, name := range []string{"for_each", "count"} {
		a, ok := b.Instances[0].Arg(name)
		if !ok {
			continue
		}
		v, err := c.Ev.Peek(a.Value)
		if v == (eval.Null{}) {
			continue
		}
		var why Decision
		var entries []Entry
		var n int
		if u, late := v.(*eval.Unknown); err != nil || late && EngineDecides(u) {
			return Single, nil, err
		} else if name == "count" {
			n, err = c.countOf(v, a.Pos, &why)
		} else {
			entries, err = c.Entries(v, a.Pos, &why)
		}
		if err != nil || len(why.Missing) > 0 {
			return Single, nil, err
		}
		instances := []*Instance{}
		for i := range n {
			instances = append(instances, &Instance{Block: b, Key: cty.NumberIntVal(int64(i))})
		}
		for _, entry := range entries {
			instances = append(instances, &Instance{Block: b, Key: cty.StringVal(entry.Key)})
		}
		if name == "count" {
			return Count, instances, nil
		}
		return ForEach, instances, nil
	}
	return Single, b.Instances, nil
}

// EngineDecides reports whether a for_each or count is the engine's own code, which it gets as it is.
func EngineDecides(u *eval.Unknown) bool {
	if u.Leaf() == nil {
		return false
	}
	switch source := u.Leaf().Source.(type) {
	case *Expression, *Call:
		return true
	case *Reference:
		return source.Attribute == "" && source.Block.Kind != addr.Local && source.Block.Kind != addr.Variable
	}
	return false
}

func (c *Config) instancesView(b *Block, tag *Object, instances *eval.Attrs) *eval.Namespace {
	return &eval.Namespace{
		Tag: tag, Bounded: true,
		All: func(*eval.Evaluator) (eval.Value, error) { return instances, nil },
		Member: func(_ *eval.Evaluator, key string, _ syntax.Pos) (eval.Value, bool, error) {
			a, ok := instances.Get(cty.NormalizeString(key))
			return a.Value, ok, nil
		},
		Missing: func(_ *eval.Evaluator, key string, pos syntax.Pos) error {
			var keys []string
			for _, a := range instances.Sorted() {
				keys = append(keys, a.Name.String())
			}
			return eval.AsFault(eval.Absent, c.Errorf(pos, "%s has no instance %q", b.Display(), key).
				WithFix("%s", cmp.Or(diag.DidYouMean(key, keys), "Select an instance by its key first, then its attribute.")))
		},
	}
}

// object is one instance, with a reference for each attribute. schemaOf gives nil while what defines
// them is not installed. body is nil unless it has all of the instance's arguments.
func (c *Config) object(block addr.Block, instance string, schemaOf func() (*schema.Block, error), body *Instance) *eval.Namespace {
	names := func(pos syntax.Pos) (*schema.Block, error) {
		described, err := schemaOf()
		if described == nil && err == nil {
			err = c.stopOn(instance, nil, pos)
		}
		return described, err
	}
	ns := namespace(func(_ *eval.Evaluator, name string, pos syntax.Pos) (eval.Value, bool, error) {
		if c.Untyped {
			return untypedMember(block, instance, name, pos)
		}
		described, err := names(pos)
		if err != nil {
			return nil, false, err
		}
		ref := &Reference{Block: block, Instance: instance, Attribute: name, Secret: block.Kind == addr.Ephemeral}
		if a := described.Attributes[name]; a != nil && !a.WriteOnly {
			ref.Type, ref.Secret = a.Type, ref.Secret || a.Sensitive
			leaf := ref.Leaf(pos, a.Required)
			if body != nil && c.written[block] == nil {
				c.relateToArgument(leaf.Leaf(), ref, a, body)
			}
			return leaf, true, nil
		}
		if nested := described.Blocks[name]; nested != nil {
			ref.Type = nested.Type()
			return ref.Leaf(pos, false), true, nil
		}
		return nil, false, nil
	}, func() ([]string, error) {
		described, err := names(0)
		if err != nil {
			return nil, err
		}
		return described.Names(), nil
	})
	ns.Tag, ns.Bounded = &Object{Block: block, Instance: instance}, true
	ns.Missing = func(_ *eval.Evaluator, name string, pos syntax.Pos) error {
		described, err := names(pos)
		switch {
		case err != nil:
			return err
		case block.Kind == addr.Module:
			return c.Errorf(pos, "%s has no output %q", block, name).WithFix("%s", cmp.Or(diag.DidYouMean(name, described.Names()), "Add the output to the module."))
		case described.Attributes[name] != nil:
			return c.Errorf(pos, "%s.%s is write-only, and cannot be read", block.Type, name).WithFix("Read the value that was assigned to it.")
		}
		return c.Errorf(pos, "%s has no attribute %q", block.Type, name).
			WithFix("%s", cmp.Or(diag.DidYouMean(name, described.Names()), "List its attributes with firn schema "+block.Type+"."))
	}
	return ns
}

// attributesOf describes a block's attributes: an engine module's outputs, or else those of its provider's schema.
func (c *Config) attributesOf(block addr.Block, provided func() (*schema.Block, error)) func() (*schema.Block, error) {
	if block.Kind != addr.Module {
		return provided
	}
	return func() (*schema.Block, error) {
		module := c.EngineModule(block.Name)
		if module == nil {
			c.Uninstalled = true
			return nil, nil
		}
		return module.schema(), nil
	}
}

// schema describes the module's outputs as attributes.
func (m *EngineModule) schema() *schema.Block {
	described := &schema.Block{Attributes: map[string]*schema.Attribute{}}
	for _, output := range m.Outputs {
		described.Attributes[output] = &schema.Attribute{Type: cty.DynamicPseudoType, Computed: true}
	}
	return described
}
