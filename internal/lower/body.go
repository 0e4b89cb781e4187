package lower

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"firn/internal/config"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/schema"

	"github.com/zclconf/go-cty/cty"
)

// body is the arguments and nested blocks that a provider's schema describes.
type body struct {
	pos     syntax.Pos
	args    []member
	blocks  map[string]*nested
	dynamic *node // the user's own dynamic blocks
}

// nested is all the nested blocks of one name.
type nested struct {
	schema *schema.NestedBlock
	pos    syntax.Pos
	bodies []*body
	labels []string // one for each body, if they are a map
	late   *node    // in place of bodies: an expression that gives them all
}

// maxDynamicArguments bounds the content written for unknown nested blocks, which names everything
// in their schema. Past it they are a shape.
const maxDynamicArguments = 2000

// body lowers arguments. It reports each mistake and goes on. described may be nil.
func (p *Program) body(args []eval.Attr, described *schema.Block, at site) *body {
	b := &body{pos: at.pos, blocks: map[string]*nested{}}
	if described == nil {
		described = &schema.Block{}
	}
	for _, a := range args {
		name := a.Name.String()
		inner := at.member(name, p.Config.UserPos(a.Pos))
		var err error
		switch attribute, block := described.Attributes[name], described.Blocks[name]; {
		case block != nil:
			b.blocks[name], err = p.nested(a.Value, name, block, inner)
		case name == "dynamic" && attribute == nil && len(described.Blocks)+len(described.Attributes) > 0:
			b.dynamic, err = p.dynamic(a.Value, described, inner)
		case name == "//":
		default:
			if attribute != nil {
				inner.ty = attribute.Type
			}
			var n *node
			// A module's variables tell null from unset.
			if n, err = p.value(a.Value, inner); err == nil && (!n.isNull() || described.Open) {
				b.args = append(b.args, member{name: name, value: n, origin: origin{pos: inner.pos}})
			}
		}
		if err != nil {
			delete(b.blocks, name)
			p.fail(at.unit, err)
		}
	}
	return b
}

func (p *Program) fail(u *Unit, err error) {
	u.failed = u.failed || err != nil
	p.report(err)
}

func (p *Program) nested(v eval.Value, name string, described *schema.NestedBlock, at site) (*nested, error) {
	n := &nested{schema: described, pos: at.pos}
	tooWide := func() bool { return countArguments(described.Block, 0) > maxDynamicArguments }
	get := func(v eval.Value) (eval.Value, error) {
		v, err := p.Config.Plain(v, at.pos)
		if ns, ok := v.(*eval.Namespace); ok {
			v, err = p.Config.Members(ns, at.pos)
		}
		if _, late := v.(*eval.Unknown); late && tooWide() {
			return p.shape(v, at)
		}
		return v, err
	}
	whole, err := get(v)
	if err != nil {
		return nil, err
	}
	items := []eval.Attr{{Value: whole}}
	if set, ok := whole.(*eval.Attrs); ok && described.Nesting == schema.NestingMap {
		items = set.Sorted()
	} else if list, ok := whole.(*eval.List); ok {
		items = nil
		for _, item := range list.Items() {
			items = append(items, eval.Attr{Value: item})
		}
	}
	for i := range items {
		if items[i].Value, err = get(items[i].Value); err != nil {
			return nil, err
		}
		if _, late := items[i].Value.(*eval.Unknown); late {
			n.late, err = p.callback(whole, at, func(v cty.Value) (cty.Value, error) { return fitBlocks(v, name, described) })
			return n, err
		}
	}
	for i, item := range items {
		set, ok := item.Value.(*eval.Attrs)
		if item.Value == (eval.Null{}) {
			continue
		} else if !ok {
			return nil, p.errorf(at.pos, "%q is a nested block, so it must be a set or a list of sets, not %s", name, eval.TypeName(item.Value))
		}
		if described.Nesting == schema.NestingMap {
			n.labels = append(n.labels, item.Name.String())
		}
		n.bodies = append(n.bodies, p.body(set.Sorted(), described.Block, at.item(i)))
	}
	return n, nil
}

func countArguments(block *schema.Block, count int) int {
	count += len(block.Attributes) + 1
	for _, inner := range block.Blocks {
		if count <= maxDynamicArguments {
			count = countArguments(inner.Block, count)
		}
	}
	return count
}

// shape gives v's outermost form, which the engine needs before it can plan. If that is not known,
// the unit waits and the result is null.
func (p *Program) shape(v eval.Value, at site) (eval.Value, error) {
	var why config.Decision
	v, err := p.Config.Decide(v, &why)
	if ns, ok := v.(*eval.Namespace); ok && ns.Tag == nil {
		if v, err = p.Config.Members(ns, at.pos); err == nil {
			v, err = p.Config.Decide(v, &why)
		}
	}
	p.decided(why, at)
	if _, late := v.(*eval.Unknown); late {
		return eval.Null{}, err
	}
	return v, err
}

func (p *Program) decided(why config.Decision, at site) {
	if why.IsLate() {
		at.unit.Why = at.unit.Why.With(why)
		p.Config.NoteShape(at.path, at.pos, why)
	}
}

