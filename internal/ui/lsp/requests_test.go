package lsp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
	"pgregory.net/rapid"

	"firn/internal/diag"
	"firn/internal/engine/schema/schematest"
)

// at gives the cursor that a ¦ marks in a text.
func at(t testing.TB, marked string) *cursor {
	before, after, _ := strings.Cut(marked, "¦")
	elsewhere := diag.Range{File: "/project/other.nix", Line: 1, Column: 1}
	p := &project{schemas: schematest.Demo(t), last: &Analysis{
		Helpers: map[string][]string{"tf": {"call", "forEach"}},
		Declarations: []Declaration{
			{Path: []string{"resource", "demo_server", "far"}, Range: elsewhere, Keyed: true, Keys: []string{"a.b", "eu"}},
			{Path: []string{"resource", "demo_server", "inner"}, Scope: "module.site"},
			{Path: []string{"var", "size"}, Range: elsewhere, Summary: "number", Description: "How many."},
			{Path: []string{"module", "site"}},
			{Path: []string{"module", "site", "url"}, Range: diag.Range{File: "/project/site.nix"}},
		},
	}}
	d := &document{uri: "file:///project/infra.nix", file: "/project/infra.nix", text: before + after, project: p}
	return (&server{}).cursorAt(d, positionOf(d.text, len(before)))
}

func TestCompletion(t *testing.T) {
	// A name after a minus must not be offered; "nothing" means an empty list.
	for text, want := range map[string]string{
		`{ ¦ }`:                                 "resource terraform imports",
		`{ resource, ... }: { resource.¦`:       "demo_server demo_raid -demo_image",
		`{ data = { demo_i¦`:                    "demo_image -demo_server",
		`{ provider.¦ }`:                        "demo",
		`{ provider.demo = [ { } { ¦`:           "token alias",
		`{ resource.demo_server.¦`:              "nothing",
		`{ resource.demo_server.a.¦`:            "name disk lifecycle depends_on -ip",
		`{ config.resource.demo_server.a.¦`:     "name",
		`{ resource.demo_server."a".disk = [{¦`: "size -serial -name",
		`{ resource.demo_server.${n}.boot.¦`:    "size",

		"{ resource.demo_server.a = {\r\n name = \"é😀\"; co¦\r\n zone = 1; }; }":         "cores -name -zone",
		"{ resource.demo_server.a = {\n ¦\n zone = 1; }; }":                              "cores -zone",
		`{ resource.demo_server.a = { name = with a; assert b; "}${ { c = 1; }.c }"; ¦`:  "cores",
		"{ resource.demo_server.a = { name = ''}''${ ''' ${x}''; # }\n /* } */ ¦":        "cores",
		`{ resource.demo_server.a = { name = let a = 1; in a; inherit (b) c; ¦`:          "cores",
		`{ resource.demo_server.a = { volume.v = { ¦`:                                    "size",
		`{ resource.demo_server.a = { volume = { ¦`:                                      "nothing",
		`{ resource.demo_server.a = { rule = [ { ¦`:                                      "port cidrs",
		`{ resource.demo_server.a = { tags = { ¦`:                                        "nothing",
		`{ resource.demo_server.a.dynamic.disk.content = { ¦`:                            "size",
		`{ resource.demo_server.a.provisioner = [ { ¦`:                                   "local-exec file",
		`{ resource.demo_server.a.provisioner.local-exec.¦`:                              "command when",
		`{ resource.demo_server.a = lib.mkIf (a == b) { ¦`:                               "name",
		`{ resource.demo_server.a = tf.forEach { x = 1; } (k: { v, ... }: { ¦`:           "name",
		`{ resource.demo_server.a = tf.forEach { ¦`:                                      "nothing",
		`{ resource.demo_server = lib.genAttrs [ "a" ] (n: { ¦`:                          "name",
		`{ resource.demo_server = lib.mapAttrs (n: v: { ¦`:                               "name",
		`{ resource.demo_server = listToAttrs (map (n: { name = n; value = { ¦`:          "cores",
		`{ resource.demo_server = lib.mapAttrs' (n: v: lib.nameValuePair "a${n}" { ¦`:    "cores",
		`{ module.m.source = { var, ... }: { resource.demo_server.a.¦`:                   "name",
		`let m = { resource.demo_server.a.¦`:                                             "name",
		`let tags = { ¦`:                                                                 "nothing",
		`let ¦`:                                                                          "nothing",
		`{ terraform.backend.¦`:                                                          "s3 local",
		`{ terraform.backend.s3 = { ¦`:                                                   "bucket",
		`{ output.o = { ¦`:                                                               "value sensitive",
		`{ # resource.¦`:                                                                 "nothing",
		`{ a = "resource.¦"; }`:                                                          "nothing",
		`{ a = "res¦"; }`:                                                                "nothing",
		`{ a = res¦`:                                                                     "resource var",
		`{ a = resource.¦ data.demo_image.i = { }; }`:                                    "demo_server -demo_raid -demo_image",
		"{ a = resource.demo_server.¦\n resource.demo_server.later.name = 1; }":          "later far -inner",
		`{ a = "x ${resource.demo_server.web.¦}"; }`:                                     "ip name disk -password_wo -lifecycle",
		`{ a = resource.demo_server.web.boot.¦`:                                          "serial",
		`{ a = resource.demo_server.web.disk.¦`:                                          "nothing",
		`{ a = resource.demo_server.far.¦`:                                               "eu a.b -ip",
		`{ a = resource.demo_server.far."a.b".¦`:                                         "ip",
		`{ resource.demo_server.k = tf.forEach x y; a = resource.demo_server.k.${key}.¦`: "ip",
		`let s = resource.demo_server; web = s.web; in { a = web.¦`:                      "ip",
		`let a = b.c; b = a.d; in a.¦`:                                                   "nothing",
		`{ variable.here.type = "string"; a = var.¦`:                                     "here size",
		`{ locals.net = 1; a = local.¦`:                                                  "net",
		`{ a = module.site.¦`:                                                            "url",
		`{ a = tf.¦`:                                                                     "forEach",
	} {
		var got []string
		for _, item := range complete(at(t, text)).Items {
			got = append(got, item.Label)
		}
		for _, name := range strings.Fields(want) {
			name, unwanted := strings.CutPrefix(name, "-")
			if name == "nothing" && got != nil || name != "nothing" && slices.Contains(got, name) == unwanted {
				t.Errorf("%s\n\twant %s, got %v", text, want, got)
				break
			}
		}
	}
}

