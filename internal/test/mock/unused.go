package mock

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
)

// Mistakes lists the mocks whose values did not fit the objects that they name.
func (t *Table) Mistakes() diag.List {
	t.lock.Lock()
	defer t.lock.Unlock()
	return t.mistakes.Unique()
}

// Unused lists the parts of a mock, which may be nil, that nothing has taken so far.
func (t *Table) Unused(root *Node) diag.List {
	t.lock.Lock()
	defer t.lock.Unlock()
	if root == nil {
		return nil
	}
	return root.unused()
}

func (n *Node) unused() (found diag.List) {
	for _, name := range slices.Sorted(maps.Keys(n.Members)) {
		switch member := n.Members[name]; {
		case member.taken:
		case member.why != "":
			found = append(found, diag.Errorf(member.At, "%s has no effect", member.Path).WithDetail("%s", member.why).WithFix("Remove it."))
		case !member.reached:
			found = append(found, namesNothing(member, name, slices.Collect(maps.Keys(n.offered))))
		case !member.isSet() && !member.isList():
			found = append(found, diag.Errorf(member.At, "%s must be a set, not %s", member.Path, kindOf(member.Value)).
				WithFix(`A mock gives attributes their values, as in mock.resource.TYPE.NAME.id = "…";`))
		default:
			found = append(found, member.unused()...)
		}
	}
	return found
}

func namesNothing(n *Node, name string, candidates []string) *diag.Diagnostic {
	candidates = slices.DeleteFunc(candidates, func(other string) bool { return other == name })
	return diag.Errorf(n.At, "%s names nothing in this test", n.Path).
		WithFix("%s", cmp.Or(diag.DidYouMean(name, candidates), "Name an object, an attribute or an output that exists and is not real, or remove the mock."))
}

// Declarations is what is known of a project whose apply has stopped before it made every object.
type Declarations struct {
	Schemas *schema.Set
	// MayHave reports whether the root may declare a block.
	MayHave func(addr.Block) bool
}

// Review lists the mistakes in a mock, which may be nil, that can be told without its objects.
func (t *Table) Review(root *Node, d Declarations) (found diag.List) {
	if root == nil || d.Schemas == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(root.Members)) {
		types := root.Members[key].Members
		kinds := schema.Kinds
		if kind, ok := schema.KindOf(key); ok {
			kinds = []schema.Kind{kind}
		} else if key != "type" {
			continue
		}
		for _, typeName := range slices.Sorted(maps.Keys(types)) {
			var bodies []*schema.Block
			for _, kind := range kinds {
				if described, _ := d.Schemas.AnyType(kind, typeName); described != nil {
					bodies = append(bodies, described)
				}
			}
			if len(bodies) == 0 {
				found = append(found, namesNothing(types[typeName], typeName, nil))
			} else if key == "type" {
				found = append(found, reviewObject(types[typeName], bodies)...)
			} else {
				found = append(found, reviewBlocks(types[typeName], addr.Block{Kind: addr.Kind(key), Type: typeName}, bodies, d)...)
			}
		}
	}
	return found
}

func reviewBlocks(ofType *Node, block addr.Block, bodies []*schema.Block, d Declarations) (found diag.List) {
	for _, block.Name = range slices.Sorted(maps.Keys(ofType.Members)) {
		if n := ofType.Members[block.Name]; d.MayHave(block) {
			found = append(found, reviewObject(n, bodies)...)
		} else {
			found = append(found, namesNothing(n, block.Name, nil))
		}
	}
	return found
}

// reviewObject checks the attributes in the mock of a block. A set under another name may be an instance.
func reviewObject(n *Node, bodies []*schema.Block) (found diag.List) {
	for _, name := range slices.Sorted(maps.Keys(n.Members)) {
		member := n.Members[name]
		i := slices.IndexFunc(bodies, func(b *schema.Block) bool { _, has := b.Member(name); return has })
		switch {
		case member.isSet() && (i < 0 || !takesSet(bodies[i], name)):
			found = append(found, reviewObject(member, bodies)...)
		case i < 0:
			found = append(found, namesNothing(member, name, bodies[0].Names()))
		case bodies[i].Attributes[name] != nil:
			_, err := conform(member, bodies[i].Attributes[name].Type, "")
			found = append(found, diag.From(err)...)
		}
	}
	return found
}
