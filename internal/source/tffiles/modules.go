package tffiles

import (
	"path/filepath"
	"slices"
	"strings"
)

// Source is the source of a module call, or "" if it is no fixed string.
func (b *Block) Source() string {
	if s, ok := b.Setting("source"); ok && b.Kind == "module" && s.Expr != nil {
		return constantString(s.Expr)
	}
	return ""
}

// IsLocal reports whether a module's source names a folder that the engine reads in place.
func IsLocal(source string) bool {
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// maxModuleDepth stops at a module that calls itself, which is for the engine to report.
const maxModuleDepth = 16

// LoadModule reads the local module in dir and the local modules that it calls. The keys are the names
// of the calls that lead to each, joined by dots, and "" for the module itself.
func LoadModule(dir string, withTofuFiles bool) map[string]*Files {
	found := map[string]*Files{}
	var load func(key, dir string, callers []string)
	load = func(key, dir string, callers []string) {
		files, err := Load(dir, withTofuFiles, nil, nil)
		if err != nil || len(callers) > maxModuleDepth || slices.Contains(callers, dir) {
			return // init reports it
		}
		found[key] = files
		for _, b := range files.Blocks {
			if IsLocal(b.Source()) {
				load(strings.TrimPrefix(key+"."+b.Name, "."), filepath.Join(dir, b.Source()), append(slices.Clip(callers), dir))
			}
		}
	}
	load("", filepath.Clean(dir), nil)
	return found
}

// ShapingVariables lists the variables that a for_each or count reads, itself or through locals.
func (f *Files) ShapingVariables() (names []string) {
	var queue []string
	locals, seen := map[string][]string{}, map[string]bool{}
	for _, b := range f.Blocks {
		if repeat, ok := b.Setting(b.Repeat); ok {
			queue = append(queue, repeat.Reads...)
		} else if b.Kind == "local" {
			locals[b.Address] = b.Reads
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if read := queue[0]; !seen[read] {
			seen[read], queue = true, append(queue, locals[read]...)
			if name, isVariable := strings.CutPrefix(read, "var."); isVariable {
				names = append(names, name)
			}
		}
	}
	return names
}

// Configures reports whether the files configure a provider, NAME or NAME.ALIAS. An empty block only stands for the caller's.
func (f *Files) Configures(provider string) bool {
	b := f.byAddress["provider."+provider]
	return b != nil && slices.ContainsFunc(b.Settings, func(s Setting) bool { return s.Name != "alias" && s.Name != "version" })
}
