package tffiles

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Guards is what can be told of a resource's guards without the engine. Only the engine can write its
// destroy provisioners, so these count as unwritable.
func (b *Block) Guards() (g graph.Guards) {
	if s, ok := b.Setting("lifecycle.prevent_destroy"); ok && s.Expr != nil {
		value, problems := s.Expr.Value(nil)
		g.At.Range, g.PreventDestroy, g.MayPreventDestroy = s.Range, value.RawEquals(cty.True), problems.HasErrors()
	}
	g.Unwritable = slices.ContainsFunc(b.Settings, func(s Setting) bool { return s.runsOnDestroy })
	return g
}

// GraphTriggers gives the entries of the block's replace_triggered_by.
func (b *Block) GraphTriggers() (triggers []graph.Trigger) {
	for _, entry := range b.Triggers {
		triggers = append(triggers, graph.Trigger{Block: addr.BlockOf(entry), Expr: entry})
	}
	return triggers
}

// References lists what the block refers to, as written.
func (b *Block) References() (texts []string) {
	for _, s := range b.Settings {
		if s.Name != "provider" && s.Name != "providers" {
			texts = append(texts, s.referenceTexts()...)
		}
	}
	return texts
}

// entries gives the items of a list of references, as written.
func (s Setting) entries(src *file) (texts []string) {
	items, _ := hcl.ExprList(s.Expr)
	for _, item := range items {
		if src.isJSON {
			texts = append(texts, constantString(item))
		} else {
			texts = append(texts, src.Slice(item.Range()))
		}
	}
	return texts
}

// IsUnsteady reports whether a function of the engine gives another result in each plan.
func IsUnsteady(function string) bool {
	return slices.Contains([]string{"timestamp", "plantimestamp", "uuid", "bcrypt"}, function)
}

func callsUnsteady(node hclsyntax.Node) (found bool) {
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics {
		call, ok := n.(*hclsyntax.FunctionCallExpr)
		found = found || ok && IsUnsteady(call.Name)
		return nil
	})
	return found
}
