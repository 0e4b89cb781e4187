package tffiles

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/addr"
	"firn/internal/source/hclfile"
)

// References lists the addresses of the blocks, locals and variables that an expression refers to.
func References(expr string) ([]string, error) {
	// Most are as plain as a.b.c, and the parser is a third of the time that many of them take.
	if names := strings.Split(expr, "."); len(names) > 1 && !slices.ContainsFunc(names, isNotPlainName) {
		if address := addressFrom(names); address != "" {
			return []string{address}, nil
		}
		return nil, nil
	}
	parsed, problems := parseExpression(expr)
	if problems.HasErrors() {
		return nil, errors.New(problems[0].Summary + ": " + problems[0].Detail)
	}
	var addresses []string
	for _, t := range parsed.Variables() {
		if address := addressOf(t); address != "" && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

func isNotPlainName(name string) bool {
	for i, c := range []byte(name) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_'
		if !letter && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return true
		}
	}
	return name == "" || name == "true" || name == "false" || name == "null"
}

func parseExpression(text string) (hclsyntax.Expression, hcl.Diagnostics) {
	return hclfile.ParseExpression([]byte(text), "expression")
}

// leadingNames is the part of a traversal before its first index.
func leadingNames(t hcl.Traversal) []string {
	names := []string{t.RootName()}
	for _, step := range t[1:] {
		attr, ok := step.(hcl.TraverseAttr)
		if !ok {
			break
		}
		names = append(names, attr.Name)
	}
	return names
}

// addressOf is the block that a traversal starts at, or "" for each.key, path.module and the like.
func addressOf(t hcl.Traversal) string { return addressFrom(leadingNames(t)) }

func addressFrom(names []string) string {
	length := 2
	switch names[0] {
	case "each", "count", "self", "path", "terraform", "tofu":
		return ""
	case "resource":
		names = names[1:]
	case "data", "ephemeral":
		length = 3
	}
	if len(names) < length {
		return ""
	}
	return strings.Join(names[:length], ".")
}

func traversalText(t hcl.Traversal) string {
	text := t.RootName()
	for _, step := range t[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			text += "." + step.Name
		case hcl.TraverseIndex:
			text += addr.Index(step.Key)
		}
	}
	return text
}

// addressText is the address in a from or to argument, as the engine prints it if it is fixed.
func addressText(src *file, attr *hcl.Attribute) string {
	if attr == nil {
		return ""
	}
	if t, problems := hcl.AbsTraversalForExpr(attr.Expr); !problems.HasErrors() {
		return traversalText(t)
	}
	if src.isJSON {
		return constantString(attr.Expr)
	}
	return src.Slice(attr.Expr.Range())
}

// providerName is the NAME[.ALIAS] in a provider argument, without an instance key.
func providerName(expr hcl.Expression) string {
	if text := constantString(expr); text != "" {
		name, _, _ := strings.Cut(text, "[")
		return name
	}
	if traversals := expr.Variables(); len(traversals) > 0 {
		return strings.Join(leadingNames(traversals[0]), ".")
	}
	return ""
}
