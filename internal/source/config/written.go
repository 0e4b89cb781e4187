package config

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine/functions"
	"firn/internal/nix/eval"
	"firn/internal/source/tffiles"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// What can be told of the code in *.tf files without the engine.

// foresee evaluates an expression of a *.tf file from variables, locals and pure functions. All else
// is unknown, and so is every secret.
func (c *Config) foresee(expr hcl.Expression) cty.Value {
	if expr == nil {
		return cty.DynamicVal
	}
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: map[string]function.Function{}}
	named := map[addr.Kind]map[string]cty.Value{addr.Variable: {}, addr.Local: {}}
	for _, t := range expr.Variables() {
		if b, _ := addr.BlockAt(t); named[b.Kind] != nil {
			named[b.Kind][b.Name] = c.foreseeNamed(b)
		}
		scope.Variables[t.RootName()] = cty.DynamicVal
	}
	for kind, values := range named {
		scope.Variables[string(kind)] = cty.ObjectVal(values)
	}
	if native, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(n hclsyntax.Node) hcl.Diagnostics {
			if call, ok := n.(*hclsyntax.FunctionCallExpr); ok {
				scope.Functions[call.Name] = pureOrUnknown(functions.Bare(call.Name))
			}
			return nil
		})
	}
	v, problems := expr.Value(scope)
	if problems.HasErrors() {
		return cty.DynamicVal
	}
	return v
}

func (c *Config) foreseeNamed(b addr.Block) cty.Value {
	if b.Kind == addr.Variable {
		if v, _ := c.Root.variable(b.Name); v != nil {
			if value, err := c.Ev.Peek(v.Value); err == nil && !eval.IsUnknown(value) {
				return v.Given
			}
		}
		return cty.DynamicVal
	}
	if _, known := c.foreseenLocals[b.Name]; !known {
		if c.foreseenLocals == nil {
			c.foreseenLocals = map[string]cty.Value{}
		}
		if c.foreseenLocals[b.Name] = cty.DynamicVal; c.written[b] != nil { // which is what a cycle finds
			c.foreseenLocals[b.Name] = c.foresee(c.written[b].Settings[0].Expr)
		}
	}
	return c.foreseenLocals[b.Name]
}

func pureOrUnknown(name string) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !functions.Computes(name, args) {
				return cty.DynamicVal, nil
			}
			return functions.Call(name, args)
		},
	})
}

// mayHoldSecret reports whether a secret may lie somewhere in the value of a block or a local.
func (c *Config) mayHoldSecret(start addr.Block) bool {
	seen := map[addr.Block]bool{}
	for queue := []addr.Block{start}; len(queue) > 0; queue = queue[1:] {
		b := queue[0]
		if seen[b] {
			continue
		} else if seen[b] = true; c.declaresSecret(b) {
			return true
		}
		if written := c.written[b]; written != nil {
			for _, read := range written.Reads {
				queue = append(queue, addr.BlockOf(read))
			}
		}
	}
	return false
}

func (c *Config) declaresSecret(b addr.Block) bool {
	written := c.written[b]
	if written != nil && slices.ContainsFunc(written.Settings, func(s tffiles.Setting) bool { return strings.Contains(s.Text, "sensitive") }) {
		return true
	}
	switch b.Kind {
	case addr.Variable:
		v, _ := c.Root.variable(b.Name)
		return v != nil && v.IsSecret()
	case addr.Local:
		return written == nil // Nix may have put anything there
	case addr.Module:
		module := c.EngineModule(b.Name)
		return module != nil && module.HasSecrets
	}
	described, _ := c.SchemaAt(b) // its own block reports a mistake
	return described != nil && slices.ContainsFunc(described.Names(), described.HoldsSensitive)
}
