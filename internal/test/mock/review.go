package mock

import (
	"iter"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
)

// Declarations is what is known of a project whose apply has stopped before it made every object.
type Declarations struct {
	// Schemas is nil if some are missing.
	Schemas *schema.Set
	// MayHave reports whether the root may declare a block.
	MayHave func(addr.Block) bool
}

// Review lists the mistakes in a mock, which may be nil, that can be told without its objects. What an
// object has reached names something, even if only an earlier step declared that.
func (t *Table) Review(root *Node, d Declarations) (found diag.List) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for key, group := range root.sorted() {
		for name, n := range group.sorted() {
			switch kind, isKind := schema.KindOf(key); {
			case isKind:
				bodies, problems := d.bodies(n, name, kind)
				if found = append(found, problems...); problems == nil {
					found = append(found, d.reviewBlocks(n, addr.Block{Kind: addr.Kind(key), Type: name}, bodies)...)
				}
			case key == "type":
				bodies, problems := d.bodies(n, name, schema.Kinds...)
				found = slices.Concat(found, problems, reviewObject(n, bodies))
			case key == "module" && !n.reached && !d.MayHave(addr.Block{Kind: addr.Module, Name: name}):
				found = append(found, namesNothing(n, name, nil))
			}
		}
	}
	return found
}

// sorted yields the members of a node, which may be nil, by their names.
func (n *Node) sorted() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if n == nil {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(n.Members)) {
			if !yield(name, n.Members[name]) {
				return
			}
		}
	}
}

// bodies gives the schemas of a type that a node names.
func (d Declarations) bodies(n *Node, typeName string, kinds ...schema.Kind) (bodies []*schema.Block, _ diag.List) {
	if d.Schemas == nil {
		return nil, nil
	}
	for _, kind := range kinds {
		if described, _ := d.Schemas.AnyType(kind, typeName); described != nil {
			bodies = append(bodies, described)
		}
	}
	if bodies == nil && !n.reached {
		return nil, diag.List{namesNothing(n, typeName, nil)}
	}
	return bodies, nil
}

func (d Declarations) reviewBlocks(ofType *Node, block addr.Block, bodies []*schema.Block) (found diag.List) {
	for name, n := range ofType.sorted() {
		if block.Name = name; n.reached || d.MayHave(block) {
			found = append(found, reviewObject(n, bodies)...)
		} else {
			found = append(found, namesNothing(n, name, nil))
		}
	}
	return found
}

// reviewObject checks the attributes in the mock of a block. A set under another name may be an instance.
func reviewObject(n *Node, bodies []*schema.Block) (found diag.List) {
	if bodies == nil {
		return nil
	}
	for name, member := range n.sorted() {
		i := slices.IndexFunc(bodies, func(b *schema.Block) bool { return b.Attributes[name] != nil && b.Attributes[name].Computed })
		isComputed := i >= 0
		if !isComputed {
			i = slices.IndexFunc(bodies, func(b *schema.Block) bool { _, has := b.Member(name); return has })
		}
		switch {
		case member.taken:
		case member.isSet() && (i < 0 || !takesSet(bodies[i], name)):
			found = append(found, reviewObject(member, bodies)...)
		case i < 0:
			found = append(found, namesNothing(member, name, bodies[0].Names()))
		case isComputed:
			_, err := conform(member, bodies[i].Attributes[name].Type, "")
			found = append(found, diag.From(err)...)
		case bodies[i].Attributes[name] != nil && bodies[i].Attributes[name].Nested == nil:
			found = append(found, hasNoEffect(member, onlyConfigured))
		}
	}
	return found
}
