package lower

import (
	"regexp"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
)

// text is a literal string that holds "${".
type text struct {
	text string
	pos  syntax.Pos
}

var templateLike = regexp.MustCompile(`\$\{\s*([A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)+)`)

// warnOfTemplates warns of literal text that was probably meant as a reference.
func (p *Program) warnOfTemplates() {
	c := p.Config
	for _, t := range p.texts {
		for _, match := range templateLike.FindAllStringSubmatch(t.text, -1) {
			b := addr.BlockOf(match[1])
			isVariable := b.Kind == addr.Variable && slices.ContainsFunc(c.Variables, func(v *config.Variable) bool { return v.Name == b.Name })
			if p.units[b] == nil && !isVariable || b.Kind == addr.Output || c.IsLiteral(match[0]) {
				continue
			}
			inNix := match[1]
			if b.Kind == addr.Resource {
				inNix = "resource." + inNix
			}
			warning := p.errorf(t.pos, "this text looks like a reference to %s, but reaches the provider as it is", b).
				WithFix("For the value, write ${%s} without the escape. To keep the text, wrap it in tf.literal.", inNix)
			warning.Severity = diag.Warning
			p.Diagnostics = append(p.Diagnostics, warning)
		}
	}
}
