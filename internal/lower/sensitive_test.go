package lower

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
	"firn/internal/graph"
)

func TestOnlySensitiveFieldsAreSecrets(t *testing.T) {
	fields := &schema.Block{Attributes: map[string]*schema.Attribute{"key": {Sensitive: true}, "owner": {}}}
	described := &schema.Block{Attributes: map[string]*schema.Attribute{
		"one":   {Nested: &schema.NestedBlock{Block: fields}},
		"list":  {Nested: &schema.NestedBlock{Block: fields, Nesting: schema.NestingList}},
		"map":   {Nested: &schema.NestedBlock{Block: fields, Nesting: schema.NestingMap}},
		"whole": {Nested: &schema.NestedBlock{Block: fields}, Sensitive: true},
	}}
	var item graph.Object
	for _, name := range []string{"key", "owner", "typo"} {
		item.Members = append(item.Members, graph.Member{Name: name, Value: graph.Literal{Value: cty.StringVal(name)}})
	}
	list := graph.List{Items: []graph.Expr{item}}
	for _, c := range []struct {
		name  string
		value graph.Expr
		want  string
	}{
		{"one", item, "key typo"},
		{"list", list, "key typo"},
		{"map", graph.Object{Members: []graph.Member{{Name: "owner", Value: item}}}, "key typo"},
		{"whole", item, "key owner typo"},
		{"one", list, "key owner typo"},
		{"map", item, "key owner typo"},
		{"list", graph.Call{Args: []graph.Expr{list}}, "key owner typo"},
	} {
		var secrets []string
		graph.Walk(withSecrets(c.value, described, c.name), func(e graph.Expr) {
			if literal, ok := e.(graph.Literal); ok && literal.Secret {
				secrets = append(secrets, literal.Value.AsString())
			}
		})
		if got := strings.Join(secrets, " "); got != c.want {
			t.Errorf("%s with a %T has the secrets %q, want %q", c.name, c.value, got, c.want)
		}
	}
}
