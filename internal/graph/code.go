package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/addr"
)

// Code is an expression that a user wrote in the engine's language. Args stand between its Parts.
type Code struct {
	Parts []string
	Args  []Expr
	Reads []addr.Block
	// JSON, if set, is the same expression as the user wrote it in a string of the JSON syntax.
	JSON string
}

// parsed is the code without its Args. Few callers ask, so it is parsed on demand.
func (c Code) parsed() hclsyntax.Expression {
	parsed, _ := hclsyntax.ParseExpression([]byte(strings.Join(c.Parts, "null")), "", hcl.InitialPos)
	return parsed // it has been parsed before, when the user's file was read
}

func (c Code) variables() []hcl.Traversal { return c.parsed().Variables() }

// Calls reports whether the code calls a function whose name passes a test.
func (c Code) Calls(test func(function string) bool) (found bool) {
	_ = hclsyntax.VisitAll(c.parsed(), func(n hclsyntax.Node) hcl.Diagnostics {
		call, ok := n.(*hclsyntax.FunctionCallExpr)
		found = found || ok && test(call.Name)
		return nil
	})
	return found
}

// Uses reports whether the code refers to one of the given names, such as self.
func (c Code) Uses(roots ...string) bool {
	return slices.ContainsFunc(c.variables(), func(t hcl.Traversal) bool { return slices.Contains(roots, t.RootName()) })
}

// Selects reports whether the code takes an attribute straight from a block, with no instance key.
func (c Code) Selects(b addr.Block) bool {
	return slices.Contains(c.Reads, b) && slices.ContainsFunc(c.variables(), func(t hcl.Traversal) bool {
		selected, ok := addr.SelectedFrom(t)
		return ok && selected == b
	})
}
