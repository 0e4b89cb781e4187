package nixarg

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// reach finds what is downstream of one use of nix.public, by following what each thing reads.
// Mistakes on the way are passed over: they are reported where they are lowered.
type reach struct {
	goal *public
	// seen holds what the searches so far have entered and not found to lead to the goal.
	seen    map[any]bool
	entered []any // by the search that is under way
}

func newReach(goal *public) *reach { return &reach{goal: goal, seen: map[any]bool{}} }

func (r *reach) block(address addr.Block) bool { return r.settle(r.fromBlock(address)) }
func (r *reach) value(v eval.Value) bool       { return r.settle(r.fromValue(v, config.Depth{})) }

// settle ends a search. Only one that failed has shown that all it entered leads nowhere.
func (r *reach) settle(found bool) bool {
	if found {
		for _, node := range r.entered {
			delete(r.seen, node)
		}
	}
	r.entered = nil
	return found
}

func (r *reach) enter(node any) bool {
	if r.seen[node] {
		return false
	}
	r.seen[node], r.entered = true, append(r.entered, node)
	return true
}

func (r *reach) fromValue(v eval.Value, depth config.Depth) bool {
	ev := r.goal.Ev
	v, err := ev.Peek(v)
	if err != nil || depth.Exceeded() {
		return false
	}
	inside := func(v eval.Value) bool { return r.fromValue(v, depth.Next()) }
	switch v := v.(type) {
	case *eval.Unknown:
		leaves, _ := ev.Leaves(v, nil)
		return slices.ContainsFunc(leaves, r.fromLeaf)
	case *eval.List:
		return r.enter(v) && slices.ContainsFunc(v.Items(), inside)
	case *eval.Attrs:
		if v.IsStringLike() {
			return inside(config.AsString(v, 0))
		}
		return r.enter(v) && slices.ContainsFunc(v.Sorted(), func(a eval.Attr) bool { return inside(a.Value) })
	case *eval.Namespace:
		if object, ok := v.Tag.(*config.Object); ok && object.Call == nil {
			return r.fromBlock(object.Block)
		}
		members, err := r.goal.Members(v, 0)
		return err == nil && r.enter(v) && inside(members)
	}
	return false
}

func (r *reach) fromLeaf(l *eval.Leaf) bool {
	if other, ok := l.Source.(*public); ok {
		// A use is known by its place, since code that stops is run again and makes a new leaf. Another
		// use counts with all that it is given, so that the answer does not depend on which runs first.
		return other.pos == r.goal.pos || r.enter(l) && r.fromValue(other.input, config.Depth{})
	}
	return r.enter(l) && (slices.ContainsFunc(config.ReadBy(l), r.fromBlock) ||
		slices.ContainsFunc(l.Args, func(v eval.Value) bool { return r.fromValue(v, config.Depth{}) }))
}

func (r *reach) fromBlock(address addr.Block) bool {
	if !r.enter(address) {
		return false
	}
	if written := r.goal.Written(address); written != nil {
		if slices.ContainsFunc(written.Reads, r.fromAddress) || r.fromProvider(written.Provider) || slices.ContainsFunc(written.Providers, r.fromProvider) {
			return true
		}
	}
	b, _ := r.goal.Find(address)
	if b == nil {
		return false
	}
	for scope := b.Scope; scope.Call != nil; scope = scope.Parent {
		if r.fromDependsOn(scope.Call) {
			return true
		}
	}
	return r.fromProvider(b.Provider) || slices.ContainsFunc(b.Instances, func(i *config.Instance) bool {
		return r.fromValue(i.Body(), config.Depth{}) || r.fromDependsOn(i)
	})
}

func (r *reach) fromAddress(address string) bool { return r.fromBlock(addr.BlockOf(address)) }

func (r *reach) fromProvider(name string) bool {
	return name != "" && r.fromBlock(addr.Block{Kind: addr.Provider, Name: name})
}

// fromDependsOn also follows the objects that are named by a string.
func (r *reach) fromDependsOn(i *config.Instance) bool {
	a, ok := i.Arg("depends_on")
	if !ok {
		return false
	}
	v, _ := r.goal.Ev.Peek(a.Value)
	list, ok := v.(*eval.List)
	return ok && slices.ContainsFunc(list.Items(), func(item eval.Value) bool {
		if text, _ := r.goal.Ev.Peek(item); text != nil {
			if text, ok := text.(*eval.String); ok {
				item = i.Block.Scope.Lookup(addr.BlockOf(text.Text()), a.Pos)
			}
		}
		return r.fromValue(item, config.Depth{})
	})
}
