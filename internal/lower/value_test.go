package lower_test

import (
	"fmt"
	"strings"
	"testing"

	"firn/internal/addr"
	"firn/internal/engine/functions"
	"firn/internal/graph"
	"firn/internal/lower/lowertest"
)

// withServer is a project in which demo_server.it has a body, and may read d.a, d.b and other.
func withServer(body string) lowertest.Project {
	return lowertest.Project{Nix: `let other = resource.demo_server.other; in {
	  resource.terraform_data = { a = { }; b = { }; };
	  resource.demo_server.other.name = "other";
	  resource.demo_server.it = ` + body + `;
	}`}
}

func server(t *testing.T, body string) *graph.Block {
	t.Helper()
	return withServer(body).Lower(t).Graph.Block(addr.BlockOf("demo_server.it"))
}

func TestCheapestTier(t *testing.T) {
	for _, c := range []struct{ nix, want, tiers string }{
		{`[ 1 0.5 "\${x}" null { a = true; } ]`, `[1, 0.5, "\u0024{x}", null, {"a" = true}]`, ""},
		{`d.a.id`, `terraform_data.a.id`, "native"},
		{`d.a`, `terraform_data.a`, "native"},
		{`"x-${d.a.id}"`, `"x-${terraform_data.a.id}"`, "native"},
		{`tf.call "upper" [ d.a.id ]`, `upper(terraform_data.a.id)`, "native native"},
		{`tf.expr "1 # one"`, "(1 # one\n)", "native"},
		{`{ a = lib.toUpper d.a.id; }`, `{"a" = provider::firn::eval("demo_server.it.extra.a", [[terraform_data.a.id, issensitive(jsonencode(terraform_data.a.id))]])}`, "callback"},
		{`lib.toUpper other.password`, `provider::firn::eval("demo_server.it.extra", [[demo_server.other.password, true]])`, "callback"},
		{`tf.sensitive "hush"`, `sensitive(provider::firn::eval("demo_server.it.extra[0][0]", []))`, "callback native"},
	} {
		b := server(t, `{ extra = `+c.nix+`; }`)
		var tiers []string
		for _, late := range b.Lates {
			tiers = append(tiers, string(late.Tier))
		}
		if got := graph.Native(b.Instances[0].Body.Argument("extra")); got != c.want || strings.Join(tiers, " ") != c.tiers {
			t.Errorf("%s\n got  %s %q\n want %s %q", c.nix, got, tiers, c.want, c.tiers)
		}
	}
}

// Saved plans pass the inputs of a callback by their positions.
func TestInputsOfCallbacks(t *testing.T) {
	for nix, want := range map[string]string{
		`d.b.id + d.a.id + d.b.id`:                        "terraform_data.b.id public, terraform_data.a.id public",
		`if d.a.id == "" then d.b.output else other.name`: "terraform_data.a.id public, terraform_data.b.output, demo_server.other.name",
		`other.zone + other.ip + other.password`:          "demo_server.other.zone, demo_server.other.ip public, demo_server.other.password secret",
		`tf.expr "f.g" + tf.call "lower" [ d.a.id ]`:      "f.g, lower(terraform_data.a.id) may fail",
	} {
		var inputs []string
		for _, input := range server(t, `{ name = lib.toUpper (`+nix+`); }`).Instances[0].Body.Argument("name").(graph.Callback).Inputs {
			notes := map[bool]string{input.Public: " public"}[true] + map[bool]string{input.Secret: " secret"}[true] + map[bool]string{input.MayFail: " may fail"}[true]
			inputs = append(inputs, graph.Native(input.Value)+notes)
		}
		if got := strings.Join(inputs, ", "); got != want {
			t.Errorf("%s\n got  %s\n want %s", nix, got, want)
		}
	}
}

