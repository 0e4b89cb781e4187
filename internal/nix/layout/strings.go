package layout

import (
	"slices"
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

// interpolator prints an interpolation, given what stands before it in its string and the text that follows it.
type interpolator func(n Node, before, following string) string

func inLine(n Node, _, _ string) string { return "${" + Line(n) + "}" }

// maxShortInterpolation is the width up to which an interpolation stays on its line, however long that is.
const maxShortInterpolation = 30

func interpolation(n Node, used int) string {
	if line, fits := fitting(n, open, used+len("${}")); fits || !mustSpread(n) && (isSimple(n) || size(line) <= maxShortInterpolation) {
		return "${" + line + "}"
	}
	return "${" + apart(n) + "}"
}

func (n *String) spread(used int) string {
	if n.isIndented() {
		return n.indented()
	}
	return n.quoted(func(part Node, before, following string) string {
		if _, fits := fitting(part, open, used+len(`"${}"`)); !fits && len(n.Joined()) == 1 {
			return "${" + enclosed(part, used+len(`"${`)) + "}"
		}
		return interpolation(part, after(used+1, before)+size(following)+1)
	})
}

// textAfter is the literal text that follows a part.
func textAfter(parts []Node, i int) (text string) {
	for _, part := range parts[i+1:] {
		if literal, ok := part.(Text); ok {
			text += string(literal)
		} else if !isSimple(part) && size(Line(part)) > maxShortInterpolation || mustSpread(part) {
			return text + "${"
		} else {
			text += inLine(part, "", "")
		}
	}
	return text
}

func (n *String) quoted(interpolate interpolator) string {
	var out strings.Builder
	parts := n.Joined()
	for i, part := range parts {
		text, literal := part.(Text)
		if !literal {
			out.WriteString(interpolate(part, out.String(), textAfter(parts, i)))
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
	last, endsInText := parts[len(parts)-1].(Text)
	if !endsInText {
		return slices.ContainsFunc(parts, func(part Node) bool { text, _ := part.(Text); return strings.Contains(string(text), "\n") })
	}
	return strings.HasSuffix(string(last), "\n") && (len(parts) > 1 || strings.Trim(string(last), " \n") != "")
}

func (n *String) indented() string {
	var out strings.Builder
	parts := n.Joined()
	if !n.hasMargin() { // Nix would strip the spaces that all lines start with
		parts = slices.Insert(parts, 0, Quoted(""))
	}
	for i, part := range parts {
		if text, literal := part.(Text); literal {
			out.WriteString(escapeIndented(string(text)))
			continue
		}
		line := out.String()[strings.LastIndexByte(out.String(), '\n')+1:]
		following, _, _ := strings.Cut(textAfter(parts, i), "\n")
		code, margin := interpolation(part, size(line)+size(following)), len(line)-len(strings.TrimLeft(line, " "))
		if strings.Contains(code, "\n") && margin == len(line) && following == "" {
			code = "${" + enclosed(part, margin+len("${")) + "}"
		}
		out.WriteString(strings.ReplaceAll(code, "\n", "\n"+line[:margin]))
	}
	return "''\n" + indent(out.String()) + "''"
}

// hasMargin reports whether some line starts with something other than a space.
func (n *String) hasMargin() bool {
	startsLine := true
	for _, part := range n.Joined() {
		text, literal := part.(Text)
		if !literal {
			text = "$"
		}
		for _, c := range []byte(text) {
			if startsLine && c != ' ' && c != '\n' {
				return true
			}
			startsLine = c == '\n'
		}
	}
	return false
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
