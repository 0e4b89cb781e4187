package lower_test

import (
	"fmt"
	"strings"
	"testing"

	"firn/internal/graph"
	"firn/internal/lower/lowertest"

	"github.com/zclconf/go-cty/cty"
)

func showSketch(s graph.Sketch) string {
	var parts []string
	for _, part := range s.Parts {
		text := showSketch(part.Value)
		if part.Name != nil {
			text = part.Name.String() + "=" + text
		}
		parts = append(parts, text+map[graph.Times]string{graph.Optional: "?", graph.AnyNumber: "*"}[part.Times])
	}
	text := map[graph.SketchKind]string{
		graph.LateSketch: "late", graph.TextSketch: s.Text.String(),
		graph.ListSketch: "[" + strings.Join(parts, " ") + "]", graph.SetSketch: "{" + strings.Join(parts, " ") + "}",
	}[s.Kind]
	switch {
	case s.Secret:
		return "secret"
	case s.Kind == graph.KnownSketch:
		text = graph.Format(s.Value)
	}
	if s.MayBeNull {
		text += "|null"
	}
	return text
}

func showTemplates(all graph.Templates, show func(graph.Template) string) (lines []string) {
	for _, t := range all.List {
		lines = append(lines, show(t))
	}
	if all.Partial {
		lines = append(lines, "partial")
	}
	return lines
}

const lateWords = `let id = d.src.id; words = lib.splitString "-" id; on = id == "a"; map' = lib.genAttrs words (w: { n = 1; }); in `

var modules = map[string]string{
	"site.nix": `{ var, tf, resource, ... }: {
		variable.name.type = "string"; variable.size.default = 2;
		resource.terraform_data.disk = { input = "${var.name}.img"; lifecycle.prevent_destroy = true; };
		resource.terraform_data.copy = tf.count var.size (_: { input = resource.terraform_data.disk.id; });
	}`,
	"outer.nix": `{ var, lib, ... }: {
		variable.names = { };
		module = lib.genAttrs var.names (name: { source = ./site.nix; name = "in-${name}"; size = 0; });
	}`,
}

func withSource(nix string) lowertest.Project {
	return lowertest.Project{Nix: lateWords + "{ imports = [ { resource.terraform_data.src = { }; } (" + nix + ") ]; }", Files: modules}
}

func TestTemplatesOfWaits(t *testing.T) {
	for nix, want := range map[string]string{
		`{ resource.terraform_data = lib.genAttrs words (w: { input = "out/${w}.txt"; triggers_replace = 1; }); }`:   `any terraform_data.* {input=out/‹late›.txt triggers_replace=1}`,
		`{ resource.terraform_data = lib.mapAttrs' (k: v: lib.nameValuePair "f-${k}" { input = v.n; }) map'; }`:      `any terraform_data.f-* {input=1}`,
		`{ resource.terraform_data = lib.listToAttrs [ { name = "a-${id}"; value.input = [ id 2 ]; } ]; }`:           `one terraform_data.a-* {input=[late 2]}`,
		`{ resource.terraform_data = lib.concatMapAttrs (k: _: { "a-${k}".input = 1; "b-${k}" = { }; }) map'; }`:     `any terraform_data.a-* {input=1}; any terraform_data.b-* {}`,
		`{ resource.terraform_data = lib.mkMerge (map (w: { "m-${w}".input = lib.mkDefault 3; }) words); }`:          `any terraform_data.m-* {input=3}`,
		`{ resource.terraform_data = { a.input = 1; } // lib.optionalAttrs on { b.input = 2; }; }`:                   `one terraform_data.a {input=1}; optional terraform_data.b {input=2}`,
		`{ resource.terraform_data.a = if on then { input = "x1"; } else { input = "x2"; triggers_replace = 1; }; }`: `one terraform_data.a {input=x‹late› triggers_replace=1|null}`,
		`{ resource.terraform_data.a = lib.mkIf on { input.a = id; }; }`:                                             `optional terraform_data.a {input={a=late}}`,
		`{ resource.terraform_data.a = tf.forEach (map (w: "k-${w}") words) (k: _: { input = k; }); }`:               `any terraform_data.a["k-*"] {input=k-‹late›}`,
		`{ resource.terraform_data.a = tf.count (lib.length words) (i: { input = "n${toString i}"; }); }`:            `any terraform_data.a[*] {input=n‹late›}`,
		`{ resource.terraform_data.a = tf.forEach d.src.output (_: v: v // { input = 1; }); }`:                       `any terraform_data.a[*] {input=1 ‹late›=late*}`,
		`{ resource.terraform_data.a = tf.forEach words (w: _: { input = tf.sensitive "key-${w}"; }); }`:             `any terraform_data.a[*] {input=secret}`,
		`{ output = lib.genAttrs words (w: { value = "key-${w}"; sensitive = true; }); }`:                            `any output.* {value=secret}`,
		`{ config = if on then { resource.terraform_data.a = { }; } else { }; }`:                                     `optional terraform_data.a {}`,
		`{ resource = d.src.output; }`: `partial`,
		`{ module.m = tf.forEach words (w: _: { source = ./site.nix; name = "n-${w}"; }); }`: `any module.m[*].terraform_data.copy[0] {input=late}; ` +
			`any module.m[*].terraform_data.copy[1] {input=late}; any module.m[*].terraform_data.disk {input=n-‹late›.img}`,
		`{ module.m = lib.mkIf on { source = ./outer.nix; names = words; }; }`: `any module.m.module.*.terraform_data.disk {input=in-‹late›.img}`,
	} {
		g := withSource(nix).Lower(t).Graph
		waits := g.Waits
		for _, b := range g.Blocks {
			if b.Wait != nil {
				waits = append(waits, b.Wait)
			}
		}
		var got []string
		for _, w := range waits {
			got = append(got, showTemplates(w.Templates, func(t graph.Template) string {
				return fmt.Sprint(t.Times, " ", t.Display, " ", showSketch(t.Arguments))
			})...)
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", nix, got, want)
		}
	}
}

