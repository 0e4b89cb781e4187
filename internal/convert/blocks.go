package convert

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/nix/layout"
)

var (
	namedKinds = []string{"resource", "data", "ephemeral", "module", "variable", "output", "check", "locals", "terraform"}
	// A file has one list for all its blocks of these kinds, or of one provider.
	listedKinds = []string{"provider", "import", "moved", "removed"}
)

// obstacle says why a block cannot be declared in Nix, as far as that shows without translating it.
func (p *project) obstacle(b *block) string {
	has := func(nested string) bool {
		return slices.ContainsFunc(b.Body.Blocks, func(inner *hclsyntax.Block) bool { return inner.Type == nested })
	}
	overridden, fixed := p.Overridden[b.address], b.Type != "locals" && p.Fixed[b.address]
	for name := range b.Body.Attributes {
		fixed = fixed || b.Type == "locals" && p.Fixed[addr.Block{Kind: addr.Local, Name: name}]
	}
	names := slices.Concat(b.Labels, slices.Sorted(maps.Keys(b.Body.Attributes)))
	switch special := slices.IndexFunc(names, meansMore); {
	case special >= 0:
		return "the name " + names[special] + " has a meaning of its own in Nix"
	case fixed:
		return "an override file changes it"
	case !slices.Contains(namedKinds, b.Type) && !slices.Contains(listedKinds, b.Type):
		return "firn convert does not translate " + b.Type + " blocks"
	case b.Type == "terraform" && has("encryption"):
		return "the names in an encryption block are the engine's own"
	case overridden != nil && b.Type != "locals" && (isRepeated(b.Body) || slices.Contains(overridden, "count") || slices.Contains(overridden, "for_each")):
		return "it has instances, and an environment overrides it"
	}
	return ""
}

func isRepeated(body *hclsyntax.Body) bool {
	return body.Attributes["count"] != nil || body.Attributes["for_each"] != nil
}

func (p *pass) file(file *File) *layout.Set {
	var all groups
	for _, b := range p.blocks[file] {
		if p.kept[b] != "" {
			p.keep(b)
			continue
		}
		n, reason := p.attempt(func() layout.Node { return p.block(b) })
		switch path := append([]string{b.Type}, b.Labels...); {
		case reason != "" && p.repeatsInEngine[b] == "":
			p.repeatsInEngine[b], p.changed = reason, true
		case reason != "":
			p.kept[b], p.changed = reason, true
		case slices.Contains(listedKinds, b.Type):
			g := all.named(path, b.Range())
			g.add(n, b.Range())
			g.isList = b.Type != "provider"
		default:
			all = append(all, &group{member: placed(&layout.Member{Path: layout.Path(path...), Value: n}, b.Range())})
		}
	}
	return all.set()
}

func (p *pass) schemaOf(b *block) *schema.Block {
	provider := addr.ImpliedProvider(b.address.Type)
	if a := b.Body.Attributes["provider"]; a != nil {
		provider = strings.FieldsFunc(p.keyword(a.Expr)+".", func(r rune) bool { return r == '.' || r == '[' })[0]
	}
	return p.Schema(b.address, provider)
}

// block translates what stands between a block's braces, with its instances.
func (p *pass) block(b *block) layout.Node {
	at := place{block: b, role: b.Type, described: p.schemaOf(b), scope: &scope{unstored: b.Type == "provider" || b.Type == "ephemeral"}}
	count, forEach := b.Body.Attributes["count"], b.Body.Attributes["for_each"]
	switch {
	case b.Type == "locals":
		set := &layout.Set{}
		for _, a := range inOrder(b.Body.Attributes) {
			n := p.counted(func() layout.Node { return p.definition(a.Name).write(p.needs[a.Name]) })
			set.Members = append(set.Members, placed(bind(a.Name, n), a.Range()))
		}
		return set
	case p.repeatsInEngine[b] != "":
		if b.Type == "import" || b.Type == "variable" || b.Type == "terraform" {
			return p.giveUp("%s", p.repeatsInEngine[b])
		}
		at.scope.inEngine = []string{"each", "count"}
	case b.Type == "provider" && forEach != nil:
		return p.giveUp("the engine makes the instances of a provider")
	case b.Type == "import" && forEach != nil:
		return p.repeatedImport(at, forEach.Expr)
	case count != nil:
		return p.count(at, count.Expr)
	case forEach != nil:
		return p.forEach(at, forEach.Expr)
	case b.address.Kind.HasType():
		at.self = new(p.objects(b.address))
	}
	return p.body(b.Body, at)
}

// own is one instance of a block, as its provisioners and postconditions read it.
func (p *pass) own(b *block, key value) *value {
	self := p.index(p.objects(b.address), key, &scope{})
	self.total = true
	return &self
}

func (p *pass) count(at place, e hclsyntax.Expression) layout.Node {
	name, s := at.scope.fresh("i")
	index := value{typ: someWhole, total: true, nix: always(layout.Name(name))}
	n := p.argument(e, at, func(v value) layout.Node {
		if v.hasSecret() { // the engine lets a secret decide this
			return helper("nonsensitive", v.as(numberKind))
		}
		return v.as(numberKind)
	})
	at.scope, at.self = s.with("count", p.unsupported("count is read as a whole")).with("count.index", index), p.own(at.block, index)
	return helper("count", n, lambda(p.body(at.block.Body, at), name))
}

func (p *pass) forEach(at place, e hclsyntax.Expression) layout.Node {
	over := p.value(e, at.scope)
	if call, ok := e.(*hclsyntax.FunctionCallExpr); ok && call.Name == "toset" && len(call.Args) == 1 && !call.ExpandFinal && p.verbatim[e] == "" {
		if list := p.value(call.Args[0], at.scope); list.isNixList() && list.element().kind == stringKind {
			over.nix = list.write // tf.forEach takes a list of strings for a set
		}
	}
	if over.late && over.hasSecret() {
		return p.giveUp(secretSpreads)
	}
	params := []string{"key", "value"}
	switch over.kind {
	case setKind:
		over.rest = new(someString)
		params = []string{"_", "name"}
	case anyKind: // the keys of instances are strings in any case
		over.kind, over.vague, over.rest = mapKind, true, &typ{}
	}
	l, s := p.loop(over, params[0], params[1], at.scope)
	if s.inCallback = false; over.kind == setKind {
		params = []string{l.name, "_"}
	}
	at.scope, at.self = s.withPair("each", l.key, l.element), p.own(at.block, l.key)
	body := p.body(at.block.Body, at)
	return helper("forEach", p.counted(func() layout.Node { return l.members(nil) }), lambda(body, params...))
}

func (p *pass) repeatedImport(at place, e hclsyntax.Expression) layout.Node {
	l, s := p.loop(p.value(e, at.scope), "key", "value", at.scope)
	at.scope = s.withPair("each", l.key, l.element)
	body := p.body(at.block.Body, at)
	return p.counted(func() layout.Node { return l.list(body, nil) })
}

// importTarget is the `to` of an import: an address, or the object itself if its key is computed.
func (p *pass) importTarget(e hclsyntax.Expression, s *scope) layout.Node {
	if _, problems := hcl.AbsTraversalForExpr(e); !problems.HasErrors() {
		return layout.Quoted(p.keyword(e))
	}
	if index, ok := e.(*hclsyntax.IndexExpr); ok {
		target, _ := hcl.AbsTraversalForExpr(index.Collection)
		if len(target) == 2 && !p.value(index.Collection, s).late {
			return p.value(e, s).write(same)
		}
	}
	return p.giveUp("Nix cannot name the objects that it imports")
}
