package nickel

import (
	"regexp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

var (
	loneName         = regexp.MustCompile(`\$\{[\w-]+\}`)
	escapedReference = regexp.MustCompile(`\$\$\{((?:[\w-]+\.){2,}[\w-]+)\}`)
)

// checkNames refuses a shell's ${NAME}. The engine would too, but only in a plan, and with no word of Tf.literal.
func (m *module) checkNames(p part, source string) error {
	// The iterator of a dynamic block is a name by itself.
	if !loneName.MatchString(source) || slices.Contains(p.path, "dynamic") {
		return nil
	}
	template, _ := hclfile.ParseTemplate([]byte(source), "")
	for _, t := range template.Variables() {
		if written := "${" + t.RootName() + "}"; len(t) == 1 && t.RootName() != "self" && strings.Contains(source, written) {
			return m.scope.Config().Errorf(p.pos, "this string is a template of the engine, in which %s names nothing", written).
				WithFix("If it is plain text, write $%s, or pass that text through Tf.literal.", written)
		}
	}
	return nil
}

// warnOfEscapes finds references that became text, because Tf.literal or a $ in front escaped them.
func (m *module) warnOfEscapes(p part, source string) {
	if p.inCallback || p.hasTemplateText { // the text may come from a late value, and be a secret
		return
	}
	for _, match := range escapedReference.FindAllStringSubmatch(source, -1) {
		block := addr.BlockOf(match[1])
		if _, inUse := m.outline.members()[string(block.Kind)].members()[block.Type]; inUse {
			m.scope.Config().Report(diag.Warnf(m.Ev.Range(p.pos), "the reference to %s in this string is escaped, and stays text", match[1]).
				WithDetail("Tf.literal does that to all that it is given, and so does a $ right before a reference.").
				WithFix(`For the value, keep the reference out of Tf.literal, and write such a $ as ${\"$\"}. For the text, write ${\"$\"}{%s}.`, match[1]))
		}
	}
}

// warnOfStrayKeys finds blocks that stand beside `config`, most often in an environment's file.
// beside has the names of the fields there. One that is not written as a record is taken for the user's own.
func (m *module) warnOfStrayKeys(beside part) {
	names, _ := beside.data.([]any)
	for _, path := range m.Files {
		for _, f := range m.sources.File(path).Fields {
			if _, isKey := tffiles.Labels[f.Name]; isKey && len(f.Fields) > 0 && slices.Contains(names, any(f.Name)) {
				m.scope.Config().Report(diag.Warnf(m.Ev.Range(m.position(f.File, f.Offset)), "this %q stands outside `config`, so it declares nothing", f.Name).
					WithFix("Write config.%s, or give a field of your own another name.", f.Name))
			}
		}
	}
}
