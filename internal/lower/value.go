package lower

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// site is the place that a value is lowered for.
type site struct {
	unit *Unit
	path string // unique in the program; the key of a callback made here
	pos  syntax.Pos
	ty   cty.Type // what the provider expects, or cty.NilType
	// self is the address of the instance that the engine calls self here, if any.
	self        string
	speculative bool
	// essential says that a failure here must fail even a destroy.
	essential bool
	// stored says that an address here names what the state has, not what is declared.
	stored bool
	// destroying says that the engine evaluates it while it destroys, when it cannot call firn.
	destroying bool
	// inner says that it lies in an input of a callback.
	inner bool
	// indirect says that a reference here may go through a local.
	indirect bool
	depth    int
}

func (at site) member(name string, pos syntax.Pos) site {
	if hclsyntax.ValidIdentifier(name) {
		at.path += "." + name
	} else {
		at.path += "[" + quote(name) + "]"
	}
	at.pos, at.ty = cmp.Or(pos, at.pos), cty.NilType
	at.depth++
	return at
}

func (at site) item(i int) site {
	at.path += fmt.Sprintf("[%d]", i)
	at.ty = cty.NilType
	at.depth++
	return at
}

func (at site) typed(ty cty.Type) site {
	at.ty = ty
	return at
}

// value lowers any Nix value.
func (p *Program) value(v eval.Value, at site) (*node, error) {
	if at.depth > config.MaxDepth {
		return nil, p.Config.TooDeep(at.pos)
	}
	v, err := p.Config.Plain(v, at.pos)
	if err != nil {
		return nil, err
	}
	if typed, ok := p.Config.Typed(v); ok && (at.ty == cty.NilType || at.ty.HasDynamicTypes()) {
		return code(bridge.TypedLiteral(typed)), nil
	}
	switch v := v.(type) {
	case *eval.Unknown:
		return p.late(v, at)
	case *eval.Namespace:
		return p.namespace(v, at)
	case *eval.List:
		lowered := list()
		for i, item := range v.Items() {
			n, err := p.value(item, at.item(i).typed(elementType(at.ty)))
			if err != nil {
				return nil, err
			}
			lowered.items = append(lowered.items, n)
		}
		return lowered, nil
	case *eval.Attrs:
		if v.IsStringLike() {
			return p.value(config.AsString(v, at.pos), at)
		}
		return p.object(v, at)
	case *eval.String:
		if strings.Contains(v.Text(), "${") {
			p.texts = append(p.texts, text{v.Text(), at.pos})
		}
	}
	scalar, err := p.Config.Converter(nil).ToCty(v, at.pos)
	return literal(scalar), err
}

func (p *Program) namespace(ns *eval.Namespace, at site) (*node, error) {
	if object, ok := ns.Tag.(*config.Object); ok && object.Call == nil {
		whole := &config.Reference{Block: object.Block, Instance: object.Instance, Type: cty.DynamicPseudoType}
		if b := p.Config.Loaded(object.Block); b == nil || len(b.Instances) > 0 {
			return p.late(whole.Leaf(at.pos, true), at.typed(cty.NilType))
		}
	}
	v, err := p.Config.Members(ns, at.pos)
	if err != nil {
		return nil, err
	}
	at.depth++
	return p.value(v, at)
}

func (p *Program) object(set *eval.Attrs, at site) (*node, error) {
	if holdsObjects(at.ty) {
		n, err := p.object(set, at.typed(at.ty.ElementType()))
		return list(n), err
	}
	lowered := newObject()
	var normalized []string
	for _, a := range set.Sorted() {
		name := a.Name.String()
		if !utf8.ValidString(name) {
			return nil, p.errorf(cmp.Or(a.Pos, at.pos), "the name %q is not valid UTF-8", name)
		}
		if key := cty.NormalizeString(name); key != name {
			if _, clash := set.Get(key); clash || slices.Contains(normalized, key) {
				return nil, p.errorf(cmp.Or(a.Pos, at.pos), "the name %+q is the same to the engine as another in this set", name)
			}
			normalized = append(normalized, key)
		}
		n, err := p.value(a.Value, at.member(name, p.Config.UserPos(a.Pos)).typed(memberType(at.ty, name)))
		if err != nil {
			return nil, err
		}
		lowered.add(name, n, p.Config.UserPos(a.Pos))
	}
	if at.ty.IsObjectType() {
		for _, name := range slices.Sorted(maps.Keys(at.ty.AttributeTypes())) {
			if _, ok := set.Get(name); !ok {
				lowered.add(name, null(), 0)
			}
		}
	}
	return lowered, nil
}

// late lowers an unknown by the cheapest tier that can carry it.
func (p *Program) late(u *eval.Unknown, at site) (*node, error) {
	if l := u.Leaf(); needsFitting(at.ty) && (l == nil || l.Type == eval.AnyType && !config.EngineDecides(u)) {
		return p.callback(u, at, func(v cty.Value) (cty.Value, error) { return fit(v, at.ty), nil })
	}
	if n, err := p.term(u, at); n != nil || err != nil {
		return n, err
	}
	return p.callback(u, at, func(v cty.Value) (cty.Value, error) { return fit(v, at.ty), nil })
}

var errNotNative = errors.New("the term has a leaf that the engine cannot be given")

// term gives u as an engine expression, or nil if it has no exact one.
func (p *Program) term(u *eval.Unknown, at site) (*node, error) {
	write := bridge.Term
	if p.options.Export || at.destroying {
		write = bridge.WideTerm
	}
	var leaves []*eval.Leaf
	known := 0
	expr, ok, err := write(p.ev, u, func(l *eval.Leaf) (string, error) {
		inner := at.item(len(leaves))
		inner.speculative = at.speculative || len(leaves) > 0
		if _, isJob := l.Source.(config.Job); isJob || inner.speculative && p.avoids(l, at) {
			return "", errNotNative
		}
		leaves = append(leaves, l)
		return p.leaf(l, inner)
	}, func(v eval.Value) (string, error) {
		known++
		n, err := p.value(v, at.member("known", 0).item(known))
		if err != nil {
			return "", err
		}
		return n.native(), nil
	})
	if errors.Is(err, errNotNative) || err == nil && !ok {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	at.unit.Lates = append(at.unit.Lates, Late{Path: at.path, Pos: at.pos, Tier: Native, Leaves: leaves, Inner: at.inner})
	n := code(expr)
	if l := u.Leaf(); l != nil && len(l.Args) == 0 {
		if expression, ok := l.Source.(*config.Expression); ok {
			n.template = expression.Template
		}
	}
	return n, nil
}
