package graph

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
)

// Probe is a late value that a shape asked for.
type Probe struct {
	// Name is Expr in the native syntax, or for a provider that provider's address.
	Name  string
	Expr  Expr
	Reads []addr.Block
	At    diag.Range
	// Fact is what the graph was made with, and Guessed says that it came from the state.
	Fact    Fact
	Guessed bool
	// OfProvider says that the fact is only whether a provider's configuration is known.
	OfProvider bool
	// Blocked says that Expr reads a declaration that waits, so that no plan can report it yet.
	Blocked bool
}

// Reference gives the probe's expression if that is a plain reference.
func (p *Probe) Reference() (Reference, bool) {
	r, ok := p.Expr.(Reference)
	return r, ok
}

// Fact is what is known of a late value. Any part of Value may be unknown.
type Fact struct {
	Value  cty.Value
	Secret bool
}

// NoFact says that nothing is known.
var NoFact = Fact{Value: cty.DynamicVal}

// Facts is a table of facts, by the names of their probes.
type Facts map[string]Fact

// Same reports whether Nix code could not tell two facts apart.
func (f Fact) Same(other Fact) bool {
	return f.Secret == other.Secret && sameToNix(f.Value, other.Value)
}

// HasNames reports whether a value is what Nix calls a set.
func HasNames(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }

func sameToNix(a, b cty.Value) bool {
	switch {
	case !a.IsKnown() || !b.IsKnown() || a.IsNull() || b.IsNull():
		return a.IsKnown() == b.IsKnown() && a.IsNull() == b.IsNull()
	case a.Type().IsPrimitiveType() || b.Type().IsPrimitiveType():
		return a.RawEquals(b)
	case HasNames(a) != HasNames(b):
		return false
	case HasNames(a):
		return maps.EqualFunc(a.AsValueMap(), b.AsValueMap(), sameToNix)
	}
	return slices.EqualFunc(a.AsValueSlice(), b.AsValueSlice(), sameToNix)
}
