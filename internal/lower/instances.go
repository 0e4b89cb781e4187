package lower

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"firn/internal/addr"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// The instances of tf.forEach and tf.count share one block of the engine. What differs between them
// goes into a table, a local that the block indexes with each.key or count.index.

// table collects the values that differ by instance.
type table struct {
	program   *Program
	unit      *Unit
	instances []*config.Instance
	rows      []*node
}

func (t *table) index() string {
	if t.unit.Block.Repeat == config.Count {
		return "count.index"
	}
	return "each.key"
}

// keyOf is the value of index for an instance, as text.
func (t *table) keyOf(i int) string {
	if t.unit.Block.Repeat == config.Count {
		return strconv.Itoa(i)
	}
	return t.instances[i].Key.AsString()
}

// column stores one value for each instance, and gives the expression that reads it.
func (t *table) column(name string, values []*node, places []syntax.Pos) *node {
	if t.rows == nil {
		for range t.instances {
			t.rows = append(t.rows, newObject())
		}
	}
	for i, row := range t.rows {
		row.add(name, values[i], places[i])
	}
	return code("local." + localName(t.unit.Address) + "[" + t.index() + "][" + quote(name) + "]")
}

// localName is the name of a block's table. A type never holds "--", so no two blocks share one.
func localName(b addr.Block) string { return "firn--" + string(b.Kind) + "--" + b.Type + "--" + b.Name }

func (t *table) node() *node {
	if t.rows == nil {
		return nil
	} else if t.unit.Block.Repeat == config.Count {
		return list(t.rows...)
	}
	rows := newObject()
	for i, instance := range t.instances {
		rows.add(instance.Key.AsString(), t.rows[i], instance.Pos)
	}
	return rows
}

func (t *table) origin(places []syntax.Pos) origin {
	from := origin{pos: places[0]}
	if slices.ContainsFunc(places, func(pos syntax.Pos) bool { return pos != places[0] }) {
		from.byInstance = map[string]syntax.Pos{}
		for i, instance := range t.instances {
			from.byInstance[instance.Address()] = places[i]
		}
	}
	return from
}

func allEqual(nodes []*node) bool {
	return !slices.ContainsFunc(nodes[1:], func(n *node) bool { return !n.equal(nodes[0]) })
}

// mergeBodies writes one body that gives each instance its own.
func (p *Program) mergeBodies(t *table, bodies []*body) (*node, error) {
	if len(bodies) == 1 {
		return bodies[0].render(0), nil
	}
	merged := newBody()
	args, blocks := map[string][]*node{}, map[string]*outline{}
	places := map[string][]syntax.Pos{}
	place := func(name string, i int, pos syntax.Pos) {
		if places[name] == nil {
			for _, b := range bodies {
				places[name] = append(places[name], b.pos)
			}
		}
		places[name][i] = pos
	}
	for i, b := range bodies {
		if !b.dynamic.equal(bodies[0].dynamic) {
			return nil, p.notShared(t, i, "dynamic")
		}
		for _, arg := range b.args {
			if args[arg.name] == nil {
				args[arg.name] = make([]*node, len(bodies))
			}
			args[arg.name][i] = arg.value
			place(arg.name, i, arg.origin.pos)
		}
		for name, inner := range b.blocks {
			blocks[name] = inner.widen(blocks[name])
			place(name, i, inner.pos)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		values := args[name]
		if i := slices.Index(values, nil); i >= 0 && t.unit.Address.Kind == addr.Module {
			// Null would override the variable's default, where leaving it out does not.
			return nil, p.errorf(t.instances[i].Pos, "%s does not set %q, which another instance sets", t.instances[i].Display(), name).
				WithFix("The instances of an engine module must set the same arguments. Set it here too, or use lib.mapAttrs.")
		}
		for i := range values {
			if values[i] == nil {
				values[i] = null()
			}
		}
		value := t.share(name, values, places[name])
		merged.members = append(merged.members, member{name: name, value: value, origin: t.origin(places[name])})
	}
	bodies[0].renderDynamic(merged)
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		values := make([]*node, len(bodies))
		for i, b := range bodies {
			var ok bool
			if values[i], ok = b.blocks[name].data(blocks[name]); !ok && !sameBlocks(bodies, name) {
				return nil, p.notShared(t, i, "dynamic")
			}
		}
		if sameBlocks(bodies, name) {
			bodies[0].blocks[name].render(merged, name, 0)
		} else {
			appendBlock(merged.at("dynamic"), name, dynamicBlock(t.share(name, values, places[name]), blocks[name], 0), places[name][0])
		}
	}
	return merged, nil
}

func sameBlocks(bodies []*body, name string) bool {
	var first *node
	for _, b := range bodies {
		rendered := newBody()
		if b.blocks[name] == nil {
			return false
		}
		if b.blocks[name].render(rendered, name, 0); first == nil {
			first = rendered
		} else if !rendered.equal(first) {
			return false
		}
	}
	return true
}

