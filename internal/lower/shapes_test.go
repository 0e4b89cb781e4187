package lower_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/lower/lowertest"
)

func TestFactsDecideInstances(t *testing.T) {
	p := lowertest.Project{Nix: `{
	  resource.terraform_data.a = { };
	  resource.demo_server.b = tf.forEach (lib.splitString "," d.a.id) (name: _: { inherit name; });
	}`}
	servers := addr.BlockOf("demo_server.b")
	waiting := p.Lower(t).Graph.Block(servers)
	if waiting.Wait == nil || !slices.Equal(waiting.Wait.Needs.Missing, []string{"terraform_data.a.id"}) {
		t.Errorf("without a fact it waits for %+v", waiting.Wait)
	}
	p.Facts = graph.Facts{"terraform_data.a.id": {Value: cty.StringVal("x,y")}}
	decided := p.Lower(t).Graph.Block(servers)
	if !decided.IsComplete() || len(decided.Instances) != 2 || !slices.Equal(decided.ReadBlocks(), []addr.Block{addr.BlockOf("terraform_data.a")}) {
		t.Errorf("with the fact it has %d instances, and reads %v", len(decided.Instances), decided.ReadBlocks())
	}
}

// Saved plans hold their facts under these names.
func TestNamesOfProbes(t *testing.T) {
	for late, want := range map[string]string{
		`d.a.id`:                                    `terraform_data.a.id`,
		`tf.call "split" [ "," d.a.id ]`:            `split(",", terraform_data.a.id)`,
		`tf.call "keys" [ { "a b" = d.a.id; } ]`:    `keys({"a b" = terraform_data.a.id})`,
		`tf.call "split" [ "," "x,${d.a.id}" ]`:     `split(",", "x,${terraform_data.a.id}")`,
		`tf.expr "toset([terraform_data.a.id])"`:    `toset([terraform_data.a.id])`,
		`tf.expr "[terraform_data.a.id] # comment"`: "([terraform_data.a.id] # comment\n)",
	} {
		g := lowertest.Graph(t, `{ resource.terraform_data = { a = { }; b = tf.forEach (lib.toList (`+late+`)) (_: _: { }); }; }`)
		if got := slices.Sorted(maps.Keys(g.Probes)); !slices.Equal(got, []string{want}) {
			t.Errorf("%s has the probes %q, want %q", late, got, want)
		}
	}
}