func TestGuards(t *testing.T) {
	const onDestroy = `provisioner.local-exec = { when = "destroy"; command = %s; };`
	for body, want := range map[string]string{
		`{ provisioner.local-exec.command = "create"; }`:                                 "false 0 true",
		`{ lifecycle.prevent_destroy = true; }`:                                          "true 0 true",
		`{ ` + fmt.Sprintf(onDestroy, `"echo ${resource.demo_server.it.id}"`) + ` }`:     "false 1 true",
		`tf.forEach [ ] (_: _: { lifecycle.prevent_destroy = true; })`:                   "true 0 true",
		`tf.forEach [ "a" ] (_: _: { ` + fmt.Sprintf(onDestroy, `"self-hosted"`) + ` })`: "false 1 true",
	} {
		g := server(t, body).Guards
		if got := fmt.Sprint(g.PreventDestroy, len(g.Provisioners.Bodies), g.Known()); got != want {
			t.Errorf("%s: prevented, provisioners and known are %s, want %s", body, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for body, want := range map[string]string{
		`{ name = resource.demo_server.it.id; }`:                            "reads its own id",
		`{ disk = "big"; }`:                                                 `"disk" is a nested block`,
		`{ depends_on = [ 1 ]; }`:                                           "must be an object such as resource.TYPE.NAME",
		`{ lifecycle = [ { } { } ]; }`:                                      "only one lifecycle",
		`{ lifecycle.ignore_changes = [ "name]\nx = [y" ]; }`:               "is not valid for ignore_changes",
		`{ lifecycle.ignore_changes = [ "tags\n.name" ]; }`:                 "is not valid for ignore_changes",
		`{ provisioner.local-exec."a = 1\nb" = 1; }`:                        "cannot be the name of an argument",
		`{ _ = [ { } { } ]; }`:                                              "only one escape block",
		`tf.count 1 (_: { count = 1; })`:                                    "cannot have count too",
		`{ extra = { "é" = 1; ${builtins.fromJSON ''"e\u0301"''} = 2; }; }`: "is the same to the engine as another",
		`{ provisioner.local-exec = { when = "destroy"; command = toString (builtins.match "a(.*)" d.a.id); }; }`: "does not call firn while it destroys",
	} {
		_, found := withServer(body).Try(t)
		if len(found) != 1 || !strings.Contains(found[0].Summary, want) || found[0].Range.Line != 4 {
			t.Errorf("%s\n gives %v\n want %q on line 4", body, found, want)
		}
	}
}

func TestCycleInABranchTakesARound(t *testing.T) {
	const project = `{ resource.terraform_data = { switch = { }; a.input = %s; b.input = d.a.id; }; }`
	g := lowertest.Graph(t, fmt.Sprintf(project, `if d.switch.id == "on" then d.b.id else ""`))
	if a := g.Block(addr.BlockOf("terraform_data.a")); fmt.Sprint(a.Needs.Missing) != "[terraform_data.switch.id]" {
		t.Errorf("it waits for %v", a.Needs.Missing)
	}
	_, found := lowertest.Project{Nix: fmt.Sprintf(project, "d.b.id")}.Try(t)
	if len(found) != 1 || found[0].Summary != "cycle: terraform_data.a needs terraform_data.b needs terraform_data.a" {
		t.Errorf("a certain cycle gives %v", found)
	}
}

func TestWhatNixBuildsFromAResultHasNoType(t *testing.T) {
	const results = `let list = tf.call "tolist" [ [ "a" ] ]; none = tf.call "compact" [ [ "" ] ]; set = tf.call "tomap" [ { a = "a"; } ]; in `
	for plain, built := range map[string][]string{
		`["a"]`: {
			`list ++ [ ]`, `[ ] ++ list`, `lib.filter (_: true) list`, `lib.concatLists [ list [ ] ]`, `lib.concatMap (_: list) [ 1 ]`,
			`lib.sort lib.lessThan list`, `lib.unique list`, `lib.take 1 list`,
		},
		`[]`:          {`map lib.id none`, `lib.filter (_: true) none`, `lib.sort lib.lessThan none`},
		`{"a" = "a"}`: {`set // { }`, `{ } // set`, `removeAttrs set [ ]`, `removeAttrs set [ "b" ]`, `builtins.intersectAttrs set set`},
	} {
		for _, nix := range built {
			project := withServer(`{ extra = ` + results + nix + `; }`)
			project.Functions = functions.NewCatalog(nil)
			if got := graph.Native(project.Lower(t).Graph.Block(addr.BlockOf("demo_server.it")).Instances[0].Body.Argument("extra")); got != plain {
				t.Errorf("%s gives %s, want %s", nix, got, plain)
			}
		}
	}
}
