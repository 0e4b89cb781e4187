package config

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/tffiles"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// A block whose lifecycle.enabled is false reads as null. As in the engine, its body is then not
// evaluated, so that body may count on the condition.

// readEnabled takes the instance from a block that is not enabled.
func (c *Config) readEnabled(b *Block, why *Decision) error {
	written := c.written[b.Address]
	if !b.Local.Kind.HasType() && b.Local.Kind != addr.Module || c.WholeObjects || written != nil && written.Repeat == tffiles.Enabled {
		return nil
	}
	if b.IsNixCall {
		if isMeta, err := c.checkCallLifecycle(b); !isMeta || err != nil {
			return err
		}
	}
	if b.Repeat != Single || !c.maySetEnabled(b.Instances[0]) || b.Instances[0].SetsRepetition() { // lowering refuses it beside instances
		return nil
	}
	var own Decision
	enabled, err := c.decideEnabled(b.Instances[0], &own)
	switch undecided := len(own.Missing) > 0; {
	case err != nil:
		return err
	case undecided && !b.IsNixCall:
		b.undecided = true // lowering its lifecycle makes it wait
		return nil
	case !undecided && !enabled:
		b.Disabled, b.Sample, b.Instances = true, b.Instances[0], nil
	case !b.IsNixCall:
		return nil
	}
	*why = why.With(own)
	return nil
}

// SetsRepetition reports whether the body has the engine's own for_each or count.
func (i *Instance) SetsRepetition() bool {
	return slices.ContainsFunc([]string{"for_each", "count"}, func(name string) bool {
		a, set := i.Arg(name)
		if !set {
			return false
		}
		v, _ := i.Block.Scope.config.Ev.Peek(a.Value) // lowering reports a mistake
		return v != (eval.Null{})
	})
}

// maySetEnabled is false if no definition of the lifecycle can hold enabled, whatever its conditions are.
func (c *Config) maySetEnabled(i *Instance) bool {
	if i.args["lifecycle"] == nil {
		return false
	}
	// A lifecycle may read its own block, and so fail here. Lowering reports any other mistake.
	left, _, _ := c.symbolic().winners(i.args["lifecycle"])
	return slices.ContainsFunc(left, func(d definition) bool {
		set, isSet := d.value.(*eval.Attrs)
		if !isSet || d.opaque {
			return d.value != (eval.Null{})
		}
		_, sets := set.Get("enabled")
		return sets
	})
}

func (c *Config) decideEnabled(i *Instance, why *Decision) (bool, error) {
	a, _ := i.Arg("lifecycle")
	v, _ := c.Decide(a.Value, why)
	if list, ok := v.(*eval.List); ok && len(list.Items()) == 1 {
		v, _ = c.Decide(list.Items()[0], why)
	}
	set, ok := v.(*eval.Attrs)
	if !ok {
		return true, nil
	} else if a, ok = set.Get("enabled"); !ok {
		return true, nil
	}
	v, err := c.Decide(a.Value, why)
	if err != nil || eval.IsUnknown(v) || v == (eval.Null{}) {
		return true, err
	}
	if text, isString := v.(*eval.String); isString && (text.Text() == "true" || text.Text() == "false") { // the engine converts these
		return text.Text() == "true", nil
	}
	enabled, ok := v.(eval.Bool)
	if !ok {
		return true, c.Errorf(a.Pos, "enabled must be a Boolean, not %s", eval.TypeName(v))
	}
	return bool(enabled), nil
}

// checkCallLifecycle reports whether a call of a Nix module has a lifecycle that is no argument of the
// module, and refuses what such a one cannot hold.
func (c *Config) checkCallLifecycle(b *Block) (isMeta bool, err error) {
	for _, call := range b.Instances {
		if call.args["lifecycle"] == nil {
			continue
		}
		s, err := call.scope()
		if err != nil {
			return false, err
		}
		call.child = nil // it was made before its block's shape was known
		a, _ := call.Arg("lifecycle")
		v, _ := c.Ev.Peek(a.Value)
		set, isSet := v.(*eval.Attrs)
		switch {
		case s.takes("lifecycle"):
		case b.Repeat != Single:
			return false, c.Errorf(a.Pos, "%s has its instances from tf.forEach or tf.count, and cannot have a lifecycle too", b.Display()).
				WithFix("For a key that is to have no instance, let the body of tf.forEach be null.")
		case isSet && withoutKeys(set, "enabled").Len() > 0:
			return false, c.Errorf(a.Pos, "the lifecycle of a module has no argument %q", withoutKeys(set, "enabled").Names()[0]).
				WithFix("It has only enabled. Set the others on the module's resources, or with perResource in the module.")
		default:
			isMeta = true
		}
	}
	return isMeta, nil
}

// writtenEnabled is the lifecycle.enabled of a block in a *.tf file. It is unknown if only the engine can tell.
func (c *Config) writtenEnabled(written *tffiles.Block) cty.Value {
	setting, _ := written.Setting(tffiles.Enabled)
	if setting.Overrides { // OpenTofu 1.11 accepts it there, and ignores it
		return cty.UnknownVal(cty.Bool)
	}
	if enabled, err := convert.Convert(c.foresee(setting.Expr), cty.Bool); err == nil && !enabled.IsNull() {
		return enabled
	}
	return cty.UnknownVal(cty.Bool)
}

// objectOrNull is a block of which only the engine can tell whether it is enabled.
func (c *Config) objectOrNull(address addr.Block, pos syntax.Pos) (eval.Value, error) {
	r := &Reference{Block: address, Instance: address.String(), Type: cty.DynamicPseudoType, Secret: address.Kind == addr.Ephemeral}
	described, err := c.SchemaAt(address)
	if described != nil {
		r.Type = described.ImpliedType()
	}
	return r.Leaf(pos, false), err
}

// isSwitched reports whether a block that is read as one late value is an object or null, and no collection of instances.
func (c *Config) isSwitched(address addr.Block) bool {
	if written := c.written[address]; written != nil && written.Repeat != "" {
		return written.Repeat == tffiles.Enabled
	}
	return c.byAddress[address] != nil && c.byAddress[address].undecided
}
