package tffiles

import (
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/source/hclfile"
)

// Labels says how many names lie between each key of the engine's JSON syntax and the arguments of its blocks.
var Labels = map[string]int{
	"resource": 2, "data": 2, "ephemeral": 2, "module": 1, "output": 1, "provider": 1, "variable": 1, "check": 1,
	"locals": 0, "terraform": 0, "import": 0, "moved": 0, "removed": 0,
}

// TakesTemplates is false where the engine reads JSON strings as they are. third is the name two levels below the key.
func TakesTemplates(key, third string) bool {
	switch key {
	case "variable":
		return third == "validation"
	case "output":
		return third != "description"
	}
	return true
}

// IsTemplate reports whether a string of the JSON syntax may stand for more than its own text.
func IsTemplate(s string) bool { return strings.Contains(s, "${") || strings.Contains(s, "%{") }

// Template is a string of the JSON syntax: either plain text, or code in the native syntax.
type Template struct{ Text, Code string }

// ParseTemplate reads a string of the JSON syntax.
func ParseTemplate(s string) (Template, hcl.Diagnostics) {
	source := []byte(s)
	parsed, problems := hclfile.ParseTemplate(source, "")
	if problems.HasErrors() {
		return Template{}, problems
	}
	if text, problems := parsed.Value(nil); !problems.HasErrors() && text.Type() == cty.String && !text.IsNull() {
		return Template{Text: text.AsString()}, nil
	}
	if lone, ok := parsed.(*hclsyntax.TemplateWrapExpr); ok && lone.Wrapped.Range().Start.Byte == len("${") && lone.Wrapped.Range().End.Byte == len(source)-1 {
		return Template{Code: s[len("${") : len(s)-1]}, nil
	}
	// Only the text needs escapes, not the expressions.
	pieces := SplitTemplate(s)
	for i := 0; i < len(pieces); i += 2 {
		pieces[i] = quoteText(pieces[i], i > 0 && strings.HasSuffix(pieces[i-1], "~}") || i+1 < len(pieces) && pieces[i+1][2] == '~')
	}
	return Template{Code: `"` + strings.Join(pieces, "") + `"`}, nil
}

// quoteText escapes the text between two sequences. Outside quotes a ~ beside that text strips only
// the token next to it, which is at most a line. Empty interpolations then keep the tokens' spaces apart.
func quoteText(text string, stripped bool) string {
	if !stripped {
		return quotedEscaper.Replace(text)
	}
	tokens, _ := hclsyntax.LexTemplate([]byte(text), "", hcl.InitialPos)
	var quoted strings.Builder
	afterSpace := false
	for _, token := range tokens {
		part := string(token.Bytes)
		if afterSpace && strings.TrimLeftFunc(part, unicode.IsSpace) != part {
			quoted.WriteString(`${""}`)
		}
		quoted.WriteString(quotedEscaper.Replace(part))
		afterSpace = strings.TrimRightFunc(part, unicode.IsSpace) != part
	}
	return quoted.String()
}

var quotedEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// SplitTemplate cuts a template into its text, at even indexes, and its ${…} and %{…} sequences.
func SplitTemplate(template string) (pieces []string) {
	tokens, _ := hclsyntax.LexTemplate([]byte(template), "", hcl.InitialPos)
	depth, from := 0, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			if depth++; depth == 1 {
				pieces, from = append(pieces, template[from:token.Range.Start.Byte]), token.Range.Start.Byte
			}
		case hclsyntax.TokenTemplateSeqEnd:
			if depth--; depth == 0 {
				pieces, from = append(pieces, template[from:token.Range.End.Byte]), token.Range.End.Byte
			}
		}
	}
	return append(pieces, template[from:])
}
