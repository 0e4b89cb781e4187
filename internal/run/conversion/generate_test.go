package conversion

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/convert"
	"firn/internal/engine/schema"
)

func TestTidy(t *testing.T) {
	const generated = `# __generated__ by OpenTofu
resource "role" "b" {
  provider    = cloud.west
  description = ""
  name_prefix = ""
  password    = null # sensitive
  path        = null
  backup {
    days = 0
  }
}

# __generated__ by OpenTofu from "a"
resource "role" "m--a" {
  name_prefix = ""
}
`
	const want = `{
  # This is module.m.role.a. It keeps its address if you move it into that module under that name.
  resource.role.m--a = {
    name_prefix = "";
  };

  resource.role.b = {
    provider = "cloud.west";
    description = "";
    password = null; # sensitive
    backup = { };
  };
}
`
	role := &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"description": {Type: cty.String, Optional: true}, "name_prefix": {Type: cty.String, Optional: true, Computed: true},
		},
		Blocks: map[string]*schema.NestedBlock{"backup": {Nesting: schema.NestingList, Block: &schema.Block{
			Attributes: map[string]*schema.Attribute{"days": {Type: cty.Number, Optional: true, Computed: true}},
		}}},
	}
	describe := func(_ addr.Block, provider string) *schema.Block {
		return map[string]*schema.Block{"cloud": role}[provider]
	}
	file, err := tidy([]byte(generated), describe, strings.NewReplacer("role.m--a", "module.m.role.a").Replace)
	if err != nil {
		t.Fatal(err)
	}
	if got := convert.Convert(convert.Input{Files: []*convert.File{file}, Schema: describe}).Nix[0]; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
