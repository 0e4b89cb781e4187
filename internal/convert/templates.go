package convert

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/nix/layout"
)

// referenceLike is literal text of which firn would warn, if it names a block.
var referenceLike = regexp.MustCompile(`\$\{\s*([A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)+)`)

func (p *pass) template(e *hclsyntax.TemplateExpr, s *scope) value {
	v := value{typ: someString, total: true, failure: failsTyped}
	parts, constant := make([]value, len(e.Parts)), new(strings.Builder)
	looksLikeReference := false
	for i, part := range e.Parts {
		parts[i] = p.templatePart(part, s)
		v.typ, v.marked = v.from(parts[i]), v.marked || parts[i].marked
		v.total = v.total && parts[i].total && parts[i].isPrimitive() && parts[i].notNull
		text, ok := parts[i].constantText()
		if !ok && constant != nil {
			v.prefix, constant = constant.String(), nil
		} else if constant != nil {
			constant.WriteString(text)
		}
		looksLikeReference = looksLikeReference || p.namesBlock(text)
	}
	if constant != nil {
		v.constant = cty.StringVal(constant.String())
		looksLikeReference = p.namesBlock(constant.String())
	}
	v.nix = func(need) layout.Node {
		text := &layout.String{Indented: p.startsWith(e, "<<")}
		for _, part := range parts {
			text.Parts = append(text.Parts, part.text())
		}
		if looksLikeReference {
			return helper("literal", text)
		}
		return text
	}
	return v
}

func (p *pass) namesBlock(text string) bool {
	for _, match := range referenceLike.FindAllStringSubmatch(text, -1) {
		if b := addr.BlockOf(match[1]); p.byAddress[b] != nil || b.Kind == addr.Local && p.locals[b.Name] != nil {
			return true
		}
	}
	return false
}

func (p *pass) startsWith(e hclsyntax.Expression, prefix string) bool {
	return strings.HasPrefix(p.source(e.Range()), prefix)
}

// templatePart analyses literal text, an interpolation or a directive. Only an interpolation is an expression as it is written.
func (p *pass) templatePart(e hclsyntax.Expression, s *scope) value {
	text := func(t typ, write func() layout.Node) value {
		return value{typ: t, nix: func(need) layout.Node { return write() }}
	}
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		return p.literal(e.Val)
	case *hclsyntax.TemplateJoinExpr:
		directive := e.Tuple.(*hclsyntax.ForExpr)
		l, inner := p.forLoop(directive, s)
		body := p.analyse(directive.ValExpr, inner)
		return text(someString.after(l.over.typ).from(body), func() layout.Node {
			lines := l.list(body.text(), nil)
			if mapped, ok := lines.(*layout.Apply); ok && mapped.Function == layout.Name("map") {
				return lib("concatMapStrings", mapped.Args...)
			}
			return lib("concatStrings", lines)
		})
	case *hclsyntax.ConditionalExpr:
		if p.startsWith(e, "%{") {
			cond, yes, no := p.value(e.Condition, s), p.analyse(e.TrueResult, s), p.analyse(e.FalseResult, s)
			return text(someString.from(cond, yes, no), func() layout.Node { return choose(cond.as(boolKind), yes.text(), no.text()) })
		}
	}
	return p.value(e, s)
}
