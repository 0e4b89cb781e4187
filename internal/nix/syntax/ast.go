// Package syntax parses Nix into a tree that keeps the source's structure and positions.
//
// Only the grammar is checked here. Undefined variables and attributes that are defined twice are
// found when package eval compiles the tree.
package syntax

// Span is a stretch of source; To is exclusive.
type Span struct{ From, To Pos }

// Extent is the span itself. Through it every node is an Expr.
func (s Span) Extent() Span { return s }

// Contains reports whether pos is in the span, or just after it.
func (s Span) Contains(pos Pos) bool { return s.From <= pos && pos <= s.To }

// Expr is an expression: a pointer to one of the types below. Parentheses leave no node.
type Expr interface{ Extent() Span }

type (
	// Int is an integer literal.
	Int struct {
		Span
		Value int64
	}
	// Float is a float literal.
	Float struct {
		Span
		Value float64
	}
	// String is a string without interpolation, a URI, or the text between interpolations.
	String struct {
		Span
		Value string
	}
	// Interpolation is a string with ${…} in it.
	Interpolation struct {
		Span
		Parts []Expr
	}
	// Path is a path literal as written. Parts is what follows from its first ${…} on.
	Path struct {
		Span
		Text  string
		Parts []Expr
	}
	// SearchPath is <Name>.
	SearchPath struct {
		Span
		Name string
	}
	// Var is a variable.
	Var struct {
		Span
		Name string
	}
	// List is [ Items ].
	List struct {
		Span
		Items []Expr
	}
	// Attrs is { Bindings }, or rec { Bindings }.
	Attrs struct {
		Span
		Rec      bool
		Bindings []Binding
	}
	// Let is let Bindings in Body.
	Let struct {
		Span
		Bindings []Binding
		Body     Expr
	}
	// Select is Set.Path or Default; Default may be nil.
	Select struct {
		Span
		Set     Expr
		Path    []Name
		Default Expr
	}
	// HasAttr is Set ? Path.
	HasAttr struct {
		Span
		Set  Expr
		Path []Name
	}
	// Lambda is a function. It has a Param, a Pattern, or both.
	Lambda struct {
		Span
		Param   Name
		Pattern *Pattern
		Body    Expr
	}
	// Call is Func applied to each of Args in turn.
	Call struct {
		Span
		Func Expr
		Args []Expr
	}
	// With is with Set; Body.
	With struct {
		Span
		Set, Body Expr
	}
	// Assert is assert Cond; Body.
	Assert struct {
		Span
		Cond, Body Expr
	}
	// If is if Cond then Then else Else.
	If struct {
		Span
		Cond, Then, Else Expr
	}
	// Unary is !Operand or -Operand.
	Unary struct {
		Span
		Op      Token
		Operand Expr
	}
	// Binary is Left Op Right.
	Binary struct {
		Span
		Op          Token
		OpPos       Pos
		Left, Right Expr
	}
)

// Name is one step of an attribute path, or a parameter. Dynamic is set if it is computed.
type Name struct {
	Span
	Text    string
	Dynamic Expr
}

// Binding is Path = Value; or, if Value is nil, inherit (Source) Path; with one name in Path for each
// attribute. Source may be nil.
type Binding struct {
	Span
	Path   []Name
	Value  Expr
	Source Expr
}

// Pattern is { Formals, ... }.
type Pattern struct {
	Span
	Formals  []Formal
	Ellipsis bool
}

// Formal is Name ? Default; Default may be nil.
type Formal struct {
	Name    Name
	Default Expr
}
