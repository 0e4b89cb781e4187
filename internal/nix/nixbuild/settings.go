package nixbuild

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/nix/flakefile"
)

// Nix applies a flake's nixConfig only when the flake is named on its command line. A build here
// reaches the flake through the driver, so the settings are passed as options, by Nix's rules of trust.

// settingsOf gives the options for the flake's nixConfig, and warns of what it leaves out.
func (b *Builder) settingsOf(ctx context.Context, label string, flake *lockedFlake) ([]string, error) {
	if flake == nil {
		return nil, nil
	}
	return b.settings.do(flake.URL, func() (options []string, err error) {
		source := flake.source
		if source == "" {
			if source, err = b.prefetch(ctx, label, flake.URL); err != nil {
				return nil, err
			}
		}
		// The others only change how Nix talks to a person.
		settings := slices.DeleteFunc(flakefile.Read(filepath.Join(source, flake.Dir, "flake.nix")).Settings, func(s flakefile.Setting) bool {
			return strings.HasPrefix(s.Name, "bash-prompt") || strings.HasPrefix(s.Name, "commit-lock")
		})
		if len(settings) == 0 {
			return nil, nil
		}
		acceptsAll, err := b.acceptsFlakeConfig(ctx, label)
		answers := savedAnswers()
		for _, s := range settings {
			switch {
			case !s.IsLiteral:
				b.progress(label, "warning: ignoring "+s.Name+" in the flake's nixConfig: it is not written as a string, a list of strings, a number or a Boolean")
			case acceptsAll || answers[s.Name][s.Value]:
				options = append(options, "--option", s.Name, s.Value)
			default:
				b.progress(label, "warning: ignoring "+s.Name+" in the flake's nixConfig; to trust it, set accept-flake-config = true in nix.conf or NIX_CONFIG")
			}
		}
		return options, err
	})
}

func (b *Builder) prefetch(ctx context.Context, label, url string) (string, error) {
	out, err := b.run(ctx, label, "nix", "flake", "prefetch", "--json", "--", url)
	if err != nil {
		return "", err
	}
	var fetched struct{ StorePath string }
	err = json.Unmarshal([]byte(out), &fetched)
	return fetched.StorePath, err
}

func (b *Builder) acceptsFlakeConfig(ctx context.Context, label string) (bool, error) {
	// Every version knows this name of the command. Newer ones warn of it, which is of no use here.
	out, err := New(Options{}).run(ctx, label, "nix", "show-config")
	return slices.Contains(strings.Split(out, "\n"), "accept-flake-config = true"), err
}

// savedAnswers is what the user has told Nix to remember when it asked, by setting and value.
func savedAnswers() (answers map[string]map[string]bool) {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("NIX_DATA_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "nix"))
	text, _ := os.ReadFile(filepath.Join(dir, "trusted-settings.json"))
	_ = json.Unmarshal(text, &answers) // without it, nothing is trusted
	return answers
}
