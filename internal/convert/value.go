package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/layout"
	"firn/internal/source/bridge"
)

// need is how much of a value its reader can tell. The package comment explains them.
type need uint8

const (
	converted need = iota
	same
	typed
)

// value is an expression that has been analysed.
type value struct {
	typ
	// nix writes it. Use write, which knows when that needs no help to keep the type, and how else to give it one.
	nix func(need) layout.Node
	// asText, if set, writes it as a string in a better way than converting it.
	asText func() layout.Node
	// constant is set for a string, number or Boolean that is written out.
	constant cty.Value
	// prefix is the literal text that a template starts with.
	prefix string
	// typesItself says that nix(typed) reads better than a conversion around nix(same).
	typesItself bool
	// total says that it cannot fail. Otherwise failure says what the engine takes it for if it does.
	total   bool
	failure failure
	// lazy says that Nix may not notice the failure of a part.
	lazy bool
	// isPath says that it is a selection that fails only where Nix's `or` takes the default.
	isPath bool
	// marked says that the value itself is sure to be sensitive.
	marked bool
	// unset says that it is a variable that is null by default.
	unset bool
}

// failure is the type that the engine gives to an expression which fails. It counts in a conditional that takes the other branch.
type failure uint8

const (
	failsSomehow failure = iota
	failsUntyped
	failsTyped
)

func (v value) isUntypedIfItFails() bool { return v.total || v.failure == failsUntyped }

func always(n layout.Node) func(need) layout.Node { return func(need) layout.Node { return n } }

func (v value) constantText() (string, bool) {
	if v.constant == cty.NilVal || v.kind != stringKind {
		return "", false
	}
	return v.constant.AsString(), true
}

func (v value) write(n need) layout.Node {
	switch {
	case n < typed:
		return v.nix(n)
	case v.keepsType():
		return v.nix(same)
	case v.typesItself || !v.canBeNamed():
		return v.nix(typed)
	}
	return withType(v.nix(same), v.name())
}

func withType(n layout.Node, name string) layout.Node {
	if !strings.Contains(name, "(") {
		return engineCall("to"+name, n)
	}
	return engineCall("convert", n, layout.Quoted(name))
}

// text writes a value as a string, or as a null, which fails where a string is needed.
func (v value) text() layout.Node {
	switch {
	case v.asText != nil:
		return v.asText()
	case v.kind == stringKind:
		return v.write(same)
	case v.kind == boolKind:
		return lib("boolToString", v.write(same))
	case v.whole && v.notNull:
		return apply(layout.Name("toString"), v.write(same))
	}
	return engineCall("tostring", v.write(converted))
}

// as writes a value as a number or a Boolean, which the engine also takes a string for.
func (v value) as(k kind) layout.Node {
	if v.kind == k {
		return v.write(same)
	}
	return engineCall("to"+typ{kind: k}.name(), v.write(converted))
}

// forced is a value that fails if any part of it does, if the scope is strict.
func (v value) forced(s *scope) value {
	if !s.strict || !v.lazy {
		return v
	}
	return value{typ: v.from(v), nix: func(n need) layout.Node { return engineCall("try", v.write(n)) }}
}

func apply(function layout.Node, args ...layout.Node) layout.Node {
	return &layout.Apply{Function: function, Args: args}
}

func member(argument string, names ...string) layout.Node {
	return layout.Dot(layout.Name(argument), layout.Path(names...)...)
}

func lib(function string, args ...layout.Node) layout.Node {
	return apply(member("lib", function), args...)
}

func helper(name string, args ...layout.Node) layout.Node { return apply(member("tf", name), args...) }

func engineCall(function string, args ...layout.Node) layout.Node {
	return helper("call", layout.Quoted(function), layout.ListOf(args...))
}

func lambda(body layout.Node, params ...string) layout.Node {
	return &layout.Lambda{Params: params, Body: body}
}

func bind(name string, to layout.Node) *layout.Member {
	return &layout.Member{Path: layout.Path(name), Value: to}
}

// placed notes where a member comes from, so that it gets the comments there.
func placed(m *layout.Member, at hcl.Range) *layout.Member {
	m.From, m.To = at.Start.Byte, at.End.Byte
	return m
}

// shared lets use read a node several times, by a name unless it is as short as one.
func shared(n layout.Node, name string, use func(layout.Node) layout.Node) layout.Node {
	root := n
	if selection, ok := n.(*layout.Select); ok && selection.Default == nil {
		root = selection.Of
	}
	if _, ok := root.(layout.Name); ok {
		return use(n)
	}
	return &layout.Let{Members: []*layout.Member{bind(name, n)}, Body: use(layout.Name(name))}
}

