package config

import (
	"fmt"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"

	"github.com/zclconf/go-cty/cty"
)

// The engine marks the secret parts of a value, but what passes through firn has one mark for the whole.
// So a leaf that holds both kinds is taken apart. Its outline is its keys or its length, which the
// engine keeps public. With that, the leaf stands for a known set or list of smaller leaves.

// outlineOf is the leaf for another's outline, or nil if that has no parts. Its value has one of the
// names keys, length and whole.
func outlineOf(l *eval.Leaf) *eval.Leaf {
	code, isCode := l.Source.(*Expression)
	reference, isReference := l.Source.(*Reference)
	if l.Key == "" || !isReference && (!isCode || code.IsOutline) || l.Type != eval.AnyType && l.Type != eval.SetType && l.Type != eval.ListType {
		return nil
	}
	text := fmt.Sprintf("try({ keys = keys(%[1]s) }, { length = length([for element in %[1]s : 0]) }, { whole = %[1]s })", asOperand(l))
	outline := &Expression{Parts: []string{text}, Reads: ReadBy(l), IsOutline: true, name: "the keys of " + nameOf(l)}
	if isReference && reference.Attribute == "" {
		outline.instancesOf = reference
	}
	return &eval.Leaf{Source: outline, Key: "expression " + text, Pos: l.Pos}
}

func asOperand(l *eval.Leaf) string {
	if code, ok := l.Source.(*Expression); ok && !code.isPart {
		return "(" + code.String() + ")"
	}
	return l.Source.String()
}

// isAskedByParts reports whether a shape must ask for a leaf's outline, because the whole is a secret.
// A saved plan has only the outline's fact.
func (c *Config) isAskedByParts(l, outline *eval.Leaf) bool {
	if _, asked := c.Facts[outline.Source.String()]; asked {
		return true
	} else if fact, asked := c.Facts[l.Source.String()]; asked {
		return fact.Secret
	} else if r, ok := l.Source.(*Reference); ok && c.Guess != nil {
		fact, _ := c.Guess(c, graph.Reference(*r))
		return fact.Secret
	}
	return false
}

// guessOutline gives the instances that a block has in the state.
func (c *Config) guessOutline(r *Reference) (cty.Value, bool) {
	fact, ok := c.Guess(c, graph.Reference(*r))
	if !ok {
		return cty.NilVal, false
	} else if !graph.HasNames(fact.Value) {
		return cty.ObjectVal(map[string]cty.Value{"length": cty.NumberIntVal(int64(fact.Value.LengthInt()))}), true
	}
	var keys []cty.Value
	for key := range fact.Value.Elements() {
		keys = append(keys, key)
	}
	return cty.ObjectVal(map[string]cty.Value{"keys": cty.TupleVal(keys)}), true
}

// byOutline is a leaf as a set or a list of its parts.
func (c *Config) byOutline(l *eval.Leaf, outline eval.Value) eval.Value {
	found := outline.(*eval.Attrs).Sorted()[0]
	var keys []cty.Value
	switch found.Name.String() {
	case "whole":
		return found.Value
	case "length":
		for i := range int64(found.Value.(eval.Int)) {
			keys = append(keys, cty.NumberIntVal(i))
		}
	default:
		for _, key := range found.Value.(*eval.List).Items() {
			keys = append(keys, cty.StringVal(key.(*eval.String).Text()))
		}
	}
	b, isBlock := blockIn(l)
	if isBlock && c.isSwitched(b) {
		return c.instanceAt(b, cty.NilVal)
	}
	return collect(keys, found.Name.String() == "keys", func(key cty.Value) eval.Value {
		if isBlock {
			return c.instanceAt(b, key)
		}
		return eval.NewLeaf(partOf(l, key))
	})
}

// blockIn gives the resource, data source or module call that a leaf stands for as a whole.
func blockIn(l *eval.Leaf) (addr.Block, bool) {
	r, ok := l.Source.(*Reference)
	if !ok || r.Secret || r.String() != r.Block.String() {
		return addr.Block{}, false
	}
	return r.Block, r.Block.Kind.HasType() || r.Block.Kind == addr.Module
}

func (c *Config) instanceAt(b addr.Block, key cty.Value) eval.Value {
	return c.object(b, b.String()+addr.Index(key), c.attributesOf(b, func() (*schema.Block, error) { return c.SchemaAt(b) }), nil)
}

