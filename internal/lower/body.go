package lower

import (
	"cmp"

	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"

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
