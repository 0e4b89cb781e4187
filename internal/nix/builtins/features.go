package builtins

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/flakefile"
)

const pipeOperators = "pipe-operators"

// features are the experimental features that Nix's own settings switch on.
type features []string

// UseNixConfig lets the flake that dir lies in switch on the pipe operators, if the user trusts it.
func UseNixConfig(ev *eval.Evaluator, dir string) { hostOf(ev).nixConfigDir = dir }

// HasPipes reports whether |> and <| are switched on. It reads the settings where Nix does, and in its order: the
// system's nix.conf, the user's, NIX_CONFIG, the given lines, and the nixConfig of the flake that dir lies in, unless dir is "".
func HasPipes(ctx context.Context, dir string, settings ...string) bool {
	var on features
	for _, file := range settingsFiles() {
		on.readFile(file, 0)
	}
	on.read(os.Getenv("NIX_CONFIG"), ".", 0)
	on.read(strings.Join(settings, "\n"), ".", 0)
	return slices.Contains(on, pipeOperators) || dir != "" && flakeHasPipes(ctx, FindFlake(dir))
}

func flakeHasPipes(ctx context.Context, flakeDir string) bool {
	if flakeDir == "" {
		return false
	}
	// Asking whether a setting is trusted runs Nix, so the others are dropped first.
	header := flakefile.Read(filepath.Join(flakeDir, "flake.nix"))
	header.Settings = slices.DeleteFunc(header.Settings, func(s flakefile.Setting) bool {
		return strings.TrimPrefix(s.Name, "extra-") != "experimental-features" || !slices.Contains(strings.Fields(s.Value), pipeOperators)
	})
	return len(header.Options(ctx, func(string) {})) > 0
}

// settingsFiles lists each file before those that override it.
func settingsFiles() []string {
	users, given := os.LookupEnv("NIX_USER_CONF_FILES")
	files := filepath.SplitList(users)
	if !given {
		home := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
		files = []string{filepath.Join(cmp.Or(os.Getenv("NIX_CONFIG_HOME"), filepath.Join(home, "nix")), "nix.conf")}
		for _, dir := range filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")) {
			files = append(files, filepath.Join(dir, "nix", "nix.conf"))
		}
	}
	files = append(files, filepath.Join(cmp.Or(os.Getenv("NIX_CONF_DIR"), "/etc/nix"), "nix.conf"))
	slices.Reverse(files)
	return files
}

func (f *features) readFile(path string, depth int) {
	const deepestInclude = 8
	if text, err := readRegular(path); err == nil && depth <= deepestInclude {
		f.read(text, filepath.Dir(path), depth)
	}
}

func (f *features) read(settings, dir string, depth int) {
	for line := range strings.Lines(settings) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "include" || words[0] == "!include":
			if !filepath.IsAbs(words[1]) {
				words[1] = filepath.Join(dir, words[1])
			}
			f.readFile(words[1], depth+1)
		case words[0] == "experimental-features" && words[1] == "=":
			*f = words[2:]
		case words[0] == "extra-experimental-features" && words[1] == "=":
			*f = append(*f, words[2:]...)
		}
	}
}
