package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"firn/internal/testenv"
)

func decoded(t testing.TB, text string) (document map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return document
}

func environmentsExample(t *testing.T, engine, folder string) *checkout {
	c := newCheckout(t, engine, nil)
	if err := os.CopyFS(c.dir, os.DirFS("../examples/environments"+folder)); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEnvironmentsExample(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		testenv.Providers(t, "random", "local")
		c := environmentsExample(t, engine, "")
		c.firn("apply", "-env=dev", "-auto-approve")
		c.firn("apply", "-env=prod", "-auto-approve")
		wantText(t, c.read("out/dev.json"), `"capacity":1`, `"all":{"host":"dev.example.com","policy":"lenient-`)
		wantText(t, c.read("out/prod.json"), `"capacity":4`, `"api":{"host":"api.example.com","policy":"strict-`, `"priority":20`)
		wantText(t, c.firn("show", "-env=prod"), `"0600"`)
		c.firn("plan", "-env=dev", "-detailed-exitcode")
	})
}

func TestEnvironmentsExampleOnAzureSchema(t *testing.T) {
	testenv.Providers(t, "azurerm")
	c := environmentsExample(t, testenv.Tool(t, "tofu"), "/azure")
	c.firn("check", "-env=dev")
	c.firn("check", "-env=prod")
	c.write("infra.nix", strings.Replace(c.read("infra.nix"), "cookie_based_affinity", "cookie_affinity", 1))
	wantText(t, c.try("check", "-env=prod").stderr, "cookie_based_affinity")
}

func TestEnvironmentFilesInEveryEncoding(t *testing.T) {
	files := map[string]string{
		"envs/e.tfvars":     "v = <<END\né\nEND\n",
		"envs/e.tflocals":   "# comment\nl = <<END\né\nEND\n",
		"envs/e.tfoverride": "output \"o\" {\n  value = <<END\né\nEND\n}\n",
		"envs/e.tfbackend":  "# comment\npath = \"é.tfstate\"\n",
		"envs/e.nix":        "{\n  output.n.value = \"é\\n\";\n}\n",
	}
	for name, save := range map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":              func(s string) string { return "\ufeff" + s },
		"no final newline": strings.TrimSpace,
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"infra.nix": `{ var, local, ... }: {
  terraform.backend.local = { };
  variable.v = { };
  output = { v.value = var.v; l.value = local.l; o.value = ""; };
}`})
			for file, text := range files {
				c.write(file, save(text))
			}
			for _, file := range []string{"envs/e.nix", "envs/e.tfbackend"} {
				if name == "UTF-16" {
					wantText(t, c.try("plan", "-env=e").stderr, file, "UTF-16")
					c.write(file, files[file])
				}
			}
			c.firn("apply", "-env=e", "-auto-approve")
			outputs := decoded(t, c.read("é.tfstate"))["outputs"].(map[string]any)
			for _, output := range []string{"v", "l", "o", "n"} {
				if got := outputs[output].(map[string]any)["value"]; got != "é\n" {
					t.Errorf("%s is %q", output, got)
				}
			}
		})
	}
}

