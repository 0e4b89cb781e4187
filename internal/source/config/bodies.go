package config

import (
	"fmt"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
)

// checkDefinitions refuses what can never give a block's arguments, so that the block does not wait for it.
func (c *Config) checkDefinitions(b *Block, defs []definition) error {
	for _, d := range defs {
		if p := c.propertyOf(d.value); p.kind == forEachTag {
			if err := c.checkForEach(p.field("body"), d); err != nil {
				return err
			}
		}
		u, late := d.value.(*eval.Unknown)
		if !late {
			continue
		}
		if t := u.Type(); t != eval.AnyType && t != eval.SetType {
			return c.notArguments(&Instance{Block: b}, d, t.Noun())
		}
		if b.Address.Kind == addr.Output && u.IsTerm() {
			c.Report(diag.Warnf(c.Ev.Range(d.pos), "the arguments of %s come from a late value, which must turn out to be a set with a value", b.Display()).
				WithFix("If it is the value itself, write output.%s.value = …;", b.Local.Name))
		}
	}
	return nil
}

// checkForEach refuses a body that does not take both a key and a value.
func (c *Config) checkForEach(body eval.Value, d definition) error {
	key := instanceKey("each.key", eval.StringType, d.pos)
	for _, step := range []eval.Value{body, c.Ev.Apply(body, key)} {
		v, err := c.Ev.Peek(step)
		if _, late := v.(*eval.Unknown); late || err != nil {
			return nil // the real keys will tell
		}
		if _, err := c.Ev.ForceFunction(d.pos, v); err != nil {
			return c.Errorf(d.pos, "the body of tf.forEach must be a function of two arguments, a key and a value").
				WithFix("Write tf.forEach items (key: value: { … }), or (key: _: { … }) for a list of strings.")
		}
	}
	return nil
}

func (c *Config) notArguments(instance *Instance, d definition, got string) error {
	if ns, ok := d.value.(*eval.Namespace); ok && ns.Tag != nil {
		got = "the object " + ns.Tag.String()
	}
	return eval.Mistyped(d.value, c.Errorf(d.pos, "%s must be a set of arguments, not %s", instance.Display(), got).WithFix("%s", argumentsFix(instance.Block)))
}

// argumentsFix is the advice for a block that was given a value in place of its arguments.
func argumentsFix(b *Block) string {
	if b.Address.Kind == addr.Output {
		return fmt.Sprintf("Write output.%s.value = …;", b.Local.Name)
	} else if b.Address.Kind.HasType() && b.Repeat == Single {
		return fmt.Sprintf("Write %s.%s.NAME.%s = …; a block has both a type and a name.", b.Address.Kind, b.Local.Type, b.Local.Name)
	}
	return ""
}
