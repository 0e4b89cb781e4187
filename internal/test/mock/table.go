package mock

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
)

// Node is one place in a test's mock attribute.
type Node struct {
	// Path is the place as the user writes it, such as mock.resource.random_pet.
	Path  string
	At    diag.Range
	Value cty.Value
	// Members are those of a set, or the items of a list by their numbers.
	Members map[string]*Node

	reached bool            // some object lies here or below
	taken   bool            // its whole value was used
	why     string          // the reason why an object that it names cannot take it
	offered map[string]bool // the names that a member could have had
}

func (n *Node) isSet() bool  { return n.Value.Type().IsObjectType() }
func (n *Node) isList() bool { return n.Value.Type().IsTupleType() }

func (n *Node) offer(name string) {
	if n.offered == nil {
		n.offered = map[string]bool{}
	}
	n.offered[name] = true
}

// members gives the member of one name of each node that has it.
func members(nodes []*Node, name string) (found []*Node) {
	for _, n := range nodes {
		if n.offer(name); n.Members[name] != nil {
			n.Members[name].reached = true
			found = append(found, n.Members[name])
		}
	}
	return found
}

// Table is the mocks in force. It is safe for concurrent use.
type Table struct {
	lock     sync.Mutex
	layers   []*Node // the strongest first
	mistakes diag.List
}

// Add lays more mocks over those that the table has. root may be nil.
func (t *Table) Add(root *Node) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if root != nil {
		root.reached = true
		t.layers = slices.Insert(t.layers, 0, root)
	}
}

// withInstance puts the mock of one instance before each mock of a whole block.
func withInstance(blocks []*Node, key cty.Value, isAttribute func(name string) bool) (nodes []*Node) {
	if key == cty.NilVal {
		return blocks
	}
	name := keyName(key)
	for _, block := range blocks {
		if block.offer(name); block.Members[name] != nil && block.Members[name].isSet() && !isAttribute(name) {
			nodes = append(nodes, members([]*Node{block}, name)...)
		}
		nodes = append(nodes, block)
	}
	return nodes
}

func keyName(key cty.Value) string {
	if key.Type() == cty.String {
		return key.AsString()
	}
	return key.AsBigFloat().Text('f', -1)
}

func inModule(nodes []*Node, path []addr.Step) []*Node {
	for _, call := range path {
		nodes = withInstance(members(members(nodes, "module"), call.Name), call.Key, func(string) bool { return false })
	}
	return nodes
}

// forObject lists the mocks of one object, the strongest first.
func (t *Table) forObject(a addr.Address, described *schema.Block) (nodes []*Node) {
	for _, layer := range t.layers {
		blocks := members(members(members(inModule([]*Node{layer}, a.Modules), string(a.Kind)), a.Type), a.Name)
		nodes = append(nodes, withInstance(blocks, a.Key, func(name string) bool { return takesSet(described, name) })...)
	}
	return append(nodes, members(members(t.layers, "type"), a.Type)...)
}

// takesSet reports whether a Nix set under this name is a value for the object, and so no instance.
func takesSet(described *schema.Block, name string) bool {
	if a := described.Attributes[name]; a != nil {
		return a.Type.IsMapType() || a.Type.IsObjectType() || a.Type == cty.DynamicPseudoType
	}
	return described.Blocks[name] != nil
}

// Output gives the mock of one output of a module.
func (t *Table) Output(module []addr.Step, name string) (cty.Value, bool) {
	t.lock.Lock()
	defer t.lock.Unlock()
	return take(members(inModule(t.layers, module), name))
}

// take gives the value of the strongest node, and counts them all as used.
func take(nodes []*Node) (cty.Value, bool) {
	for _, n := range nodes {
		n.taken = true
	}
	if len(nodes) == 0 {
		return cty.NilVal, false
	}
	return nodes[0].Value, true
}
