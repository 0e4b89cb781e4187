package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// TestNickel runs the example in the manual.
func TestNickel(t *testing.T) {
	nickel := os.Getenv("FIRN_TEST_NICKEL")
	if nickel == "" {
		t.Skip("set FIRN_TEST_NICKEL to the nickel program")
	}
	testenv.Providers(t, "random", "local")
	manual, err := os.ReadFile("../docs/nickel.md")
	if err != nil {
		t.Fatal(err)
	}
	listing := func(language string) string {
		return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(manual)[1])
	}
	c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{
		"providers.tf": listing("hcl"), "main.ncl": listing("nickel"), "export.ncl": `(import "main.ncl").renderable_config`,
	})
	c.firn("schema", "-nickel", "contracts")
	c.write("main.tf.json", c.must(nickel, "export", "export.ncl"))
	c.firn("apply", "-auto-approve")
	if got := c.read("out.txt"); !strings.HasPrefix(got, "Hello, ") || strings.Count(got, "-") != 2 {
		t.Errorf("out.txt holds %q", got)
	}
	c.firn("plan", "-detailed-exitcode")
}
