package tffiles

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"firn/internal/diag"
	"firn/internal/source/vars"
)

type variableBlock struct {
	src *file
	*hcl.Block
}

func (f *Files) variable(name string) *vars.Declaration {
	if i := slices.IndexFunc(f.Variables, func(d *vars.Declaration) bool { return d.Name == name }); i >= 0 {
		return f.Variables[i]
	}
	return nil
}

func (f *Files) addVariable(block variableBlock, r role) error {
	name, at := block.Labels[0], block.src.Range(block.DefRange)
	d := f.variable(name)
	switch {
	case r == declares && d != nil:
		return diag.Errorf(at, "var.%s is declared twice", name).WithNote(d.Range, "the first declaration").
			WithFix("Rename or remove one of them.")
	case r == declares:
		d = &vars.Declaration{Name: name, Nullable: true, Range: at}
		f.Variables = append(f.Variables, d)
	case d == nil:
		f.variableOverrides = append(f.variableOverrides, block)
		return nil
	}
	return block.applyTo(d)
}

// OverrideVariable applies the override files to a variable that Nix declares.
func (f *Files) OverrideVariable(d *vars.Declaration) error {
	for _, block := range f.variableOverrides {
		if block.Labels[0] == d.Name {
			if err := block.applyTo(d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (block variableBlock) applyTo(d *vars.Declaration) error {
	flags := map[string]*bool{"nullable": &d.Nullable, "sensitive": &d.Sensitive, "ephemeral": &d.Ephemeral, "const": &d.Const}
	for _, attr := range inOrder(attributes(block.Body)) {
		var problems hcl.Diagnostics
		switch attr.Name {
		case "type":
			problems = d.SetTypeExpr(attr.Expr)
		case "default":
			d.Default, problems = attr.Expr.Value(nil)
		case "description":
			d.Description = constantString(attr.Expr)
		case "nullable", "sensitive", "ephemeral", "const":
			v, _ := attr.Expr.Value(nil)
			v, err := convert.Convert(v, cty.Bool)
			if err != nil || v.IsNull() || !v.IsKnown() {
				return diag.Errorf(block.src.Range(attr.Expr.Range()), "%s must be true or false", attr.Name)
			}
			*flags[attr.Name] = v.True()
		}
		if problems.HasErrors() {
			return block.src.Diagnostics(problems)
		}
	}
	return nil
}
