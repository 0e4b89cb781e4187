package syntax

import "strings"

var escaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "${", `\${`)

// Quote writes text as a Nix string literal.
func Quote(text string) string { return `"` + escaper.Replace(text) + `"` }

// QuoteName writes an attribute name, in quotes if it needs them.
func QuoteName(name string) string {
	if IsIdentifier(name) {
		return name
	}
	return Quote(name)
}

// IsIdentifier reports whether name can be written as an attribute name without quotes.
func IsIdentifier(name string) bool {
	if name == "" {
		return false
	} else if t := word(name); t != identifier && t != keywordOr {
		return false
	}
	if c := name[0]; c >= '0' && c <= '9' || c == '-' || c == '\'' {
		return false
	}
	for i := range len(name) {
		if !isIdentifierByte(name[i]) {
			return false
		}
	}
	return true
}
