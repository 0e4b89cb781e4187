package functions

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func TestTypeOf(t *testing.T) {
	for code, want := range map[string]string{
		`split(",", x.y)`:              "list(string)",
		`coalesce(x, 1)`:               "any",
		`upper(x...)`:                  "any",
		`timestamp()`:                  "any",
		`"${x}"`:                       "any",
		`("a${x}")`:                    "string",
		`x ? 1 : 2`:                    "any",
		`[for a in x : a + 1]`:         "list(number)",
		`{ for a in x : a => "b"... }`: "map(any)",
		`{ a = !x, "b" = [] }`:         "object({a=bool,b=list(any)})",
		`{ (x) = 1 }`:                  "map(any)",
	} {
		parsed, _ := hclsyntax.ParseExpression([]byte(code), "", hcl.InitialPos)
		if got := typeexpr.TypeString(TypeOf(parsed)); got != want {
			t.Errorf("%s: got %s, want %s", code, got, want)
		}
	}
}
