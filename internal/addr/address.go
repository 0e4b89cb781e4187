package addr

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Step is a name with its instance key, which is cty.NilVal if there is none.
type Step struct {
	Name string
	Key  cty.Value
}

func (s Step) String() string { return s.Name + Index(s.Key) }

// Index is an instance key as it stands in an address: ["a"], [0], or nothing.
func Index(key cty.Value) string {
	if key == cty.NilVal {
		return ""
	}
	return "[" + string(hclwrite.TokensForValue(key).Bytes()) + "]"
}

var instanceKey = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)

// WithoutKeys is an address without its instance keys, those of modules included.
func WithoutKeys(address string) string { return instanceKey.ReplaceAllString(address, "") }

// Address names a module, a resource, or one instance of either. Type is empty for a module.
type Address struct {
	Modules []Step
	Kind    Kind
	Type    string
	Step
}

// Parse reads an address in the engine's syntax.
func Parse(text string) (Address, error) {
	invalid := fmt.Errorf(`%q is not an address such as TYPE.NAME, TYPE.NAME["key"] or module.NAME`, text)
	traversal, problems := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if problems.HasErrors() {
		return Address{}, invalid
	}
	steps := []Step{{Name: traversal.RootName()}}
	for _, part := range traversal[1:] {
		last := &steps[len(steps)-1]
		if attr, ok := part.(hcl.TraverseAttr); ok {
			steps = append(steps, Step{Name: attr.Name})
		} else if index, ok := part.(hcl.TraverseIndex); ok && last.Key == cty.NilVal {
			last.Key = index.Key
		} else {
			return Address{}, invalid
		}
	}
	var a Address
	for len(steps) >= 2 && steps[0].String() == "module" {
		a.Modules, steps = append(a.Modules, steps[1]), steps[2:]
	}
	if len(steps) == 0 {
		return a, nil
	}
	a.Kind = Resource
	if kind := Kind(steps[0].String()); kind.HasType() {
		a.Kind, steps = kind, steps[1:]
	}
	if len(steps) != 2 || steps[0].Key != cty.NilVal {
		return Address{}, invalid
	}
	a.Type, a.Step = steps[0].Name, steps[1]
	return a, nil
}

// IsModule reports whether the address names a module rather than a resource.
func (a Address) IsModule() bool { return a.Type == "" }

func (a Address) String() string {
	var parts []string
	for _, module := range a.Modules {
		parts = append(parts, "module."+module.String())
	}
	if !a.IsModule() {
		parts = append(parts, Block{Kind: a.Kind, Type: a.Type, Name: a.Step.String()}.String())
	}
	return strings.Join(parts, ".")
}

// Within reports whether the address inner is outer or lies in it. Both are as the engine writes them.
func Within(inner, outer string) bool {
	rest, ok := strings.CutPrefix(inner, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Prefix is what a Nix module's instance puts before the names of its objects. States hold the
// result, so the rule can never change.
func (s Step) Prefix() string {
	prefix := Escape(s.Name) + "--"
	switch {
	case s.Key == cty.NilVal:
		return prefix
	case s.Key.Type() == cty.String:
		return prefix + Escape(s.Key.AsString()) + "--"
	}
	return prefix + s.Key.AsBigFloat().Text('f', -1) + "--"
}

// Escape writes each byte that cannot stand in a name as _XX.
func Escape(name string) string {
	var escaped strings.Builder
	for _, c := range []byte(name) {
		if c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "_%02X", c)
		}
	}
	return escaped.String()
}

// OutputIn reads a reference such as module.NAME["key"].OUTPUT.
func OutputIn(text string) (call Step, output string, ok bool) {
	dot := strings.LastIndexByte(text, '.')
	module, err := Parse(text[:max(dot, 0)])
	if err != nil || !module.IsModule() || len(module.Modules) != 1 || !hclsyntax.ValidIdentifier(text[dot+1:]) {
		return Step{}, "", false
	}
	return module.Modules[0], text[dot+1:], true
}
