package functions

import (
	"fmt"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"firn/internal/source/hclfile"
)

// inTemplates are the functions that a template may call and stay pure.
var inTemplates = map[string]function.Function{"try": tryfunc.TryFunc, "can": tryfunc.CanFunc}

func init() {
	maps.Copy(inTemplates, pure)
	for _, name := range notEverywhere {
		delete(inTemplates, name)
	}
}

func parseTemplate(text cty.Value) (hclsyntax.Expression, hcl.Diagnostics) {
	return hclfile.ParseTemplate([]byte(text.AsString()), "template")
}

// isPureTemplate reports whether a template is known, and calls no function that only the engine has.
func isPureTemplate(args []cty.Value) bool {
	text := args[0]
	if !text.IsKnown() || text.IsNull() || text.Type() != cty.String {
		return false
	}
	parsed, problems := parseTemplate(text)
	isPure := true
	if !problems.HasErrors() {
		_ = hclsyntax.VisitAll(parsed, func(n hclsyntax.Node) hcl.Diagnostics {
			if call, ok := n.(*hclsyntax.FunctionCallExpr); ok {
				_, known := inTemplates[call.Name]
				isPure = isPure && known
			}
			return nil
		})
	}
	// Of a lone ${…}, Terraform makes a string, while OpenTofu keeps its type.
	if _, lone := parsed.(*hclsyntax.TemplateWrapExpr); lone && isPure {
		result, err := Call("templatestring", args)
		return err != nil || result.Type() == cty.String && !result.IsNull()
	}
	return isPure
}

var templateString = define(anything, func(args []cty.Value) (cty.Value, error) {
	if ty := args[1].Type(); !ty.IsMapType() && !ty.IsObjectType() {
		return cty.NilVal, function.NewArgErrorf(1, "it must be a map")
	}
	variables := args[1].AsValueMap()
	for name := range variables {
		if !hclsyntax.ValidIdentifier(name) {
			return cty.NilVal, function.NewArgErrorf(1, "%q cannot be the name of a variable", name)
		}
	}
	parsed, problems := parseTemplate(args[0])
	if problems.HasErrors() {
		return cty.NilVal, problems
	}
	// The engine wants even the variables of a branch that is not taken.
	for _, read := range parsed.Variables() {
		if _, ok := variables[read.RootName()]; !ok {
			return cty.NilVal, fmt.Errorf("the template reads %q, which vars does not have", read.RootName())
		}
	}
	result, problems := parsed.Value(&hcl.EvalContext{Variables: variables, Functions: inTemplates})
	if problems.HasErrors() {
		return cty.NilVal, problems
	}
	return result, nil
}, param("template", cty.String), param("vars", anything))
