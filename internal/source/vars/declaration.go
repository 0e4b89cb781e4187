// Package vars gives input variables their values, by the engine's rules for types, defaults,
// sources and precedence.
package vars

import (
	"errors"
	"fmt"
	"strings"

	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/source/hclfile"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Declaration is a variable block, from Nix or from a *.tf file.
type Declaration struct {
	Name        string
	Type        cty.Type // the constraint, with its optional attributes; only if HasType
	Defaults    *typeexpr.Defaults
	HasType     bool
	Default     cty.Value // cty.NilVal if there is none
	Nullable    bool
	Sensitive   bool
	Ephemeral   bool
	Const       bool // it is known before any plan, so that the source of a module may use it
	Encrypted   bool // its value comes from an encrypted file, which has made it Sensitive
	Description string
	Range       diag.Range
}

// IsSecret reports whether the value must never be shown or stored.
func (d *Declaration) IsSecret() bool { return d.Sensitive || d.Ephemeral }

// HasDefault reports whether the variable may be left unset.
func (d *Declaration) HasDefault() bool { return d.Default.Type() != cty.NilType }

// Constraint is the declared type, or "any".
func (d *Declaration) Constraint() cty.Type {
	if !d.HasType {
		return cty.DynamicPseudoType
	}
	return d.Type
}

// SetType sets the type from its text, such as "list(object({ port = optional(number, 80) }))".
func (d *Declaration) SetType(expr string) error {
	parsed, problems := hclfile.ParseExpression([]byte(expr), "type")
	if !problems.HasErrors() {
		problems = d.SetTypeExpr(parsed)
	}
	if !problems.HasErrors() {
		return nil
	}
	return diag.Errorf(d.Range, "the type of var.%s is not valid", d.Name).WithDetail("%s", problems[0].Detail).
		WithFix(`Write a type of the engine, such as "string", "list(number)" or "object({ name = string })".`)
}

// SetTypeExpr sets the type from the type argument of a variable block.
func (d *Declaration) SetTypeExpr(expr hcl.Expression) hcl.Diagnostics {
	var problems hcl.Diagnostics
	d.HasType, d.Defaults = true, nil
	switch hcl.ExprAsKeyword(expr) {
	case "list":
		d.Type = cty.List(cty.DynamicPseudoType)
	case "map":
		d.Type = cty.Map(cty.DynamicPseudoType)
	default:
		d.Type, d.Defaults, problems = typeexpr.TypeConstraintWithDefaults(expr)
	}
	return problems
}

// Convert gives the variable's value when v is passed, or its default if v is cty.NilVal.
// Its errors never show a part of a secret.
func (d *Declaration) Convert(v cty.Value) (cty.Value, error) {
	if v.Type() == cty.NilType {
		return d.defaultValue()
	}
	converted, err := d.toType(v)
	switch {
	case err != nil:
		return cty.NilVal, diag.Errorf(d.Range, "invalid value for var.%s: %s", d.Name, d.describe(err)).WithFix("%s", d.typeAdvice())
	case !converted.IsNull() || d.Nullable:
		return converted, nil
	case d.HasDefault():
		return d.defaultValue()
	}
	return cty.NilVal, diag.Errorf(d.Range, "invalid value for var.%s: it may not be null", d.Name).
		WithFix("Give it a value, or give the variable a default.")
}

func (d *Declaration) defaultValue() (cty.Value, error) {
	if !d.HasDefault() {
		return cty.NilVal, diag.Errorf(d.Range, "var.%s has no value", d.Name).
			WithFix("Pass -var=%s=VALUE, set TF_VAR_%s, set it in a .tfvars file, or give the variable a default.", d.Name, d.Name)
	}
	converted, err := d.toType(d.Default)
	if err != nil {
		return cty.NilVal, diag.Errorf(d.Range, "invalid default for var.%s: %s", d.Name, d.describe(err)).WithFix("%s", d.typeAdvice())
	}
	if converted.IsNull() && !d.Nullable {
		return cty.NilVal, diag.Errorf(d.Range, "the default of var.%s is null, but the variable is not nullable", d.Name).
			WithFix("Remove the default, or remove nullable = false.")
	}
	return converted, nil
}

func (d *Declaration) toType(v cty.Value) (converted cty.Value, err error) {
	// cty panics on some collections of "any" whose elements do not unify.
	defer func() {
		if recover() != nil {
			err = errors.New("all elements must have the same type")
		}
	}()
	if d.Defaults != nil && !v.IsNull() {
		v = d.Defaults.Apply(v)
	}
	return convert.Convert(v, d.Constraint())
}

func (d *Declaration) typeAdvice() string {
	return fmt.Sprintf("Give a value of type %s.", typeexpr.TypeString(d.Constraint()))
}

// describe says what is wrong and in which part. A secret's keys are secret too, and cty's messages
// quote them.
func (d *Declaration) describe(err error) string {
	if d.IsSecret() {
		return "it does not fit the type (the details would show the secret)"
	}
	located, ok := errors.AsType[cty.PathError](err)
	if !ok || len(located.Path) == 0 {
		return err.Error()
	}
	var path strings.Builder
	for _, step := range located.Path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			path.WriteString("." + step.Name)
		case cty.IndexStep:
			if step.Key.IsWhollyKnown() {
				path.WriteString("[" + graph.Format(step.Key) + "]")
			}
		}
	}
	return fmt.Sprintf("at %s%s, %v", d.Name, path.String(), err)
}

// FromDefault is where a value comes from if nothing gives one.
const FromDefault = "its default"
