package lower

import (
	"regexp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/source/config"
)

// droppedInstances describes the instances of a Nix module that the state has and a call no longer
// declares. The names of their blocks hold their keys, so guards that use the key can be written.
// all is the call for any key, and is told of the instances that have been seen to.
func (l *lowerer) droppedInstances(call *config.Block, all *graph.Varying) (dropped []graph.Varying) {
	usesKey := func(t graph.Template) bool { return t.Block.Guards.Unwritable || t.Block.Guards.MayPreventDestroy }
	if call.Local.Kind != addr.Module || !slices.ContainsFunc(all.Templates.List, usesKey) {
		return nil
	}
	book, prefix := l.config.WholeBook(), call.Scope.Prefix+addr.Step{Name: call.Local.Name}.Prefix()
	for _, stored := range l.config.Stored() {
		rest, inCall := strings.CutPrefix(stored.Name, prefix)
		if !inCall || slices.ContainsFunc(all.Declared, func(seen string) bool { return slices.Contains(book.Prefixes(stored), seen) }) {
			continue
		}
		var readings []graph.Varying
		for _, key := range keysIn(rest) {
			templates := l.guardTemplates(call.TemplatesOfKey(key))
			if slices.ContainsFunc(templates.List, func(t graph.Template) bool { return t.Matches(stored) }) {
				readings = append(readings, graph.Varying{Patterns: []addr.Pattern{{Name: prefix + key + "--"}}, Display: all.Display, At: all.At, Templates: templates, Repeated: true})
			}
		}
		if len(readings) == 1 {
			dropped, all.Declared = append(dropped, readings[0]), append(all.Declared, readings[0].Patterns[0].Name)
		}
	}
	return dropped
}

var escapedByte = regexp.MustCompile(`_[0-9A-F]{2}`)

// keysIn lists the keys that a name may start with. One that may hold an escape has two readings, and is left out.
func keysIn(name string) (keys []string) {
	for i := range len(name) {
		if strings.HasPrefix(name[i:], "--") && !escapedByte.MatchString(name[:i]) {
			keys = append(keys, name[:i])
		}
	}
	return keys
}
