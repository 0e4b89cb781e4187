package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// twins are the arguments of a local_file with one mistake behind a late value, in Nix and in HCL.
// pet, port, shuffle and cert are objects that are not applied yet. A body that starts with
// "each:" is that of each word of pet.id.
var twins = [][2]string{
	{`content = "${pet.id}.${var.domian}";`, `content = "${random_pet.a.id}.${var.domian}"`},
	{`content = "${pet.id}.${local.nope}";`, `content = "${random_pet.a.id}.${local.nope}"`},
	{`content = "${pet.id}.${pet.idd}";`, `content = "${random_pet.a.id}.${random_pet.a.idd}"`},
	{`content = "${pet.id}.${resource.random_pet.b.id}";`, `content = "${random_pet.a.id}.${random_pet.b.id}"`},
	{`content = "${pet.id}.${data.local_file.b.id}";`, `content = "${random_pet.a.id}.${data.local_file.b.id}"`},
	{`content = "${pet.id}.${module.nope.id}";`, `content = "${random_pet.a.id}.${module.nope.id}"`},
	{`content = pet.id + lib.toUper pet.id;`, `content = "${random_pet.a.id}${uper(random_pet.a.id)}"`},
	{`content = pet.id + builtins.readFile ./absent;`, `content = "${random_pet.a.id}${file("absent")}"`},
	{`content = "is ${shuffle.result}";`, `content = "is ${random_shuffle.a.result}"`},
	{`content = "is ${pet.keepers}";`, `content = "is ${random_pet.a.keepers}"`},
	{`content = pet.id.name;`, `content = random_pet.a.id.name`},
	{`content = lib.head pet.id;`, `content = random_pet.a.id[0]`},
	{`content = shuffle.result.name;`, `content = random_shuffle.a.result.name`},
	{`content = (lib.head shuffle.result).name;`, `content = random_shuffle.a.result[0].name`},
	{`content = (lib.head cert.subject).common_nam;`, `content = tls_self_signed_cert.a.subject[0].common_nam`},
	{`content = lib.concatMapStrings (s: s.common_nam) cert.subject;`, `content = join("", tls_self_signed_cert.a.subject[*].common_nam)`},
	{`content = lib.toUpper shuffle.result;`, `content = upper(random_shuffle.a.result)`},
	{`content = lib.concatStringsSep "," pet.id;`, `content = join(",", random_pet.a.id)`},
	{`content = lib.splitString "-" pet.id;`, `content = split("-", random_pet.a.id)`},
	{`content = lib.mapAttrs (_: lib.toUpper) pet.keepers;`, `content = { a = upper(random_pet.a.id) }`},
	{`content = toString (shuffle.result + 1);`, `content = random_shuffle.a.result + 1`},
	{`content = toString (port.result * cert.is_ca_certificate);`, `content = random_integer.a.result * tls_self_signed_cert.a.ready_for_renewal`},
	{`content = if port.result then "a" else "b";`, `content = random_integer.a.result ? "a" : "b"`},
	{`content = toString (!shuffle.result);`, `content = !random_shuffle.a.result`},
	{`content = toString (lib.length port.result);`, `content = length(random_integer.a.result)`},
	{`content = toString (lib.attrNames shuffle.result);`, `content = join(" ", keys(random_pet.a.id))`},
	{`content = builtins.toJSON { a = pet.id; b = pet.idd; };`, `content = jsonencode({ a = random_pet.a.id, b = random_pet.a.idd })`},
	{`content = if pet.id == "" then var.domian else "";`, `content = random_pet.a.id == "" ? var.domian : ""`},
	{`content = lib.concatMapStrings (w: w + var.domian) shuffle.result;`, `content = join("", [for w in random_shuffle.a.result : "${w}${var.domian}"])`},
	{`content = tf.call "upper" [ "${pet.id}${var.domian}" ];`, `content = upper("${random_pet.a.id}${var.domian}")`},
	{`content = tf.call "upper" [ shuffle.result ];`, `content = upper(random_shuffle.a.result)`},
	{`content = tf.call "split" [ "-" pet.id ];`, `content = split("-", random_pet.a.id)`},
	{`content = (tf.call "upper" [ pet.id ]).name;`, `content = upper(random_pet.a.id).name`},
	{`each: contnet = word;`, `each: contnet = each.key`},
	{`each: content = var.domian;`, `each: content = var.domian`},
	{`each: content = "${word}${pet.idd}";`, `each: content = "${each.key}${random_pet.a.idd}"`},
	{`each: content = word.name;`, `each: content = each.key.name`},
	{`each: content = [ word ];`, `each: content = [each.key]`},
	{`each: content = word; lifecycle.prevent_destry = true;`, "each: content = each.key\nlifecycle { prevent_destry = true }"},
	{`each: content = word; content_md5 = word;`, "each: content = each.key\ncontent_md5 = \"a\""},
}