// overrideCase makes a random configuration, in Nix and in the engine's language, and overrides for it.
func overrideCase(r *rand.Rand, blocks int) (nix, hcl string, overrides [2]string) {
	// An earlier object's attribute, so that there is no cycle.
	value := func(i int) (nix, hcl string) {
		if j := r.IntN(2*i + 1); j < i {
			return fmt.Sprintf("resource.tls_cert_request.r%d.key_algorithm", j), fmt.Sprintf("tls_cert_request.r%d.key_algorithm", j)
		} else if r.IntN(3) == 0 {
			return fmt.Sprintf("local.l%d", i), fmt.Sprintf("local.l%d", i)
		}
		text := fmt.Sprintf(`"v%d"`, r.IntN(1000))
		return text, text
	}
	body := func(i int, overriding bool) (nix, hcl string) {
		if n, h := value(i); r.IntN(2) == 0 {
			nix, hcl = "dns_names = [ "+n+" ];\n", "dns_names = ["+h+"]\n"
		} else if overriding && r.IntN(3) == 0 {
			hcl = "dns_names = null\n"
		}
		n, h := value(i)
		field := []string{"common_name", "organization", "locality"}[r.IntN(3)]
		switch r.IntN(4) {
		case 0, 1:
			nix, hcl = nix+"subject."+field+" = "+n+";\n", hcl+"subject {\n"+field+" = "+h+"\n}\n"
		case 2:
			if overriding {
				hcl += fmt.Sprintf("dynamic \"subject\" {\nfor_each = slice([%s], 0, %d)\ncontent {\n%s = subject.value\n}\n}\n", h, r.IntN(2), field)
			}
		}
		return nix, hcl
	}
	nix = "{ resource, local, var, ... }: {\nresource.tls_private_key.k.algorithm = \"ED25519\";\n"
	hcl = "resource \"tls_private_key\" \"k\" { algorithm = \"ED25519\" }\n"
	for i := range blocks {
		n, h := body(i, false)
		nix += fmt.Sprintf(`resource.tls_cert_request.r%d = { private_key_pem = resource.tls_private_key.k.private_key_pem; %s };
variable.v%[1]d.default = "1"; locals.l%[1]d = "base"; output.o%[1]d.value = [ local.l%[1]d var.v%[1]d ];
output.r%[1]d.value = { inherit (resource.tls_cert_request.r%[1]d) dns_names subject; };
`, i, n)
		hcl += fmt.Sprintf(`resource "tls_cert_request" "r%d" {
private_key_pem = tls_private_key.k.private_key_pem
%s}
variable "v%[1]d" { default = "1" }
locals { l%[1]d = "base" }
output "o%[1]d" { value = [local.l%[1]d, var.v%[1]d] }
output "r%[1]d" { value = { dns_names = tls_cert_request.r%[1]d.dns_names, subject = tls_cert_request.r%[1]d.subject } }
`, i, h)
		for layer := range overrides {
			_, h := body(i, true)
			for _, block := range []string{
				fmt.Sprintf("resource \"tls_cert_request\" \"r%d\" {\n%s}\n", i, h),
				fmt.Sprintf("locals { l%d = \"layer%d\" }\n", i, layer),
				fmt.Sprintf("variable \"v%d\" { %s }\n", i, []string{"type = number", "default = 2", `default = "3"`}[r.IntN(3)]),
				fmt.Sprintf("output \"o%d\" { %s }\n", i, []string{`value = "replaced"`, `description = "only this"`}[r.IntN(2)]),
			} {
				if r.IntN(2) == 0 {
					overrides[layer] += block
				}
			}
		}
	}
	return nix + "}", hcl, overrides
}

func TestOverridesMergeAsTheEnginesDo(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		testenv.Providers(t, "tls")
		nix, hcl, overrides := overrideCase(rand.New(rand.NewPCG(6, 8)), testenv.Count(t, "FIRN_TEST_OVERRIDES", 30))
		values := func(c *checkout) map[string]any {
			outputs := decoded(t, c.read("terraform.tfstate"))["outputs"].(map[string]any)
			for name, output := range outputs {
				outputs[name] = output.(map[string]any)["value"]
			}
			return outputs
		}
		alone := newCheckout(t, engine, map[string]string{"main.tf": hcl, "a_override.tf": overrides[0], "b_override.tf": overrides[1]})
		alone.must(engine, "init")
		alone.must(engine, "apply", "-auto-approve")
		want := values(alone)

		for name, base := range map[string]string{"infra.nix": nix, "main.tf": hcl} {
			c := newCheckout(t, engine, map[string]string{name: base, "z.tfoverride": overrides[0], "a.tfoverride": overrides[1]})
			c.firn("apply", "-auto-approve", "-override-file=z.tfoverride", "-override-file=a.tfoverride")
			got := values(c)
			for output := range want {
				if !reflect.DeepEqual(got[output], want[output]) {
					t.Errorf("over %s, %s is %v, and the engine gives %v", name, output, got[output], want[output])
				}
			}
		}
	})
}
