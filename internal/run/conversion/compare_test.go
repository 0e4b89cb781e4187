package conversion

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/convert"
	"firn/internal/lower/lowertest"
)

// The comparison refuses the translations that a person makes by mistake.
func TestCompare(t *testing.T) {
	const original = `
locals { half = 7 / 2 }
resource "terraform_data" "a" {
  for_each = toset(["x"])
  input    = "${upper(each.key)} ${local.half}"
}
output "b" { value = tolist(["x"]) == ["x"] }
`
	file, _ := hclsyntax.ParseConfig([]byte(original), "main.tf", hcl.InitialPos)
	for nix, want := range map[string]string{
		`{ resource.terraform_data.a = tf.forEach [ "x" ] (_: _: { input = "X 3.5"; }); output.b.value = false; }`: "",
		`{ resource.terraform_data.a = tf.forEach [ "x" ] (_: _: { input = "X 3"; }); output.b.value = false; }`:   "gives input another value",
		`{ resource.terraform_data.a = tf.forEach [ "x" ] (_: _: { }); output.b.value = false; }`:                  "gives input another value",
		`{ resource.terraform_data.a = tf.count 1 (_: { input = "X 3.5"; }); output.b.value = false; }`:            "gives terraform_data.a other instances",
		`{ resource.terraform_data.a = tf.forEach [ "x" ] (_: _: { input = "X 3.5"; }); output.b.value = true; }`:  "gives value another value",
		`{ output.b.value = false; }`: "does not declare terraform_data.a",
	} {
		after := lowertest.Project{Nix: nix}.Lower(t).Config
		in := convert.Input{Files: []*convert.File{{Body: file.Body.(*hclsyntax.Body)}}, Schema: Describer(after.Schemas, after.SourceOf, after.EngineModule)}
		if n, err := compare(in, after); want == "" && (err != nil || n != 2) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: %d values were compared, with the error %v; want %q", nix, n, err, want)
		}
	}
}
