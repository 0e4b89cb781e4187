// Package addr names the engine's blocks and objects, and sets of them.
package addr

import "strings"

// Kind is the sort of a top-level block.
type Kind string

// The kinds of block. The last four have no name of their own.
const (
	Resource  Kind = "resource"
	Data      Kind = "data"
	Ephemeral Kind = "ephemeral"
	Module    Kind = "module"
	Variable  Kind = "var"
	Local     Kind = "local"
	Output    Kind = "output"
	Provider  Kind = "provider"
	Check     Kind = "check"
	Action    Kind = "action"
	Terraform Kind = "terraform"
	Import    Kind = "import"
	Moved     Kind = "moved"
	Removed   Kind = "removed"
)

// HasType reports whether blocks of this kind are of a type that a provider defines.
func (k Kind) HasType() bool { return k == Resource || k == Data || k == Ephemeral }

// Key is the key under which blocks of this kind are written.
func (k Kind) Key() string {
	switch k {
	case Variable:
		return "variable"
	case Local:
		return "locals"
	}
	return string(k)
}

// Block names a block of the engine's root module. A provider's Name is NAME or NAME.ALIAS.
type Block struct {
	Kind       Kind
	Type, Name string
}

func (b Block) String() string {
	switch {
	case b.Kind == Resource:
		return b.Type + "." + b.Name
	case b.Kind.HasType() || b.Kind == Action:
		return string(b.Kind) + "." + b.Type + "." + b.Name
	case b.Name == "":
		return string(b.Kind)
	}
	return string(b.Kind) + "." + b.Name
}

// BlockOf is the root block that an address, as the engine writes it, lies in.
func BlockOf(address string) Block {
	address, _, _ = strings.Cut(address, "[")
	first, rest, _ := strings.Cut(address, ".")
	second, rest, _ := strings.Cut(rest, ".")
	third, _, _ := strings.Cut(rest, ".")
	switch kind := Kind(first); kind {
	case Data, Ephemeral, Resource:
		return Block{Kind: kind, Type: second, Name: third}
	case Action:
		if third != "" {
			return Block{Kind: kind, Type: second, Name: third}
		}
	case Provider:
		return Block{Kind: kind, Name: strings.TrimPrefix(address, "provider.")}
	case Module, Variable, Local, Output, Check:
		return Block{Kind: kind, Name: second}
	}
	return Block{Kind: Resource, Type: first, Name: second}
}

// Compare orders blocks by kind, type and name.
func Compare(a, b Block) int {
	if c := strings.Compare(string(a.Kind), string(b.Kind)); c != 0 {
		return c
	}
	if c := strings.Compare(a.Type, b.Type); c != 0 {
		return c
	}
	return strings.Compare(a.Name, b.Name)
}

// ImpliedProvider is the provider that a type belongs to unless its block names another.
func ImpliedProvider(typeName string) string {
	name, _, _ := strings.Cut(typeName, "_")
	return name
}

// Pattern is the set of blocks that a definition could declare. An empty Kind or Type matches any.
type Pattern struct {
	Kind  Kind
	Type  string
	Name  string
	Exact bool // Name is the whole name, not a prefix
	// Module is the address of the Nix module whose prefix Name is, or "". Only Book.Matches heeds it.
	Module string
}

// Only is the pattern that matches b alone.
func Only(b Block) Pattern { return Pattern{Kind: b.Kind, Type: b.Type, Name: b.Name, Exact: true} }

// Matches reports whether b is in the set.
func (p Pattern) Matches(b Block) bool { return p.Overlaps(Only(b)) }

// Overlaps reports whether some block could be in both sets.
func (p Pattern) Overlaps(q Pattern) bool {
	if p.Kind != "" && q.Kind != "" && p.Kind != q.Kind || p.Type != "" && q.Type != "" && p.Type != q.Type {
		return false
	}
	return p.Name == q.Name ||
		!p.Exact && strings.HasPrefix(q.Name, p.Name) ||
		!q.Exact && strings.HasPrefix(p.Name, q.Name)
}

func (p Pattern) String() string {
	block := Block{Kind: p.Kind, Type: p.Type, Name: p.Name}
	if !p.Exact {
		block.Name += "*"
	}
	if p.Kind == "" {
		return block.Name
	}
	if p.Kind.HasType() && p.Type == "" {
		block.Type = "*"
	}
	return block.String()
}
