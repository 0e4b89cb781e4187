package convert

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/engine/functions"
	"firn/internal/nix/layout"
	"firn/internal/source/bridge"
)

// reference analyses the start of a traversal, and gives the steps that follow it.
func (p *pass) reference(t hcl.Traversal, s *scope) (value, hcl.Traversal) {
	root, first := t.RootName(), t.RootName()
	if len(t) > 1 {
		if attribute, ok := t[1].(hcl.TraverseAttr); ok {
			first += "." + attribute.Name
		}
	}
	if v, ok := s.iterators[first]; ok && first != root {
		return v, t[2:]
	} else if v, ok := s.iterators[root]; ok {
		return v, t[1:]
	}
	switch {
	case root == "self" && s.self != nil:
		return *s.self, t[1:]
	case first == "path.module" || first == "path.root":
		return p.literal(cty.StringVal(".")), t[2:]
	case (first == "terraform.workspace" || first == "tofu.workspace") && p.EnvIsWorkspace:
		return value{typ: someString, nix: always(member("env", "name")), total: true}, t[2:]
	}
	address, steps := addr.BlockAt(t)
	switch {
	case steps == 0 || slices.Contains(s.inEngine, root):
		return p.unsupported("only the engine has %s", first), nil
	case address.Kind == addr.Variable:
		return p.variable(address.Name), t[steps:]
	case address.Kind == addr.Local:
		return p.local(address.Name), t[steps:]
	}
	return p.objects(address), t[steps:]
}

func (p *pass) variable(name string) value {
	d := p.Variables[name]
	if d == nil {
		return p.unsupported("var.%s is not declared", name)
	} else if slices.ContainsFunc(p.Overridden[addr.Block{Kind: addr.Variable, Name: name}], func(argument string) bool {
		return argument != "default" && argument != "description"
	}) {
		return p.unsupported("another file overrides the declaration of var.%s", name)
	} else if !survivesNix(d.Default) || !survivesNix(p.Values[name]) {
		return p.unsupported("Nix cannot hold the value of var.%s as it is", name)
	}
	v := value{typ: declared(d.Constraint(), d.Defaults), total: true, isPath: true, marked: d.Sensitive, unset: d.HasDefault() && d.Default.IsNull()}
	v.notNull, v.literal = !d.Nullable, v.kind == anyKind
	v.late, v.carried, v.secret = d.IsSecret(), d.IsSecret(), d.IsSecret()
	v.nix = func(n need) layout.Node {
		if n == typed {
			return withType(member("var", name), typeexpr.TypeString(d.Constraint().WithoutOptionalAttributesDeep()))
		}
		return member("var", name)
	}
	return v
}

// survivesNix reports whether a value comes back from Nix as it went. It may be cty.NilVal.
func survivesNix(v cty.Value) bool {
	if v == cty.NilVal || !v.IsWhollyKnown() {
		return true
	}
	for _, part := range cty.DeepValues(v) {
		if ty := part.Type(); !part.IsNull() && (ty.IsObjectType() || ty.IsMapType()) {
			for name := range part.AsValueMap() {
				if meansMore(name) {
					return false
				}
			}
		}
	}
	return bridge.FitsNix(v)
}

// definition analyses the expression of a local, once in each pass.
func (p *pass) definition(name string) value {
	if v, ok := p.definitions[name]; ok {
		return v
	}
	p.definitions[name] = value{nix: always(layout.Word("null"))} // the check reports a cycle
	p.definitions[name] = p.value(p.locals[name].Expr, &scope{})
	return p.definitions[name]
}

func (p *pass) local(name string) value {
	reference := member("local", name)
	if p.locals[name] == nil || p.Overridden[addr.Block{Kind: addr.Local, Name: name}] != nil {
		p.demand(name, typed)
		return value{typ: fromEngine, nix: always(reference), total: true}
	} else if callsUnsteady(p.locals[name].Expr) {
		return p.unsupported("each reader in Nix would give local.%s another value", name)
	}
	defined := p.definition(name)
	return value{typ: defined.typ, total: true, isPath: true, marked: defined.marked, unset: defined.unset, nix: func(n need) layout.Node {
		p.demand(name, n)
		return reference
	}}
}

