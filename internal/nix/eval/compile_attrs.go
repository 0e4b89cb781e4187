package eval

import (
	"slices"
	"strings"

	"firn/internal/nix/syntax"
)

// mergedAttrs is the bindings of a set or a let with their paths merged: a.b = 1; a.c = 2; defines a once.
type mergedAttrs struct {
	syntax.Span
	rec     bool
	static  []*definition
	byName  map[string]*definition // for a set too large to search
	dynamic []dynamicDefinition
}

type definition struct {
	name     string
	pos      syntax.Pos
	interned Symbol      // one more than the name's symbol, once that was asked for
	value    syntax.Expr // nil if it is inherited
	source   syntax.Expr // of inherit (source)
}

// symbol interns the name no earlier than it is needed. The order of symbols is that of a let's
// slots, and so may be that of a callback's inputs, which saved plans rely on.
func (d *definition) symbol() Symbol {
	if d.interned == 0 {
		d.interned = Intern(d.name) + 1
	}
	return d.interned - 1
}

func (d *definition) written() syntax.Name {
	return syntax.Name{Span: syntax.Span{From: d.pos}, Text: d.name}
}

type dynamicDefinition struct {
	name  syntax.Name
	value syntax.Expr
}

func (m *mergedAttrs) find(name string) *definition {
	const fewEnoughToSearch = 32
	if len(m.static) <= fewEnoughToSearch {
		for _, d := range m.static {
			if d.name == name {
				return d
			}
		}
		return nil
	}
	if m.byName == nil {
		m.byName = make(map[string]*definition, cap(m.static))
	}
	for _, d := range m.static[len(m.byName):] {
		m.byName[d.name] = d
	}
	return m.byName[name]
}

func (c *compiler) definitions(expr *syntax.Attrs) *mergedAttrs {
	m := c.merged.New(mergedAttrs{Span: expr.Span, rec: expr.Rec, static: make([]*definition, 0, len(expr.Bindings))})
	for _, binding := range expr.Bindings {
		if binding.Value != nil {
			c.definePath(m, binding)
			continue
		}
		for _, name := range binding.Path {
			c.define(m, nil, c.defined.New(definition{name: name.Text, pos: name.From, source: binding.Source}))
		}
	}
	return m
}

func (c *compiler) definePath(m *mergedAttrs, binding syntax.Binding) {
	for i, name := range binding.Path {
		name.From = binding.From // Nix places each name of a path at its start
		value, isLast := binding.Value, i == len(binding.Path)-1
		if name.Dynamic == nil && !isLast {
			if existing := m.find(name.Text); existing != nil {
				if m = c.asSet(&existing.value); m == nil {
					c.duplicate(binding.Path[:i], name, existing)
					return
				}
				continue
			}
		}
		var nested *mergedAttrs
		if !isLast {
			nested = c.merged.New(mergedAttrs{Span: binding.Span})
			value = nested
		}
		if name.Dynamic != nil {
			m.dynamic = append(m.dynamic, dynamicDefinition{name: name, value: value})
		} else {
			c.define(m, binding.Path[:i:i], c.defined.New(definition{name: name.Text, pos: name.From, value: value}))
		}
		m = nested
	}
}

// define adds a definition. Two of one name merge if both are written as sets.
func (c *compiler) define(m *mergedAttrs, within []syntax.Name, d *definition) {
	existing := m.find(d.name)
	if existing == nil {
		m.static = append(m.static, d)
		return
	}
	into, from := c.asSet(&existing.value), c.asSet(&d.value)
	if into == nil || from == nil {
		c.duplicate(within, d.written(), existing)
		return
	}
	within = append(within, d.written())
	for _, member := range from.static {
		c.define(into, within, member)
	}
	into.dynamic = append(into.dynamic, from.dynamic...)
}

// asSet replaces a set literal by its merged form, and gives nil for anything else.
func (c *compiler) asSet(expr *syntax.Expr) *mergedAttrs {
	if literal, ok := (*expr).(*syntax.Attrs); ok {
		*expr = c.definitions(literal)
	}
	m, _ := (*expr).(*mergedAttrs)
	return m
}