// value analyses an expression that could stand in a tf.expr as it is written.
func (p *pass) value(e hclsyntax.Expression, s *scope) value {
	if reason, ok := p.verbatim[e]; ok {
		return p.inEngine(e, reason)
	}
	v := p.analyse(e, s)
	if !s.isClosed(e) {
		return v
	}
	guarded := func(write func() layout.Node) layout.Node {
		n, reason := p.attempt(write)
		if reason != "" {
			p.verbatim[e], p.changed = reason, true
		}
		return n
	}
	inner := v
	v.nix = func(n need) layout.Node { return guarded(func() layout.Node { return inner.nix(n) }) }
	if inner.asText != nil {
		v.asText = func() layout.Node { return guarded(inner.asText) }
	}
	return v
}

// attempt writes something, and gives the reason if that gave up.
func (p *pass) attempt(write func() layout.Node) (n layout.Node, reason string) {
	outer := p.gaveUp
	p.gaveUp = ""
	n = write()
	reason, p.gaveUp = p.gaveUp, outer
	return n, reason
}

// giveUp says that what is being written has no form in Nix. The reason follows "because".
func (p *pass) giveUp(format string, args ...any) layout.Node {
	if p.gaveUp == "" {
		p.gaveUp = fmt.Sprintf(format, args...)
	}
	return layout.Word("null")
}

func (p *pass) unsupported(format string, args ...any) value {
	return value{nix: func(need) layout.Node { return p.giveUp(format, args...) }}
}

// The commonest reasons to give up.
const (
	typeIsLost    = "Nix would lose the type of a value that only the engine knows"
	secretSpreads = "a secret in one part of a late collection would hide all of it"
)

// inEngine is an expression as a tf.expr.
func (p *pass) inEngine(e hclsyntax.Expression, reason string) value {
	t := fromEngine
	t.secret = p.readsSecret(e)
	return value{typ: t, nix: func(need) layout.Node {
		p.exposeLocals(e)
		p.left[e.Range()] = reason
		return helper("expr", p.quote(e))
	}}
}

// quote is the text of an expression, with the comments in it.
func (p *pass) quote(e hclsyntax.Expression) layout.Node {
	p.quoted = append(p.quoted, e.Range())
	return layout.Quoted(p.source(e.Range()))
}

func (p *pass) analyse(e hclsyntax.Expression, s *scope) value {
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		return p.literal(e.Val)
	case *hclsyntax.ParenthesesExpr:
		return p.value(e.Expression, s)
	case *hclsyntax.TemplateWrapExpr:
		return p.value(e.Wrapped, s)
	case *hclsyntax.TemplateExpr:
		return p.template(e, s)
	case *hclsyntax.TupleConsExpr:
		return p.tuple(e, s)
	case *hclsyntax.ObjectConsExpr:
		return p.object(e, s)
	case *hclsyntax.ScopeTraversalExpr:
		root, rest := p.reference(e.Traversal, s)
		return p.traverse(root, rest, s)
	case *hclsyntax.RelativeTraversalExpr:
		return p.traverse(p.value(e.Source, s), e.Traversal, s)
	case *hclsyntax.IndexExpr:
		return p.index(p.value(e.Collection, s), p.value(e.Key, s), s)
	case *hclsyntax.SplatExpr:
		return p.splat(e, s)
	case *hclsyntax.AnonSymbolExpr:
		return s.item
	case *hclsyntax.ForExpr:
		return p.forExpression(e, s)
	case *hclsyntax.ConditionalExpr:
		return p.conditional(e, s)
	case *hclsyntax.FunctionCallExpr:
		return p.call(e, s)
	case *hclsyntax.BinaryOpExpr:
		return p.binary(e, s)
	case *hclsyntax.UnaryOpExpr:
		return p.unary(e, s)
	}
	return p.unsupported("firn does not know this kind of expression")
}

