package convert

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/engine/schema"
	"firn/internal/nix/layout"
)

// place is where a body stands.
type place struct {
	block *block
	// role is the type of the block, if the engine itself defines that, and otherwise ordinary.
	role string
	// described is nil if no provider or module describes the body.
	described *schema.Block
	scope     *scope
	// self is the block's own object, if Nix can name it.
	self *value
	// destroying says that the engine evaluates the body while it destroys, when it cannot call firn.
	destroying bool
}

const ordinary = ""

// group is the blocks of one name in a body, which Nix has as one binding.
type group struct {
	path   []string
	member *layout.Member
	// pieces are lists, of which those that are written out are *layout.List.
	pieces []layout.Node
	// isList asks for a list even if there is only one block.
	isList bool
	// unsetIfEmpty is for blocks that stand for an argument. Having none leaves that unset, where [ ] would empty it.
	unsetIfEmpty bool
}

type groups []*group

func (all *groups) named(path []string, at hcl.Range) *group {
	if i := slices.IndexFunc(*all, func(g *group) bool { return slices.Equal(g.path, path) }); i >= 0 {
		return (*all)[i]
	}
	at.End = at.Start // others may lie between its blocks
	*all = append(*all, &group{path: path, member: placed(&layout.Member{Path: layout.Path(path...)}, at)})
	return (*all)[len(*all)-1]
}

// add adds the set of one block, or an expression for a list of them.
func (g *group) add(n layout.Node, at hcl.Range) {
	if _, isOne := n.(*layout.Set); !isOne {
		g.pieces = append(g.pieces, n)
		return
	}
	item := placed(&layout.Member{Value: n}, at)
	if last := len(g.pieces) - 1; last >= 0 {
		if list, ok := g.pieces[last].(*layout.List); ok {
			list.Members = append(list.Members, item)
			return
		}
	}
	g.pieces = append(g.pieces, &layout.List{Members: []*layout.Member{item}})
}

func (g *group) value() layout.Node {
	whole, mayBeEmpty := g.pieces[0], true
	for i, piece := range g.pieces {
		if _, written := piece.(*layout.List); written {
			mayBeEmpty = false
		}
		if i > 0 {
			whole = &layout.Binary{Left: whole, Op: "++", Right: piece}
		}
	}
	if list, ok := whole.(*layout.List); ok && len(list.Members) == 1 && !g.isList {
		g.member.To = list.Members[0].To
		return list.Members[0].Value
	} else if mayBeEmpty && g.unsetIfEmpty {
		return shared(whole, "blocks'", func(blocks layout.Node) layout.Node {
			return &layout.If{Cond: &layout.Binary{Left: blocks, Op: "==", Right: layout.ListOf()}, Then: layout.Word("null"), Else: blocks}
		})
	}
	return whole
}

func (all groups) set() *layout.Set {
	set := &layout.Set{}
	for _, g := range all {
		if g.member.Value == nil {
			g.member.Value = g.value()
		}
		set.Members = append(set.Members, g.member)
	}
	slices.SortStableFunc(set.Members, func(a, b *layout.Member) int { return cmp.Compare(a.From, b.From) })
	return set
}

func inOrder(attributes hclsyntax.Attributes) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte)
	})
}

func (p *pass) body(body *hclsyntax.Body, at place) *layout.Set {
	var all groups
	for _, a := range inOrder(body.Attributes) {
		if n := p.attribute(a, at); n != nil {
			all = append(all, &group{member: placed(bind(a.Name, n), a.Range())})
		}
	}
	for _, b := range body.Blocks {
		inner := at.inside(b)
		switch {
		case b.Type == "dynamic" && len(b.Labels) == 1:
			p.dynamic(&all, b, body, at)
		case at.role == "check" && b.Type == "data":
			all.named(append([]string{b.Type}, b.Labels...), b.Range()).add(p.block(p.byAddress[AddressOf(b.Type, b.Labels)]), b.Range())
		case inner.role == "provisioner": // they run in their order, whatever their types
			one := &layout.Set{Members: []*layout.Member{{Path: layout.Path(b.Labels...), Value: p.body(b.Body, inner)}}}
			p.folding[one] = true
			all.named([]string{b.Type}, b.Range()).add(one, b.Range())
		default:
			g := all.named(append([]string{b.Type}, b.Labels...), b.Range())
			g.add(p.body(b.Body, inner), b.Range())
			g.isList = at.isArgument(b.Type) || slices.Contains([]string{"validation", "precondition", "postcondition", "assert"}, inner.role)
		}
	}
	set := all.set()
	p.folding[set] = at.role == "output" || at.role == "lifecycle"
	if body == at.block.Body {
		p.keepOrder(at.block, set)
	}
	return set
}

