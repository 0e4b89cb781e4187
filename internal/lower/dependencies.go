package lower

import (
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// target is what an entry of depends_on, replace_triggered_by or the like names.
type target struct {
	block   addr.Block
	address string         // in the engine, with any key and attribute
	modules []addr.Pattern // in place of both: the contents of Nix modules
	// written is the address from the root, if the user wrote it as one.
	written addr.Address
	// unreachable is a name on the way to a part, which no trigger can follow. It is "" if there is none.
	unreachable string
}

// flattener takes the Nix modules out of an address.
type flattener func(addr.Address) config.Flat

// targets reads a list of objects, references and address strings.
func (d *draft) targets(flatten flattener, scope *config.Scope, v eval.Value, at site) (_ []target, err error) {
	if l := d.bareLeaf(v); l != nil {
		if r, ok := l.Source.(*config.Reference); ok && r.Block.Kind != addr.Variable {
			return []target{{block: r.Block, address: r.String()}}, nil
		} else if code, ok := d.bareCode(v); ok {
			return []target{{block: addr.BlockOf(code), address: code}}, nil
		}
	}
	if peeked, _ := d.config.Ev.Peek(v); at.parts && eval.IsUnknown(peeked) {
		if found := partOfObject(eval.AsUnknown(peeked).Term()); found != nil {
			return found, nil
		}
	}
	if v, err = d.shape(v, at); err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case eval.Null:
		return nil, nil
	case *eval.List:
		var all []target
		if at.depth = at.depth.Next(); at.depth.Exceeded() {
			return nil, d.config.TooDeep(at.pos)
		}
		for _, item := range v.Items() {
			inner, err := d.targets(flatten, scope, item, at)
			if err != nil {
				return nil, err
			}
			all = append(all, inner...)
		}
		return all, nil
	case *eval.Namespace:
		object := v.Tag.(*config.Object)
		t := target{block: object.Block, address: object.Instance}
		if object.Call != nil {
			t = target{modules: []addr.Pattern{}}
			for _, call := range object.Call {
				t.modules = append(t.modules, call.Pattern())
			}
		}
		return []target{t}, nil
	case *eval.String:
		t, err := d.targetAt(flatten, scope, v.Text(), at)
		return []target{t}, err
	}
	return nil, d.errorf(at.pos, "this must be an object such as resource.TYPE.NAME, or its address as a string, not %s", eval.TypeName(v))
}

func (d *draft) targetAt(flatten flattener, scope *config.Scope, text string, at site) (target, error) {
	if parsed, err := addr.Parse(text); err == nil && (len(parsed.Modules) > 0 || addr.BlockOf(text).Kind.HasType()) {
		flat := flatten(parsed)
		written := scope.FromRoot(parsed)
		if flat.Address == "" {
			return target{modules: []addr.Pattern{flat.Pattern}, written: written}, nil
		}
		return target{block: addr.BlockOf(flat.Address), address: flat.Address, written: written}, nil
	}
	// Read as code, it may go on with each.key or an attribute.
	leaf, err := scope.Expression(text, at.pos)
	if err == nil {
		if expression := leaf.Leaf().Source.(*config.Expression); len(expression.Parts) == 1 && len(expression.Reads) > 0 {
			return target{block: expression.Reads[0], address: expression.Parts[0]}, nil
		}
	}
	if err == nil && strings.HasPrefix(text, "module.") {
		return d.targetWithComputedKey(flatten, scope, text, at)
	}
	return target{}, d.errorf(at.pos, "%q is not an address such as TYPE.NAME or module.NAME", text)
}

// targetWithComputedKey reads an address in a Nix module whose last key the engine computes, as for an import's for_each.
func (d *draft) targetWithComputedKey(flatten flattener, scope *config.Scope, text string, at site) (target, error) {
	parsed, _ := hclfile.ParseExpression([]byte(text), "")
	if index, ok := parsed.(*hclsyntax.IndexExpr); ok {
		block, blockErr := addr.Parse(string(index.Collection.Range().SliceBytes([]byte(text))))
		key, keyErr := scope.Expression(string(index.Key.Range().SliceBytes([]byte(text))), at.pos)
		if blockErr == nil && keyErr == nil && !block.IsModule() && len(key.Leaf().Args) == 0 {
			address := flatten(block).Address
			return target{block: addr.BlockOf(address), address: address + "[" + key.Leaf().Source.String() + "]"}, nil
		}
	}
	return target{}, d.errorf(at.pos, "the engine cannot compute %q, since it does not know Nix modules", text).
		WithFix("Write the address in Nix, with one entry for each key: map (key: { … }) keys.")
}

// dependencies reads a depends_on.
func (d *draft) dependencies(scope *config.Scope, v eval.Value, at site) ([]addr.Block, error) {
	blocks, err := d.namedByDependencies(scope, v, at)
	d.DependsOn = append(d.DependsOn, blocks...)
	return blocks, err
}

// namedByDependencies gives the blocks that a depends_on names, and records that they are read.
func (d *draft) namedByDependencies(scope *config.Scope, v eval.Value, at site) ([]addr.Block, error) {
	at.parts = true
	v, blocks, err := d.withoutOutputs(scope, v, at)
	if err != nil {
		return nil, err
	}
	targets, err := d.targets(scope.Flatten, scope, v, at)
	for _, t := range targets {
		if t.modules == nil {
			blocks = append(blocks, t.block)
		}
		for _, pattern := range t.modules {
			inside, waits := d.config.Within(pattern)
			for _, b := range inside {
				blocks = append(blocks, b.Address)
			}
			for _, w := range waits {
				d.waitFor(w)
			}
		}
	}
	for _, b := range blocks {
		d.read(graph.Read{Block: b, At: d.place(at.pos)})
	}
	return blocks, err
}
