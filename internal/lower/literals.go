package lower

import (
	"regexp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
)

// literalText is a literal string that holds "${".
type literalText struct {
	text string
	pos  syntax.Pos
}

func (d *draft) noteText(text string, pos syntax.Pos) {
	if strings.Contains(text, "${") {
		d.texts = append(d.texts, literalText{text, pos})
	}
}

var referenceLike = regexp.MustCompile(`\$\{\s*([A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)+)`)

// warnOfLiterals warns of literal text that was probably meant as a reference.
func (l *lowerer) warnOfLiterals() (warnings diag.List) {
	for _, d := range l.drafts {
		for _, t := range d.texts {
			for _, match := range referenceLike.FindAllStringSubmatch(t.text, -1) {
				b, inNix := addr.BlockOf(match[1]), match[1]
				if !l.canBeRead(b) || l.config.IsLiteral(match[0]) {
					continue
				}
				if b.Kind == addr.Resource {
					inNix = "resource." + inNix
				}
				warnings = append(warnings, diag.Warnf(l.place(t.pos), "this text looks like a reference to %s, but reaches the provider as it is", b).
					WithFix("For the value, write ${%s} without the escape. To keep the text, wrap it in tf.literal.", inNix))
			}
		}
	}
	return warnings
}

func (l *lowerer) canBeRead(b addr.Block) bool {
	if b.Kind == addr.Variable {
		return slices.ContainsFunc(l.config.Variables, func(v *config.Variable) bool { return v.Name == b.Name })
	}
	return l.byAddress[b] != nil && b.Kind != addr.Output
}
