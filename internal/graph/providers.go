package graph

import (
	"slices"
	"strings"

	"firn/internal/diag"
)

// Provider is a provider that the project has a name for.
type Provider struct {
	Name, Source, Version string
	// At is the place of a block that needs it, if there is one.
	At diag.Range
	// Needed says that the Nix modules use it, and Stated that their required_providers lists it.
	Needed, Stated bool
	// Written says that the required_providers of a *.tf file lists it.
	Written bool
}

// Providers is in the order of their names.
type Providers []Provider

// Named is the provider of a name.
func (all Providers) Named(name string) (Provider, bool) {
	if i := slices.IndexFunc(all, func(p Provider) bool { return p.Name == name }); i >= 0 {
		return all[i], true
	}
	return Provider{}, false
}

// Is reports whether a full source address, as states and lock files have it, is this provider's.
func (p Provider) Is(source string) bool {
	return strings.HasSuffix("/"+source, "/"+strings.ToLower(p.Source))
}

// NameOf is the name by which the project knows the provider with a full source address.
func (all Providers) NameOf(source string) string {
	for _, p := range all {
		if (p.Stated || p.Written) && p.Is(source) {
			return p.Name
		}
	}
	return source[strings.LastIndex(source, "/")+1:]
}
