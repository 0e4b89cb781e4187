package lower

import (
	"fmt"
	"path/filepath"
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// Fact is what is known of a late value. Any part of Value may be unknown.
type Fact struct {
	Value  cty.Value
	Secret bool
}

// Unknown is the fact that nothing is known.
var Unknown = Fact{Value: cty.DynamicVal}

// Same reports whether Nix code could not tell two facts apart.
func (f Fact) Same(other Fact) bool {
	return f.Secret == other.Secret && sameToNix(f.Value, other.Value)
}

func sameToNix(a, b cty.Value) bool {
	if !a.IsKnown() || !b.IsKnown() || a.IsNull() || b.IsNull() {
		return a.IsKnown() == b.IsKnown() && a.IsNull() == b.IsNull()
	}
	if a.Type().IsPrimitiveType() || b.Type().IsPrimitiveType() {
		return a.RawEquals(b)
	}
	if isSet(a) != isSet(b) {
		return false
	}
	if !isSet(a) {
		return slices.EqualFunc(a.AsValueSlice(), b.AsValueSlice(), sameToNix)
	}
	left, right := a.AsValueMap(), b.AsValueMap()
	for name, v := range left {
		if other, ok := right[name]; !ok || !sameToNix(v, other) {
			return false
		}
	}
	return len(left) == len(right)
}

// Probe is a late value that a shape asked for.
type Probe struct {
	// Name is its expression, or for a provider that provider's address.
	Name string
	// Expr is its expression in the engine's native syntax.
	Expr  string
	Reads []addr.Block
	Pos   syntax.Pos
	// Fact is what the program was made with, and Guessed says that it came from the state.
	Fact    Fact
	Guessed bool
	// OfProvider says that the fact is only whether a provider's configuration is known.
	OfProvider bool
	// Leaf is what was asked for; nil for a provider.
	Leaf *eval.Leaf
	// Reference is set if it is a plain reference, which the state can answer.
	Reference *config.Reference

	unit  *Unit // holds what lowering Expr recorded
	value eval.Value
}

// know is config.Input.Know.
func (p *Program) know(l *eval.Leaf) (eval.Value, string, error) {
	if expression, ok := l.Source.(*config.Expression); p.sampling || ok && config.IsInstanceKey(expression) {
		return nil, "", p.errorf(l.Pos, "%s is known only to the engine, so it cannot decide a shape", l.Source).
			WithFix("Use tf.forEach or tf.count, whose function gets the key as a Nix value.")
	}
	probe, err := p.probe(l)
	if err != nil {
		return nil, "", err
	}
	if probe.Fact.Secret {
		return nil, "", p.errorf(l.Pos, "a secret, %s, cannot decide which objects exist", l.Source).
			WithDetail("Names, instance keys and the like appear in plans and in addresses.").
			WithFix("If that is safe to show, wrap the part that is needed in tf.nonsensitive.")
	}
	if probe.value == nil && probe.Fact.Value.IsKnown() {
		probe.value = bridge.FromCty(probe.Fact.Value, probe.part)
	}
	return probe.value, probe.Name, nil
}

func (p *Program) probe(l *eval.Leaf) (*Probe, error) {
	id := p.identify(l)
	if probe := p.probeOf[id.text]; probe != nil && len(id.opaque) == 0 {
		return probe, nil
	}
	probe := &Probe{Leaf: l, Pos: l.Pos, Fact: Unknown, unit: &Unit{reads: map[addr.Block]edge{}}}
	probe.Reference, _ = l.Source.(*config.Reference)
	if probe.Reference != nil && probe.Reference.Secret {
		probe.Fact.Secret = true
		return probe, nil
	}
	at := site{unit: probe.unit, pos: l.Pos}
	if l.Key == "" { // its arguments may need callbacks, whose keys must be the same in any clone
		p.shapeKeys[l.Pos]++
		place := p.ev.Range(l.Pos)
		at.path = fmt.Sprintf("%s:%d:%d#%d", filepath.Base(place.File), place.Line, place.Column, p.shapeKeys[l.Pos])
	}
	expr, err := p.leaf(l, at)
	if err != nil {
		return nil, err
	}
	probe.Name, probe.Expr, probe.Reads = expr, expr, probe.unit.Reads()
	if same := p.Probes[expr]; same != nil {
		return same, nil
	}
	if fact, ok := p.options.Facts[expr]; ok {
		probe.Fact = fact
	} else if p.options.Guess && probe.Reference != nil {
		if fact, ok := p.options.State(p.Config, probe.Reference); ok && !fact.Secret {
			probe.Fact, probe.Guessed = fact, true
		}
	}
	if p.touchesEphemeral(probe.Reads) && !isCall(l, "nonsensitive") {
		probe.Fact.Secret = true
	}
	p.probeOf[id.text], p.Probes[expr] = probe, probe
	return probe, nil
}

func isCall(l *eval.Leaf, function string) bool {
	call, ok := l.Source.(*config.Call)
	return ok && call.Function == function
}

// part is the leaf for a part of the probe's value that is still unknown.
func (probe *Probe) part(path cty.Path, ty cty.Type) eval.Value {
	expr, v := probe.Expr, probe.Fact.Value
	if probe.Reference == nil {
		expr = "(" + expr + ")"
	}
	for _, step := range path {
		var key cty.Value
		switch step := step.(type) {
		case cty.GetAttrStep:
			key = cty.StringVal(step.Name)
		case cty.IndexStep:
			key = step.Key
		}
		if v.Type().IsSetType() {
			expr, v = "[for element in "+expr+" : element]", cty.TupleVal(v.AsValueSlice())
		}
		if expr += "[" + bridge.Literal(key) + "]"; v.Type().IsObjectType() {
			v = v.GetAttr(key.AsString())
		} else {
			v = v.Index(key)
		}
	}
	source := &config.Expression{Parts: []string{expr}, Reads: probe.Reads}
	return eval.NewLeaf(&eval.Leaf{Source: source, Key: "expression " + expr, Type: bridge.TypeOf(ty), Shape: bridge.ShapeOf(ty), Pos: probe.Pos})
}

// probeProvider makes a provider wait until its configuration is known.
func (p *Program) probeProvider(u *Unit) {
	reads := slices.DeleteFunc(u.Reads(), func(b addr.Block) bool { return b.Kind == addr.Variable })
	if len(reads) == 0 || p.options.Destroy || len(u.Why.Missing) > 0 {
		return
	}
	parts := list()
	u.body.walk(func(n *node) {
		if n.kind == codeNode {
			parts.items = append(parts.items, n)
		}
	})
	probe := &Probe{Name: u.Address.String(), Expr: parts.native(), Reads: reads, Pos: u.Block.Pos, Fact: Unknown, OfProvider: true, unit: &Unit{reads: u.reads}}
	absent := func(b addr.Block) bool {
		return b.Kind != addr.Local && b.Kind != addr.Ephemeral && !slices.Contains(p.Config.Stored(), b)
	}
	if fact, ok := p.options.Facts[probe.Name]; ok {
		probe.Fact = fact
	} else if p.options.Guess && !slices.ContainsFunc(reads, absent) {
		probe.Fact, probe.Guessed = Fact{Value: cty.True}, true
	}
	p.Probes[probe.Name] = probe
	why := config.Decision{Used: []string{probe.Name}}
	for _, late := range u.Lates {
		for _, l := range late.Leaves {
			if r, ok := l.Source.(*config.Reference); !probe.Fact.Value.IsKnown() && (!ok || r.Block.Kind != addr.Variable) {
				why = why.With(config.Decision{Missing: []string{l.Source.String()}})
			}
		}
	}
	if !probe.Fact.Value.IsKnown() && len(why.Missing) == 0 {
		why.Missing = []string{reads[0].String()}
	}
	u.Why = u.Why.With(why)
	p.Config.NoteShape(u.Display, u.Block.Pos, why)
}

// touchesEphemeral reports whether a value made from these blocks may be ephemeral. The engine has
// no way to ask that of a value.
func (p *Program) touchesEphemeral(blocks []addr.Block) bool {
	seen := map[addr.Block]bool{}
	for blocks = slices.Clone(blocks); len(blocks) > 0; blocks = blocks[1:] {
		b := blocks[0]
		if seen[b] {
			continue
		}
		seen[b] = true
		switch b.Kind {
		case addr.Ephemeral:
			return true
		case addr.Variable:
			if slices.ContainsFunc(p.Config.Variables, func(v *config.Variable) bool { return v.Name == b.Name && v.Ephemeral }) {
				return true
			}
		case addr.Local:
			if u := p.units[b]; u != nil {
				blocks = append(blocks, u.Reads()...)
			} else if written := p.Config.Written(b); written != nil {
				for _, read := range written.Reads {
					blocks = append(blocks, addr.BlockOf(read))
				}
			}
		}
	}
	return false
}
