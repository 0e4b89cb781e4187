package vars

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

// File is a .tfvars file that gives the engine these values. Unknown ones are left out.
func File(values map[string]cty.Value) []byte {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if v, _ := values[name].UnmarkDeep(); v.IsWhollyKnown() {
			text = fmt.Appendf(text, "%s = %s\n", name, Literal(v))
		}
	}
	return text
}

// Literal writes a known value as a .tfvars file can hold it: on one line, and calling no function.
func Literal(v cty.Value) string {
	ty := v.Type()
	switch {
	case v.IsNull():
		return "null"
	case ty == cty.String:
		return quote(v.AsString())
	case ty == cty.Bool:
		return fmt.Sprint(v.True())
	case ty == cty.Number:
		n := v.AsBigFloat()
		if n.IsInf() {
			return fmt.Sprintf("%d/0", n.Sign())
		}
		return n.Text('f', -1)
	}
	keyed := ty.IsMapType() || ty.IsObjectType()
	var items []string
	for key, item := range v.Elements() {
		if keyed {
			items = append(items, quote(key.AsString())+" = "+Literal(item))
		} else {
			items = append(items, Literal(item))
		}
	}
	if keyed {
		return "{" + strings.Join(items, ", ") + "}"
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func quote(s string) string {
	text := []byte{'"'}
	for i, r := range s {
		switch {
		case r == '"' || r == '\\':
			text = append(text, '\\', byte(r))
		case r == '\n':
			text = append(text, `\n`...)
		// A numeric escape cannot join its neighbours into the start of a template, as "$$" can.
		case unicode.IsControl(r), (r == '$' || r == '%') && strings.HasPrefix(strings.TrimLeft(s[i:], "$%"), "{"):
			text = fmt.Appendf(text, `\u%04x`, r)
		default:
			text = append(text, string(r)...)
		}
	}
	return string(append(text, '"'))
}