// items gives the elements of a list, or a single value as one, without nulls. All are shapes.
func (p *Program) items(v eval.Value, at site) ([]eval.Value, error) {
	v, err := p.shape(v, at)
	list, isList := v.(*eval.List)
	if err != nil || v == (eval.Null{}) {
		return nil, err
	} else if !isList {
		return []eval.Value{v}, nil
	} else if at.depth > config.MaxDepth {
		return nil, p.Config.TooDeep(at.pos)
	}
	var items []eval.Value
	at.depth++
	for _, item := range list.Items() {
		inner, err := p.items(item, at)
		if err != nil {
			return nil, err
		}
		items = append(items, inner...)
	}
	return items, nil
}

// sets gives the bodies of a block that the engine itself defines, and so cannot be dynamic.
func (p *Program) sets(v eval.Value, name string, at site) ([]*eval.Attrs, error) {
	items, err := p.items(v, at)
	sets := make([]*eval.Attrs, len(items))
	for i, item := range items {
		var ok bool
		if sets[i], ok = item.(*eval.Attrs); !ok {
			return nil, p.errorf(at.pos, "%q is a block, so it must be a set or a list of sets, not %s", name, eval.TypeName(item))
		}
	}
	return sets, err
}

// labelled calls visit for each body in blocks that take one label: a set of them, or a list of such sets.
func (p *Program) labelled(v eval.Value, name string, at site, visit func(label string, body *eval.Attrs, at site) error) error {
	groups, err := p.sets(v, name, at)
	for i := 0; err == nil && i < len(groups); i++ {
		for _, a := range groups[i].Sorted() {
			inner := at.item(i).member(a.Name.String(), p.Config.UserPos(a.Pos))
			bodies, err := p.sets(a.Value, a.Name.String(), inner)
			for j := 0; err == nil && j < len(bodies); j++ {
				err = visit(a.Name.String(), bodies[j], inner.item(j))
			}
			if err != nil {
				return err
			}
		}
	}
	return err
}

// dynamic passes the engine's own dynamic blocks through.
func (p *Program) dynamic(v eval.Value, parent *schema.Block, at site) (*node, error) {
	blocks := newBody()
	return blocks, p.labelled(v, "dynamic", at, func(label string, set *eval.Attrs, at site) error {
		var content *schema.Block
		if described := parent.Blocks[label]; described != nil {
			content = described.Block
		} else if m, ok := parent.Member(label); ok && m.Inner != nil {
			content = m.Inner.Block
		}
		described := &schema.Block{Blocks: map[string]*schema.NestedBlock{"content": {Block: cmp.Or(content, &schema.Block{})}}}
		appendBlock(blocks, label, p.body(set.Sorted(), described, at).render(0), at.pos)
		return nil
	})
}

func appendBlock(parent *node, name string, block *node, pos syntax.Pos) {
	if blocks := parent.get(name); blocks != nil {
		blocks.items = append(blocks.items, block)
	} else {
		parent.add(name, list(block), pos)
	}
}

// render writes a body out. depth counts the dynamic blocks around it.
func (b *body) render(depth int) *node {
	n := newBody()
	n.members, n.pos = slices.Clone(b.args), b.pos
	b.renderDynamic(n)
	for _, name := range slices.Sorted(maps.Keys(b.blocks)) {
		b.blocks[name].render(n, name, depth)
	}
	return n
}

func (b *body) renderDynamic(into *node) {
	if b.dynamic != nil {
		for _, m := range b.dynamic.members {
			for _, block := range m.value.items {
				appendBlock(into.at("dynamic"), m.name, block, m.origin.pos)
			}
		}
	}
}

func (blocks *nested) render(into *node, name string, depth int) {
	switch {
	case blocks.late != nil:
		appendBlock(into.at("dynamic"), name, dynamicBlock(blocks.late, wholeOutline(blocks.schema), depth), blocks.pos)
	case blocks.schema.Nesting == schema.NestingMap && len(blocks.bodies) > 0:
		into.add(name, newBody(), blocks.pos)
		for i, b := range blocks.bodies {
			into.get(name).add(blocks.labels[i], b.render(depth), b.pos)
		}
	default:
		for _, b := range blocks.bodies {
			appendBlock(into, name, b.render(depth), blocks.pos)
		}
	}
}

// outline is the names that the content of a dynamic block sets.
type outline struct {
	isMap  bool
	args   map[string]bool
	blocks map[string]*outline
}

func newOutline(described *schema.NestedBlock) *outline {
	return &outline{isMap: described.Nesting == schema.NestingMap, args: map[string]bool{}, blocks: map[string]*outline{}}
}

func wholeOutline(described *schema.NestedBlock) *outline {
	o := newOutline(described)
	for _, name := range settable(described.Block) {
		o.args[name] = true
	}
	for name, inner := range described.Blocks {
		o.blocks[name] = wholeOutline(inner)
	}
	return o
}

// dynamicBlock makes one block for each element of a collection of objects.
func dynamicBlock(collection *node, o *outline, depth int) *node {
	iterator := fmt.Sprint("firn_", depth)
	content := newBody()
	for _, name := range slices.Sorted(maps.Keys(o.args)) {
		content.add(name, code(iterator+".value["+quote(name)+"]"), 0)
	}
	for _, name := range slices.Sorted(maps.Keys(o.blocks)) {
		appendBlock(content.at("dynamic"), name, dynamicBlock(code(iterator+".value["+quote(name)+"]"), o.blocks[name], depth+1), 0)
	}
	block := newBody().add("for_each", collection, 0).add("iterator", raw(iterator), 0)
	if o.isMap {
		block.add("labels", list(code(iterator+".key")), 0)
	}
	return block.add("content", content, 0)
}
