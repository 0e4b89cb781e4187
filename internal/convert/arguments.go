package convert

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/nix/layout"
)

// attribute translates one argument. It gives nil for one that Nix says in another way.
func (p *pass) attribute(a *hclsyntax.Attribute, at place) layout.Node {
	isTop := at.role == at.block.Type
	is := func(role string, names ...string) bool { return at.role == role && slices.Contains(names, a.Name) }
	inEngine := p.repeatsInEngine[at.block]
	switch {
	case isTop && (a.Name == "count" || a.Name == "for_each"):
		if inEngine == "" {
			return nil
		}
		return p.counted(func() layout.Node { return p.inEngine(a.Expr, inEngine).write(same) })
	case is("variable", "type"):
		return p.typeText(a.Expr)
	case is("import", "to"):
		return p.importTarget(a.Expr, at.scope)
	case isTop && a.Name == "provider" && at.role != "module" && at.role != "provider", is("moved", "from", "to"), is("removed", "from"),
		is("provisioner", "when", "on_failure"), is("output", "type"), is("terraform", "language"):
		return p.address(a.Expr, at)
	case is("module", "providers"):
		return p.providers(a.Expr, at)
	case isTop && a.Name == "depends_on", is("lifecycle", "replace_triggered_by"):
		return p.addresses(a.Expr, at, p.dependency)
	case is("lifecycle", "ignore_changes"), is("terraform", "experiments"):
		return p.addresses(a.Expr, at, p.address)
	case is("action_trigger", "actions", "events"):
		return p.addresses(a.Expr, at, p.address)
	case at.role == "required_providers" && len(a.Expr.Variables()) > 0:
		return p.giveUp("configuration_aliases is for a module that is called, and not for a project")
	}
	mustBeKnown, before := at.block.Type == "terraform" || at.role == "variable", len(p.left)
	n := p.argument(a.Expr, at, func(v value) layout.Node {
		switch {
		case mustBeKnown && v.hasLate() && !v.hasSecret():
			return p.giveUp("Nix cannot hold the value of %s as it is", a.Name)
		case a.Name == "condition" && at.role != ordinary && !isTop, is("lifecycle", "enabled"), isTop && a.Name == "sensitive" && at.described == nil:
			return v.as(boolKind)
		case a.Name == "error_message" && at.role != ordinary && !isTop, isTop && a.Name == "description" && at.described == nil && v.notNull:
			return v.text()
		case at.need(a.Name, v) == typed && at.scope.inCallback && !v.uncarried().keepsType():
			return p.giveUp(typeIsLost)
		}
		return v.write(at.need(a.Name, v))
	})
	if mustBeKnown && len(p.left) > before {
		return p.giveUp("Nix cannot hold the value of %s as it is", a.Name)
	}
	return n
}

// need is what an argument needs of its value.
func (at place) need(name string, v value) need {
	switch at.role {
	case "variable":
		return same
	case "output":
		if name != "value" || v.isPrimitive() { // a null output is no output, whatever its type
			return same
		}
		return typed
	case "module", "provider":
		if name == "source" || name == "version" || name == "alias" {
			return same
		}
	case "resource", "data", "ephemeral", ordinary:
	default:
		return converted
	}
	if at.isArgument(name) && !at.described.Attributes[name].Type.HasDynamicTypes() {
		return converted
	}
	return typed
}

// argument writes an argument's expression, which is left to the engine if it reads what only that has.
func (p *pass) argument(e hclsyntax.Expression, at place, write func(value) layout.Node) layout.Node {
	return p.counted(func() layout.Node {
		switch {
		case reads(e, at.scope.inEngine...):
			return p.inEngine(e, p.repeatsInEngine[at.block]).write(same)
		case at.destroying && reads(e, "self", "each", "count") && (isRepeated(at.block.Body) || !isPlainText(e)):
			return p.inEngine(e, "the engine does not call firn while it destroys").write(same)
		}
		return write(p.value(e, at.scope))
	})
}