// isArgument reports whether blocks of a name stand for an argument that is a list of objects.
func (at place) isArgument(name string) bool {
	return at.described != nil && at.described.Attributes[name] != nil
}

// nested is the place of the blocks of a name that a provider defines.
func (at place) nested(name string) place {
	inner := place{block: at.block, role: ordinary, scope: at.scope}
	if name == "_" {
		inner.described = at.described
	} else if at.described != nil {
		if m, ok := at.described.Member(name); ok && m.Inner != nil {
			inner.described = m.Inner.Block
		}
	}
	return inner
}

func (at place) inside(b *hclsyntax.Block) place {
	switch at.role {
	case "resource", "data", "ephemeral":
		if !slices.Contains([]string{"lifecycle", "provisioner", "connection"}, b.Type) {
			return at.nested(b.Type)
		}
	case "provider", ordinary:
		return at.nested(b.Type)
	}
	inner := at
	inner.role, inner.described = b.Type, nil
	if b.Type == "provisioner" || b.Type == "connection" || b.Type == "postcondition" {
		s := *at.scope
		s.self, s.unstored, inner.scope = at.self, s.unstored || b.Type != "postcondition", &s
	}
	if b.Type == "provisioner" {
		inner.destroying = runsOnDestroy(b)
	} else if b.Type == "connection" && at.role != "provisioner" {
		inner.destroying = slices.ContainsFunc(at.block.Body.Blocks, runsOnDestroy)
	}
	return inner
}

func runsOnDestroy(b *hclsyntax.Block) bool {
	when := b.Body.Attributes["when"]
	return b.Type == "provisioner" && when != nil && hcl.ExprAsKeyword(when.Expr) != "create"
}

// dynamic adds a dynamic block to the groups of the body around it.
func (p *pass) dynamic(all *groups, b *hclsyntax.Block, around *hclsyntax.Body, at place) {
	name, iterator, forEach := b.Labels[0], b.Labels[0], b.Body.Attributes["for_each"]
	if a := b.Body.Attributes["iterator"]; a != nil {
		iterator = p.keyword(a.Expr)
	}
	if forEach == nil || len(b.Body.Blocks) != 1 || at.role == "terraform" {
		p.giveUp("this dynamic block is not complete")
		return
	}
	content, inner := b.Body.Blocks[0].Body, at.nested(name)
	if p.repeatsInEngine[at.block] != "" {
		if slices.ContainsFunc(around.Blocks, func(other *hclsyntax.Block) bool { return other.Type == name }) {
			p.giveUp("Nix cannot keep the order of the dynamic and the plain %s blocks", name)
		}
		set, s := &layout.Set{}, *at.scope
		s.inEngine, inner.scope = append(slices.Clip(s.inEngine), iterator), &s
		for _, a := range inOrder(b.Body.Attributes) {
			n := layout.Quoted(iterator)
			if a.Name != "iterator" {
				n = p.counted(func() layout.Node { return p.inEngine(a.Expr, p.repeatsInEngine[at.block]).write(same) })
			}
			set.Members = append(set.Members, placed(bind(a.Name, n), a.Range()))
		}
		set.Members = append(set.Members, bind("content", p.body(content, inner)))
		all.named([]string{"dynamic", name}, b.Range()).add(set, b.Range())
		return
	} else if b.Body.Attributes["labels"] != nil {
		p.giveUp("its dynamic blocks have labels")
	}
	l, s := p.loop(p.value(forEach.Expr, at.scope), "key", iterator, at.scope)
	if l.over.late && (l.over.hasSecret() || p.readsSecret(content)) {
		p.giveUp(secretSpreads)
	}
	inner.scope = s.withPair(iterator, l.key, l.element)
	body := p.body(content, inner)
	g := all.named([]string{name}, b.Range())
	g.isList, g.unsetIfEmpty = true, at.isArgument(name)
	p.merged[b.Range().Filename] = append(p.merged[b.Range().Filename], anchor{g.member, b.Range().Start.Byte, b.Range().End.Byte})
	g.pieces = append(g.pieces, p.counted(func() layout.Node {
		if cond, ok := forEach.Expr.(*hclsyntax.ConditionalExpr); ok && hasLength(cond.TrueResult, 1) && hasLength(cond.FalseResult, 0) &&
			!l.readsKey(body) && !layout.Reads(body, l.name) {
			return lib("optional", p.value(cond.Condition, at.scope).as(boolKind), body)
		}
		return l.list(body, nil)
	}))
}

func hasLength(e hclsyntax.Expression, n int) bool {
	tuple, ok := e.(*hclsyntax.TupleConsExpr)
	return ok && len(tuple.Exprs) == n
}
