package lower

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// lower lowers the draft's Nix block, afresh if it was lowered before.
func (d *draft) lower() {
	b := d.source
	fresh := d.newDraft(d.Address)
	fresh.source, fresh.index, fresh.written, fresh.avoiding, fresh.why = b, d.index, d.written, d.avoiding, b.Why
	*d = *fresh
	d.InNix, d.Display, d.Module, d.At = true, b.Display(), b.Scope.Path, d.place(b.Pos)
	d.Repeat, d.Counted, d.Limit = b.Repeat, b.Repeat == graph.Count, b.Scope.Limit()
	d.Disabled = b.Disabled
	switch kind := d.Address.Kind; {
	case b.Wait != nil && !kind.HasType() && kind != addr.Module:
	case kind == addr.Local:
		d.lowerOnly(d.local)
	case kind == addr.Terraform:
		d.lowerOnly(d.settings)
	case kind == addr.Check:
		d.lowerOnly(d.check)
	case kind == addr.Import:
		d.lowerOnly(d.importBlock)
	case kind == addr.Moved || kind == addr.Removed:
		d.lowerOnly(d.move)
	default:
		d.fail(d.lowerInstances())
	}
	d.BodyReads = append(d.BodyReads, slices.Collect(maps.Keys(d.reads))...)
	if d.written != nil {
		d.noteWritten()
	}
	d.readDeciders()
	d.loadReads()
}

// lowerOnly lowers a kind of block that has one body, which fill fills, and no meta-arguments.
func (d *draft) lowerOnly(fill func(*graph.Body, *config.Instance, site) error) {
	instance := d.source.Instances[0]
	body := &graph.Body{At: d.origin(instance.Pos)}
	d.fail(fill(body, instance, d.siteOf(instance)))
	d.Instances = []graph.Instance{{At: body.At.Range, Body: body}}
}

// readDeciders makes the block depend on those that decided its shape.
func (d *draft) readDeciders() {
	d.Mistakes = append(d.Mistakes, d.addProbes()...)
	for _, key := range d.why.Used {
		if probe := d.probes[d.probeOf[key]]; probe != nil && d.Address.Kind != addr.Terraform {
			for _, b := range probe.Reads {
				d.read(graph.Read{Block: b, At: probe.At})
			}
		}
	}
}

// loadReads loads the blocks that this one reads, which under -target may not be loaded yet.
func (d *draft) loadReads() {
	if len(d.config.Targets) > 0 {
		for _, read := range d.sortedReads() {
			d.config.Find(read.Block)
		}
	}
}

func (d *draft) local(body *graph.Body, instance *config.Instance, at site) error {
	if d.written != nil { // a .tflocals or .tfoverride file replaces it
		body.Set("value", graph.Null)
		return nil
	}
	a, _ := instance.Arg("value")
	value, err := d.value(a.Value, at)
	if err == nil {
		body.Set("value", value)
	}
	return err
}

// lowerInstances lowers a resource, data source, module, provider or output.
func (d *draft) lowerInstances() error {
	b := d.source
	described, err := b.Schema()
	if err != nil {
		return err
	}
	if d.Address.Kind == addr.Module || d.Address.Kind == addr.Output {
		described = &schema.Block{Open: true}
	}
	if d.Address.Kind.HasType() {
		if err := d.chooseProvider(); err != nil {
			return err
		}
	}
	if len(b.Instances) == 0 {
		d.lowerSample(described)
		return nil
	}
	for _, instance := range b.Instances {
		d.Instances = append(d.Instances, d.instance(instance, described))
	}
	if !d.Failed() {
		d.fail(d.guardByPolicies())
	}
	d.shareProviders()
	d.shareTriggers()
	d.keepFixed(d.Instances[0].Meta)
	d.Guards = graph.GuardsOf(d.Instances[0].Meta)
	if d.Failed() || len(d.why.Missing) > 0 {
		return nil
	}
	if d.Repeat != graph.Single {
		if err := d.shareDestroyProvisioners(); err != nil {
			return err
		}
	}
	return d.inheritDependencies()
}

func (d *draft) chooseProvider() error {
	b, implied := d.source, addr.ImpliedProvider(d.Address.Type)
	provider := cmp.Or(b.Provider, b.Scope.ProviderFor(implied))
	if d.Providers = []string{configurationOf(provider)}; provider == implied {
		return nil
	}
	word, err := d.keyword(provider, "provider", b.Pos)
	if err == nil {
		d.Fixed = append(d.Fixed, graph.Member{Name: "provider", Value: word})
	}
	return err
}

// instance lowers one body, and apart from it the meta-arguments.
func (d *draft) instance(instance *config.Instance, described *schema.Block) graph.Instance {
	at, kind := d.siteOf(instance), d.Address.Kind
	meta := &graph.Body{}
	var args []eval.Attr
	all := instance.Body().Sorted()
	if _, set := instance.Arg("providers"); kind == addr.Module && !set {
		all = append(all, eval.Attr{Name: eval.Intern("providers"), Value: eval.Null{}})
	}
	for _, a := range all {
		if name := a.Name.String(); slices.Contains(metaArguments[kind], name) {
			d.fail(d.meta(meta, instance, a, at.member(name, d.config.UserPos(a.Pos))))
		} else {
			args = append(args, a)
		}
	}
	body := d.body(args, described, at)
	if kind == addr.Output && (graph.IsTrue(meta.Argument("sensitive")) || graph.IsTrue(meta.Argument("ephemeral"))) {
		body = body.Map(asSecret)
	}
	return graph.Instance{Key: instance.Key, At: d.place(instance.Pos), Body: body, Meta: meta}
}

// keepFixed notes the meta-arguments that even a stub of the block needs.
func (d *draft) keepFixed(meta *graph.Body) {
	for _, m := range meta.Arguments {
		if slices.Contains([]string{"source", "version", "providers", "alias"}, m.Name) {
			d.Fixed = append(d.Fixed, m)
		}
	}
}

// inheritDependencies adds the depends_on of the calls that lead to a block of a Nix module.
func (d *draft) inheritDependencies() error {
	for s := d.source.Scope; s.Parent != nil; s = s.Parent {
		if a, ok := s.Call.Arg("depends_on"); ok {
			if _, err := d.dependencies(s.Parent, a.Value, site{path: s.Path + ".depends_on", pos: a.Pos}); err != nil {
				return err
			}
		}
	}
	return nil
}
