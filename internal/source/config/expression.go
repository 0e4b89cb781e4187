package config

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine/functions"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/hclfile"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Expression makes a leaf of code in the engine's language. Names that the engine does not know,
// those of Nix modules and of what is in them, become arguments of the leaf.
func (s *Scope) Expression(code string, pos syntax.Pos) (*eval.Unknown, error) {
	return s.expression(code, pos, s)
}

func (s *Scope) expression(code string, pos syntax.Pos, reader *Scope) (*eval.Unknown, error) {
	c := s.config
	if strings.ContainsAny(code, "\n#/") { // a comment or a line's end must not reach what follows
		code = "(" + code + "\n)"
	}
	parsed, problems := hclfile.ParseExpression([]byte(code), "")
	if problems.HasErrors() {
		return nil, c.Errorf(pos, "this is not an expression of the engine: %s", problems[0].Summary).WithDetail("%s", problems[0].Detail).
			WithFix("Write it as in a *.tf file, without ${ } around it.")
	}
	if err := c.checkFunctionsIn(parsed, pos); err != nil {
		return nil, err
	}
	if text := eval.NewString(code); c.Realise != nil && builtins.UsesStore(c.Ev, text) {
		if err := c.Realise(text, pos); err != nil {
			return nil, err
		}
	}
	expression, leaf := &Expression{}, &eval.Leaf{Pos: pos, Repeats: func() eval.Value { return valueOfCode(parsed) }}
	traversals := parsed.Variables()
	slices.SortFunc(traversals, func(a, b hcl.Traversal) int { return a.SourceRange().Start.Byte - b.SourceRange().Start.Byte })
	text, from := "", 0
	for _, t := range traversals {
		local, steps := addr.BlockAt(t)
		if steps == 0 || s.isIterator(local) {
			continue
		}
		start, end := t[0].SourceRange().Start.Byte, t[steps-1].SourceRange().End.Byte
		inNix := s.Parent != nil && (local.Kind == addr.Variable || local.Kind == addr.Local)
		if local.Kind == addr.Module {
			b, err := s.block(local)
			if err != nil {
				return nil, err
			}
			inNix = b != nil && b.IsNixCall
		}
		if inNix {
			expression.Parts = append(expression.Parts, text+code[from:start]+"(")
			leaf.Args = append(leaf.Args, reader.Lookup(local, pos))
			text, from = ")", end
			continue
		}
		address := s.engineAddress(local)
		expression.Reads = append(expression.Reads, address)
		if address != local {
			text, from = text+code[from:start]+address.String(), end
		}
	}
	expression.Parts = append(expression.Parts, text+code[from:])
	if leaf.Source = expression; len(leaf.Args) == 0 {
		leaf.Key = "expression " + expression.Parts[0]
	}
	return eval.NewLeaf(leaf), nil
}

// checkFunctionsIn refuses code that calls a function which the engine lacks.
func (c *Config) checkFunctionsIn(code hclsyntax.Expression, pos syntax.Pos) (err error) {
	// An error in try or can may be meant, and in convert, list(string) is a type.
	var exempt hcl.Range
	_ = hclsyntax.VisitAll(code, func(n hclsyntax.Node) hcl.Diagnostics {
		if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && err == nil && !exempt.Overlaps(call.Range()) {
			if err = c.checkFunction(call.Name, pos); slices.Contains([]string{"try", "can", "convert"}, functions.Bare(call.Name)) {
				exempt = call.Range()
			}
		}
		return nil
	})
	return err
}

// isIterator reports whether what looks like a resource is the iterator of a dynamic block.
func (s *Scope) isIterator(local addr.Block) bool {
	if local.Kind != addr.Resource || local.Name != "key" && local.Name != "value" || s.config.written[local] != nil {
		return false
	}
	sources, _ := s.root.child("resource").sources(local.Type)
	return len(sources) == 0
}
