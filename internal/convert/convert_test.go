package convert_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/convert"
	"firn/internal/engine/schema"
	"firn/internal/source/vars"
)

// firewall has its rules both as nested blocks, and as an argument that may be written as blocks.
var firewall = func() *schema.Block {
	rule := &schema.Block{Attributes: map[string]*schema.Attribute{"port": {Type: cty.String}}}
	return &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"ingress": {Type: cty.Set(rule.ImpliedType()), Optional: true}, "ports": {Type: cty.List(cty.String), Computed: true},
			"name": {Type: cty.String, Optional: true}, "token": {Type: cty.String, Sensitive: true},
		},
		Blocks: map[string]*schema.NestedBlock{"rule": {Block: rule, Nesting: schema.NestingList}},
	}
}()

func translate(t *testing.T, text string) *convert.Result {
	t.Helper()
	file, problems := hclsyntax.ParseConfig([]byte(text), "main.tf", hcl.InitialPos)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return convert.Convert(convert.Input{
		Files: []*convert.File{{Path: "main.tf", Text: file.Bytes, Body: file.Body.(*hclsyntax.Body)}},
		Variables: map[string]*vars.Declaration{
			"ports": {Type: cty.List(cty.String), HasType: true}, "on": {Type: cty.Bool, HasType: true},
			"maybe": {Type: cty.Bool, HasType: true, Nullable: true, Default: cty.NullVal(cty.Bool)},
		},
		Schema: func(b addr.Block, _ string) *schema.Block {
			return map[string]*schema.Block{"firewall": firewall}[b.Type]
		},
		IsPublicText: func(path string) bool { return path != "private" },
	})
}

func TestBodies(t *testing.T) {
	const others = `
resource "firewall" "other" {}
resource "firewall" "many" { for_each = toset(var.ports) }
locals { number = length(firewall.many) }
`
	dynamic := func(name, over, port string) string {
		return "dynamic \"" + name + "\" {\nfor_each = " + over + "\ncontent { port = " + port + " }\n}\n"
	}
	for body, want := range map[string]string{
		// With no block the argument is unset, where an empty list would delete every rule.
		dynamic("ingress", "var.ports", "ingress.value"): "ingress = let blocks' = map (ingress: { port = ingress; }) var.ports; in if blocks' == [ ] then null else blocks';",
		"ingress { port = 1 }":                           "ingress = [ { port = 1; } ];",
		"rule { port = 1 }\n" + dynamic("rule", "var.on ? [1] : []", "2") + "rule { port = 3 }": "rule = [ { port = 1; } ] ++ lib.optional var.on { port = 2; } ++ [ { port = 3; } ];",
		dynamic("rule", "firewall.other.ports", "firewall.other.token"):                         `dynamic.rule = { for_each = tf.expr "firewall.other.ports"; content = { port = resource.firewall.other.token; }; };`,
		`name = var.maybe && var.on`:                             `name = tf.expr "var.maybe && var.on";`,
		`name = jsonencode({ outPath = "x" })`:                   `tf.call "jsonencode" [ (tf.expr "{ outPath = \"x\" }") ]`,
		`name = join("", [for größe in var.ports : "${größe}"])`: `name = lib.concatStringsSep "" var.ports;`,
		"for_each = toset(var.ports)\nname = join(each.key, [for name in var.ports : \"${name}${each.value}\"])": `(name: _: { name = lib.concatStringsSep name (map (name': "${name'}${name}") var.ports); }`,

		// Keys share a set only if they cannot be the same.
		`name = jsonencode({ a = 1, 2 = 2, "b${var.on}" = 3, bc = 4 })`: `{ a = 1; "2" = 2; "b${lib.boolToString var.on}" = 3; } // { bc = 4; }`,

		// A secret's file is left to the engine.
		`name = "${file("public")}${file("private")}"`: `"${builtins.readFile ./public}${tf.call "file" [ "private" ]}"`,
		`connection { private_key = file("public") }`:  `private_key = tf.call "file" [ "public" ];`,

		// A block comes after one whose instances it only counts or names.
		"for_each = firewall.many\nname = each.key":              `name = key; depends_on = [ "firewall.many" ];`,
		"count = local.number\ndepends_on = [firewall.other]":    `depends_on = [ resource.firewall.other "firewall.many" ];`,
		"for_each = firewall.many\nname = each.value.name":       `{ name = value.name; });`,
		"count = local.number\nname = firewall.many[\"a\"].name": `{ name = resource.firewall.many.a.name; });`,

		// A comment stays with what it touches, or else goes above what it is in.
		"ports = concat(\n# ours\nvar.ports,\n[\"1\"], # theirs\n)":                                "ports = lib.concatLists [ # ours\n var.ports [ \"1\" ] # theirs\n ];",
		"ports = [\n# each\nfor p in var.ports : upper(p) # loud\n]":                               "# each\n # loud\n ports = map",
		"count = 2 # how many\nname = 1":                                                           "# how many\n resource.firewall.it =",
		"name = 1\n# how many\ncount = 2\nports = []":                                              "# how many\n resource.firewall.it =",
		"name = 1\n" + dynamic("rule", "[] # none", "1") + "# more\n" + dynamic("rule", "[]", "2"): "name = 1; # more\n # none\n rule =",
	} {
		got := translate(t, others+"resource \"firewall\" \"it\" {\n"+body+"\n}\n").Nix[0]
		if !strings.Contains(strings.Join(strings.Fields(got), ""), strings.Join(strings.Fields(want), "")) {
			t.Errorf("%s\nbecomes\n%s\nwithout\n%s", body, got, want)
		}
	}
}

// A comment may stand between any two tokens, and is kept once.
func TestEveryCommentIsKept(t *testing.T) {
	const text = `import { to = firewall.it ^ }
^ locals { ^ a = var.on ^ ? [ ^ 1, ^ 2 ^ ] : ^ concat( ^ var.ports, ^ [ ^ ]) ^ } ^
output "b" { value = ^ "${ ^ join("", [ ^ "a", "b"])}-${var.ports[ ^ length([1, ^ 2])]}" }
output "c" { value = { ^ outPath = 1 } }
resource "firewall" ^ "it" { ^
  count = ^ 1 ^
  ^
  dynamic "rule" { ^
    for_each = [for ^ p in var.ports : ^ p] ^
    content { ^ }
  } ^
  rule { ^ }
  ^
}
variable "v" { type = list( ^ string) }
action "a" "b" { ^ }
^
`
	places := strings.Count(text, "^")
	for i := range places {
		commented := strings.ReplaceAll(strings.Replace(strings.Replace(text, "^", "", i), "^", "/* kept */", 1), "^", "")
		result := translate(t, commented)
		if n := strings.Count(result.Nix[0]+result.Kept, "kept"); n != 1 {
			t.Errorf("the comment is there %d times:\n%s\n%s", n, commented, result.Nix[0])
		}
	}
}
