package config

import (
	"maps"
	"slices"
	"unicode/utf8"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"

	"github.com/zclconf/go-cty/cty"
)

const (
	forEachTag = "firn.forEach"
	countTag   = "firn.count"
)

// MaxInstances is the most that tf.count makes.
const MaxInstances = 1_000_000

func (p property) repeats() bool { return p.kind == forEachTag || p.kind == countTag }

// mergeByName reports whether definitions whose conditions are open can still be merged argument
// by argument.
func (c *Config) mergeByName(defs []definition) bool {
	return !slices.ContainsFunc(defs, func(d definition) bool {
		_, isSet := d.value.(*eval.Attrs)
		return !isSet || d.opaque || d.unopened || d.priority != defs[0].priority || c.propertyOf(d.value).repeats()
	})
}

// existsAnyway reports whether open conditions decide only arguments of a block, not the block.
func (c *Config) existsAnyway(defs []definition) bool {
	return c.mergeByName(defs) && slices.ContainsFunc(defs, definition.certain)
}

// settle gives the definitions of a block or an instance, without their wrappers. If it has to
// wait, why says for what, and the result is the definitions that may count.
func (c *Config) settle(defs []definition, why *Decision) ([]definition, error) {
	open := c.symbolic()
	open.needTerms = true
	left, decided, err := open.winners(defs)
	if err == nil && !decided && !c.existsAnyway(left) {
		before := len(why.Missing)
		if left, decided, err = c.deciding(why).winners(defs); err == nil && !decided && len(why.Missing) == before && before == 0 {
			err = c.Errorf(defs[0].pos, "cycle: the condition of this mkIf depends on what it guards")
		}
	}
	return slices.DeleteFunc(left, func(d definition) bool { return d.value == (eval.Null{}) }), err
}

// instantiate finds the block's instances, and reports whether it exists.
func (c *Config) instantiate(b *Block, defs []definition, why *Decision) (bool, error) {
	left, err := c.settle(defs, why)
	if err != nil || len(left) == 0 {
		return false, err
	}
	b.Pos = left[0].pos
	if err := c.checkDefinitions(b, left); err != nil {
		return false, err
	}
	var shared, repeated []definition
	for _, d := range left {
		if p := c.propertyOf(d.value); p.repeats() {
			repeated = append(repeated, d)
		} else {
			shared = append(shared, d)
		}
	}
	if len(repeated) == 0 {
		instance, err := c.newInstance(b, cty.NilVal, shared)
		b.Instances = []*Instance{instance}
		return true, err
	}
	if kind := b.Address.Kind; !kind.HasType() && kind != addr.Module {
		return false, c.Errorf(repeated[0].pos, "%s cannot have instances", b.Display()).WithFix("Use lib.mapAttrs to make separate blocks.")
	}
	b.Sample = c.sample(b, repeated[0], shared)
	if len(why.Missing) > 0 {
		return true, nil
	}
	return true, c.repeat(b, repeated, shared, why)
}

func (c *Config) newInstance(b *Block, key cty.Value, defs []definition) (*Instance, error) {
	instance := &Instance{Block: b, Key: key, Pos: defs[0].pos}
	var sets []definition
	for _, d := range defs {
		set, ok := d.value.(*eval.Attrs)
		switch {
		case ok && c.propertyOf(set).repeats():
			return nil, c.Errorf(d.pos, "tf.forEach and tf.count cannot be nested").WithFix("Build one set with a key for each instance.")
		case ok && !d.unopened:
			sets = append(sets, d)
		case d.opaque || d.unopened:
		default:
			return nil, c.notArguments(instance, d, eval.TypeName(d.value))
		}
	}
	instance.args = c.byName(sets)
	return instance, nil
}

// eachValue is the value that a Sample is made with. Only the key is known to the engine.
type eachValue struct{}

func (eachValue) String() string { return "the value of an instance" }

// instanceKey is the engine's each.key or count.index.
func instanceKey(text string, ty eval.Type, pos syntax.Pos) eval.Value {
	return eval.NewLeaf(&eval.Leaf{Source: &Expression{Parts: []string{text}}, Key: text, Type: ty, NotNull: true, Pos: pos})
}

// sample applies a repeated block's function to the engine's own instance key.
func (c *Config) sample(b *Block, repeated definition, shared []definition) *Instance {
	p := c.propertyOf(repeated.value)
	if p.kind == countTag {
		b.Repeat = Count
		repeated.value = c.Ev.Apply(p.field("body"), instanceKey("count.index", eval.NumberType, repeated.pos))
	} else {
		b.Repeat = ForEach
		name := instanceKey("each.key", eval.StringType, repeated.pos)
		value := eval.Suspend(repeated.pos, []eval.Value{name}, func(ev *eval.Evaluator) (eval.Value, error) {
			if over, _ := ev.Peek(p.field("over")); eval.TypeName(over) == eval.TypeName(eval.NewList(nil)) {
				return name, nil
			}
			return eval.NewLeaf(&eval.Leaf{Source: eachValue{}, Key: "each value", Pos: repeated.pos}), nil
		})
		repeated.value = c.Ev.Apply(p.field("body"), name, value)
	}
	// The function may rightly fail on a key that is not one of the user's.
	left, _, err := c.symbolic().winners(append([]definition{repeated}, shared...))
	if err != nil || len(left) == 0 {
		return nil
	}
	instance, _ := c.newInstance(b, cty.NilVal, left)
	if instance == nil || len(instance.args) == 0 {
		return nil
	}
	return instance
}

