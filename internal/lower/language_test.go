package lower_test

import (
	"fmt"
	"strings"
	"testing"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/lower/lowertest"
)

// subject is what the engine is given for terraform_data.x, or the first mistake.
func subject(t *testing.T, p lowertest.Project) string {
	t.Helper()
	result, found := p.Try(t)
	if found.HasErrors() {
		return found.Err().Error()
	}
	b := result.Graph.Block(addr.BlockOf("terraform_data.x"))
	values := append(b.Instances[0].Body.Values(), b.Instances[0].Meta.Values()...)
	return fmt.Sprint(graph.Native(graph.List{Items: values}), " waits for ", b.Needs.Missing)
}

func TestConstructsOfTheEngine(t *testing.T) {
	const secrets = `variable "pw" { sensitive = true }
locals {
  m      = { name = "a", pw = var.pw }
  hidden = sensitive({ name = "a" })
}
resource "terraform_data" "each" {
  for_each = local.m
  input    = each.value
}
resource "terraform_data" "off" {
  lifecycle { enabled = local.m.name == "b" }
}`
	const module = `module.m.source = { resource, ... }: { resource.terraform_data.a = { }; resource.terraform_data.b = { };
		output.url.value = "//${resource.terraform_data.a.id}"; output.name = { value = "n"; depends_on = [ "terraform_data.b" ]; }; };`
	for _, c := range []struct{ name, body, others, want string }{
		{"a disabled object is null", `input = d.a == null;`, `resource.terraform_data.a = { input = throw "unread"; lifecycle.enabled = false; };`, "[true]"},
		{"in a *.tf file too", `input = d.off == null;`, ``, "[true]"},
		{"a late one is not taken for enabled", `input = d.a == null;`, `resource.terraform_data.a.lifecycle.enabled = d.b.id == ""; resource.terraform_data.b = { };`, "(terraform_data.a == null)"},
		{"a lifecycle may read its own block", `lifecycle = lib.optionalAttrs (d.x ? input) { ignore_changes = [ "input" ]; };`, ``, "[[input]]"},
		{"enabled may not", `lifecycle.enabled = d.x == null;`, ``, "cycle"},
		{"a module keeps its own lifecycle", `input = module.m.o;`, `module.m = { lifecycle.enabled = false; source = { var, ... }: { variable.lifecycle = { }; output.o.value = var.lifecycle.enabled; }; };`, "[false]"},
		{"a call's lifecycle has only enabled", ``, `module.m = { source = { }; lifecycle.prevent_destroy = true; };`, `has no argument "prevent_destroy"`},
		{"a callback gets a local's part", `input = lib.toUpper local.m.name;`, ``, `[[local.m["name"], `},
		{"but not that of a secret one", `input = lib.toUpper local.hidden.name;`, ``, `[[local.hidden, `},
		{"and an instance's attribute", `input = lib.toUpper d.each.name.id;`, ``, `[[terraform_data.each["name"].id, `},
		{"an untyped part has both forms", `lifecycle.replace_triggered_by = [ d.each.name.input.k ];`, ``, `[terraform_data.each["name"].input.k, terraform_data.each["name"].input["k"]]`},
		{"which a name must allow", `lifecycle.replace_triggered_by = [ d.each.name.input."a b" ];`, ``, `cannot follow the name "a b"`},
		{"depends_on takes an output", `depends_on = [ module.m.url ];`, module, "[[terraform_data.m--a]] waits for []"},
		{"an output has a depends_on", `input = module.m.name;`, module, `["n", terraform_data.m--b][0]`},
		{"depends_on takes one instance", `depends_on = [ module.s.eu ];`, `module.s = tf.forEach [ "eu" "eu--old" ] (_: _: { source.resource.terraform_data.a = { }; });`, "[[terraform_data.s--eu--a]]"},
		{"a call sets an option", `input = module.m.o;`, `module.m = { a.b = 2; source = { config, ... }: { options.a.b = lib.mkOption { default = 1; }; config.output.o.value = config.a.b; }; };`, "[2]"},
		{"enabled beside count", `count = 1; lifecycle.enabled = false;`, ``, "has instances, and cannot have lifecycle.enabled too"},
		{"an import's key in a Nix module", ``, `module.m = tf.count 1 (_: { source = { }; }); import = [ { to = "module.m[each.key].terraform_data.a"; id = ""; } ];`, "cannot compute"},
		{"a const variable is not late", ``, `resource.terraform_data.b = { }; module.m = { v = d.b.id; source.variable.v.const = true; };`, `"v" must be known while evaluating`},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := lowertest.Project{
				Nix:   "{ resource.terraform_data.x = { " + c.body + " }; " + c.others + " }",
				Files: map[string]string{"main.tf": secrets, "terraform.tfvars": `pw = "x"`},
			}
			if got := subject(t, p); !strings.Contains(got, c.want) {
				t.Errorf("got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestEachInstanceHasItsOwnTrigger(t *testing.T) {
	const others = `resource.terraform_data.a = tf.forEach [ "p" "q" ] (_: _: { }); resource.terraform_data.b = tf.count 2 (_: { });`
	for definition, want := range map[string]string{
		`tf.forEach [ "p" "q" ] (k: _: { lifecycle.replace_triggered_by = [ d.a.${k}.id d.a.p ]; })`: `[terraform_data.a["p"] terraform_data.a[each.key].id]`,
		`tf.count 2 (i: { lifecycle.replace_triggered_by = [ (lib.elemAt d.b i) ]; })`:               `[terraform_data.b[count.index]]`,
		`tf.count 2 (i: { lifecycle.replace_triggered_by = [ (lib.elemAt d.b (1 - i)) ]; })`:         `[terraform_data.b[1] terraform_data.b[0]]`,
	} {
		var got []string
		for _, trigger := range lowertest.Graph(t, "{ resource.terraform_data.x = "+definition+"; "+others+" }").Block(addr.BlockOf("terraform_data.x")).Triggers {
			got = append(got, trigger.Expr)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s:\ngot  %s\nwant %s", definition, got, want)
		}
	}
}
