package convert

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/addr"
	"firn/internal/engine/functions"
	"firn/internal/nix/layout"
)

// In the engine, a block that only counts or names the instances of another still comes after them. Nix
// knows those instances without reading any, so the translation must say it with depends_on.

// readings sorts the blocks that some code refers to.
type readings struct {
	*pass
	// counted are the blocks with instances of which the code may need only the keys, and read are the others.
	counted, read []addr.Block
	// followsLocals is false for a data source, whose read only a direct reference puts off.
	followsLocals bool
	followed      map[followedLocal]bool
}

type followedLocal struct {
	name    string
	forKeys bool
}

// visit notes the references in some code. forKeys says that only the keys of its value are used.
func (r *readings) visit(code hclsyntax.Node, forKeys bool) {
	var keyed []hcl.Range
	_ = hclsyntax.VisitAll(code, func(n hclsyntax.Node) hcl.Diagnostics {
		switch n := n.(type) {
		case *hclsyntax.FunctionCallExpr:
			if name := functions.Bare(n.Name); name == "keys" || name == "length" {
				keyed = append(keyed, n.Range())
			}
		case *hclsyntax.ScopeTraversalExpr:
			r.note(n.Traversal, forKeys || slices.ContainsFunc(keyed, n.Range().Overlaps))
		}
		return nil
	})
}

func (r *readings) note(t hcl.Traversal, forKeys bool) {
	address, steps := addr.BlockAt(t)
	switch b, local := r.byAddress[address], (followedLocal{address.Name, forKeys}); {
	case address.Kind == addr.Local && r.followsLocals && r.locals[address.Name] != nil && !r.followed[local]:
		r.followed[local] = true
		r.visit(r.locals[address.Name].Expr, forKeys)
	case b == nil || address.Kind != addr.Resource && address.Kind != addr.Module:
	case !forKeys || steps < len(t) || !isRepeated(b.Body):
		r.read = append(r.read, address)
	case !slices.Contains(r.counted, address):
		r.counted = append(r.counted, address)
	}
}

// onlyCounted lists the blocks that b must follow although its translation may read nothing of them. A module
// gets none, since its depends_on would also put off every data source in it.
func (p *pass) onlyCounted(b *block) []addr.Block {
	if b.address.Kind != addr.Resource && b.address.Kind != addr.Data {
		return nil
	}
	r := &readings{pass: p, followsLocals: b.address.Kind == addr.Resource, followed: map[followedLocal]bool{}}
	for _, a := range inOrder(b.Body.Attributes) {
		r.visit(a.Expr, p.repeatsInEngine[b] == "" && (a.Name == "count" || a.Name == "for_each" && !readsEachValue(b.Body)))
	}
	for _, inner := range b.Body.Blocks {
		r.visit(inner, false)
	}
	return slices.DeleteFunc(r.counted, func(address addr.Block) bool { return slices.Contains(r.read, address) })
}

func readsEachValue(body *hclsyntax.Body) (found bool) {
	_ = hclsyntax.VisitAll(body, func(n hclsyntax.Node) hcl.Diagnostics {
		if e, ok := n.(*hclsyntax.ScopeTraversalExpr); ok && e.Traversal.RootName() == "each" && len(e.Traversal) > 1 {
			part, _ := e.Traversal[1].(hcl.TraverseAttr)
			found = found || part.Name == "value"
		}
		return nil
	})
	return found
}

// keepOrder adds those blocks to the depends_on of a block's translation.
func (p *pass) keepOrder(b *block, set *layout.Set) {
	for _, address := range p.onlyCounted(b) {
		i := slices.IndexFunc(set.Members, func(m *layout.Member) bool { return m.Path[0] == layout.Text("depends_on") })
		if i < 0 {
			i, set.Members = len(set.Members), append(set.Members, bind("depends_on", layout.ListOf()))
		}
		if list, ok := set.Members[i].Value.(*layout.List); ok { // the engine takes no other form
			list.Members = append(list.Members, &layout.Member{Value: layout.Quoted(address.String())})
		}
	}
}
