package addr

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

// States hold these names, so a change here strands users' objects.
func TestPrefixNeverChanges(t *testing.T) {
	for want, step := range map[string]Step{
		"site--":              {Name: "site"},
		"site--shop--":        {Name: "site", Key: cty.StringVal("shop")},
		"site--12--":          {Name: "site", Key: cty.NumberIntVal(12)},
		"site--a_2Eb_20c-_--": {Name: "site", Key: cty.StringVal("a.b c-_")},
		"site--_C3_A9--":      {Name: "site", Key: cty.StringVal("é")},
	} {
		if got := step.Prefix(); got != want {
			t.Errorf("%s gives %q, want %q", step, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for text, block := range map[string]string{
		`a_b.c`: "a_b.c", `a_b.c["x.y[0]"]`: "a_b.c", `data.a_b.c[1]`: "data.a_b.c", `module.m`: "module.m", `module.m["k"].module.n.a_b.c[0]`: "module.m",
	} {
		parsed, err := Parse(text)
		if err != nil || parsed.String() != text || BlockOf(text).String() != block {
			t.Errorf("%s is read as %s in %s: %v", text, parsed, BlockOf(text), err)
		}
	}
	for _, text := range []string{"", "a_b", "a_b.c.d", "a_b[0].c", "a_b.c[0][1]", "module", "data.a_b"} {
		if parsed, err := Parse(text); err == nil {
			t.Errorf("%q is read as %s", text, parsed)
		}
	}
}

func TestPatterns(t *testing.T) {
	file := Block{Kind: Resource, Type: "local_file", Name: "site--a"}
	for pattern, want := range map[Pattern]bool{
		{}: true, {Kind: Resource}: true, {Kind: Data}: false, {Name: "site--"}: true, {Name: "site--", Exact: true}: false,
		{Kind: Resource, Type: "local_file"}: true, {Kind: Resource, Type: "random_id"}: false, Only(file): true,
	} {
		if pattern.Matches(file) != want {
			t.Errorf("%s matches %s: want %v", pattern, file, want)
		}
	}
}