// repeat makes the instances of tf.forEach or tf.count. Plain definitions beside them apply to each.
func (c *Config) repeat(b *Block, repeated, shared []definition, why *Decision) error {
	bodies := map[string][]definition{}
	var counted [][]definition
	for _, d := range repeated {
		p := c.propertyOf(d.value)
		if (p.kind == countTag) != (b.Repeat == Count) {
			return c.Errorf(d.pos, "%s is defined with both tf.forEach and tf.count", b.Display()).
				WithNote(c.Ev.Range(repeated[0].pos), "the other definition")
		}
		if p.set.Len() != 3 {
			return c.Errorf(d.pos, "// cannot add arguments to the result of tf.forEach or tf.count").
				WithFix("Put them in the body, or use lib.mkMerge.")
		}
		body := func(args ...eval.Value) definition {
			return define(c.Ev.Apply(p.field("body"), args...), d.pos)
		}
		if b.Repeat == Count {
			n, err := c.countOf(p.field("over"), d.pos, why)
			if err != nil {
				return err
			}
			for i := range n {
				if i == len(counted) {
					counted = append(counted, nil)
				}
				counted[i] = append(counted[i], body(eval.Int(i)))
			}
			continue
		}
		entries, err := c.Entries(p.field("over"), d.pos, why)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			bodies[entry.Key] = append(bodies[entry.Key], body(eval.NewString(entry.Name), entry.Value))
		}
	}
	add := func(key cty.Value, defs []definition) error {
		own, err := c.settle(defs, why)
		if err != nil || len(why.Missing) > 0 {
			return err
		}
		if len(own) == 0 && b.Repeat == Count {
			return c.Errorf(defs[0].pos, "instance %s of %s is empty, but tf.count cannot leave gaps", addr.Index(key), b.Display()).WithFix("Use tf.forEach.")
		} else if len(own) == 0 {
			return nil
		}
		instance, err := c.newInstance(b, key, slices.Concat(own, shared))
		b.Instances = append(b.Instances, instance)
		return err
	}
	for i, defs := range counted {
		if err := add(cty.NumberIntVal(int64(i)), defs); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(bodies)) {
		if err := add(cty.StringVal(key), bodies[key]); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) countOf(v eval.Value, pos syntax.Pos, why *Decision) (int, error) {
	v, err := c.Decide(v, why)
	if _, late := v.(*eval.Unknown); err != nil || late {
		return 0, err
	}
	n, ok := v.(eval.Int)
	switch {
	case !ok:
		return 0, eval.Mistyped(v, c.Errorf(pos, "the number of instances must be an integer, not %s", eval.TypeName(v)))
	case n < 0 || n > MaxInstances:
		return 0, c.Errorf(pos, "the number of instances must be between 0 and %d, not %d", MaxInstances, n)
	}
	return int(n), nil
}

// Entry is one member of what a block is repeated over.
type Entry struct {
	Name  string
	Key   string // Name as the engine normalizes it
	Value eval.Value
}

// Entries decides the keys of a set, or of a list of strings. If they are not known, why says so.
func (c *Config) Entries(over eval.Value, pos syntax.Pos, why *Decision) ([]Entry, error) {
	v, err := c.Decide(over, why)
	if ns, ok := v.(*eval.Namespace); ok {
		v, err = c.Decide(members(ns, pos), why)
	}
	if err != nil {
		return nil, err
	}
	var entries []Entry
	switch v := v.(type) {
	case *eval.Unknown:
	case *eval.Attrs:
		for _, a := range v.Sorted() {
			entries = append(entries, Entry{Name: a.Name.String(), Value: a.Value})
		}
	case *eval.List:
		for _, item := range v.Items() {
			item, err := c.Decide(item, why)
			if text, ok := item.(*eval.String); ok {
				entries = append(entries, Entry{Name: text.Text(), Value: text})
			} else if _, late := item.(*eval.Unknown); err != nil {
				return nil, err
			} else if !late {
				return nil, c.Errorf(pos, "a list of instance keys may hold only strings, not %s", eval.TypeName(item)).
					WithFix("Use map toString, or make a set with lib.listToAttrs.")
			}
		}
	default:
		return nil, eval.Mistyped(v, c.Errorf(pos, "instances are made from a set or a list of strings, not %s", eval.TypeName(v)))
	}
	names := map[string]string{}
	unique := entries[:0]
	for _, entry := range entries {
		if !utf8.ValidString(entry.Name) {
			return nil, c.Errorf(pos, "the instance key %q is not valid UTF-8", entry.Name)
		}
		entry.Key = cty.NormalizeString(entry.Name)
		if other, seen := names[entry.Key]; seen && other != entry.Name {
			return nil, c.Errorf(pos, "the instance keys %+q and %+q are the same to the engine", other, entry.Name)
		} else if !seen {
			names[entry.Key], unique = entry.Name, append(unique, entry)
		}
	}
	return unique, nil
}
