package e2e

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"firn/internal/engine/functions"
	"firn/internal/testenv"
)

var (
	hclBlock   = regexp.MustCompile("(?s)```hcl\n(.*?)```\n(?:\n```nix\n(.*?)```)?")
	hclRow     = regexp.MustCompile("(?m)^\\| `([^`]+)` \\| `([^`]+)` \\|(?: [^|\n]*\\|)?$")
	pitfallRow = regexp.MustCompile("(?m)^\\| `([^`]+)` \\| `([^`]+)` \\| `([^`]+)` \\| `([^`]+)` \\|$")
	layoutOnly = regexp.MustCompile(`\s+`)
)

func TestHCLPage(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random", "tls")
	text, err := os.ReadFile("../docs/hcl.md")
	mustSucceed(t, err)
	page := string(text)
	for _, name := range functions.Pure() {
		if !regexp.MustCompile("`" + name + "[`(]").MatchString(page) {
			t.Errorf("the page lacks the function %s", name)
		}
	}

	var hcl string
	var wanted []string
	for _, example := range hclBlock.FindAllStringSubmatch(page, -1) {
		hcl, wanted = hcl+example[1], append(wanted, example[2])
	}
	for i, row := range hclRow.FindAllStringSubmatch(strings.ReplaceAll(page, `\|`, "¦"), -1) {
		// To jsonencode the value matters, and its type does not.
		hcl += fmt.Sprintf("output \"row%d\" { value = jsonencode({ it = %s }) }\n", i, strings.ReplaceAll(row[1], "¦", "|"))
		wanted = append(wanted, fmt.Sprintf(`row%d.value = tf.call "jsonencode" [ { it = %s; } ]`, i, strings.ReplaceAll(row[2], "¦", "|")))
	}
	pitfalls, obvious := pitfallRow.FindAllStringSubmatch(page, -1), "{ lib, tf, ... }: {\n"
	for i, row := range pitfalls {
		hcl += fmt.Sprintf("output \"pitfall%d\" { value = %s == %s }\n", i, row[1], row[2])
		obvious += fmt.Sprintf("output.obvious%d.value = tf.call \"==\" [ (%s) %s ];\n", i, row[3], row[4])
	}
	if len(wanted) < 60 || len(pitfalls) < 6 {
		t.Fatalf("only %d examples and %d pitfalls were found", len(wanted), len(pitfalls))
	}
	c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"main.tf": hcl, "motd.txt": "hello\n"})
	c.firn("apply", "-auto-approve")
	outputs := outputsOf(t, c.firn("output", "-json"))
	inNix := newCheckout(t, c.engine, map[string]string{"infra.nix": obvious + "}"})
	inNix.firn("apply", "-auto-approve")
	maps.Copy(outputs, outputsOf(t, inNix.firn("output", "-json")))
	for name, output := range outputs {
		if (strings.HasPrefix(name, "pitfall") || strings.HasPrefix(name, "obvious")) && string(output.Value) != "true" {
			t.Errorf("%s does not give what the page says", name)
		}
	}

	c.firn("convert")
	converted := layoutOnly.ReplaceAllString(c.read("infra.nix"), "")
	for _, want := range wanted {
		if !strings.Contains(converted, layoutOnly.ReplaceAllString(want, "")) {
			t.Errorf("the conversion lacks:\n%s", want)
		}
	}
	if t.Failed() {
		t.Log(c.read("infra.nix"))
	}
	c.firn("plan", "-detailed-exitcode")
}
