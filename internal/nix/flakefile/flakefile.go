// Package flakefile reads what a flake.nix asks of Nix before its outputs are evaluated.
//
// Nix demands that these parts are literals, so they are read from the syntax. A file that is not
// valid asks for nothing here: evaluating it reports the mistake.
package flakefile

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"firn/internal/nix/syntax"
)

// Header is a flake's inputs.self and nixConfig.
type Header struct {
	// DescribesSelf says that there is an inputs.self, which Nix knows only from 2.27 on.
	DescribesSelf bool
	Submodules    bool
	Settings      []Setting
}

// Setting is one member of nixConfig.
type Setting struct {
	Name      string
	Value     string // as in nix.conf
	IsLiteral bool   // if not, it has no Value
}

// Read gives the header of the file at path.
func Read(path string) Header {
	text, _ := os.ReadFile(path)
	return Parse(string(text))
}

// Parse gives the header of a flake.nix with this text.
func Parse(text string) (h Header) {
	file, err := new(syntax.FileSet).Add("flake.nix", text)
	if err != nil {
		return h
	}
	if root, err := syntax.Parse(file); err == nil {
		h.add(nil, root)
	}
	return h
}

func (h *Header) add(path []string, value syntax.Expr) {
	if len(path) >= 2 && path[0] == "inputs" && path[1] == "self" {
		h.DescribesSelf = true
	}
	if set, ok := value.(*syntax.Attrs); ok {
		for _, binding := range set.Bindings {
			inner := slices.Clone(path)
			for _, name := range binding.Path {
				inner = append(inner, name.Text)
			}
			h.add(inner, binding.Value)
		}
		return
	}
	text, isLiteral := literal(value)
	if slices.Equal(path, []string{"inputs", "self", "submodules"}) {
		h.Submodules = text == "true"
	} else if len(path) > 0 && path[0] == "nixConfig" {
		h.Settings = append(h.Settings, Setting{Name: strings.Join(path[min(1, len(path)-1):], "."), Value: text, IsLiteral: isLiteral && len(path) == 2})
	}
}

func literal(value syntax.Expr) (string, bool) {
	switch value := value.(type) {
	case *syntax.String:
		return value.Value, true
	case *syntax.Int:
		return strconv.FormatInt(value.Value, 10), true
	case *syntax.Var:
		return value.Name, value.Name == "true" || value.Name == "false"
	case *syntax.List:
		words := make([]string, len(value.Items))
		for i, item := range value.Items {
			word, ok := item.(*syntax.String)
			if !ok {
				return "", false
			}
			words[i] = word.Value
		}
		return strings.Join(words, " "), true
	}
	return "", false
}
