package flakefile

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/nix/nixcmd"
)

// Options gives the flags that apply the flake's nixConfig, by Nix's rules of trust, and warns of what
// it leaves out. Nix does that itself only for a flake on its command line, which firn's builds are not.
func (h Header) Options(ctx context.Context, warn func(message string)) (options []string) {
	// The others only change how Nix talks to a person.
	settings := slices.DeleteFunc(slices.Clone(h.Settings), func(s Setting) bool {
		return strings.HasPrefix(s.Name, "bash-prompt") || strings.HasPrefix(s.Name, "commit-lock")
	})
	if len(settings) == 0 {
		return nil
	}
	acceptsAll, answers := acceptsFlakeConfig(ctx), savedAnswers()
	for _, s := range settings {
		switch {
		case !s.IsLiteral:
			warn("ignoring " + s.Name + " in the flake's nixConfig: it is not written as a string, a list of strings, a number or a Boolean")
		case acceptsAll || answers[s.Name][s.Value]:
			options = append(options, "--option", s.Name, s.Value)
		default:
			warn("ignoring " + s.Name + " in the flake's nixConfig; to trust it, set accept-flake-config = true in nix.conf or NIX_CONFIG")
		}
	}
	return options
}

func acceptsFlakeConfig(ctx context.Context) bool {
	out, _ := nixcmd.Run(ctx, io.Discard, "nix", "show-config") // the build explains any trouble
	return slices.Contains(strings.Split(string(out), "\n"), "accept-flake-config = true")
}

// savedAnswers is what the user has told Nix to remember when it asked, by setting and value.
func savedAnswers() (answers map[string]map[string]bool) {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("NIX_DATA_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "nix"))
	text, _ := os.ReadFile(filepath.Join(dir, "trusted-settings.json"))
	_ = json.Unmarshal(text, &answers) // without it, nothing is trusted
	return answers
}
