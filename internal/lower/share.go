package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"firn/internal/nix/syntax"
	"firn/internal/source/config"
)

// The engine evaluates a table in one piece, to validate and again to plan, so callbacks in it run
// twice and one after the other. In the block itself they run once, and side by side.

// share gives each instance its own value. It keeps in the block the callbacks that all instances
// have in one place, and the lists and sets around them. The rest becomes columns.
func (t *table) share(name string, values []*node, places []syntax.Pos) *node {
	first := values[0]
	switch {
	case allEqual(values):
		return first
	case !sharesCall(values):
		return t.column(name, values, places)
	case first.call != nil:
		return t.shareCall(name, values, places)
	}
	shared := &node{kind: first.kind}
	for i, m := range first.members {
		inner := make([]syntax.Pos, len(values))
		for j, value := range values {
			inner[j] = cmp.Or(value.members[i].origin.pos, places[j])
		}
		value := t.share(name+"["+quote(m.name)+"]", partsAt(values, i), inner)
		shared.members = append(shared.members, member{name: m.name, value: value, origin: t.origin(inner)})
	}
	for i := range first.items {
		shared.items = append(shared.items, t.share(fmt.Sprintf("%s[%d]", name, i), partsAt(values, i), places))
	}
	return shared
}

// sharesCall reports whether the values have one outline, with a callback somewhere in it.
func sharesCall(values []*node) bool {
	first := values[0]
	differs := func(n *node) bool {
		return n.kind != first.kind || (n.call == nil) != (first.call == nil) || len(n.items) != len(first.items) ||
			!slices.EqualFunc(n.members, first.members, func(a, b member) bool { return a.name == b.name })
	}
	if slices.ContainsFunc(values, differs) {
		return false
	}
	for i := range len(first.members) + len(first.items) {
		if sharesCall(partsAt(values, i)) {
			return true
		}
	}
	return first.call != nil
}

// partsAt is the i-th member or item of each value.
func partsAt(values []*node, i int) []*node {
	parts := make([]*node, len(values))
	for j, value := range values {
		if value.kind == listNode {
			parts[j] = value.items[i]
		} else {
			parts[j] = value.members[i].value
		}
	}
	return parts
}

func (t *table) shareCall(name string, values []*node, places []syntax.Pos) *node {
	if batched := t.batchInstances(values); batched != nil {
		return batched
	}
	key, ok := t.keyTemplate(values)
	if !ok {
		keys := make([]*node, len(values))
		for i, value := range values {
			keys[i] = code(quote(value.call.key))
		}
		key = t.column(name+" key", keys, places).text
	}
	args := make([]*node, len(values))
	for i, value := range values {
		args[i] = code(value.call.args)
	}
	return code(evalText(key, t.share(name+" arguments", args, places).text))
}

// keyTemplate is an expression for each instance's callback key, if its own key is spelt there as it is.
func (t *table) keyTemplate(values []*node) (string, bool) {
	before, closing := t.unit.Address.String()+"[", "]"
	if t.unit.Block.Repeat == config.ForEach {
		before, closing = before+`"`, `"]`
	}
	var after string
	for i, value := range values {
		rest, ok := strings.CutPrefix(value.call.key, before+t.keyOf(i)+closing)
		if !ok || i > 0 && rest != after {
			return "", false
		}
		after = rest
	}
	return strings.TrimSuffix(quote(before), `"`) + "${" + t.index() + "}" + strings.TrimPrefix(quote(closing+after), `"`), true
}