func TestHover(t *testing.T) {
	for text, want := range map[string]string{
		`{ resource.demo_se¦rver.a = {`:              "A virtual machine.\n\nRequires `name`.",
		`{ resource.demo_server.a = { disk.si¦ze =`:  "`size`: number, required\n\nIn gigabytes.",
		`{ a = resource.demo_server.a.i¦p; }`:        "`ip`: string, read-only, known after apply\n\nThe public address.",
		`{ a = resource.demo_server.far.eu.na¦me; }`: "known after apply, and makes a dependency",
		`{ a = var.si¦ze; }`:                         "`var.size`: number\n\nHow many.",
		`{ a = resource.demo_server.a.no¦ne; }`:      "",
	} {
		got := ""
		if answer := hover(at(t, text)); answer != nil {
			got = answer.Contents.(*protocol.MarkupContent).Value
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestDefinition(t *testing.T) {
	module := "let web = resource.demo_server.a; in {\n\"😀\" = 1; resource.demo_server.a = {\nname = 1; };\nx = "
	for text, want := range map[string]string{
		"resource.demo_server.a¦.name": "infra.nix:1:31",
		"resource.demo_server.a.i¦p":   "infra.nix:1:31",
		"web.na¦me":                    "infra.nix:2:0",
		"w¦eb.name":                    "infra.nix:0:4",
		"resource.demo_server.f¦ar":    "other.nix:0:0",
		"module.site.u¦rl":             "site.nix:0:0",
		"resource.demo_server.no¦ne":   "",
	} {
		got := ""
		if place := definition(at(t, module+text)); place != nil {
			got = fmt.Sprintf("%s:%d:%d", strings.TrimPrefix(place.URI.FsPath(), "/project/"), place.Range.Start.Line, place.Range.Start.Character)
		}
		if got != want {
			t.Errorf("%s leads to %q, want %q", text, got, want)
		}
	}
}

var fragments = strings.Split(`{ } ( ) [ ] ${ " '' \ . . . = = ; , : # /* let in with inherit resource module config `+
	`demo_server provider a disk dynamic value forEach listToAttrs ./a é 😀 var source`, " ")

func anyText(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(fragments, " ", " ", "\n", "\r\n")), 0, 25).Draw(t, "text"), "")
}

// Whatever is typed, requests are answered, and a hover is about the place that was asked for.
func TestAnyText(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		d := at(t, "{ resource.demo_server.a = "+anyText(r)).document
		for offset := range d.text + " " {
			c := (&server{}).cursorAt(d, positionOf(d.text, offset))
			complete(c)
			definition(c)
			if h := hover(c); h != nil && (offsetOf(d.text, h.Range.Start) > c.offset || offsetOf(d.text, h.Range.End) < c.offset) {
				r.Fatalf("the hover at %d covers %v", offset, h.Range)
			}
		}
	})
}

func TestEditsLandWhereTheyWereMade(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, old, after, typed := anyText(t), anyText(t), anyText(t), anyText(t)
		d := &document{text: before + old + after}
		d.apply(&protocol.TextDocumentContentChangePartial{
			Range: protocol.Range{Start: positionOf(d.text, len(before)), End: positionOf(d.text, len(before+old))}, Text: typed,
		})
		if d.text != before+typed+after {
			t.Fatalf("got %q", d.text)
		}
	})
}
