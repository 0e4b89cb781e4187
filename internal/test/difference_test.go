package test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

func TestDifferences(t *testing.T) {
	parse := func(document string) cty.Value {
		var v ctyjson.SimpleJSONValue
		if err := v.UnmarshalJSON([]byte(document)); err != nil {
			t.Fatal(err)
		}
		return v.Value
	}
	isSecret := func(path cty.Path, _ bool) bool { return path.HasPrefix(cty.IndexStringPath("secret")) }
	long := strings.Repeat("x", widestValue)
	for _, c := range []struct{ expected, actual, want string }{
		{`{"a": [1, null]}`, `{"a": [1.0, null]}`, ""},
		{`{"a b": [1, 2]}`, `{"a b": [1, "2"]}`, "expr.\"a b\"[1]\n  expected: 2\n  actual:   \"2\""},
		{`[0.1234567]`, `[0.1234568, {}]`, "expr\n  expected: [ 0.1234567 ]\n  actual:   [ 0.1234568 { } ]"},
		{`{"secret": {"a": 1}}`, `{"secret": {"hunter2": 1}}`, "expr.secret\n  expected: { a = 1; }\n  actual:   «sensitive»"},
		{`[]`, `[{"a": "` + long + `"}, [1]]`, `expr
  expected: [ ]
  actual:   [
              {
                a = "` + long + `";
              }
              [ 1 ]
            ]`},
	} {
		if got := strings.Join(differences(parse(c.expected), parse(c.actual), isSecret), "\n"); got != c.want {
			t.Errorf("%s against %s gives\n%s\nwant\n%s", c.expected, c.actual, got, c.want)
		}
	}
}
