package preview

import (
	_ "embed"
	"fmt"

	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
)

// Source names a system. One of Flake and File is set, and a local one is an absolute path.
type Source struct{ Flake, File, Name string }

// Request is one system, and what the project uses of it.
type Request struct {
	Source
	Args Value
	// Whole says that the top level is used. Attrs are the paths of the other things that are.
	Whole bool
	Attrs [][]string
}

// Value is an argument as far as it is known. Its Kind says which other fields are set.
type Value struct {
	Kind    Kind
	Bool    bool
	Int     int64
	Float   float64
	Items   []Value
	Members map[string]Value
	// Pieces are those of a string. With more than one, it is late.
	Pieces eval.Pieces
	// Type is that of a Late value.
	Type      eval.Type
	MayBeNull bool
	// MayBeDropped says that nix.public leaves it out if the engine marks it sensitive.
	MayBeDropped bool
}

// some reports whether v or a part of it passes the test, which is also given the part's path.
func (v Value) some(path string, test func(part Value, path string) bool) bool {
	for i, item := range v.Items {
		if item.some(ItemPath(path, i), test) {
			return true
		}
	}
	for name, member := range v.Members {
		if member.some(MemberPath(path, name), test) {
			return true
		}
	}
	return test(v, path)
}

// Kind is the outermost form of a Value.
type Kind uint8

// The kinds. Late is for all that is late and no string.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	List
	Set
	Late
)

// Root is the path of the arguments themselves.
const Root = "specialArgs"

// MemberPath and ItemPath give the paths by which a Result names late values.
func MemberPath(path, name string) string { return path + "." + name }

// ItemPath is MemberPath for an item of a list.
func ItemPath(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// Result is what a preview found.
type Result struct {
	// Problems have no place if none was found in the user's files.
	Problems diag.List
	Reaches  []Reach
	// Files are those of the user's that were read, or looked for in vain.
	Files []string
}

// Reach is what one late value affects. Users keep it in saved plans.
type Reach struct {
	Argument string `json:"argument"`
	// From are the leaves that the argument is computed from. The caller fills it in.
	From  []string `json:"from"`
	Units []string `json:"units"`
	Files []string `json:"files"`
	// Others are further parts of the system, such as the initrd.
	Others []string `json:"others"`
	// LateNames holds "units" or "files" if the value decides which of those exist.
	LateNames []string `json:"late_names"`
}

//go:embed system.nix
var systemCode string

// System evaluates a system as the build does, with ev's own rules for what is late in specialArgs.
func System(ev *eval.Evaluator, source Source, specialArgs eval.Value) (eval.Value, error) {
	return ev.EvalString(systemCode, builtins.OwnFiles+"system.nix", "/", map[string]eval.Value{
		"flake": eval.NewString(source.Flake), "file": eval.NewString(source.File), "name": eval.NewString(source.Name), "specialArgs": specialArgs,
	})
}
