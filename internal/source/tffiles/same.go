package tffiles

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/source/hclfile"
)

// SameTemplate reports whether two strings of the engine's JSON syntax parse to one expression, apart
// from parentheses, quoting and white space.
func SameTemplate(a, b string) bool {
	if a == b {
		return true
	}
	left, right := outlineOf(a), outlineOf(b)
	return left != nil && slices.Equal(left, right)
}

// outlineOf is nil for a text that is no template.
func outlineOf(text string) []string {
	parsed, problems := hclfile.ParseTemplate([]byte(text), "")
	if problems.HasErrors() {
		return nil
	}
	var o outline
	_ = hclsyntax.Walk(parsed, &o) // it reports nothing
	return o
}

// outline has a line for the start and for the end of each node of an expression.
type outline []string

func onlyEncloses(node hclsyntax.Node) bool {
	switch node.(type) {
	case *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr:
		return true
	}
	return false
}

func (o *outline) Enter(node hclsyntax.Node) hcl.Diagnostics {
	if onlyEncloses(node) {
		return nil
	}
	*o = append(*o, fmt.Sprintf("%T", node))
	switch node := node.(type) {
	case *hclsyntax.LiteralValueExpr:
		*o = append(*o, node.Val.GoString())
	case *hclsyntax.ScopeTraversalExpr:
		o.addTraversal(node.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		o.addTraversal(node.Traversal)
	case *hclsyntax.FunctionCallExpr:
		*o = append(*o, fmt.Sprint(node.Name, node.ExpandFinal))
	case *hclsyntax.BinaryOpExpr:
		*o = append(*o, fmt.Sprintf("%p", node.Op))
	case *hclsyntax.UnaryOpExpr:
		*o = append(*o, fmt.Sprintf("%p", node.Op))
	case *hclsyntax.ObjectConsKeyExpr:
		*o = append(*o, fmt.Sprint(hcl.ExprAsKeyword(node.Wrapped), node.ForceNonLiteral))
	case *hclsyntax.ForExpr:
		*o = append(*o, node.KeyVar, node.ValVar, fmt.Sprint(node.Group, node.KeyExpr != nil, node.CondExpr != nil))
	}
	return nil
}

func (o *outline) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if !onlyEncloses(node) {
		*o = append(*o, "end")
	}
	return nil
}

func (o *outline) addTraversal(traversal hcl.Traversal) {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			*o = append(*o, step.Name)
		case hcl.TraverseAttr:
			*o = append(*o, step.Name)
		case hcl.TraverseIndex:
			*o = append(*o, step.Key.GoString())
		}
	}
}
