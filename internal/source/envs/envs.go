// Package envs finds a project's environments in its envs folder, and selects one.
package envs

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"firn/internal/diag"
	"firn/internal/source/nclfile"
)

// Default is the environment that always exists.
const Default = "default"

// Env is an environment: a state of its own, and the files that it adds to the configuration.
// A file that does not exist is "".
type Env struct {
	Name                                                   string
	NixFile, VarFile, LocalFile, OverrideFile, BackendFile string
	NickelFile, SecretsFile                                string
}

// Files lists the environment's files that exist.
func (e *Env) Files() []string {
	return slices.DeleteFunc([]string{e.NixFile, e.NickelFile, e.VarFile, e.SecretsFile, e.LocalFile, e.OverrideFile, e.BackendFile},
		func(path string) bool { return path == "" })
}

// slot is where a file with this extension belongs, or nil.
func (e *Env) slot(extension string) *string {
	return map[string]*string{
		".nix": &e.NixFile, ".ncl": &e.NickelFile, ".tfvars": &e.VarFile, ".tfvars.json": &e.VarFile,
		".tfsecrets": &e.SecretsFile, ".tfsecrets.json": &e.SecretsFile, ".tfsecrets.yaml": &e.SecretsFile, ".tfsecrets.yml": &e.SecretsFile,
		".tflocals": &e.LocalFile, ".tfoverride": &e.OverrideFile, ".tfbackend": &e.BackendFile,
	}[extension]
}

// A name becomes a folder and a workspace of the engine.
var validName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,89}$`)

// formatSuffix may follow the extension that says what a file is for.
var formatSuffix = regexp.MustCompile(`\.(json|ya?ml)$`)

// List gives every environment of the project in dir by name, the default one included.
func List(dir string) ([]*Env, error) {
	folder := filepath.Join(dir, "envs")
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	found := map[string]*Env{Default: {Name: Default}}
	// A project that exports Nickel by hand may keep any file of its own here.
	inNickel := sync.OnceValue(func() bool { return nclfile.IsProject(dir) })
	for _, entry := range entries {
		file, path := entry.Name(), filepath.Join(folder, entry.Name())
		name := formatSuffix.ReplaceAllString(file, "")
		name = strings.TrimSuffix(name, filepath.Ext(name))
		env := found[name]
		if env == nil {
			env = &Env{Name: name}
		}
		slot := env.slot(file[len(name):])
		if slot == nil || entry.IsDir() || strings.HasPrefix(file, ".") || slot == &env.NickelFile && !inNickel() {
			continue
		}
		if *slot != "" {
			return nil, diag.Errorf(diag.Range{File: path}, "the environment %q has two variables files", name).
				WithFix("Keep either %s or %s.", filepath.Base(*slot), file)
		}
		*slot, found[name] = path, env
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *Env) int { return strings.Compare(a.Name, b.Name) }), nil
}

// Select picks the environment that flag names, or else FIRN_ENV. A project whose envs folder names
// none may use any name.
func Select(dir, flag string, environ []string) (*Env, error) {
	all, err := List(dir)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(all))
	for i, env := range all {
		names[i] = env.Name
	}
	name := flag
	if name == "" {
		name = lookup(environ, "FIRN_ENV")
	}
	if name == "" {
		if len(all) > 1 {
			return nil, diag.Errorf(diag.Range{}, "this project has environments, and none is selected").
				WithFix("Pass -env=NAME or set FIRN_ENV. The environments are: %s.", strings.Join(names, ", "))
		}
		return all[0], refuseEngineWorkspace(dir, environ)
	}
	if !validName.MatchString(name) {
		return nil, diag.Errorf(diag.Range{}, "%q cannot be the name of an environment", name).
			WithFix(`Use up to 90 ASCII letters, digits, "_", "-" and ".", and start with neither of the last two.`)
	}
	if i := slices.Index(names, name); i >= 0 {
		return all[i], nil
	}
	if len(all) == 1 {
		return &Env{Name: name}, nil
	}
	problem := diag.Errorf(diag.Range{}, "there is no environment %q", name).
		WithDetail("The environments are: %s.", strings.Join(names, ", "))
	if problem.Fix = diag.DidYouMean(name, names); problem.Fix == "" {
		problem.WithFix("To add it, create envs/%s.tfvars, which may be empty.", name)
	}
	return nil, problem
}

// refuseEngineWorkspace stops someone who selected a workspace the engine's way, and would otherwise
// get the default state without having asked for it.
func refuseEngineWorkspace(dir string, environ []string) error {
	selected, by := lookup(environ, "TF_WORKSPACE"), "TF_WORKSPACE"
	if selected == "" {
		text, _ := os.ReadFile(filepath.Join(dir, ".terraform", "environment"))
		selected, by = strings.TrimSpace(string(text)), ".terraform/environment"
	}
	if selected == "" || selected == Default {
		return nil
	}
	return diag.Errorf(diag.Range{}, "%s selects the workspace %q, but firn selects a state by environment", by, selected).
		WithFix("Pass -env=%s for that workspace, or -env=default.", selected)
}

func lookup(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
