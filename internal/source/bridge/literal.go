package bridge

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Literal writes a wholly known value as an expression in the engine's native syntax, on one line.
// Lists and sets become tuples, and maps objects. It calls no function, so a .tfvars file can hold it.
func Literal(v cty.Value) string {
	var out strings.Builder
	writeLiteral(&out, v)
	return out.String()
}

func writeLiteral(out *strings.Builder, v cty.Value) {
	v, _ = v.Unmark()
	switch ty := v.Type(); {
	case v.IsNull():
		out.WriteString("null")
	case ty == cty.String:
		out.WriteString(quote(v.AsString()))
	case ty == cty.Bool:
		out.WriteString(strconv.FormatBool(v.True()))
	case ty == cty.Number && v.AsBigFloat().IsInf():
		fmt.Fprintf(out, "(%d/0)", v.AsBigFloat().Sign())
	case ty == cty.Number:
		out.WriteString(v.AsBigFloat().Text('f', -1))
	default:
		keyed, brackets, separator := ty.IsObjectType() || ty.IsMapType(), "[]", ""
		if keyed {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for key, element := range v.Elements() {
			out.WriteString(separator)
			if separator = ", "; keyed {
				out.WriteString(quote(key.AsString()) + " = ")
			}
			writeLiteral(out, element)
		}
		out.WriteByte(brackets[1])
	}
}

func quote(text string) string { return `"` + escapeQuoted(text, "") + `"` }

// escapeQuoted writes text for the inside of a quoted template, in which next follows it.
func escapeQuoted(text, next string) string {
	var out strings.Builder
	for i, r := range text {
		rest := text[i+1:]
		if rest == "" {
			rest = next
		}
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r < ' ' || r == 0x7f || r == '\uFEFF',
			(r == '$' || r == '%') && rest != "" && strings.IndexByte("{$%", rest[0]) >= 0:
			// Doubling is the usual escape, but has no rule for a run of these signs.
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

// EscapeTemplate writes text as a string of the engine's JSON syntax, where every string is a template.
func EscapeTemplate(s string) string {
	if strings.HasPrefix(s, "\uFEFF") { // the engine would skip it as a byte order mark
		return `${""}` + templateEscaper.Replace(s)
	}
	return templateEscaper.Replace(s)
}
