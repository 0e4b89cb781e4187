package pool

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"firn/internal/engine/lockfile"
)

// largeProgram is the size from which a provider's start costs more than the relay.
const largeProgram = 100 << 20

// candidates are the providers of at least that size of which it is certain that the engine would run this very program.
func (p *Pool) candidates(project Project, minimumSize int64) []*provider {
	pins, _ := lockfile.Read(filepath.Join(project.Dir, ".terraform.lock.hcl")) // the engine reports a damaged one
	dataDir := cmp.Or(project.DataDir, ".terraform")
	if !filepath.IsAbs(dataDir) {
		dataDir = filepath.Join(project.Dir, dataDir)
	}
	overridden := sync.OnceValue(func() bool { return hasOverrides(project) })
	var found []*provider
	for _, lock := range pins {
		dir := filepath.Join(dataDir, "providers", lock.Address, lock.Version, runtime.GOOS+"_"+runtime.GOARCH)
		program := programIn(dir, filepath.Base(lock.Address), minimumSize)
		if program == "" || overridden() {
			continue
		}
		// An attached provider escapes the engine's check against the lock file, so it is made here.
		facts, err := factsOf(dir)
		if err != nil || !slices.Contains(lock.Hashes, facts.Checksum) {
			continue
		}
		if p.known == nil {
			p.known = map[string]*provider{}
		}
		if known := p.known[program]; known == nil || known.Checksum != facts.Checksum {
			p.known[program] = &provider{address: lock.Address, program: program, facts: facts}
		}
		found = append(found, p.known[program])
	}
	return found
}

func programIn(dir, name string, minimumSize int64) string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if matched, _ := filepath.Match("terraform-provider-"+name+"*", entry.Name()); matched {
			path := filepath.Join(dir, entry.Name())
			if info, err := os.Stat(path); err == nil && info.Size() >= minimumSize {
				return path
			}
			return ""
		}
	}
	return ""
}

// hasOverrides reports whether the engine's own settings may put another program in a provider's place.
func hasOverrides(project Project) bool {
	home := project.getenv("HOME")
	config := filepath.Join(cmp.Or(project.getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opentofu")
	files := []string{
		project.getenv("TF_CLI_CONFIG_FILE"), project.getenv("TERRAFORM_CONFIG"),
		filepath.Join(home, ".tofurc"), filepath.Join(home, ".terraformrc"), filepath.Join(config, "tofurc"),
	}
	for _, dir := range []string{config, filepath.Join(home, ".terraform.d")} {
		more, _ := filepath.Glob(filepath.Join(dir, "*.tfrc*"))
		files = append(files, more...)
	}
	return slices.ContainsFunc(files, func(path string) bool {
		content, _ := os.ReadFile(path)
		return bytes.Contains(content, []byte("dev_overrides"))
	})
}
