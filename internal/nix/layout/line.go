package layout

import (
	"slices"
	"strings"

	"firn/internal/nix/syntax"
)

// How tightly each form binds. The infix operators lie between open and negation.
const (
	open        = 0 // it reaches as far to the right as it can
	not         = 6
	negation    = 10
	application = 11
	withDefault = 12
	term        = 13
)

var infix = map[string]int{"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4, "//": 5, "+": 7, "-": 7, "*": 8, "++": 9}

func precedence(n Node) int {
	switch n := n.(type) {
	case *Lambda, *If, *Let:
		return open
	case *Binary:
		return infix[n.Op]
	case *Unary:
		if n.Op == "!" {
			return not
		}
		return negation
	case *Apply:
		return application
	case *Select:
		if n.Default != nil {
			return withDefault
		}
	}
	return term
}

func (n *Binary) isComparison() bool { return infix[n.Op] == infix["=="] || infix[n.Op] == infix["<"] }

// operands lists those of a chain of one operator, and the precedence that they need to go without parentheses.
func (n *Binary) operands() (all []Node, least int) {
	all = []Node{n.Left, n.Right}
	if left, ok := n.Left.(*Binary); ok && left.Op == n.Op && !n.isComparison() {
		all, _ = left.operands()
		all = append(all, n.Right)
	}
	return all, infix[n.Op] + 1
}

// Line prints a node on one line, without its comments.
func Line(n Node) string {
	switch n := n.(type) {
	case Word:
		return string(n)
	case Name:
		return string(n)
	case *String:
		return n.quoted(inLine)
	case *List:
		return bracketed("[", n.Members, "]", func(m *Member) string { return lineAt(m.Value, term) })
	case *Set:
		return bracketed("{", n.Members, "}", bindingLine)
	case *Select:
		text := lineAt(n.Of, term) + "." + pathText(n.Path)
		if n.Default != nil {
			text += " or " + lineAt(n.Default, withDefault)
		}
		return text
	case *Apply:
		return joinLines(n.parts(), term, " ")
	case *Lambda:
		return n.head() + " " + Line(n.Body)
	case *Binary:
		operands, least := n.operands()
		return joinLines(operands, least, " "+n.Op+" ")
	case *Unary:
		return n.Op + lineAt(n.Operand, application)
	case *If:
		return "if " + Line(n.Cond) + " then " + Line(n.Then) + " else " + Line(n.Else)
	case *Let:
		return bracketed("let", n.Members, "in ", bindingLine) + Line(n.Body)
	}
	panic("layout: Text stands outside a string or a path")
}

func bindingLine(m *Member) string {
	if m.isInherited() {
		return "inherit " + Line(m.Value) + ";"
	}
	return pathText(m.Path) + " = " + Line(m.Value) + ";"
}

// isInherited reports whether a binding takes the variable of its own name.
func (m *Member) isInherited() bool {
	name, ok := m.Value.(Name)
	return ok && len(m.Path) == 1 && m.Path[0] == Text(name)
}

func lineAt(n Node, least int) string {
	if precedence(n) < least {
		return "(" + Line(n) + ")"
	}
	return Line(n)
}

func joinLines(nodes []Node, least int, separator string) string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = lineAt(n, least)
	}
	return strings.Join(texts, separator)
}

func bracketed(opening string, members []*Member, closing string, text func(*Member) string) string {
	words := []string{opening}
	for _, m := range members {
		words = append(words, text(m))
	}
	return strings.Join(append(words, closing), " ")
}

func (n *Lambda) head() string {
	params := slices.Clone(n.Params)
	for i, param := range params {
		if !Reads(n.Body, param) {
			params[i] = "_"
		}
	}
	return strings.Join(params, ": ") + ":"
}

func pathText(path []Node) string {
	steps := make([]string, len(path))
	for i, step := range path {
		switch step := step.(type) {
		case Text:
			if steps[i] = syntax.Quote(string(step)); CanBind(string(step)) {
				steps[i] = string(step)
			}
		case *String:
			steps[i] = step.quoted(inLine)
		default:
			steps[i] = "${" + Line(step) + "}"
		}
	}
	return strings.Join(steps, ".")
}
