package project

import (
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/source/config"
	"firn/internal/source/vars"

	"github.com/zclconf/go-cty/cty"
)

// variable gives a root variable's value for Nix, and says where it came from.
func (p *Project) variable(d *vars.Declaration, open bool) (cty.Value, string, error) {
	pinned, isPinned := p.Pinned[d.Name]
	if slices.Contains(p.WereEncrypted, d.Name) || !isPinned && p.inputs.IsEncrypted(d.Name) {
		d.Encrypted, d.Sensitive = true, true
	}
	if isPinned {
		p.setVariable(d, pinned)
		if slices.ContainsFunc(p.Vars, func(arg vars.Arg) bool { return !arg.File && strings.HasPrefix(arg.Text, d.Name+"=") }) {
			if given, _, err := p.inputs.Value(d, nil); err != nil || !given.RawEquals(pinned) {
				return cty.NilVal, "", diag.Errorf(diag.Range{}, "-var cannot change var.%s of a saved plan", d.Name).WithFix("Leave it out, or make a new plan.")
			}
		}
		return pinned, "the saved plan", nil
	}
	late, unknown := slices.Contains(p.LateVariables, d.Name), cty.UnknownVal(d.Constraint().WithoutOptionalAttributesDeep())
	if open || (p.VariablesOptional || late) && !p.inputs.Has(d) {
		return unknown, "", nil
	}
	v, source, err := p.inputs.Value(d, p.Prompt)
	if err == nil && v.IsKnown() {
		p.setVariable(d, v)
	}
	if late {
		return unknown, "", err
	}
	return v, source, err
}

func (p *Project) setVariable(d *vars.Declaration, v cty.Value) {
	if _, had := p.values[d.Name]; !had && d.IsSecret() {
		p.secrets = append(p.secrets, v)
	}
	p.values[d.Name] = v
}

// Values gives the values of the root's variables, as far as evaluations have asked for them.
func (p *Project) Values() map[string]cty.Value { return p.values }

// Secrets lists those of the values that are secrets.
func (p *Project) Secrets() []cty.Value { return p.secrets }

// UndeclaredVariables reports the values that were given for variables which a configuration lacks.
func (p *Project) UndeclaredVariables(c *config.Config) diag.List {
	var declared []string
	for _, v := range c.Variables {
		declared = append(declared, v.Name)
	}
	return p.inputs.Undeclared(declared)
}
