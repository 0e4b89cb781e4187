package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// hasOwnTest reports whether a page's examples need more than an empty folder.
func hasOwnTest(page string) bool {
	return page == "docs/hcl.md" || page == "docs/flakes.md" || slices.Contains(hostPages, page) || strings.HasPrefix(page, "docs/benchmarks/")
}

// TestManual follows each page from top to bottom, as a reader would. docs/contributing.md says what it
// does with each kind of example.
func TestManual(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random", "local", "postgresql", "aws")
	for _, page := range manualPages() {
		examples := examplesOf(repositoryFile(t, page))
		if len(examples) == 0 || hasOwnTest(page) {
			continue
		}
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			r := &reader{checkout: newCheckout(t, testenv.Tool(t, "tofu"), nil)}
			switch page {
			case "README.md":
				r.env = append(r.env, testenv.Moto(t).AWSEnv()...)
			case "docs/nickel.md", "docs/guides/from-tf-ncl.md":
				testenv.Tool(t, "nickel")
			case "docs/secrets.md":
				testenv.Tool(t, "sops")
			}
			for _, e := range examples {
				t.Logf("%s:%d", page, e.line)
				r.follow(e)
			}
			r.converge()
		})
	}
}

// Even the examples that no test runs must be Nix.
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
