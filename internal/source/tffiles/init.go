package tffiles

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// InitKey changes whenever these files need a new init: with their providers, their module calls and
// their backend.
func (f *Files) InitKey() string {
	needs := map[string]bool{}
	for _, b := range f.Blocks {
		provider, _, _ := strings.Cut(b.Provider, ".")
		if b.Kind == "provider" {
			provider = b.Name
		}
		if provider != "" && provider != "terraform" {
			needs[provider] = true
		}
		if b.Kind == "module" || b.Kind == "provider" {
			for _, name := range []string{"source", "version"} {
				if s, ok := b.Setting(name); ok {
					needs[b.Address+" "+name+" "+s.Text] = true
				}
			}
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", slices.Sorted(maps.Keys(needs)), f.terraformBlocks)))
}

// Backend is a backend or cloud block.
type Backend struct {
	Type     string
	Settings map[string]cty.Value // unknown where it is not a constant
	// FileName and Text make a configuration that holds this block and nothing else.
	FileName, Text string
	Generated      bool // it is in a file that firn wrote
}

func backendType(block *hcl.Block) string {
	if block.Type == "cloud" {
		return "cloud"
	}
	return block.Labels[0]
}

// EffectiveBackend is the backend that the engine finds in dir, generated files included, or nil.
func EffectiveBackend(dir string, withTofuFiles bool) (*Backend, error) {
	primary, overriding, err := configurationFiles(dir, withTofuFiles)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Backward(append(primary, overriding...)) {
		src, err := parseFile(path, true)
		if err != nil {
			return nil, err
		}
		if backend := backendIn(src); backend != nil {
			backend.Generated = IsGenerated(path)
			return backend, nil
		}
	}
	return nil, nil
}

// SetsBackend reports whether a .tfoverride file holds a backend.
func SetsBackend(overrideFile string) (bool, error) {
	src, err := parseFile(overrideFile, false)
	return err == nil && backendIn(src) != nil, err
}

func backendIn(src *file) *Backend {
	for _, settings := range blocksIn(src.body, "terraform") {
		for _, block := range blocksIn(settings.Body, "backend type", "cloud") {
			return newBackend(src, block)
		}
	}
	return nil
}

func newBackend(src *file, block *hcl.Block) *Backend {
	b := &Backend{Type: backendType(block), Settings: map[string]cty.Value{}}
	var members []string
	for _, s := range settingsOf(src, block.Body) {
		b.Settings[s.Name] = cty.DynamicVal
		if s.Expr == nil {
			members = append(members, s.Name+" "+s.Text)
			continue
		}
		if v, problems := s.Expr.Value(nil); !problems.HasErrors() {
			b.Settings[s.Name] = v
		}
		if src.isJSON {
			members = append(members, fmt.Sprintf("%q: %s", s.Name, s.Text))
		} else {
			members = append(members, s.Name+" = "+s.Text)
		}
	}
	if !src.isJSON {
		b.FileName, b.Text = "backend.tf", "terraform {\n"+src.Slice(block.DefRange)+" {\n"+strings.Join(members, "\n")+"\n}\n}\n"
		return b
	}
	b.FileName, b.Text = "backend.tf.json", "{"+strings.Join(members, ",")+"}"
	for _, key := range slices.Backward(append([]string{"terraform", block.Type}, block.Labels...)) {
		b.Text = fmt.Sprintf("{%q: %s}", key, b.Text)
	}
	return b
}
