package lower

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"firn/internal/addr"
	"firn/internal/bridge"
	"firn/internal/config"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"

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
	depth int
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

// avoids reports whether reading a leaf here would close a cycle.
func (p *Program) avoids(l *eval.Leaf, at site) bool {
	if r, ok := l.Source.(*config.Reference); ok && r.Instance == at.self {
		return false
	}
	return slices.ContainsFunc(config.ReadBy(l), func(b addr.Block) bool { return b == at.unit.Address || at.unit.avoiding[b] })
}

// leaf writes a leaf in the engine's native syntax, and records what it reads.
func (p *Program) leaf(l *eval.Leaf, at site) (string, error) {
	u := at.unit
	args := func() ([]string, error) {
		texts := make([]string, len(l.Args))
		for i, arg := range l.Args {
			n, err := p.value(arg, at.item(i))
			if err != nil {
				return nil, err
			}
			texts[i] = n.native()
		}
		return texts, nil
	}
	switch source := l.Source.(type) {
	case *config.Reference:
		return p.reference(source, at)
	case *config.Pending:
		why := config.Decision{Missing: []string{source.Name}}
		if source.Wait != nil {
			why.After = []*config.Wait{source.Wait}
		}
		u.Why = u.Why.With(why)
		return "null", nil
	case *config.Expression:
		for _, read := range source.Reads {
			u.read(read, edge{pos: at.pos, speculative: at.speculative, byName: true, single: strings.Contains(source.String(), read.String()+".")})
		}
		texts, err := args()
		return source.With(texts), err
	case *config.Call:
		if source.Function == "sensitive" && len(l.Args) == 1 {
			return p.sensitive(l.Args[0], at)
		} else if source.Function == "nonsensitive" && len(l.Args) == 1 {
			n, err := p.value(l.Args[0], at.item(0))
			if err != nil {
				return "", err
			}
			return unmarked(n).native(), nil
		}
		texts, err := args()
		return source.Function + "(" + strings.Join(texts, ", ") + ")", err
	case config.Job:
		n, err := p.callback(eval.NewLeaf(l), at, nil)
		if err != nil {
			return "", err
		}
		return n.native(), nil
	}
	return "", p.errorf(at.pos, "%s is not known to the engine here", l.Source)
}

func (p *Program) reference(r *config.Reference, at site) (string, error) {
	u := at.unit
	switch {
	case r.Block == u.Address && r.Instance == at.self:
		return "self" + strings.TrimPrefix(r.String(), r.Instance), nil
	case r.Block == u.Address && r.Instance != r.Block.String():
		return "", p.errorf(at.pos, "cycle: an instance of %s reads %s, but the instances of one block cannot read each other", u.Display, r.Instance).
			WithFix("Use lib.mapAttrs in place of tf.forEach, which makes separate blocks.")
	case r.Block == u.Address:
		return "", p.errorf(at.pos, "cycle: %s reads its own %s", u.Display, cmp.Or(r.Attribute, "value")).
			WithFix("To reuse what you wrote, bind it with let or read it from config.")
	}
	u.read(r.Block, edge{pos: at.pos, speculative: at.speculative})
	if p.options.Destroy && u.Address.Kind == addr.Provider && r.Block.Kind == addr.Resource {
		return p.fromState(r, at), nil
	}
	return r.String(), nil
}

// sensitive writes tf.sensitive. Its argument is served by a callback, so that no generated file holds it.
func (p *Program) sensitive(v eval.Value, at site) (string, error) {
	peeked, err := p.ev.Peek(v)
	if err != nil {
		return "", err
	}
	var n *node
	if u, late := peeked.(*eval.Unknown); late && u.Leaf() != nil && len(u.Leaf().Args) == 0 {
		n, err = p.late(u, at.item(0))
	} else if n, err = p.callback(v, at.item(0), nil); err == nil && p.callbacks[at.item(0).path] != nil {
		p.callbacks[at.item(0).path].secret = true
	}
	if err != nil {
		return "", err
	}
	return "sensitive(" + n.native() + ")", nil
}

// unmarked clears the mark of each unknown in n, since nonsensitive itself clears only the outermost.
func unmarked(n *node) *node {
	n.walk(func(part *node) {
		if part.kind == codeNode {
			part.text, part.template = "nonsensitive("+part.text+")", ""
		}
	})
	return n
}

// text is a literal string that holds "${".
type text struct {
	text string
	pos  syntax.Pos
}

var templateLike = regexp.MustCompile(`\$\{\s*([A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)+)`)

// warnOfTemplates warns of literal text that was probably meant as a reference.
func (p *Program) warnOfTemplates() {
	c := p.Config
	for _, t := range p.texts {
		for _, match := range templateLike.FindAllStringSubmatch(t.text, -1) {
			b := addr.BlockOf(match[1])
			isVariable := b.Kind == addr.Variable && slices.ContainsFunc(c.Variables, func(v *config.Variable) bool { return v.Name == b.Name })
			if p.units[b] == nil && !isVariable || b.Kind == addr.Output || c.IsLiteral(match[0]) {
				continue
			}
			inNix := match[1]
			if b.Kind == addr.Resource {
				inNix = "resource." + inNix
			}
			warning := p.errorf(t.pos, "this text looks like a reference to %s, but reaches the provider as it is", b).
				WithFix("For the value, write ${%s} without the escape. To keep the text, wrap it in tf.literal.", inNix)
			warning.Severity = diag.Warning
			p.Diagnostics = append(p.Diagnostics, warning)
		}
	}
}
