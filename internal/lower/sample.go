package lower

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"

	"github.com/zclconf/go-cty/cty"
)

// A block can matter to the engine when it has no instances, or none that are known: its guards
// protect the objects in the state, and *.tf files may name it. Its sample supplies both.

// lowerSample gives a block without instances the outline and the guards of its sample.
func (p *Program) lowerSample(u *Unit, described *schema.Block) {
	sample := u.Block.Sample
	if sample == nil {
		u.body = requiredOutline(described)
		return
	}
	u.body = p.outlineOf(sample.Body(), described, u.Address.Kind)
	static := newBody()
	for _, name := range []string{"source", "version", "providers"} {
		if a, ok := sample.Arg(name); ok && u.Address.Kind == addr.Module {
			if n, _ := p.sampleMeta(u, a); n != nil {
				static.add(name, n, a.Pos)
			}
		}
	}
	p.keepStatic(u, static)
	if u.Address.Kind == addr.Resource {
		u.guards = p.sampleGuards(u)
	}
}

// sampleMeta lowers a meta-argument of a sample, as far as destroying needs it. It is not usable
// if it needs more than the instance's key.
func (p *Program) sampleMeta(u *Unit, a eval.Attr) (n *node, usable bool) {
	s := &Unit{Address: u.Address, Display: u.Display, reads: map[addr.Block]edge{}}
	at := site{unit: s, path: u.Address.String() + "[*]." + a.Name.String(), pos: a.Pos}
	mistakes, shapes, sampling := len(p.Diagnostics), len(p.Config.Shapes), p.sampling
	p.sampling = true
	n, err := p.meta(u.Block.Sample, a, at)
	p.Diagnostics, p.Config.Shapes, p.sampling = p.Diagnostics[:mistakes], p.Config.Shapes[:shapes], sampling
	if err != nil || s.failed || s.Why.IsLate() || len(s.reads) > 0 {
		return nil, false
	}
	return n, true
}

// sampleGuards is the guards of a sample.
func (p *Program) sampleGuards(u *Unit) *node {
	meta := newBody()
	for _, name := range []string{"lifecycle", "provisioner", "connection"} {
		a, ok := u.Block.Sample.Arg(name)
		if !ok || name == "connection" && meta.get("provisioner") == nil {
			continue
		}
		n, usable := p.sampleMeta(u, a)
		if u.lostGuards = u.lostGuards || !usable; n != nil {
			meta.add(name, n, a.Pos)
		}
	}
	return guardsOf(meta)
}

// guardsOf is the meta-arguments that the engine needs while it destroys an instance, or nil.
func guardsOf(meta *node) *node {
	guards := newBody()
	if lifecycle := meta.get("lifecycle"); lifecycle != nil {
		for _, m := range lifecycle.members {
			if m.name == "prevent_destroy" && m.value.equal(literal(cty.True)) {
				guards.add("lifecycle", &node{kind: bodyNode, members: []member{m}}, m.origin.pos)
			}
		}
	}
	if all := meta.get("provisioner"); all != nil && slices.ContainsFunc(all.items, runsOnDestroy) {
		guards.add("provisioner", list(slices.DeleteFunc(slices.Clone(all.items), func(n *node) bool { return !runsOnDestroy(n) })...), 0)
		if connection := meta.get("connection"); connection != nil {
			guards.add("connection", connection, 0)
		}
	}
	if len(guards.members) == 0 {
		return nil
	}
	return guards
}

// shareDestroyProvisioners gives all instances the same destroy provisioners. These also run for an
// instance that is no longer declared, so they may use its key, but nothing else that is its own.
func (p *Program) shareDestroyProvisioners(u *Unit, metas []*node) error {
	all := make([]*node, len(metas))
	for i, meta := range metas {
		if all[i] = newBody(); guardsOf(meta) != nil {
			all[i].members = slices.DeleteFunc(guardsOf(meta).members, func(m member) bool { return m.name == "lifecycle" })
		}
	}
	if !slices.ContainsFunc(all, func(n *node) bool { return len(n.members) > 0 }) {
		return nil
	}
	var shared *node
	if u.Block.Sample != nil {
		shared = p.sampleGuards(u)
	}
	if shared == nil || shared.get("provisioner") == nil || u.lostGuards {
		u.lostGuards = false
		if allEqual(all) && (len(all) > 1 || strings.Contains(all[0].native(), "self")) {
			return nil
		}
		a, _ := u.Block.Instances[0].Arg("provisioner")
		return p.errorf(cmp.Or(a.Pos, u.Block.Pos), "the destroy provisioner of %s depends on the value of its instance, which is gone once the instance is", u.Display).
			WithFix(`Use only the instance's key, or store the value in the object and read it with tf.expr "self.ATTRIBUTE".`)
	}
	for _, meta := range metas {
		provisioners := cmp.Or(meta.get("provisioner"), list())
		kept := slices.Concat(slices.DeleteFunc(slices.Clone(provisioners.items), runsOnDestroy), shared.get("provisioner").items)
		meta.members = slices.DeleteFunc(meta.members, func(m member) bool { return m.name == "provisioner" || m.name == "connection" })
		if meta.add("provisioner", list(kept...), 0); shared.get("connection") != nil {
			meta.add("connection", shared.get("connection"), 0)
		}
	}
	return nil
}

// outlineOf is a body with the names of a sample and no values, for a stub to fill.
func (p *Program) outlineOf(set *eval.Attrs, described *schema.Block, kind addr.Kind) *node {
	n := requiredOutline(described)
	for _, a := range set.Sorted() {
		name := a.Name.String()
		v, _ := p.Config.Plain(a.Value, a.Pos)
		if v == (eval.Null{}) || name == "dynamic" || slices.Contains(metaArguments[kind], name) || n.get(name) != nil {
			continue
		}
		if described == nil || described.Blocks[name] == nil {
			n.add(name, code(""), a.Pos)
			continue
		}
		appendBlock(n.at("dynamic"), name, dynamicBlock(code(""), requiredContent(described.Blocks[name]), 0), a.Pos)
	}
	return n
}

// requiredOutline is the least body that the engine accepts for a schema.
func requiredOutline(described *schema.Block) *node {
	if described == nil {
		return newBody()
	}
	return dynamicBlock(nil, requiredContent(&schema.NestedBlock{Block: described}), 0).get("content")
}

func requiredContent(described *schema.NestedBlock) *outline {
	o := newOutline(described)
	for name, attribute := range described.Attributes {
		if attribute.Required {
			o.args[name] = true
		}
	}
	for name, inner := range described.Blocks {
		if inner.MinItems > 0 {
			o.blocks[name] = requiredContent(inner)
		}
	}
	return o
}
