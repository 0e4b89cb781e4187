package mock

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
)

func tree(t *testing.T, document string) *Node {
	var v ctyjson.SimpleJSONValue
	if err := v.UnmarshalJSON([]byte(document)); err != nil {
		t.Fatal(err)
	}
	var build func(path string, v cty.Value) *Node
	build = func(path string, v cty.Value) *Node {
		n := &Node{Path: path, Value: v, Members: map[string]*Node{}}
		if n.isSet() || n.isList() {
			for key, member := range v.Elements() {
				n.Members[keyName(key)] = build(path+"."+keyName(key), member)
			}
		}
		return n
	}
	return build("mock", v.Value)
}

var server = &schema.Block{
	Attributes: map[string]*schema.Attribute{
		"id":       {Type: cty.String, Computed: true},
		"name":     {Type: cty.String, Required: true},
		"zone":     {Type: cty.String, Optional: true, Computed: true},
		"password": {Type: cty.String, Optional: true, WriteOnly: true},
		"nics":     {Type: cty.List(cty.Object(map[string]cty.Type{"up": cty.Bool, "mtu": cty.Number})), Computed: true},
	},
	Blocks: map[string]*schema.NestedBlock{"disk": {Nesting: schema.NestingList, Block: &schema.Block{
		Attributes: map[string]*schema.Attribute{"id": {Type: cty.String, Computed: true}},
	}}},
}

// mocked gives the state of s.a["k"] as JSON, and what is wrong with its mocks.
func mocked(t *testing.T, document string) (string, diag.List) {
	config, err := ctyjson.Unmarshal([]byte(`{"name": "n", "zone": "z", "password": "p", "disk": [{}, {}]}`), server.ImpliedType())
	if err != nil {
		t.Fatal(err)
	}
	table, root := &Table{}, tree(t, document)
	table.Add(root)
	address, _ := addr.Parse(`s.a["k"]`)
	text, err := ctyjson.Marshal(table.state(address, address.String(), server, config, nil), server.ImpliedType())
	if err != nil {
		t.Fatal(err)
	}
	return string(text), append(table.Mistakes(), table.Unused(root)...)
}

func TestValues(t *testing.T) {
	for document, want := range map[string]string{
		`{}`: `"name":"n","nics":[],"password":null,"zone":"z"`,
		`{"type": {"s": {"id": "type"}}, "resource": {"s": {"a": {"id": "block"}}}}`: `"id":"block","name"`,
		`{"resource": {"s": {"a": {"id": "block", "k": {"id": "instance"}}}}}`:       `"id":"instance","name"`,
		`{"type": {"s": {"nics": [{"up": true}]}}}`:                                  `"nics":[{"mtu":0,"up":true}]`,
		`{"type": {"s": {"disk": {"id": "each"}}}}`:                                  `"disk":[{"id":"each"},{"id":"each"}]`,
		`{"type": {"s": {"disk": [{"id": "one"}, {"id": null}]}}}`:                   `"disk":[{"id":"one"},{"id":null}]`,
	} {
		if got, mistakes := mocked(t, document); !strings.Contains(got, want) || len(mistakes) > 0 {
			t.Errorf("%s gives %s, %v", document, got, mistakes)
		}
	}
}

func TestMistakes(t *testing.T) {
	for document, want := range map[string]string{
		`{"type": {"s": {"id": 1}}}`:                           "mock.type.s.id must be of the type string, but it is a number",
		`{"type": {"s": {"id": {"a": 1}}}}`:                    "mock.type.s.id",
		`{"type": {"s": {"nics": [{"upp": true}]}}}`:           `Did you mean "up"`,
		`{"type": {"s": {"zone": "y"}}}`:                       "The configuration sets this attribute",
		`{"type": {"s": {"name": "y"}}}`:                       "This is an argument",
		`{"type": {"s": {"disk": [{}, {}, {}]}}}`:              "mock.type.s.disk.2 names nothing",
		`{"type": {"s": "x"}}`:                                 "mock.type.s must be a set",
		`{"resource": {"s": {"a": {"kk": {"id": "x"}}}}}`:      `Did you mean "k"`,
		`{"data": {"s": {"a": {"id": "x"}}}}`:                  "mock.data names nothing",
		`{"resource": {"s": {"a": {"k": {"zone": "x"}}}}}`:     "mock.resource.s.a.k.zone has no effect",
		`{"resource": {"s": {"a": {"k": {"id": ["x"]}}}}}`:     "but it is a list",
		`{"resource": {"s": {"a": {"k": {"password": "x"}}}}}`: "write-only",
	} {
		if _, mistakes := mocked(t, document); !strings.Contains(mistakes.Error(), want) {
			t.Errorf("%s gives %q, want %q", document, mistakes.Error(), want)
		}
	}
}
