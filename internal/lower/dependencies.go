package lower

import (
	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// target is what an entry of depends_on, replace_triggered_by or the like names.
type target struct {
	block   addr.Block
	address string         // in the engine, with any key and attribute
	modules []addr.Pattern // in place of both: the contents of Nix modules
}

// targets reads a list of objects, references and address strings.
func (p *Program) targets(scope *config.Scope, v eval.Value, at site) ([]target, error) {
	peeked, err := p.ev.Peek(v)
	if err != nil {
		return nil, err
	}
	if u, late := peeked.(*eval.Unknown); late && u.Leaf() != nil {
		if r, ok := u.Leaf().Source.(*config.Reference); ok && r.Block.Kind != addr.Variable {
			return []target{{block: r.Block, address: r.String()}}, nil
		} else if expr, ok := p.bareExpression(u); ok {
			return []target{{block: addr.BlockOf(expr), address: expr}}, nil
		}
	}
	if v, err = p.shape(v, at); err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case eval.Null:
		return nil, nil
	case *eval.List:
		var all []target
		if at.depth++; at.depth > config.MaxDepth {
			return nil, p.Config.TooDeep(at.pos)
		}
		for _, item := range v.Items() {
			inner, err := p.targets(scope, item, at)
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
		t, err := p.targetAt(scope, v.Text(), at)
		return []target{t}, err
	}
	return nil, p.errorf(at.pos, "this must be an object such as resource.TYPE.NAME, or its address as a string, not %s", eval.TypeName(v))
}

func (p *Program) targetAt(scope *config.Scope, text string, at site) (target, error) {
	if parsed, err := addr.Parse(text); err == nil && len(parsed.Modules) > 0 {
		flat := scope.Flatten(parsed)
		if at.stored {
			flat = scope.FlattenStored(parsed)
		}
		if flat.Address == "" {
			return target{modules: []addr.Pattern{flat.Pattern}}, nil
		}
		return target{block: addr.BlockOf(flat.Address), address: flat.Address}, nil
	}
	// Read as code, it may go on with each.key or an attribute.
	leaf, err := scope.Expression(text, at.pos)
	if err == nil {
		if expression := leaf.Leaf().Source.(*config.Expression); len(expression.Parts) == 1 && len(expression.Reads) > 0 {
			return target{block: expression.Reads[0], address: expression.Parts[0]}, nil
		}
	}
	return target{}, p.errorf(at.pos, "%q is not an address such as TYPE.NAME or module.NAME", text)
}

// dependencies reads a depends_on.
func (p *Program) dependencies(scope *config.Scope, v eval.Value, at site) ([]addr.Block, error) {
	targets, err := p.targets(scope, v, at)
	var blocks []addr.Block
	for _, t := range targets {
		if t.modules == nil {
			blocks = append(blocks, t.block)
		}
		for _, pattern := range t.modules {
			inside, waits := p.Config.Within(pattern)
			for _, b := range inside {
				blocks = append(blocks, b.Address)
			}
			for _, w := range waits {
				at.unit.Why = at.unit.Why.With(config.Decision{Missing: []string{w.Display}, After: []*config.Wait{w}})
			}
		}
	}
	for _, b := range blocks {
		at.unit.read(b, edge{pos: at.pos})
		at.unit.after = append(at.unit.after, b)
	}
	return blocks, err
}