// demand notes what a reader needs of a local.
func (p *pass) demand(name string, n need) {
	if p.locals[name] != nil && n > p.needs[name] {
		p.needs[name], p.changed = n, true
		p.definition(name).write(n) // so that one pass reaches the locals that it reads
	}
}

// exposeLocals notes that code in the engine's language reads locals, and so sees their types.
func (p *pass) exposeLocals(code hclsyntax.Node) {
	_ = hclsyntax.VisitAll(code, func(n hclsyntax.Node) hcl.Diagnostics {
		if e, ok := n.(*hclsyntax.ScopeTraversalExpr); ok {
			if address, _ := addr.BlockAt(e.Traversal); address.Kind == addr.Local {
				p.demand(address.Name, typed)
			}
		}
		return nil
	})
}

// readsSecret reports whether code refers to what is, or holds, a secret by declaration.
func (p *pass) readsSecret(code hclsyntax.Node) (found bool) {
	_ = hclsyntax.VisitAll(code, func(n hclsyntax.Node) hcl.Diagnostics {
		if e, ok := n.(*hclsyntax.ScopeTraversalExpr); ok && !found {
			found = p.analyse(e, &scope{}).hasSecret()
		}
		return nil
	})
	return found
}

func callsUnsteady(e hclsyntax.Expression) (found bool) {
	_ = hclsyntax.VisitAll(e, func(n hclsyntax.Node) hcl.Diagnostics {
		call, ok := n.(*hclsyntax.FunctionCallExpr)
		found = found || ok && slices.Contains([]string{"uuid", "timestamp", "bcrypt"}, functions.Bare(call.Name))
		return nil
	})
	return found
}

// objects is a resource, a data source or a module call: one object, or its instances.
func (p *pass) objects(address addr.Block) value {
	v := value{typ: fromEngine, total: true, isPath: true, nix: always(member(string(address.Kind), address.Name))}
	if address.Kind.HasType() {
		v.nix = always(member(string(address.Kind), address.Type, address.Name))
	}
	b := p.byAddress[address]
	if b == nil {
		return v
	}
	counted, keyed := b.Body.Attributes["count"] != nil, b.Body.Attributes["for_each"] != nil
	switch instance := p.instance(b); {
	case !counted && !keyed:
		v.typ = instance
		v.notNull = !slices.ContainsFunc(b.Body.Blocks, func(inner *hclsyntax.Block) bool {
			return inner.Type == "lifecycle" && inner.Body.Attributes["enabled"] != nil
		})
	case p.repeatsInEngine[b] != "" || p.kept[b] != "":
		if v.typ = holding(objectKind, instance); counted {
			v.kind = tupleKind
		}
		v.late, v.carried = true, true
	case counted:
		v.typ = holding(tupleKind, instance)
	default:
		v.typ = holding(objectKind, instance)
	}
	return v
}

// instance is the type of one object of a block.
func (p *pass) instance(b *block) typ {
	t := typ{kind: objectKind, vague: true, notNull: true, carried: true}
	described := p.schemaOf(b)
	if described == nil || b.address.Kind == addr.Module {
		t.rest = new(fromEngine)
		return t
	}
	if known, ok := p.instances[described]; ok {
		return known
	}
	t.parts = map[string]typ{}
	for _, m := range described.Members() {
		part := typ{}
		if m.Attribute == nil {
			part = declared(described.Blocks[m.Name].Type(), nil)
		} else {
			part = declared(m.Attribute.Type, nil)
			part.notNull, part.secret = m.Attribute.Required, m.Attribute.Sensitive
		}
		part.late, part.carried = true, true
		t.parts[m.Name] = part
	}
	p.instances[described] = t
	return t
}