const (
	twinNix = `{ resource, data, module, local, var, lib, tf, ... }:
let pet = resource.random_pet.a; port = resource.random_integer.a; shuffle = resource.random_shuffle.a; cert = resource.tls_self_signed_cert.a; in {
variable.domain.default = "a";
resource.random_pet.a = { };
resource.random_integer.a = { min = 1; max = 2; };
resource.random_shuffle.a.input = [ "a" ];
resource.tls_self_signed_cert.a = { private_key_pem = pet.id; validity_period_hours = 1; allowed_uses = [ ]; };
`
	twinHCL = `variable "domain" { default = "a" }
resource "random_pet" "a" { keepers = { a = "b" } }
resource "random_integer" "a" {
min = 1
max = 2
}
resource "random_shuffle" "a" { input = ["a"] }
resource "tls_self_signed_cert" "a" {
private_key_pem = random_pet.a.id
validity_period_hours = 1
allowed_uses = []
subject {}
}
`
)

// TestCheckFindsWhatValidateFinds gives check all the mistakes at once, and the engine one at a time,
// since one mistake can hide the others from it. The engine is asked only if FIRN_TEST_TWINS is set.
func TestCheckFindsWhatValidateFinds(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random", "local", "tls")
	engine, nix := testenv.Tool(t, "tofu"), twinNix
	for i, twin := range twins {
		body, each := strings.CutPrefix(twin[0], "each:")
		if body = `{ filename = "a"; ` + body + ` }`; each {
			body = `tf.forEach (lib.splitString "-" pet.id) (word: _: ` + body + `)`
		}
		nix += fmt.Sprintf("resource.local_file.n%d = %s;\n", i, body)
	}
	said := newCheckout(t, engine, map[string]string{"infra.nix": nix + "}"}).try("check").stderr
	counts := map[string]int{}
	for i, twin := range twins {
		line := strings.Count(twinNix, "\n") + 1 + i
		found := regexp.MustCompile(fmt.Sprintf(`(?m)^(Error|Warning): .*\n\n  infra.nix:%d:`, line)).FindStringSubmatch(said)
		if found == nil {
			t.Errorf("check passes %s", twin[0])
			continue
		}
		counts[found[1]]++
	}
	t.Logf("of %d mistakes: %v", len(twins), counts)
	if testenv.Count(t, "FIRN_TEST_TWINS", 0) == 0 {
		return
	}
	c, refused := newCheckout(t, engine, map[string]string{"main.tf": twinHCL + `resource "local_file" "a" {}`}), 0
	c.must(engine, "init")
	for _, twin := range twins {
		body, each := strings.CutPrefix(twin[1], "each:")
		if each {
			body = "for_each = toset(split(\"-\", random_pet.a.id))\n" + body
		}
		c.write("main.tf", twinHCL+"resource \"local_file\" \"a\" {\nfilename = \"a\"\n"+body+"\n}\n")
		if c.start(engine, "validate").wait().code != 0 {
			refused++
		}
	}
	c.write("main.tf", twinHCL)
	c.must(engine, "validate")
	t.Logf("validate refuses %d", refused)
}