func collect(keys []cty.Value, named bool, part func(key cty.Value) eval.Value) eval.Value {
	var attrs []eval.Attr
	var items []eval.Value
	for _, key := range keys {
		if named {
			attrs = append(attrs, attr(key.AsString(), 0, part(key)))
		} else {
			items = append(items, part(key))
		}
	}
	if named {
		return eval.NewAttrs(attrs)
	}
	return eval.NewList(items)
}

func partOf(l *eval.Leaf, key cty.Value) *eval.Leaf {
	text := asOperand(l)
	if key.Type() == cty.Number { // a set has no index
		text = "[for element in " + text + " : element]"
	}
	index := "[" + graph.Format(key) + "]"
	text += index
	part := &Expression{Parts: []string{text}, Reads: ReadBy(l), isPart: true, name: nameOf(l) + index}
	return &eval.Leaf{Source: part, Key: "expression " + text, Shape: bridge.ShapeOf(cty.DynamicPseudoType), Pos: l.Pos}
}

// PublicParts gives a leaf as a set or a list of its parts, if only some of these may be secret. It
// gives nil for any other, and for one whose outline is not known. Only the instances of a block are
// worth a question, since the plan always knows them. why is nil if none may be asked.
func (c *Config) PublicParts(l *eval.Leaf, why *Decision) (eval.Value, error) {
	r, isReference := l.Source.(*Reference)
	b, isBlock := blockIn(l)
	if c.WholeObjects || !isReference || !isBlock && r.Block.Kind != addr.Local {
		return nil, nil
	}
	if _, seen := c.parts[r.Block]; !seen {
		if c.parts == nil {
			c.parts = map[addr.Block]knownParts{}
		}
		c.parts[r.Block] = c.foreseeParts(l, r.Block)
	}
	known := c.parts[r.Block]
	if !known.mixed || known.value != nil || !isBlock || why == nil || c.byAddress[b] != nil && c.byAddress[b].undecided {
		return known.value, nil
	}
	outline, err := c.Decide(eval.NewLeaf(outlineOf(l)), why)
	if err != nil || eval.IsUnknown(outline) {
		return nil, err
	}
	return c.byOutline(l, outline), nil
}

// knownParts is what the *.tf files alone tell of the parts of a block or a local.
type knownParts struct {
	mixed bool       // some may be secret
	value eval.Value // nil unless the outline is known
}

func (c *Config) foreseeParts(l *eval.Leaf, b addr.Block) knownParts {
	written := c.written[b]
	if mixed := c.mayHoldSecret(b); !mixed || written == nil {
		return knownParts{mixed: mixed}
	} else if b.Kind == addr.Local {
		if v := foreseenParts(l, c.foreseeNamed(b)); !eval.IsUnknown(v) {
			return knownParts{mixed: true, value: v}
		}
		return knownParts{mixed: true}
	}
	over, _ := written.Setting(written.Repeat)
	keys, known := instanceKeys(written.Repeat, c.foresee(over.Expr))
	if !known {
		return knownParts{mixed: true}
	}
	return knownParts{mixed: true, value: collect(keys, written.Repeat == "for_each", func(key cty.Value) eval.Value { return c.instanceAt(b, key) })}
}

// foreseenParts takes a leaf apart as far as its outline is known. The values still come from the engine.
func foreseenParts(l *eval.Leaf, v cty.Value) eval.Value {
	if !v.IsKnown() || v.IsNull() || v.IsWhollyKnown() || v.Type().IsSetType() {
		return eval.NewLeaf(l)
	}
	var keys []cty.Value
	for key := range v.Elements() {
		keys = append(keys, key)
	}
	return collect(keys, graph.HasNames(v), func(key cty.Value) eval.Value {
		if v.Type().IsObjectType() {
			return foreseenParts(partOf(l, key), v.GetAttr(key.AsString()))
		}
		return foreseenParts(partOf(l, key), v.Index(key))
	})
}

// instanceKeys lists the keys that a for_each or a count gives. The engine reports a value that it cannot take.
func instanceKeys(repeat string, over cty.Value) (keys []cty.Value, known bool) {
	switch ty := over.Type(); {
	case !over.IsKnown() || over.IsNull():
		return nil, false
	case repeat == "count" && ty == cty.Number:
		n, _ := over.AsBigFloat().Int64()
		for i := range min(n, MaxInstances) {
			keys = append(keys, cty.NumberIntVal(i))
		}
		return keys, n <= MaxInstances
	case repeat == "for_each" && (graph.HasNames(over) || ty.IsSetType() && over.IsWhollyKnown()):
		for key := range over.Elements() {
			if key.Type() != cty.String || key.IsNull() {
				return nil, false
			}
			keys = append(keys, key)
		}
		return keys, true
	}
	return nil, false
}
