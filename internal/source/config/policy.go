package config

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// Rule is the object or change function of a policy.
type Rule struct {
	Policy   string
	Function eval.Value
	Pos      syntax.Pos
}

// Rules are those that hold in a scope: its own, and those of the scopes around it.
type Rules struct{ Object, Change []Rule }

// Rules gives the scope's rules, and the mistakes in its own.
func (s *Scope) Rules() (Rules, error) {
	if s.rules == nil {
		var rules Rules
		if s.Parent != nil {
			outer, _ := s.Parent.Rules()
			rules = Rules{slices.Clip(outer.Object), slices.Clip(outer.Change)}
		}
		s.rulesErr = s.addPolicies(&rules)
		s.rules = &rules
	}
	return *s.rules, s.rulesErr
}

// Scopes lists the root and the instances of Nix modules that have been evaluated, each after its parent.
func (c *Config) Scopes() []*Scope {
	scopes := []*Scope{c.Root}
	for _, b := range c.Blocks {
		for _, instance := range b.Instances {
			if instance.child != nil {
				scopes = append(scopes, instance.child)
			}
		}
	}
	return scopes
}

func (s *Scope) addPolicies(rules *Rules) error {
	c := s.config
	defs, err := s.rule("policy")
	if err != nil || len(defs) == 0 {
		return err
	}
	policies, err := c.policyMembers(defs, "policy")
	found := diag.From(err)
	for _, name := range slices.Sorted(maps.Keys(policies)) {
		path := "policy." + name
		kinds, err := c.policyMembers(policies[name], path)
		found = append(found, diag.From(err)...)
		for _, kind := range slices.Sorted(maps.Keys(kinds)) {
			into := map[string]*[]Rule{"object": &rules.Object, "change": &rules.Change}[kind]
			if into == nil {
				found = append(found, c.Errorf(kinds[kind][0].pos, "%s has no rule %q", path, kind).
					WithFix("%s", cmp.Or(diag.DidYouMean(kind, []string{"object", "change"}), "Write policy.NAME.object or policy.NAME.change.")))
				continue
			}
			functions, err := c.policyDefinitions(kinds[kind], path+"."+kind)
			found = append(found, diag.From(err)...)
			for _, d := range functions {
				if _, err := c.Ev.ForceFunction(d.pos, d.value); err != nil {
					found = append(found, c.Errorf(d.pos, "%s.%s must be a function, not %s", path, kind, eval.TypeName(d.value)).
						WithFix(`Write { type, ... }: lib.optional (…) "what is wrong".`))
					continue
				}
				*into = append(*into, Rule{Policy: name, Function: d.value, Pos: d.pos})
			}
		}
	}
	return found.Err()
}

// policyDefinitions gives the definitions of a part of policy that count. None may be late, since a
// rule that is only found later would miss the rounds before that.
func (c *Config) policyDefinitions(defs []definition, path string) (known []definition, _ error) {
	left, decided, err := c.symbolic().winners(defs)
	if err != nil {
		return nil, eval.Within(err, defs[0].pos)
	}
	for _, d := range left {
		_, late := d.value.(*eval.Unknown)
		switch {
		case late || !d.certain():
			if c.lateParts(eval.NewList(append(slices.Clip(d.guards), d.value))) != nil {
				return nil, c.Errorf(d.pos, "%s cannot depend on a value that is known after apply", path).WithFix("Put the late part inside the rule's function.")
			}
		case d.value != (eval.Null{}) && (decided || !d.unopened):
			known = append(known, d)
		}
	}
	return known, nil
}

func (c *Config) policyMembers(defs []definition, path string) (map[string][]definition, error) {
	sets, err := c.policyDefinitions(defs, path)
	for _, d := range sets {
		if _, ok := d.value.(*eval.Attrs); !ok {
			return nil, c.Errorf(d.pos, "%s must be a set, not %s", path, eval.TypeName(d.value)).WithFix("Write policy.NAME.object or policy.NAME.change.")
		}
	}
	return c.byName(sets), err
}
