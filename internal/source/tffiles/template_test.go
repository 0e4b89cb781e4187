package tffiles

import (
	"math/rand/v2"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// The engine reads a string of the JSON syntax with ParseTemplate, and is given its code in the native syntax.
func TestTemplateMeansWhatItsCodeMeans(t *testing.T) {
	pieces := []string{
		"${x}", "${~ x}", "${x ~}", "${\nx\n}", `${"}"}`, "%{ if true ~}\n  in\n  %{~ endif }", "%{ for y in [1, 2] ~}\n  - ${y}\n%{ endfor ~}",
		"\n", "\r\n", "  ", "\t", "text", `"`, `\`, `\n`, "$${x}", "%%{x}", "$ ", "% ", "# ", "é",
	}
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{"x": cty.NumberIntVal(7)}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := ""
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		bare, _ := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos)
		want, wrong := bare.Value(scope)
		template, problems := ParseTemplate(text)
		if problems.HasErrors() || wrong.HasErrors() {
			t.Fatalf("%q: %v %v", text, problems, wrong)
		}
		got := cty.StringVal(template.Text)
		if template.Code != "" {
			code, _ := hclsyntax.ParseExpression([]byte(template.Code), "", hcl.InitialPos)
			got, _ = code.Value(scope)
		}
		if !got.RawEquals(want) {
			t.Fatalf("%q gives %#v, but its code %s gives %#v", text, want, template.Code, got)
		}
	}
}
