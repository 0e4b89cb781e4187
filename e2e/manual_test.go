package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// followedPages are the pages that TestManual follows from top to bottom, as a reader would.
// docs/contributing.md says what it does with each kind of example.
var followedPages = []string{
	"README.md",
	"docs/architecture.md",
	"docs/commands.md",
	"docs/configuration.md",
	"docs/contracts.md",
	"docs/environments.md",
	"docs/forecast.md",
	"docs/functions.md",
	"docs/guides/from-terragrunt.md",
	"docs/guides/from-terranix.md",
	"docs/guides/leaving.md",
	"docs/keys.md",
	"docs/late-values.md",
	"docs/modules.md",
	"docs/nickel.md",
	"docs/nix.md",
	"docs/pipelines.md",
	"docs/rounds.md",
	"docs/rules.md",
	"docs/second-day.md",
	"docs/secrets.md",
	"docs/testing.md",
	"docs/tutorial.md",
	"docs/variables.md",
}

func TestManual(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random", "local", "postgresql", "aws")
	for _, page := range followedPages {
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			r := &reader{checkout: newCheckout(t, testenv.Tool(t, "tofu"), nil)}
			switch page {
			case "README.md":
				r.env = append(r.env, testenv.Moto(t).AWSEnv()...)
			case "docs/nickel.md":
				testenv.Tool(t, "nickel")
			case "docs/secrets.md":
				testenv.Tool(t, "sops")
			}
			examples := examplesOf(repositoryFile(t, page))
			if len(examples) == 0 {
				t.Fatal("the page has no examples")
			}
			for _, e := range examples {
				t.Logf("%s:%d", page, e.line)
				r.follow(e)
			}
			r.converge()
		})
	}
}

// Examples that need a cloud account or a host cannot be run here, but they must be Nix.
func TestManualSyntax(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "tofu", nil)
	for _, page := range manualPages() {
		for _, e := range examplesOf(repositoryFile(t, page)) {
			if e.language != "nix" {
				continue
			}
			c.write("example.nix", e.text)
			if e.isFragment() {
				c.write("example.nix", "{\n"+e.text+"}")
			}
			// `with` leaves free names to evaluation, which never enters a function that is not called.
			c.write("example.nix", "_: with { };\n"+c.read("example.nix"))
			if o := c.try("eval", "example.nix"); o.code != 0 {
				t.Errorf("%s:%d:\n%s", page, e.line, o)
			}
		}
	}
}

var link = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)

func TestManualLinks(t *testing.T) {
	for _, page := range manualPages() {
		for _, match := range link.FindAllStringSubmatch(repositoryFile(t, page), -1) {
			path := filepath.Join("..", page)
			if match[1] != "" {
				path = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			} else if target, _ := os.ReadFile(path); match[2] != "" {
				headings := strings.NewReplacer(" ", "-", "`", "", ".", "", "'", "", ",", "", "*", "", ":", "").Replace(strings.ToLower(string(target)))
				if !strings.Contains(headings, "#-"+match[2][1:]+"\n") {
					t.Errorf("%s links to %s%s, which is no heading", page, match[1], match[2])
				}
			}
		}
	}
}

func manualPages() []string {
	pages := []string{"README.md"}
	for _, pattern := range []string{"../docs/*.md", "../docs/*/*.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			pages = append(pages, strings.TrimPrefix(path, "../"))
		}
	}
	return pages
}
