package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/lower/lowertest"
	"firn/internal/source/config"
)

func load(t *testing.T, p lowertest.Project) *config.Config {
	t.Helper()
	c := config.New(p.Input(t))
	c.Load()
	return c
}

// declared lists the instances that reach the engine, and after a ? what waits.
func declared(c *config.Config) string {
	var names []string
	for _, b := range c.Blocks {
		if b.Wait != nil && b.ReachesEngine() {
			names = append(names, "?"+b.Display())
		}
		for _, instance := range b.Instances {
			if b.ReachesEngine() {
				names = append(names, instance.Address())
			}
		}
	}
	for _, w := range c.Waits {
		names = append(names, "?"+w.Display)
	}
	slices.Sort(names)
	return strings.ReplaceAll(strings.Join(slices.Compact(names), " "), "terraform_data.", "")
}

const part = `{ var, ... }: { variable.text.default = ""; resource.terraform_data.inner.input = var.text; output.text.value = var.text; }`

func TestWhatIsDeclared(t *testing.T) {
	for _, c := range []struct{ nix, withoutFact, withFact string }{
		{`resource.terraform_data.b = tf.count 2 (_: { });`, "a b[0] b[1]", "a b[0] b[1]"},
		{`resource.terraform_data.b = lib.mkIf false { };`, "a", "a"},
		{`resource.terraform_data.b.input = lib.toUpper d.a.id;`, "a b", "a b"},
		{`resource.terraform_data.b = lib.mkIf (d.a.id == "x") { };`, "?b a", "a b"},
		{`resource.terraform_data.b = tf.forEach [ d.a.id ] (_: _: { });`, "?b a", `a b["x"]`},
		{`resource.demo_server.${d.a.id}.name = "";`, "?demo_server.* a", "demo_server.x a"},
		{`module.m = { source = ./part.nix; text = d.a.id; };`, "a m--inner", "a m--inner"},
		{`module.m = tf.forEach [ d.a.id ] (_: _: { source = ./part.nix; });`, "?module.m[*] a", "a m--x--inner"},
	} {
		p := lowertest.Project{Nix: `{ resource.terraform_data.a = { }; ` + c.nix + ` }`, Files: map[string]string{"part.nix": part}}
		for _, want := range []string{c.withoutFact, c.withFact} {
			loaded := load(t, p)
			if got := declared(loaded); got != want || len(loaded.Diagnostics) > 0 {
				t.Errorf("%s with %d facts declares %s, want %s %v", c.nix, len(p.Facts), got, want, loaded.Diagnostics)
			}
			p.Facts = graph.Facts{"terraform_data.a.id": {Value: cty.StringVal("x")}}
		}
	}
}

func TestMerging(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{`1`, `1`, `1`},
		{`lib.mkDefault 1`, `2`, `2`},
		{`lib.mkForce 1`, `2`, `1`},
		{`{ a = 1; }`, `{ b = 2; }`, `{"a" = 1, "b" = 2}`},
		{`lib.mkAfter [ 1 ]`, `[ 2 ]`, `[2, 1]`},
		{`lib.mkIf false 1`, `2`, `2`},
	} {
		g := lowertest.Graph(t, fmt.Sprintf(`{ imports = map (input: { resource.terraform_data.a = { inherit input; }; }) [ (%s) (%s) ]; }`, c.first, c.second))
		if got := graph.Native(g.Block(addr.BlockOf("terraform_data.a")).Instances[0].Body.Argument("input")); got != c.want {
			t.Errorf("%s and %s give %s, want %s", c.first, c.second, got, c.want)
		}
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	for nix, want := range map[string]string{
		`resorce = { };`: `"resorce"`,
		`resource.terraform_data.b.input = d.missing.id;`:                                         "missing",
		`resource.terraform_data.b = lib.mkMerge [ { input = 1; } { input = 2; } ];`:              "input",
		`resource.demo_sever.b = { };`:                                                            `no resource type "demo_sever"`,
		`module.m = { source = ./part.nix; txet = ""; };`:                                         "txet",
		`resource.terraform_data.b = tf.forEach [ resource.demo_server.s.password ] (_: _: { });`: "cannot decide which objects exist",
	} {
		_, found := lowertest.Project{Nix: "{ resource.demo_server.s.name = \"\";\n" + nix + "\n}", Files: map[string]string{"part.nix": part}}.Try(t)
		if len(found) != 1 || !strings.Contains(found[0].Summary, want) || found[0].Range.Line != 2 {
			t.Errorf("%s\n gives %v\n want %q on line 2", nix, found, want)
		}
	}
}

func TestTargetsLoadOnlyWhatTheyNeed(t *testing.T) {
	lowered := lowertest.Project{
		Nix: `{
		  resource.terraform_data = { a = { }; b.input = d.a.id; };
		  module.broken.source = ./broken.nix;
		}`,
		Files: map[string]string{"broken.nix": `throw "it was evaluated"`}, Targets: []string{"terraform_data.b"},
	}.Lower(t)
	if got := declared(lowered.Config); got != "a b" {
		t.Errorf("it declares %s", got)
	}
}
