package contract

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
)

var overridableMeta = []string{"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"}

// Overrides finds misspelt arguments in .tfoverride files. The engine ignores them without a word.
func Overrides(c *config.Config) (mistakes diag.List) {
	for _, b := range c.Files.Blocks {
		address := addr.BlockOf(b.Address)
		if !b.Layer || !address.Kind.HasType() {
			continue
		}
		described, _ := c.SchemaAt(address)
		for _, s := range b.Settings {
			name, _, _ := strings.Cut(s.Name, ".")
			if _, _, isEngines := tffiles.SplitName(filepath.Base(s.Range.File)); isEngines || described == nil || slices.Contains(overridableMeta, name) {
				continue
			}
			if _, ok := described.Member(name); !ok {
				mistakes = append(mistakes, diag.Errorf(s.Range, "%s has no argument %q", b.Type, name).
					WithFix("%s", cmp.Or(diag.DidYouMean(name, described.Names()), "List its arguments with firn schema "+b.Type+".")))
			}
		}
	}
	return mistakes
}
