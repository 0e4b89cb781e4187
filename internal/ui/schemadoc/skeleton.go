package schemadoc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
	"firn/internal/nix/syntax"
)

// Skeleton is a Nix binding to paste: what is required is set to an empty value, and the other
// arguments are comments. It is empty for what cannot be set.
func (t *Topic) Skeleton() string {
	if t.Member.ReadOnly() {
		return ""
	}
	name := t.Member.Name
	if len(t.Path) == t.depth {
		name = strings.Join(t.Path, ".")
		switch t.Path[0] {
		case "resource", "data", "ephemeral":
			if t.Source == "" {
				return ""
			}
			name += ".example"
		case "output", "variable", "module", "check":
			name += ".example"
		}
	} else if t.Source == "" && t.Path[0] == "terraform" {
		name = strings.Join(t.Path, ".")
	} else if t.Source == "" && len(t.Path) == 3 && t.Path[1] == "provisioner" {
		name = "provisioner." + name
	} else {
		name = syntax.QuoteName(name)
	}
	return name + " = " + value(t.Member, true) + ";\n"
}

func value(m schema.Member, withOptional bool) string {
	if m.Inner == nil {
		if len(m.Attribute.Choices) > 0 {
			return `"` + m.Attribute.Choices[0] + `"`
		}
		return emptyValue(m.Attribute.Type)
	}
	var lines strings.Builder
	members := m.Inner.Members()
	slices.SortStableFunc(members, func(a, b schema.Member) int { return Rank(a) - Rank(b) })
	for _, member := range members {
		if member.Required() {
			fmt.Fprintf(&lines, "%s = %s;\n", syntax.QuoteName(member.Name), value(member, false))
		} else if withOptional && !member.ReadOnly() && !member.Deprecated() && member.Name != "id" {
			fmt.Fprintf(&lines, "# %s = %s;\n", syntax.QuoteName(member.Name), shortValue(member))
		}
	}
	body := "{ }"
	if lines.Len() > 0 {
		body = "{\n" + indent(lines.String(), "  ") + "}"
	}
	switch {
	case m.Inner.Nesting == schema.NestingMap:
		return "{ example = " + body + "; }"
	case m.Inner.MinItems > 1:
		return "[ " + strings.Repeat(body+" ", m.Inner.MinItems) + "]"
	case m.Attribute != nil && !m.Inner.HoldsOne():
		return "[ " + body + " ]"
	}
	return body
}

func shortValue(m schema.Member) string {
	if m.Attribute == nil {
		return "{ }"
	}
	return value(schema.Member{Attribute: m.Attribute}, false)
}

func emptyValue(ty cty.Type) string {
	switch {
	case ty == cty.DynamicPseudoType:
		return "null"
	case ty == cty.Number:
		return "0"
	case ty == cty.Bool:
		return "false"
	case ty.IsListType(), ty.IsSetType(), ty.IsTupleType():
		return "[ ]"
	case ty.IsMapType(), ty.IsObjectType():
		return "{ }"
	}
	return `""`
}
