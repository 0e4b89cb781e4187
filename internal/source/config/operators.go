package config

import (
	"slices"
	"strings"

	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/vars"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// operation is a tf.call of something that the engine has as syntax, and not as a function.
type operation struct {
	// parts are its code, between which the operands stand.
	parts   []string
	compute func(operands []cty.Value) (cty.Value, error)
}

// choice is the conditional, which passes over a failure of the branch that it does not take.
const choice = "?:"

// operatorForm is the code of an operator, with @ in the place of each operand, or "".
func operatorForm(name string) string {
	switch name {
	case "+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=":
		return "@ " + name + " @"
	case choice:
		return "@ ? @ : @"
	case "[]":
		return "@[@]"
	case "for":
		return "[for key, value in @ : { key = key, value = value }]"
	}
	return ""
}

// operationOf gives the operation that a tf.call names, with its operands, or nil for a function.
func (c *Config) operationOf(name string, args []eval.Value, pos syntax.Pos) (*operation, []eval.Value, error) {
	if name == "convert" && len(args) == 2 {
		peeked, _ := c.Ev.Peek(args[1]) // any other second argument is for Terraform's own convert
		if text, ok := peeked.(*eval.String); ok {
			op, err := c.conversion(text.Text(), pos)
			return op, args[:1], err
		}
	}
	form := operatorForm(name)
	if form == "" {
		return nil, args, nil
	} else if want := strings.Count(form, "@"); len(args) != want {
		return nil, nil, c.Errorf(pos, "%q takes %d operands, not %d", name, want, len(args)).WithFix("It stands for the engine's %s.", strings.ReplaceAll(form, "@", "…"))
	}
	return &operation{parts: partsOfForm(form), compute: func(operands []cty.Value) (cty.Value, error) {
		code, named := form, map[string]cty.Value{}
		for i, operand := range operands {
			code, named["abc"[i:i+1]] = strings.Replace(code, "@", "abc"[i:i+1], 1), operand
		}
		parsed, _ := hclsyntax.ParseExpression([]byte(code), "", hcl.InitialPos) // the forms are constants
		result, problems := parsed.Value(&hcl.EvalContext{Variables: named})
		if problems.HasErrors() {
			return cty.NilVal, c.Ev.Errorf(pos, "%s failed: %s", name, strings.TrimSuffix(problems[0].Detail, "."))
		}
		return result, nil
	}}, args, nil
}

func partsOfForm(form string) []string {
	return strings.Split("("+strings.ReplaceAll(form, "@", "(@)")+")", "@")
}

// conversion is the operation that gives a value the type that a variable of that type would have.
func (c *Config) conversion(typeText string, pos syntax.Pos) (*operation, error) {
	declared := &vars.Declaration{Nullable: true}
	if declared.SetType(typeText) != nil || !declared.Type.Equals(declared.Type.WithoutOptionalAttributesDeep()) {
		return nil, c.Errorf(pos, "convert cannot take the type %q", typeText).
			WithFix(`Write a type such as "list(string)" or "object({ port = number })", without optional.`)
	}
	return &operation{parts: partsOfForm(graph.Conversion("@", declared.Type)), compute: func(operands []cty.Value) (cty.Value, error) {
		converted, err := declared.Convert(operands[0])
		if err != nil {
			return cty.NilVal, c.Ev.Errorf(pos, "convert failed: the value does not fit the type %s", typeText)
		}
		return converted, nil
	}}, nil
}

// operate is apply for an operation.
func (f functionCall) operate(converter *bridge.Converter) (result cty.Value, left []eval.Value, err error) {
	operands, left, known := make([]cty.Value, len(f.args)), slices.Clone(f.args), true
	for i, arg := range f.args {
		operands[i], err = converter.ToCty(arg, f.pos)
		if f.name == choice && i > 0 && isDataError(err) && !isTaken(i, operands[0]) {
			operands[i], left[i] = cty.DynamicVal, eval.NewLeaf(&eval.Leaf{Source: &Expression{Parts: []string{"[][0]"}}, Pos: f.pos})
		} else if err != nil {
			return cty.NilVal, nil, err
		} else if !operands[i].IsWhollyKnown() {
			operands[i], known = cty.DynamicVal, false
		}
	}
	if result, err = f.operation.compute(operands); err != nil || known {
		return result, left, err
	} else if f.name == choice { // the late branch has a say in the type
		return cty.DynamicVal, left, nil
	}
	return cty.UnknownVal(result.Type()), left, nil
}

// isTaken reports whether a conditional is sure to take its first or its second branch.
func isTaken(branch int, condition cty.Value) bool {
	return condition.RawEquals(cty.BoolVal(branch == 1))
}
