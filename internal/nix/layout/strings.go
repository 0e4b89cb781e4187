package layout

import (
	"strings"

	"firn/internal/nix/syntax"
)

// Joined gives the string's parts with the strings in it opened, and no two Text in a row.
func (n *String) Joined() (parts []Node) {
	var text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			parts = append(parts, Text(text.String()))
			text.Reset()
		}
	}
	Walk(n, func(part Node) bool {
		switch part := part.(type) {
		case *String:
			return true
		case Text:
			text.WriteString(string(part))
		default:
			flush()
			parts = append(parts, part)
		}
		return false
	})
	flush()
	return parts
}

func (n *String) quoted() string {
	var out strings.Builder
	parts := n.Joined()
	for i, part := range parts {
		text, literal := part.(Text)
		if !literal {
			out.WriteString("${" + Line(part) + "}")
			continue
		}
		escaped := syntax.Quote(string(text))
		escaped = escaped[1 : len(escaped)-1]
		if before, found := strings.CutSuffix(escaped, "$"); found && i < len(parts)-1 {
			escaped = before + `\$` // $${ is text to Nix
		}
		out.WriteString(escaped)
	}
	return `"` + out.String() + `"`
}

// isIndented reports whether the string is printed between two single quotes.
func (n *String) isIndented() bool {
	if !n.Indented {
		return false
	}
	parts := n.Joined()
	if len(parts) == 0 {
		return false
	}
	last, _ := parts[len(parts)-1].(Text)
	return strings.HasSuffix(string(last), "\n") && (len(parts) > 1 || strings.Trim(string(last), " \n") != "")
}

func (n *String) indented() string {
	var out strings.Builder
	parts := n.Joined()
	for _, part := range parts {
		if text, literal := part.(Text); literal {
			out.WriteString(escapeIndented(string(text)))
		} else {
			out.WriteString("${" + Line(part) + "}")
		}
	}
	return "''\n" + indent(keepMargin(out.String())) + "''"
}

// escapeIndented escapes text that an interpolation may follow.
func escapeIndented(text string) string {
	var out strings.Builder
	escaped := func(rest string) bool {
		return rest == "" || rest == "$" || strings.HasPrefix(rest, "${") || rest[0] == '\r'
	}
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, "''"):
			out.WriteString("'''")
			i++
		case rest[0] == '\'' && len(rest) > 1 && escaped(rest[1:]):
			out.WriteString(`''\'`)
		case rest[0] == '\r':
			out.WriteString(`''\r`)
		case escaped(rest):
			out.WriteString("''$")
		default:
			out.WriteByte(rest[0])
		}
	}
	return out.String()
}

// keepMargin keeps Nix from stripping the spaces that all lines of a text start with.
func keepMargin(text string) string {
	lines, first := strings.Split(text, "\n"), -1
	for i, line := range lines {
		switch {
		case strings.Trim(line, " ") == "":
		case line[0] != ' ':
			return text
		case first < 0:
			first = i
		}
	}
	lines[first] = `${""}` + lines[first]
	return strings.Join(lines, "\n")
}
