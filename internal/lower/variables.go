package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// variables declares the Nix variables to the engine, so that *.tf files and secrets can use them.
func (l *lowerer) variables() (blocks []*graph.Block) {
	for _, v := range l.config.Variables {
		if v.Body == nil {
			continue
		}
		body := &graph.Body{}
		setIf := func(wanted bool, name string, value graph.Expr) {
			if wanted {
				body.Set(name, value)
			}
		}
		setIf(v.TypeText != "", "type", graph.Keyword(v.TypeText))
		setIf(v.Description != "", "description", graph.Constant{Value: cty.StringVal(v.Description)})
		setIf(v.HasDefault() && !v.IsSecret(), "default", graph.Constant{Value: v.Default})
		setIf(v.Sensitive, "sensitive", graph.Bool(true))
		setIf(v.Ephemeral, "ephemeral", graph.Bool(true))
		setIf(v.Const && l.config.ConstVariables, "const", graph.Bool(true))
		setIf(!v.Nullable, "nullable", graph.Bool(false))
		address := addr.Block{Kind: addr.Variable, Name: v.Name}
		blocks = append(blocks, &graph.Block{Address: address, Display: address.String(), At: l.place(v.Body.Pos), InNix: true, Body: body})
	}
	return blocks
}

// Validations gives a root variable's validations in the engine's own language, for an export. ok is
// false if one has no such form.
func Validations(c *config.Config, v *config.Variable) (group graph.Nested, ok bool) {
	a, set := v.Body.Arg("validation")
	if !set {
		return group, true
	}
	d := newLowerer(c, Options{Terms: bridge.WideTerm}).newDraft(addr.Block{})
	group, err := d.plainBlocks(a.Value, "validation", site{path: "var." + v.Name, pos: a.Pos})
	if err != nil || d.Failed() || d.why.IsLate() || slices.ContainsFunc(d.Lates, func(late graph.Late) bool { return late.Tier != graph.NativeTier }) {
		return graph.Nested{}, false
	}
	// The engine refuses a condition that is a constant, and that one has been checked already.
	group.Bodies = slices.DeleteFunc(group.Bodies, func(body *graph.Body) bool {
		_, decided := body.Argument("condition").(graph.Literal)
		return decided
	})
	return group, true
}
