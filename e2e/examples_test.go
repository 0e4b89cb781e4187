package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// exampleCheckout is a copy of a folder of the repository.
func exampleCheckout(t testing.TB, engine, folder string) *checkout {
	c := newCheckout(t, engine, nil)
	if err := os.CopyFS(c.dir, os.DirFS(filepath.Join("..", folder))); err != nil {
		t.Fatal(err)
	}
	if folder == "examples/nixos" || folder == "templates/default" { // its inputs would have to be fetched
		c.write("flake.nix", "{ outputs = _: { }; }")
	}
	return c
}

// Every project among the examples has tests, which pass. So has the starter.
func TestExamplesPassTheirTests(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random", "local", "tls", "aws", "azurerm")
	testenv.Tool(t, "nickel")
	folders := []string{"templates/default"}
	for _, pattern := range []string{"*/infra.nix", "*/*/infra.nix", "*/main.ncl"} {
		found, _ := filepath.Glob("../examples/" + pattern)
		for _, file := range found {
			folders = append(folders, strings.TrimPrefix(filepath.Dir(file), "../"))
		}
	}
	for _, folder := range folders { // one by one, so that each large schema is read once
		t.Run(folder, func(t *testing.T) {
			wantText(t, exampleCheckout(t, testenv.Tool(t, "tofu"), folder).firn("test"), "passed, 0 failed")
		})
	}
}

// plantedMistakes are edits that leave an example valid, and make it wrong.
var plantedMistakes = []struct{ example, file, right, wrong string }{
	{"hello", "infra.nix", "lib.take 2", "lib.take 3"},
	{"hello", "infra.nix", "lib.toUpper part", "lib.toLower part"},
	{"hello", "infra.nix", "(lib.stringLength part)", "(lib.stringLength part - 1)"},
	{"aws", "infra.nix", "a = 1; b = 2;", "a = 1; b = 1;"},
	{"aws", "infra.nix", `"${var.region}${letter}"`, `"${var.region}a"`},
	{"aws", "infra.nix", "[ 80 443 ]", "[ 80 22 ]"},
	{"aws", "infra.nix", "[ vpc.cidr_block ]", `[ "0.0.0.0/0" ]`},
	{"aws", "infra.nix", `"${bucket.arn}/*"`, `"${bucket.arn}*"`},
	{"aws", "infra.nix", "aws_subnet.zone.a.id", "aws_subnet.zone.b.id"},
	{"aws", "infra.nix", "lib.toUpper vpc.id", "vpc.id"},
	{"aws", "infra.nix", "[ server.private_ip ]", "[ server.public_ip ]"},
	{"aws", "infra.nix", "inherit (var) ttl;", "ttl = 300;"},
	{"environments", "infra.nix", "var.capacity >= 2", "var.capacity >= 1"},
	{"environments", "infra.nix", "lib.imap1", "lib.imap0"},
	{"environments", "infra.nix", "out/${env.name}.json", "out/dev.json"},
	{"environments", "envs/prod.tflocals", "policy_strict", "policy_lenient"},
	{"environments", "envs/prod.tfoverride", "0600", "0666"},
	{"nickel", "main.ncl", `"%{arn}/*"`, `"*"`},
	{"nixos", "infra.nix", "host = servers.${name}.public_ip", "host = servers.web.public_ip"},
	{"nixos", "infra.nix", "[ 22 80 ]", "[ 22 80 5432 ]"},
}

func TestPlantedMistakesFitTheExamples(t *testing.T) {
	for _, m := range plantedMistakes {
		if text, _ := os.ReadFile(filepath.Join("../examples", m.example, m.file)); !strings.Contains(string(text), m.right) {
			t.Errorf("%s/%s no longer has %q", m.example, m.file, m.right)
		}
	}
}

// BenchmarkExampleMutants counts the mistakes that fail a test of their example.
func BenchmarkExampleMutants(b *testing.B) {
	testenv.Providers(b, "random", "local", "tls", "aws")
	checkouts, caught := map[string]*checkout{}, 0
	for _, m := range plantedMistakes {
		c := checkouts[m.example]
		if c == nil {
			c = exampleCheckout(b, testenv.Tool(b, "tofu"), "examples/"+m.example)
			checkouts[m.example] = c
			c.firn("init", "-backend=false", "-env=default")
			c.firn("test")
		}
		right := c.read(m.file)
		c.write(m.file, strings.Replace(right, m.right, m.wrong, 1))
		// Only an expectation counts. Any other failure would mean that the edit has broken the example.
		output := c.try("test").stdout
		if slices.ContainsFunc([]string{"expr is not what is expected", "an error was expected"}, func(text string) bool { return strings.Contains(output, text) }) {
			caught++
		} else {
			b.Errorf("%s: %q in place of %q was not caught:\n%s", m.example, m.wrong, m.right, output)
		}
		c.write(m.file, right)
	}
	b.ReportMetric(float64(caught), "caught")
	b.ReportMetric(float64(len(plantedMistakes)), "planted")
}
