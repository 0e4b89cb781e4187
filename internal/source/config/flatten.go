package config

import (
	"slices"

	"firn/internal/addr"

	"github.com/zclconf/go-cty/cty"
)

// Flat is a user's address in the engine's terms.
type Flat struct {
	// Address is the engine's address, or "" if a Nix module as a whole was named.
	Address string
	// Pattern matches the root blocks that the address lies in or covers.
	Pattern addr.Pattern
	// Undeclared leads to the first call on the way whose kind is not known, if there is one.
	Undeclared []addr.Step
}

// Flatten takes the Nix modules out of an address that is relative to the scope.
func (s *Scope) Flatten(a addr.Address) Flat { return s.flatten(a, false) }

// FlattenStored is Flatten for an address in the state, where a module may still be the engine's.
func (s *Scope) FlattenStored(a addr.Address) Flat { return s.flatten(a, true) }

func (s *Scope) flatten(a addr.Address, stored bool) Flat {
	c := s.config
	prefix, scope, path := s.Prefix, s, s.modulePath()
	var undeclared []addr.Step
	for len(a.Modules) > 0 {
		step := a.Modules[0]
		var b *Block
		if scope != nil {
			b, _ = scope.block(addr.Block{Kind: addr.Module, Name: step.Name}) // loading reports a mistake
		}
		engineName := addr.Block{Kind: addr.Module, Name: flatName(prefix, step.Name)}
		inEngine := c.written[engineName] != nil
		path = append(slices.Clip(path), step)
		switch {
		case stored && slices.Contains(c.Stored(), engineName):
			inEngine = true
		case b != nil && b.Wait == nil:
			inEngine = !b.IsNixCall
		case b != nil && c.kindOf(b.Sample) != eitherCall:
			inEngine = !b.IsNixCall
		case !inEngine: // it is gone from the configuration, so only the state can tell
			if inEngine = slices.Contains(c.Stored(), engineName); !inEngine && undeclared == nil {
				undeclared = path
			}
		}
		if inEngine {
			a.Modules = slices.Clone(a.Modules)
			a.Modules[0].Name = engineName.Name
			return Flat{Address: a.String(), Pattern: addr.Only(engineName), Undeclared: undeclared}
		}
		prefix, a.Modules, scope = prefix+step.Prefix(), a.Modules[1:], nil
		if b != nil && b.IsNixCall && len(a.Modules) > 0 {
			if i := slices.IndexFunc(b.Instances, func(i *Instance) bool { return sameKey(i.Key, step.Key) }); i >= 0 {
				scope, _ = b.Instances[i].scope()
			}
		}
	}
	if a.IsModule() {
		return Flat{Pattern: addr.Pattern{Name: prefix, Module: addr.Address{Modules: path}.String()}, Undeclared: undeclared}
	}
	a.Name = flatName(prefix, a.Name)
	return Flat{Address: a.String(), Pattern: addr.Only(addr.Block{Kind: a.Kind, Type: a.Type, Name: a.Name}), Undeclared: undeclared}
}

func flatName(prefix, name string) string {
	if prefix == "" {
		return name
	}
	return prefix + addr.Escape(name)
}

func sameKey(a, b cty.Value) bool { return addr.Index(a) == addr.Index(b) }
