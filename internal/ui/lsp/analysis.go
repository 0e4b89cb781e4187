package lsp

import (
	"firn/internal/diag"
)

// Analysis is what one evaluation of a project found.
type Analysis struct {
	Diagnostics  diag.List
	Declarations []Declaration
	// Helpers lists the names in lib, tf and the like.
	Helpers map[string][]string
	// HasSystems says that there are NixOS systems to preview.
	HasSystems bool
}

// Declaration is something that a module can refer to.
type Declaration struct {
	// Path is how it is referred to, such as ["resource", "aws_vpc", "main"] or ["var", "region"].
	Path []string
	// Scope is the Nix module's instance that can refer to it; empty at the root.
	Scope string
	Range diag.Range
	// Keyed says that an instance's key comes before its attributes, and Keys lists those known.
	Keyed bool
	Keys  []string
	// Summary and Description are for people.
	Summary, Description string
}