// counted writes one argument, and counts it.
func (p *pass) counted(write func() layout.Node) layout.Node {
	before := len(p.left)
	n := write()
	if p.result.Arguments++; len(p.left) > before {
		p.result.Left++
	}
	return n
}

// isPlainText reports whether an expression only joins attributes and literal text.
func isPlainText(e hclsyntax.Expression) bool {
	switch e := e.(type) {
	case *hclsyntax.TemplateExpr:
		return !slices.ContainsFunc(e.Parts, func(part hclsyntax.Expression) bool { return !isPlainText(part) })
	case *hclsyntax.ScopeTraversalExpr:
		return !slices.ContainsFunc(e.Traversal, func(step hcl.Traverser) bool { _, ok := step.(hcl.TraverseIndex); return ok })
	case *hclsyntax.LiteralValueExpr:
		return true
	}
	return false
}

// keyword is the text of a name or an address, which older code has in quotes.
func (p *pass) keyword(e hcl.Expression) string {
	if _, quoted := e.(*hclsyntax.TemplateExpr); quoted {
		if text, problems := e.Value(nil); !problems.HasErrors() && text.Type() == cty.String {
			return text.AsString()
		}
	}
	return p.source(e.Range())
}

func (p *pass) address(e hclsyntax.Expression, at place) layout.Node {
	p.exposeLocals(e)
	if _, problems := hcl.AbsTraversalForExpr(e); problems.HasErrors() && reads(e, "each", "count") && at.role != "lifecycle" && p.repeatsInEngine[at.block] == "" {
		return p.giveUp("its provider depends on the instance")
	} else if strings.Contains(p.keyword(e), "each.value") && p.repeatsInEngine[at.block] == "" {
		return p.giveUp("an address depends on each.value")
	}
	return layout.Quoted(p.keyword(e))
}

// dependency is an object itself if it is one and no more, and otherwise its address, which also stands for no instances at all.
func (p *pass) dependency(e hclsyntax.Expression, at place) layout.Node {
	if traversal, problems := hcl.AbsTraversalForExpr(e); !problems.HasErrors() {
		address, steps := addr.BlockAt(traversal)
		if b := p.byAddress[address]; b != nil && steps == len(traversal) && address.Kind != addr.Variable && p.objects(address).notNull && !isRepeated(b.Body) {
			return p.objects(address).write(same)
		}
	}
	return p.address(e, at)
}

func (p *pass) addresses(e hclsyntax.Expression, at place, write func(hclsyntax.Expression, place) layout.Node) layout.Node {
	tuple, ok := e.(*hclsyntax.TupleConsExpr)
	if !ok {
		return write(e, at)
	}
	list := &layout.List{}
	for _, item := range tuple.Exprs {
		list.Members = append(list.Members, placed(&layout.Member{Value: write(item, at)}, item.Range()))
	}
	return list
}

func (p *pass) providers(e hclsyntax.Expression, at place) layout.Node {
	object, ok := e.(*hclsyntax.ObjectConsExpr)
	if !ok {
		return p.giveUp("its providers are not written as a map")
	}
	set := &layout.Set{}
	for _, item := range object.Items {
		name := p.keyword(item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr).Wrapped)
		set.Members = append(set.Members, placed(bind(name, p.address(item.ValueExpr, at)), hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())))
	}
	return set
}

// typeText is a variable's type as a string, with its lines and its comments.
func (p *pass) typeText(e hclsyntax.Expression) layout.Node {
	p.quoted = append(p.quoted, e.Range())
	text := p.keyword(e)
	if !strings.Contains(text, "\n") {
		return layout.Quoted(text)
	} else if strings.Contains(text, "<<") { // the margin of a heredoc is part of a default
		return layout.Quoted(text)
	}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	last := lines[len(lines)-1]
	margin := last[:len(last)-len(strings.TrimLeft(last, " \t"))]
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, margin)
	}
	return &layout.String{Parts: []layout.Node{layout.Text(strings.Join(lines, "\n") + "\n")}, Indented: true}
}
