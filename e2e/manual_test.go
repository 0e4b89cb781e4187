package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"firn/internal/testenv"
)

var nixExample = regexp.MustCompile("(?s)```nix\n(?:# (\\S+\\.nix)\n)?(\\{ [^\n]*\\.\\.\\. \\}:\n.*?)```")

var forecastExample = regexp.MustCompile("(?s)```\n(Later rounds:.*?)```")

// The whole modules on these pages are projects that converge in one apply.
func TestManualExamples(t *testing.T) {
	testenv.Providers(t, "random", "local")
	for page, want := range map[string]string{
		"README.md":             `local_file\.[a-z]+\n(.*\n)*random_pet\.site`,
		"docs/architecture.md":  `terraform_data\.word\["[a-z]+"\]`,
		"docs/configuration.md": `local_file\.page\["about"\]`,
		"docs/modules.md":       `terraform_data\.site--shop--server`,
		"docs/rules.md":         `random_pet\.site`,
		"docs/functions.md":     `terraform_data\.subnet\["10\.0\.2\.0/24"\]`,
		"docs/rounds.md":        `terraform_data\.network\["us"\]`,
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join("..", page))
			if err != nil {
				t.Fatal(err)
			}
			files := map[string]string{}
			for _, example := range nixExample.FindAllStringSubmatch(string(text), -1) {
				if example[1] == "" {
					example[1] = "infra.nix"
				}
				files[example[1]] = example[2]
			}
			c := newCheckout(t, testenv.Tool(t, "tofu"), files)
			if shown := forecastExample.FindStringSubmatch(string(text)); shown != nil {
				wantText(t, c.firn("plan"), shown[1])
			}
			c.firn("apply", "-auto-approve")
			if objects := c.firn("state", "list"); !regexp.MustCompile(want).MatchString(objects) {
				t.Errorf("the state has:\n%s", objects)
			}
			c.firn("plan", "-detailed-exitcode")
		})
	}
}

var link = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)

func TestManualLinks(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	nested, _ := filepath.Glob("../docs/*/*.md")
	for _, page := range append(append(pages, nested...), "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			path := filepath.Join(filepath.Dir(page), match[1])
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			} else if target, _ := os.ReadFile(path); match[2] != "" {
				headings := strings.NewReplacer(" ", "-", "`", "", ".", "", "'", "", ",", "").Replace(strings.ToLower(string(target)))
				if !strings.Contains(headings, "#-"+match[2][1:]+"\n") {
					t.Errorf("%s links to %s%s, which is no heading", page, match[1], match[2])
				}
			}
		}
	}
}
