// Package layout prints Nix code for people to read, in the style of nixfmt.
//
// A node stands on one line if that fits and nothing in it must be spread out, as a set or a list with
// several members must. Otherwise it opens where it stands, if it ends in a bracket that can hold the
// rest, or else starts a line of its own. As in nixfmt, indentation does not count towards a line's
// width, so a node's text does not depend on how deep it lies. Parentheses come from precedence alone.
package layout

import "firn/internal/nix/syntax"

// Node is an expression.
type Node interface{ parts() []Node }

// Word is a number, a path or a constant such as null.
type Word string

// Name reads a variable.
type Name string

// Text is a literal piece of a String.
type Text string

// String is a string. Its parts that are not Text are interpolated.
type String struct {
	Parts []Node
	// Indented asks for two single quotes, which it gets if it ends a line, or has several and ends in an interpolation.
	Indented bool
}

// Notes are the comments around a member of a list or a set.
type Notes struct {
	// Above and Below are whole lines. An empty one is a blank line.
	Above, Below []string
	Beside       string
}

// HasNotes reports whether there is any comment or blank line.
func (n Notes) HasNotes() bool { return len(n.Above)+len(n.Below)+len(n.Beside) > 0 }

// Member is an item of a List, or a binding of a Set.
type Member struct {
	// Path is the name of a binding. Each step is Text, or an expression that gives a string.
	Path  []Node
	Value Node
	Notes
	// From and To are for the caller to note where the member comes from.
	From, To int
}

// List is a list.
type List struct{ Members []*Member }

// Set is an attribute set.
type Set struct{ Members []*Member }

// Select is Of.PATH, with `or Default` unless that is nil. Its path is like a Member's.
type Select struct {
	Of      Node
	Path    []Node
	Default Node
}

// Apply calls a function.
type Apply struct {
	Function Node
	Args     []Node
}

// Lambda is a function. A parameter that the body does not read is printed as _.
type Lambda struct {
	Params []string
	Body   Node
}

// Binary is an infix operation.
type Binary struct {
	Left  Node
	Op    string
	Right Node
}

// Unary is ! or - before an operand.
type Unary struct {
	Op      string
	Operand Node
}

// If is a conditional.
type If struct{ Cond, Then, Else Node }

// Let binds names for its body.
type Let struct {
	Members []*Member
	Body    Node
}

func (Word) parts() []Node      { return nil }
func (Name) parts() []Node      { return nil }
func (Text) parts() []Node      { return nil }
func (n *String) parts() []Node { return n.Parts }
func (n *List) parts() []Node   { return partsOf(n.Members) }
func (n *Set) parts() []Node    { return partsOf(n.Members) }
func (n *Apply) parts() []Node  { return append([]Node{n.Function}, n.Args...) }
func (n *Lambda) parts() []Node { return []Node{n.Body} }
func (n *Binary) parts() []Node { return []Node{n.Left, n.Right} }
func (n *Unary) parts() []Node  { return []Node{n.Operand} }
func (n *If) parts() []Node     { return []Node{n.Cond, n.Then, n.Else} }
func (n *Let) parts() []Node    { return append(partsOf(n.Members), n.Body) }

func (n *Select) parts() []Node {
	parts := append([]Node{n.Of}, n.Path...)
	if n.Default != nil {
		parts = append(parts, n.Default)
	}
	return parts
}

func partsOf(members []*Member) (parts []Node) {
	for _, m := range members {
		parts = append(append(parts, m.Path...), m.Value)
	}
	return parts
}

// Walk calls visit for a node, and for its parts if that gives true.
func Walk(n Node, visit func(Node) bool) {
	if visit(n) {
		for _, part := range n.parts() {
			Walk(part, visit)
		}
	}
}

// Reads reports whether a variable's name occurs in a node.
func Reads(n Node, name string) (found bool) {
	Walk(n, func(part Node) bool {
		found = found || part == Name(name)
		return !found
	})
	return found
}

// Quoted is a string without interpolation.
func Quoted(text string) Node { return &String{Parts: []Node{Text(text)}} }

// ListOf is a list without comments.
func ListOf(items ...Node) *List {
	list := &List{}
	for _, item := range items {
		list.Members = append(list.Members, &Member{Value: item})
	}
	return list
}

// Path is a path of constant names.
func Path(names ...string) (path []Node) {
	for _, name := range names {
		path = append(path, Text(name))
	}
	return path
}

// Dot selects a path from a node.
func Dot(of Node, path ...Node) *Select {
	if inner, ok := of.(*Select); ok && inner.Default == nil {
		return &Select{Of: inner.Of, Path: append(inner.Path[:len(inner.Path):len(inner.Path)], path...)}
	}
	return &Select{Of: of, Path: path}
}

// CanBind reports whether a name can be that of a variable.
func CanBind(name string) bool { return name != "or" && syntax.IsIdentifier(name) }
