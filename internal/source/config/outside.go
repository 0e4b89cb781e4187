package config

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// Apply calls a function that is no module with the scope's module arguments, and those of more that it takes.
func (s *Scope) Apply(function eval.Value, pos syntax.Pos, more map[string]eval.Value) eval.Value {
	arguments := s.argumentsFor(function, pos).(*eval.Attrs)
	lambda, isLambda := function.(*eval.Lambda)
	var added []eval.Attr
	for name, v := range more {
		if _, named := arguments.Get(name); named || !isLambda || lambda.TakesAnyMember() {
			added = append(added, attr(name, 0, v))
		}
	}
	return s.config.Ev.Apply(function, arguments.Update(eval.NewAttrs(added)))
}

// DeclaresVariable reports whether the root has a block for a variable, even one with a mistake.
func (c *Config) DeclaresVariable(name string) bool {
	names, err := c.Root.variableNames()
	return err != nil || slices.Contains(names, name)
}

// MayDeclare reports whether the root has a block, even one with a mistake, or may have it in a later round.
func (c *Config) MayDeclare(b addr.Block) bool {
	if c.written[b] != nil || b.Kind == addr.Data && len(c.Declared(addr.Check)) > 0 { // a check may have its own
		return true
	}
	names, err := c.Root.nodeOf(b.Kind, b.Type).allNames()
	return err != nil || slices.Contains(names, b.Name)
}