func TestGuardsOfWhatIsNoLongerDeclared(t *testing.T) {
	const guard = `{ lifecycle.prevent_destroy = true; }`
	each := func(body string) string {
		return `{ resource.terraform_data.a = tf.forEach { } (k: v: ` + body + `); }`
	}
	for nix, want := range map[string]string{
		each(`{ input = v.a; }`):                        "a",
		each(guard):                                     "a protected",
		each(`({ input }: ` + guard + `) v`):            "a protected",
		each(`v // ` + guard):                           "a protected unseen",
		each(guard + ` // v`):                           "a perhaps-protected unseen",
		each(`lib.mkIf v.on ` + guard):                  "a protected",
		each(`{ lifecycle.prevent_destroy = v.keep; }`): "a perhaps-protected",
		each(`lib.optionalAttrs v.on ` + guard):         "a perhaps-protected",
		each(`v`):                                       "a unseen",
		each(guard + ` // lib.optionalAttrs (k == "a") { input = 1; }`):                                 "a protected",
		each(`{ provisioner.local-exec = { when = "destroy"; command = "rm ${k}"; }; }`):                "a provisioner",
		each(`{ provisioner.local-exec = { when = "destroy"; command = "rm ${v.a}"; }; }`):              "a unwritable",
		each(`{ lifecycle = { create_before_destroy = true; replace_triggered_by = [ d.src.id ]; }; }`): "a triggered:terraform_data.src.id",
		`{ resource.terraform_data.a = lib.mkMerge [ (tf.forEach { } (_: v: v)) ` + guard + ` ]; }`:     "a protected unseen",
		`{ resource.terraform_data = lib.genAttrs (lib.remove "" words) (_: ` + guard + `); }`:          "‹late› protected",
		`{ resource.terraform_data.a = lib.mkIf on ` + guard + `; }`:                                    "a protected",
		`{ module.m = tf.forEach [ ] (k: _: { source = ./site.nix; name = k; }); }`:                     "m--‹late›--copy; m--‹late›--disk protected",
	} {
		p := withSource(nix)
		p.Facts = graph.Facts{"terraform_data.src.id": {Value: cty.StringVal("")}}
		var got []string
		for _, varying := range p.Lower(t).Graph.Varying {
			got = append(got, showTemplates(varying.Templates, showGuards)...)
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", nix, got, want)
		}
	}
}

func showGuards(t graph.Template) string {
	text := t.Name.String()
	note := func(has bool, word string) {
		if has {
			text += " " + word
		}
	}
	note(t.Block.Guards.PreventDestroy, "protected")
	note(t.Block.Guards.MayPreventDestroy, "perhaps-protected")
	note(len(t.Block.Guards.Provisioners.Bodies) > 0, "provisioner")
	note(t.Block.Guards.Unwritable, "unwritable")
	note(t.Block.Guards.Unseen, "unseen")
	for _, trigger := range t.Block.Triggers {
		note(true, "triggered:"+trigger.Expr)
	}
	return text
}

func TestProvidersOfModulesThatWait(t *testing.T) {
	const module = `{ source = {
		terraform.required_providers.own = { source = "some/one"; version = "1.0"; };
		resource = { own_thing.a = { }; random_pet.a = { }; };
	}; }`
	for call, want := range map[string]string{
		`tf.forEach words (_: _: ` + module + `)`: "some/one 1.0,hashicorp/random ,",
		`lib.mkIf on ` + module:                   "",
	} {
		result := lowertest.Project{Nix: lateWords + `{ resource.terraform_data.src = { }; module.m = ` + call + `; }`}.Lower(t)
		got := ""
		for _, p := range result.Graph.Providers {
			if p.Name != "terraform" {
				got += p.Source + " " + p.Version + ","
			}
		}
		if got != want || result.Uninstalled != (want != "") {
			t.Errorf("%s needs %q (uninstalled: %v), want %q", call, got, result.Uninstalled, want)
		}
	}
}