// widen adds the names that these blocks set to an outline, which may be nil.
func (blocks *nested) widen(o *outline) *outline {
	if blocks.late != nil {
		return wholeOutline(blocks.schema)
	} else if o == nil {
		o = newOutline(blocks.schema)
	}
	for _, b := range blocks.bodies {
		for _, arg := range b.args {
			o.args[arg.name] = true
		}
		for name, inner := range b.blocks {
			o.blocks[name] = inner.widen(o.blocks[name])
		}
	}
	return o
}

// data is the blocks as a value that has every name of the outline. ok is false if one is dynamic.
func (blocks *nested) data(o *outline) (n *node, ok bool) {
	if blocks == nil {
		return list(), true
	} else if blocks.late != nil {
		return blocks.late, true
	}
	n, ok = list(), true
	if o.isMap {
		n = newObject()
	}
	for i, b := range blocks.bodies {
		object := &node{kind: objectNode, members: slices.Clone(b.args)}
		for _, name := range slices.Sorted(maps.Keys(o.args)) {
			if object.get(name) == nil {
				object.add(name, null(), 0)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(o.blocks)) {
			inner, plain := b.blocks[name].data(o.blocks[name])
			object.add(name, inner, 0)
			ok = ok && plain
		}
		if ok = ok && b.dynamic == nil; o.isMap {
			n.add(blocks.labels[i], object, b.pos)
		} else {
			n.items = append(n.items, object)
		}
	}
	return n, ok
}

func (p *Program) notShared(t *table, i int, name string) error {
	a, _ := t.instances[i].Arg(name)
	pos := a.Pos
	if pos == 0 {
		pos = t.instances[i].Pos
	}
	return p.errorf(pos, "%s and %s differ in %q, but the instances of one block share their meta-arguments",
		t.instances[0].Display(), t.instances[i].Display(), name).
		WithFix("Use lib.mapAttrs in place of tf.forEach, which makes separate blocks.")
}

// mergeMeta writes the meta-arguments of all instances as one. They must agree, except in the
// expressions of conditions, provisioners and connections.
func (p *Program) mergeMeta(t *table, nodes []*node, path []string) (*node, error) {
	if allEqual(nodes) {
		return nodes[0], nil
	}
	first := nodes[0]
	isStructure := func(n *node) bool {
		return n.kind == bodyNode || n.kind == rawNode || len(n.items) > 0 && (n.items[0].kind == bodyNode || n.items[0].kind == rawNode)
	}
	if !slices.ContainsFunc(nodes, isStructure) && len(path) > 1 && (path[0] != "lifecycle" || len(path) > 2) {
		return t.choose(strings.Join(path, "."), nodes), nil
	}
	for i, n := range nodes {
		if n.kind == first.kind && n.text == first.text && len(n.items) == len(first.items) && (n.kind != literalNode || n.equal(first)) &&
			slices.EqualFunc(n.members, first.members, func(a, b member) bool { return a.name == b.name }) {
			continue
		}
		if len(path) > 0 {
			return nil, p.notShared(t, i, path[0])
		}
		for _, m := range slices.Concat(n.members, first.members) {
			if n.get(m.name) == nil || first.get(m.name) == nil {
				return nil, p.notShared(t, i, m.name)
			}
		}
	}
	merged := &node{kind: first.kind, members: slices.Clone(first.members), items: slices.Clone(first.items)}
	descend := func(step string, part func(*node) *node) (*node, error) {
		parts := make([]*node, len(nodes))
		for i, n := range nodes {
			parts[i] = part(n)
		}
		return p.mergeMeta(t, parts, append(slices.Clip(path), step))
	}
	var err error
	for i := 0; err == nil && i < len(first.members); i++ {
		merged.members[i].value, err = descend(first.members[i].name, func(n *node) *node { return n.members[i].value })
	}
	for i := 0; err == nil && i < len(first.items); i++ {
		merged.items[i], err = descend(bridge.Literal(cty.NumberIntVal(int64(i))), func(n *node) *node { return n.items[i] })
	}
	return merged, err
}

// choose gives each instance its own value. One that may read self cannot move into the table.
func (t *table) choose(name string, values []*node) *node {
	texts := make([]string, len(values))
	places := make([]syntax.Pos, len(values))
	for i, value := range values {
		texts[i], places[i] = value.native(), t.instances[i].Pos
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "self") }) {
		return t.column(name, values, places)
	}
	var chain strings.Builder
	for i, text := range texts[:len(texts)-1] {
		chain.WriteString(t.index() + " == " + bridge.Literal(t.instances[i].Key) + " ? (" + text + ") : ")
	}
	return code(chain.String() + "(" + texts[len(texts)-1] + ")")
}
