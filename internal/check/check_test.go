package check_test

import (
	"fmt"
	"strings"
	"testing"

	"firn/internal/check"
	"firn/internal/lower/lowertest"
)

// expect checks that each case gives one message, which holds the wanted text, or none for "".
func expect(t *testing.T, cases map[string]string) {
	t.Helper()
	for bindings, want := range cases {
		result, lowering := lowertest.Project{
			Nix: `let id = d.src.id; words = lib.splitString "-" id; on = id == "a"; in { resource.terraform_data.src = { }; ` + bindings + ` }`,
			Files: map[string]string{
				"broken.nix": `{ a = ; }`,
				"main.tf":    "provider \"demo\" { alias = \"written\" }\nlocals { written = 1 }",
			},
		}.Try(t)
		var got []string
		for _, d := range check.All(result.Config, result.Graph, lowering) {
			if got = append(got, fmt.Sprintf("%s: %s. %s", d.Severity, d.Summary, d.Fix)); d.Range.Line == 0 {
				t.Errorf("%s\n\t%v has no position", bindings, d)
			}
		}
		if want == "" && got != nil || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
			t.Errorf("%s\n\twant %q\n\tgot  %q", bindings, want, got)
		}
	}
}

func TestLateRules(t *testing.T) {
	expect(t, map[string]string{
		`assertions = lib.optional on { assertion = false; message = "no"; };`:                                            "",
		`assertions = map (w: { assertion = w != ""; message = w; }) words;`:                                              "",
		`assertions = lib.optional on (lib.mkIf false 1) ++ [ (lib.mkIf on { assertion = false; message = "no"; }) ];`:    "",
		`warnings = [ id ] ++ lib.optional on "late" ++ words;`:                                                           "",
		`assertions = [ { assertion = false; message = "no"; } ] ++ lib.optional on { assertion = true; message = ""; };`: "error: an assertion failed: no",
		`assertions = [ { assertion = lib.toUpper id; message = "no"; } ];`:                                               "error: an assertion must be a Boolean, not a string",
		`warnings = [ (lib.stringLength id) ];`:                                                                           "error: a warning must be a string",
		`warnings = lib.optional on 3;`:                                                                                   "warning: a warning must be a string",
		`warnings = lib.optional on "n is ${1}";`:                                                                         "warning: cannot coerce",
	})
}

func TestProviderAliases(t *testing.T) {
	const west = `provider.demo = [ { alias = "west"; token = "t"; } ]; `
	server := func(provider string) string { return `{ name = "a"; provider = "` + provider + `"; }` }
	expect(t, map[string]string{
		west + `resource.demo_server.a = ` + server("demo.west") + `;`:                                              "",
		`resource.demo_server.a = ` + server("demo.written") + `;`:                                                  "",
		`provider.demo = map (alias: { inherit alias; }) words; resource.demo_server.a = ` + server("demo.x") + `;`: "",
		west + `resource.demo_server.a = ` + server("demo.wast") + `;`:                                              `error: the provider configuration demo.wast is not declared. Did you mean "demo.west"?`,
		`resource.demo_server.a = tf.forEach words (_: _: ` + server("demo.x") + `);`:                               "error: the provider configuration demo.x is not declared",
	})
}

func TestNamesInEngineCode(t *testing.T) {
	each := func(input string) string {
		return `variable.v.default = 1; locals.known = 1; resource.terraform_data.each = tf.forEach words (k: _: { input = ` + input + `; });`
	}
	expect(t, map[string]string{
		each(`tf.expr "[local.known, local.written, var.v, terraform_data.src.id, path.module, [for a in []: a.b]]"`): "",
		each(`tf.expr "local.knwon"`):                         `error: local.knwon is not declared. Did you mean "known"?`,
		each(`if k == "a" then tf.expr "var.w" else 1`):       "warning: var.w is not declared",
		`output.o.value = tf.expr "terraform_data.other.id";`: "error: terraform_data.other is not declared",
	})
}

func TestBodiesThatWait(t *testing.T) {
	expect(t, map[string]string{
		`module.m = tf.forEach words (_: _: { source = ./nope.nix; });`:                                            "error: path",
		`module.m = tf.forEach words (_: _: { source = ./broken.nix; });`:                                          "error: ",
		`module.m = tf.forEach words (_: _: { source.resource.terraform_data.a.inpt = 1; });`:                      `error: terraform_data has no argument "inpt"`,
		`variable.v.default = null; resource.terraform_data.a = tf.forEach words (_: _: { input = var.v.size; });`: "warning: expected a set but found null",
	})
}
