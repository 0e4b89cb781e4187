package rounds_test

import (
	"strings"
	"testing"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/lower/lowertest"
	"firn/internal/rounds"
)

// selected is an attempt at a project in which the output of src is not known.
func selected(t *testing.T, definitions string, state *engine.State) *rounds.Attempt {
	t.Helper()
	g := lowertest.Graph(t, `let late = d.src.output; in { resource.terraform_data.src = { }; `+definitions+` }`)
	a := rounds.NewAttempt(g, rounds.Amendments{})
	if !a.NeedsState() {
		state = nil
	}
	a.Select(state)
	return a
}

func TestAWaitingCallHoldsItsObjects(t *testing.T) {
	const inEngine, inNix = `module.m.terraform_data.a`, `terraform_data.m--a`
	const nix = `{ resource.terraform_data.a = { }; }`
	for _, c := range []struct{ call, object string }{
		{`lib.mkIf late { source = "./m"; }`, inEngine},
		{`lib.mkMerge [ { } (lib.mkIf late { source = "./m"; }) ]`, inEngine},
		{`if late then { source = "./m"; } else null`, inEngine},
		{`{ source = if late then "./m" else "./n"; }`, inEngine},
		{`{ source = lib.mkIf late "./m"; }`, inEngine},
		{`{ source = "./${late}"; }`, inEngine},
		{`tf.forEach (lib.genAttrs late (_: "./m")) (_: source: { inherit source; })`, `module.m["k"].terraform_data.a`},
		{`tf.forEach late (_: v: { source = v.source; })`, `module.m["k"].terraform_data.a`},
		{`tf.forEach late (k: _: lib.mkIf (k != "") { source = "./m"; })`, `module.m["k"].terraform_data.a`},
		{`tf.count late (_: { source = "./m"; })`, `module.m[0].terraform_data.a`},
		{`{ source = "./m"; lifecycle.enabled = late; }`, inEngine},
		{`{ source = "./m"; version = late; }`, inEngine},
		{`lib.mkIf late { source.module.e.source = "./m"; }`, `module.m--e.terraform_data.a`},
		{`{ source.module.e = lib.mkIf late { source = "./m"; }; }`, `module.m--e.terraform_data.a`},
		{`tf.forEach late (k: _: { source.module.e = lib.mkIf (k != "") { source = "./m"; }; })`, `module.m--k--e.terraform_data.a`},
		{`tf.forEach late (_: v: { source.module.e.source = v; })`, `module.m--k--e.terraform_data.a`},
		{`tf.forEach late (_: v: { source.resource.terraform_data.a.lifecycle.enabled = v; })`, `terraform_data.m--k--a`},
		{`tf.forEach late (_: v: { source.module.n = { source = ` + nix + `; lifecycle.enabled = v; }; })`, `terraform_data.m--k--n--a`},
		{`{ source = ` + nix + `; lifecycle.enabled = late; }`, inNix},
		{`{ source = ` + nix + `; providers.terraform = late; }`, inNix},
		{`lib.mkIf late { source = ` + nix + `; }`, inNix},
		{`{ source = if late then ` + nix + ` else { }; }`, inNix},
	} {
		if a := selected(t, "module.m = "+c.call+";", stateOf(strings.TrimPrefix(c.object, "terraform_data."))); !a.IsHeld(c.object) {
			t.Errorf("%s does not hold %s", c.call, c.object)
		}
	}
}

func TestACallThatIsSwitchedOffKeepsItsGuards(t *testing.T) {
	a := selected(t, `module.m = { lifecycle.enabled = false; source.resource.terraform_data.a.lifecycle.prevent_destroy = true; };`, stateOf("m--a"))
	if !a.Selection.Has()(addr.BlockOf("terraform_data.m--a")) {
		t.Error("the engine is not given the block that has the guard")
	}
}

func TestADroppedInstanceKeepsItsProvider(t *testing.T) {
	const guard = `provisioner.local-exec = { when = "destroy"; command = "true"; };`
	for _, c := range []struct{ definition, object, stored, want string }{
		{`resource.terraform_data.a = tf.forEach [ ] (k: _: { provider = "terraform.${k}"; ` + guard + ` });`, `a["eu"]`, `.eu`, `terraform.eu`},
		{`module.m = tf.forEach { } (_: v: { providers.terraform = v; source.resource.terraform_data.a = { ` + guard + ` }; });`, `m--x--a`, `.by["eu"]`, `terraform.by["eu"]`},
		{`module.m = tf.forEach [ ] (k: _: { providers.terraform = "terraform.${k}"; source = "./m"; });`, `module.m["eu"].terraform_data.a`, `.eu`, `{terraform = terraform.eu}`},
	} {
		state, got := stateOf(c.object), "the default"
		state.Objects[0].Provider = `provider["terraform.io/builtin/terraform"]` + c.stored
		for _, b := range selected(t, c.definition, state).Selection.Blocks {
			for _, m := range b.Fixed {
				if b.Address == addr.BlockOf(state.Objects[0].Address) && m.Name != "source" {
					got = graph.Native(m.Value)
				}
			}
		}
		if got != c.want {
			t.Errorf("%s destroys through %s, not %s", c.definition, got, c.want)
		}
	}
}
