package bridge

import (
	"regexp"

	"firn/internal/graph"
)

// maxExpression bounds the text of a term, since some forms repeat their operands.
const maxExpression = 16 << 20

// code is an expression that can stand as an operand, with about the length of its text.
type code struct {
	graph.Expr
	size int
}

func codeOf(e graph.Expr) code { return code{e, len(graph.Native(e))} }

func quoted(text string) code { return code{graph.Text(text), len(text) + 2} }

// op fills a form that has @ in the place of each operand.
func op(form string, operands ...code) code {
	exprs, size := unpack(operands)
	return code{graph.Op(form, exprs...), size + len(form)}
}

func unpack(parts []code) (exprs []graph.Expr, size int) {
	for _, part := range parts {
		exprs, size = append(exprs, part.Expr), size+part.size
	}
	return exprs, size
}

var (
	attributeName  = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	plainReference = regexp.MustCompile(`^[A-Za-z_][\w-]*(\.[A-Za-z_][\w-]*|\[\d+\]|\["[\w./-]*"\])*$`)
)

// operand puts a leaf in parentheses, unless the user's own words for it are a plain reference.
func operand(leaf graph.Expr) code {
	plain := false
	switch leaf := leaf.(type) {
	case graph.Literal, graph.Self:
		plain = true
	case graph.Reference:
		plain = plainReference.MatchString(leaf.String())
	case graph.Code:
		plain = len(leaf.Parts) == 1 && plainReference.MatchString(leaf.Parts[0])
	}
	if plain {
		return codeOf(leaf)
	}
	return op("(@)", codeOf(leaf))
}
