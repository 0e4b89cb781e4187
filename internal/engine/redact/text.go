package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

var (
	// In a plan a heading is indented by two and attributes by eight; in a state, by none and four.
	headingLine = regexp.MustCompile(`^(?: {2})?# ([^(].*)`)
	outputLine  = regexp.MustCompile(`^((?: {6}[-+~ ] | {4})output +=) (.*)`)
)

// MayEcho reports whether the engine's text of a plan or state shows a terraform_data's output.
func MayEcho(text string) bool {
	if !strings.Contains(text, "terraform_data") {
		return false
	}
	for line := range strings.Lines(ansi.Strip(text)) {
		if m := outputLine.FindStringSubmatch(line); m != nil && m[2] != "(known after apply)" {
			return true
		}
	}
	return false
}

// Text hides the output attribute of the given objects in the engine's text of a plan or state.
func Text(text string, addresses []string) string {
	var result strings.Builder
	secret, skipDeeperThan := false, -1
	for line := range strings.Lines(text) {
		plain := ansi.Strip(line)
		if skipDeeperThan >= 0 && continuesValue(plain, skipDeeperThan) {
			continue
		}
		skipDeeperThan = -1
		if m := headingLine.FindStringSubmatch(plain); m != nil {
			heading := m[1]
			secret = slices.ContainsFunc(addresses, func(address string) bool {
				return strings.HasPrefix(heading, address+" ") || strings.HasPrefix(heading, address+":") || strings.HasSuffix(heading, " "+address)
			})
		} else if m := outputLine.FindStringSubmatch(plain); m != nil && secret {
			line, skipDeeperThan = m[1]+" "+Placeholder+"\n", strings.Index(plain, "output")
		}
		result.WriteString(line)
	}
	return result.String()
}

// continuesValue reports whether a line still belongs to the value of an attribute whose name
// starts at the given column: it is indented further, or it closes the value.
func continuesValue(line string, column int) bool {
	content := strings.TrimLeft(line, " ")
	indentation := len(line) - len(content)
	if content == "\n" || indentation > column {
		return true
	}
	return indentation == column && (strings.ContainsAny(content[:1], "}])") || strings.HasPrefix(content, "EOT"))
}
