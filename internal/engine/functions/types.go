package functions

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// ResultType is the type that a pure function gives for any arguments of that number. It is dynamic if that depends on them.
func ResultType(name string, arguments int) cty.Type {
	unknown := []hclsyntax.Expression{&hclsyntax.LiteralValueExpr{Val: cty.DynamicVal}}
	call := &hclsyntax.FunctionCallExpr{Name: Bare(name), Args: slices.Repeat(unknown, arguments)}
	result, _ := call.Value(&hcl.EvalContext{Functions: pure})
	return result.Type()
}

// TypeOf is a type that covers the values of some code, whatever it refers to.
func TypeOf(code hcl.Expression) cty.Type {
	switch code := code.(type) {
	case *hclsyntax.ParenthesesExpr:
		return TypeOf(code.Expression)
	case *hclsyntax.LiteralValueExpr:
		return code.Val.Type()
	case *hclsyntax.TemplateExpr:
		return cty.String
	case *hclsyntax.BinaryOpExpr:
		return code.Op.Type
	case *hclsyntax.UnaryOpExpr:
		return code.Op.Type
	case *hclsyntax.FunctionCallExpr:
		if !code.ExpandFinal {
			return ResultType(code.Name, len(code.Args))
		}
	case *hclsyntax.TupleConsExpr:
		return cty.List(cty.DynamicPseudoType)
	case *hclsyntax.ForExpr:
		if code.KeyExpr != nil {
			return cty.Map(cty.DynamicPseudoType)
		}
		return cty.List(TypeOf(code.ValExpr))
	case *hclsyntax.ObjectConsExpr:
		members := map[string]cty.Type{}
		for _, item := range code.Items {
			key, problems := item.KeyExpr.Value(nil)
			if problems.HasErrors() || key.Type() != cty.String || key.IsNull() {
				return cty.Map(cty.DynamicPseudoType)
			}
			members[key.AsString()] = TypeOf(item.ValueExpr)
		}
		return cty.Object(members)
	}
	return cty.DynamicPseudoType
}