func (p *pass) literal(c cty.Value) value {
	if c.IsNull() {
		return value{typ: typ{kind: nullKind}, nix: always(layout.Word("null")), total: true}
	}
	v := value{typ: declared(c.Type(), nil), constant: c, total: true}
	v.notNull = true
	var digits string
	switch v.kind {
	case stringKind:
		if strings.Contains(c.AsString(), "\x00") {
			return p.unsupported("a string of Nix cannot hold the character 0")
		}
		v.nix = always(layout.Quoted(c.AsString()))
		return v
	case boolKind:
		digits = strconv.FormatBool(c.True())
		v.nix = always(layout.Word(digits))
	default:
		digits = c.AsBigFloat().Text('f', -1)
		_, tooLarge := strconv.ParseInt(digits, 10, 64)
		if v.whole = tooLarge == nil; v.whole || strings.Contains(digits, ".") && len(digits) < 40 && bridge.FitsNix(c) {
			v.nix = always(layout.Word(digits))
		} else {
			v.nix, v.wide, v.late = always(engineCall("tonumber", layout.Quoted(digits))), true, true
		}
	}
	v.asText = func() layout.Node { return layout.Quoted(digits) }
	return v
}

func (p *pass) tuple(e *hclsyntax.TupleConsExpr, s *scope) value {
	v := value{typ: typ{kind: tupleKind, notNull: true, parts: map[string]typ{}}, typesItself: true, total: true}
	items := make([]value, len(e.Exprs))
	for i, item := range e.Exprs {
		items[i] = p.value(item, s)
		v.parts[strconv.Itoa(i)], v.total = items[i].typ, v.total && items[i].total
	}
	v.lazy = !v.total
	v.nix = func(n need) layout.Node {
		list := &layout.List{}
		for i, item := range items {
			list.Members = append(list.Members, placed(&layout.Member{Value: item.write(n)}, e.Exprs[i].Range()))
		}
		return list
	}
	return v
}

// meansMore reports whether a set with a member of this name is more than data to Nix or to its modules.
func meansMore(name string) bool {
	return slices.Contains([]string{"outPath", "__toString", "__functor", "_type"}, name)
}

func (p *pass) object(e *hclsyntax.ObjectConsExpr, s *scope) value {
	v := value{typ: typ{kind: objectKind, notNull: true, parts: map[string]typ{}}, typesItself: true, total: true}
	keys, values := make([]value, len(e.Items)), make([]value, len(e.Items))
	for i, item := range e.Items {
		key := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		if word := hcl.ExprAsKeyword(key.Wrapped); word != "" && !key.ForceNonLiteral {
			keys[i] = p.literal(cty.StringVal(word))
		} else {
			keys[i] = p.value(key.Wrapped, s)
		}
		if name, written := keys[i].partName(typ{}); written && keys[i].kind != stringKind {
			keys[i] = p.literal(cty.StringVal(name))
		}
		values[i] = p.value(item.ValueExpr, s)
		name, constant := keys[i].constantText()
		if v.total = v.total && constant && values[i].total; meansMore(name) {
			return p.unsupported("the key %s has a meaning of its own in Nix", name)
		} else if constant {
			v.parts[name] = values[i].typ
			continue
		}
		for name, part := range v.parts { // the key may be any of theirs
			v.parts[name] = either(part, values[i].typ)
		}
		v.rest = new(either(v.own("\x00"), values[i].typ))
	}
	for _, key := range keys {
		v.typ = v.from(key)
	}
	v.lazy = !v.total
	v.nix = func(n need) layout.Node {
		if n == typed && v.late {
			return p.giveUp(typeIsLost)
		}
		// A later key wins in the engine, and is an error in one set of Nix.
		set, first := &layout.Set{}, 0
		var whole layout.Node = set
		for i, item := range e.Items {
			if slices.ContainsFunc(keys[first:i], keys[i].mayEqual) {
				set, first = &layout.Set{}, i
				whole = &layout.Binary{Left: whole, Op: "//", Right: set}
			}
			binding := &layout.Member{Path: []layout.Node{keys[i].step()}, Value: values[i].write(n)}
			if !keys[i].notNull { // Nix would leave the member out
				binding.Path[0] = &layout.String{Parts: []layout.Node{binding.Path[0]}}
			}
			set.Members = append(set.Members, placed(binding, hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())))
		}
		return whole
	}
	return v
}

// mayEqual reports whether two keys may be the same, as far as their literal text tells.
func (v value) mayEqual(other value) bool {
	a, aIsWhole := v.constantText()
	b, bIsWhole := other.constantText()
	a, b = cmp.Or(a, v.prefix), cmp.Or(b, other.prefix)
	return a == b || !aIsWhole && strings.HasPrefix(b, a) || !bIsWhole && strings.HasPrefix(a, b)
}

// step writes a value as a step of an attribute path.
func (v value) step() layout.Node {
	if name, ok := v.constantText(); ok {
		return layout.Text(name)
	}
	return v.text()
}