func (c *compiler) duplicate(within []syntax.Name, name syntax.Name, existing *definition) {
	var path strings.Builder
	for _, step := range within {
		path.WriteString(syntax.QuoteName(step.Text) + ".")
	}
	line, column := c.file.LineColumn(existing.pos)
	c.fail(c.ev.Fail(SyntaxError, name.From, "attribute '%s%s' already defined at line %d, column %d", &path, syntax.QuoteName(name.Text), line, column).
		WithFix("Remove or rename one of the two."))
}

// members compiles the static definitions, in symbol order. If recursive, they are the first slots
// of a new scope; the sources of inherit (…) are the slots after them, so each is evaluated once.
func (c *compiler) members(m *mergedAttrs, s *scope, recursive bool) (inner *scope, values, sources []operand) {
	slices.SortFunc(m.static, func(a, b *definition) int { return int(a.symbol()) - int(b.symbol()) })
	inner = s
	if recursive || slices.ContainsFunc(m.static, func(d *definition) bool { return d.source != nil }) {
		inner = &scope{up: s}
	}
	if recursive {
		inner.names = make([]string, len(m.static))
		for i, d := range m.static {
			inner.names[i] = d.name
		}
	}
	outer := s // where a plain inherit looks
	if inner != s {
		outer = &scope{up: s}
	}
	var sourceSlots map[syntax.Expr]int
	if recursive {
		values = make([]operand, len(m.static))
	} else {
		values = c.operandRoom.Make(len(m.static)) // attrs copies them
	}
	for i, d := range m.static {
		switch {
		case d.value != nil:
			values[i] = c.operand(d.value, inner)
			nameFunction(values[i].node, d.name)
		case d.source == nil:
			values[i].code = code{node: c.variable(d.name, d.pos, outer), pos: d.pos}
		default:
			slot, ok := sourceSlots[d.source]
			if !ok {
				if slot = len(inner.names) + len(sources); sourceSlots == nil {
					sourceSlots = map[syntax.Expr]int{}
				}
				sourceSlots[d.source], sources = slot, append(sources, c.operand(d.source, inner))
			}
			selection := &selectNode{set: newVarNode(address{0, slot}), path: c.attrPath([]syntax.Name{d.written()}, inner), pos: d.pos}
			values[i].code = code{node: selection, pos: d.pos}
		}
	}
	return inner, values, sources
}

func nameFunction(n node, name string) {
	for lambda, ok := n.(*lambdaNode); ok; lambda, ok = lambda.body.node.(*lambdaNode) {
		lambda.name = name
	}
}

func (c *compiler) let(expr *syntax.Let, s *scope) node {
	m := c.definitions(&syntax.Attrs{Bindings: expr.Bindings})
	if len(m.dynamic) > 0 {
		return c.fail(c.ev.Fail(SyntaxError, m.dynamic[0].name.From, "dynamic attributes not allowed in let").
			WithFix("Put them in a set."))
	}
	inner, values, sources := c.members(m, s, true)
	return &letNode{values: append(values, sources...), body: c.compile(expr.Body, inner)}
}

func (c *compiler) attrs(m *mergedAttrs, s *scope) node {
	if len(m.static) == 0 && len(m.dynamic) == 0 {
		return &constNode{emptyAttrs}
	}
	inner, values, sources := c.members(m, s, m.rec)
	set := &attrsNode{members: make([]memberNode, len(values))}
	for i, d := range m.static {
		set.members[i] = memberNode{name: d.symbol(), pos: d.pos, value: values[i]}
		if m.rec {
			set.members[i].value.node = newVarNode(address{0, i})
		}
	}
	var n node = set
	if m.rec && slices.Contains(inner.names, symOverrides.String()) {
		n = &overridesNode{set}
		for i := range values {
			// A member that only names another must look it up after the overriding, so it needs a thunk.
			if alias, ok := values[i].node.(*varNode); ok {
				values[i].node = &guardNode{body: alias, pos: values[i].pos}
			}
		}
	}
	if len(m.dynamic) > 0 {
		dynamic := &dynamicAttrsNode{static: n}
		for _, d := range m.dynamic {
			name := placed{node: c.compile(d.name.Dynamic, inner), pos: d.name.From}
			dynamic.members = append(dynamic.members, dynamicMember{name: name, value: c.operand(d.value, inner)})
		}
		n = dynamic
	}
	switch {
	case m.rec:
		return &letNode{values: append(values, sources...), body: n}
	case inner != s:
		return &letNode{values: sources, body: n}
	}
	return n
}
