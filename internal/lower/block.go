package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// lowerUnit lowers a unit's Nix block, afresh if it was lowered before.
func (p *Program) lowerUnit(u *Unit) {
	b := u.Block
	*u = Unit{Address: u.Address, Display: u.Display, Range: u.Range, Block: b, Written: u.Written, avoiding: u.avoiding,
		Why: b.Why, reads: map[addr.Block]edge{}, body: newBody(), static: newBody(), counted: b.Repeat == config.Count}
	var err error
	switch kind := b.Address.Kind; {
	case b.Wait != nil && !kind.HasType() && kind != addr.Module:
	case kind == addr.Local && u.Written != nil:
		u.body = null() // a .tflocals or .tfoverride file replaces it
	case kind == addr.Local:
		a, _ := b.Instances[0].Arg("value")
		at := p.siteOf(u, b.Instances[0])
		at.indirect = p.mayUseHelpers(u)
		u.body, err = p.value(a.Value, at)
	case kind == addr.Terraform:
		err = p.lowerSettings(u)
	case kind == addr.Check:
		err = p.lowerCheck(u)
	case kind == addr.Import:
		err = p.lowerImport(u)
	case kind == addr.Moved || kind == addr.Removed:
		err = p.lowerMove(u)
	default:
		err = p.lowerInstances(u)
	}
	p.fail(u, err)
	if u.body == nil {
		u.body = null()
	}
	if u.Written != nil {
		p.addWrittenReads(u)
	}
	if b.Address.Kind == addr.Provider {
		p.probeProvider(u)
	}
	for _, name := range u.Why.Used {
		if probe := p.Probes[name]; probe != nil && !probe.OfProvider && b.Address.Kind != addr.Terraform {
			for _, read := range probe.Reads {
				u.read(read, edge{pos: probe.Pos})
			}
		}
	}
}

func (p *Program) siteOf(u *Unit, instance *config.Instance) site {
	at := site{unit: u, path: instance.Address(), pos: instance.Pos, essential: u.Address.Kind == addr.Provider}
	if u.Address.Name == "" {
		at.path += fmt.Sprintf("[%d]", slices.Index(p.Config.Blocks, u.Block))
	}
	return at
}

// lowerInstances lowers a resource, data source, module, provider or output.
func (p *Program) lowerInstances(u *Unit) error {
	b := u.Block
	described, err := b.Schema()
	if err != nil {
		return err
	}
	if b.Address.Kind == addr.Module || b.Address.Kind == addr.Output {
		described = &schema.Block{Open: true}
	}
	if b.Address.Kind.HasType() {
		provider := cmp.Or(b.Provider, b.Scope.ProviderFor(addr.ImpliedProvider(b.Address.Type)))
		u.Providers = []string{strings.SplitN(provider, "[", 2)[0]}
		if provider != addr.ImpliedProvider(b.Address.Type) {
			u.static.add("provider", raw(provider), 0)
		}
	}
	if len(b.Instances) == 0 {
		u.empty = b.Wait == nil
		p.lowerSample(u, described)
		return nil
	}
	t := &table{program: p, unit: u, instances: b.Instances}
	bodies, metas := make([]*body, len(b.Instances)), make([]*node, len(b.Instances))
	for i, instance := range b.Instances {
		bodies[i], metas[i] = p.instance(instance, described, p.siteOf(u, instance))
	}
	p.keepStatic(u, metas[0])
	if u.failed || len(u.Why.Missing) > 0 { // it will not be planned, but a stub may need its outline
		u.body, u.guards = bodies[0].render(0), guardsOf(metas[0])
		return nil
	}
	if b.Repeat != config.Single {
		if err := p.shareDestroyProvisioners(u, metas); err != nil {
			return err
		}
	}
	meta, err := p.mergeMeta(t, metas, nil)
	if err != nil {
		return err
	}
	if u.body, err = p.mergeBodies(t, bodies); err != nil {
		return err
	}
	u.guards, u.table = guardsOf(meta), t.node()
	u.body.members = slices.Concat(repetitionOf(b), u.static.members, u.body.members, slices.DeleteFunc(slices.Clone(meta.members), func(m member) bool {
		return m.name == "depends_on" || m.name == "provider" || u.static.get(m.name) != nil
	}))
	return p.inheritDependencies(u)
}

// instance lowers one body, and apart from it the meta-arguments.
func (p *Program) instance(instance *config.Instance, described *schema.Block, at site) (*body, *node) {
	kind := instance.Block.Address.Kind
	meta := newBody()
	var args []eval.Attr
	all := instance.Body().Sorted()
	if _, set := instance.Arg("providers"); kind == addr.Module && !set {
		all = append(all, eval.Attr{Name: eval.Intern("providers"), Value: eval.Null{}})
	}
	for _, a := range all {
		name := a.Name.String()
		if !slices.Contains(metaArguments[kind], name) {
			args = append(args, a)
			continue
		}
		inner := at.member(name, p.Config.UserPos(a.Pos))
		n, err := p.meta(instance, a, inner)
		if p.fail(at.unit, err); n != nil && err == nil {
			meta.add(name, n, inner.pos)
		}
	}
	at.indirect = p.mayUseHelpers(at.unit)
	return p.body(args, described, at), meta
}

func (p *Program) keepStatic(u *Unit, meta *node) {
	for _, m := range meta.members {
		if slices.Contains([]string{"source", "version", "providers", "alias"}, m.name) {
			u.static.members = append(u.static.members, m)
		}
	}
}

// repetitionOf is the for_each or count that makes the instances of tf.forEach or tf.count.
func repetitionOf(b *config.Block) []member {
	switch b.Repeat {
	case config.Count:
		return newBody().add("count", literal(cty.NumberIntVal(int64(len(b.Instances)))), 0).members
	case config.ForEach:
		keys := newObject()
		for _, instance := range b.Instances {
			keys.add(instance.Key.AsString(), literal(instance.Key), instance.Pos)
		}
		return newBody().add("for_each", keys, 0).members
	}
	return nil
}

// inheritDependencies adds the depends_on of the calls that lead to a block of a Nix module.
func (p *Program) inheritDependencies(u *Unit) error {
	for s := u.Block.Scope; s.Parent != nil; s = s.Parent {
		if a, ok := s.Call.Arg("depends_on"); ok {
			if _, err := p.dependencies(s.Parent, a.Value, site{unit: u, path: s.Path + ".depends_on", pos: a.Pos}); err != nil {
				return err
			}
		}
	}
	return nil
}
