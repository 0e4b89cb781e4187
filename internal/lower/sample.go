package lower

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A block can matter to the engine when it has no instances, or none that are known: *.tf files may
// name it, and a module must be installed. Its sample is enough for that, which is its body for the
// engine's own instance key.

// lowerSample gives a block without instances the names of its sample.
func (d *draft) lowerSample(described *schema.Block) {
	sample := d.source.Sample
	if d.Body = requiredBody(described); sample == nil {
		return
	}
	if d.addNamesOf(sample.Body(), described); d.Address.Kind != addr.Module {
		return
	}
	for _, name := range []string{"source", "version", "providers"} {
		fixed, trial := &graph.Body{}, d.trial()
		if a, ok := sample.Arg(name); ok && trial.standsAlone(trial.meta(fixed, sample, a, d.sampleSite(a))) {
			d.keepFixed(fixed)
		}
	}
	_, givesProviders := sample.Arg("providers")
	d.UnknownProviders = d.FixedValue("providers") == nil && (givesProviders || d.source.Scope.Parent != nil)
}

// trial makes a draft to lower a part of the sample in, which may fail without harm.
func (d *draft) trial() *draft {
	trial := d.newDraft(d.Address)
	trial.Display = d.Display
	return trial
}

func (d *draft) sampleSite(a eval.Attr) site {
	return site{path: d.Address.String() + "[*]." + a.Name.String(), pos: a.Pos}
}

// standsAlone reports whether what a trial lowered needs nothing but the instance's key.
func (d *draft) standsAlone(err error) bool {
	return err == nil && !d.Failed() && len(d.why.Missing) == 0 && len(d.reads) == 0
}

// destroyProvisionersOf lowers only those of a sample or a template, and their connection.
func (d *draft) destroyProvisionersOf(sample *config.Instance) graph.Guards {
	meta, unwritable := &graph.Body{}, false
	add := func(name string, lower func(*draft, eval.Value, site) (graph.Nested, error)) {
		if a, ok := sample.Arg(name); ok {
			trial := d.trial()
			if group, err := lower(trial, a.Value, d.sampleSite(a)); trial.standsAlone(err) {
				meta.Add(group)
			} else {
				unwritable = true
			}
		}
	}
	add(graph.ProvisionerBlock, func(trial *draft, v eval.Value, at site) (graph.Nested, error) {
		return trial.provisioners(sample, v, at, func(at site) bool { return at.destroying })
	})
	if meta.First(graph.ProvisionerBlock) != nil {
		add(graph.ConnectionBlock, func(trial *draft, v eval.Value, at site) (graph.Nested, error) {
			return trial.sharedConnection(sample, v, at)
		})
	}
	guards := graph.GuardsOf(meta)
	guards.Unwritable = unwritable
	return guards
}

// shareDestroyProvisioners gives all instances the same destroy provisioners. These also run for an
// instance that is no longer declared, so they may use its key, but nothing else that is its own.
func (d *draft) shareDestroyProvisioners() error {
	own := make([]*graph.Body, len(d.Instances))
	for i, instance := range d.Instances {
		own[i] = graph.GuardsOf(instance.Meta).Meta().Without(graph.LifecycleBlock)
	}
	if !slices.ContainsFunc(own, func(b *graph.Body) bool { return len(b.Nested) > 0 }) {
		return nil
	}
	var shared graph.Guards
	d.config.Sketching(func() {
		if templates := d.source.Templates().List; len(templates) == 1 {
			shared = d.trial().templateGuards(templates[0])
		}
	})
	if len(shared.Provisioners.Bodies) == 0 || shared.Unwritable {
		// The sample says nothing, so the instances must show that their values play no part.
		allEqual := !slices.ContainsFunc(own, func(b *graph.Body) bool { return !b.Equal(own[0]) })
		if allEqual && (len(own) > 1 || graph.UsesSelf(graph.List{Items: own[0].Values()})) {
			return nil
		}
		a, _ := d.source.Instances[0].Arg(graph.ProvisionerBlock)
		return d.errorf(cmp.Or(a.Pos, d.source.Pos), "the destroy provisioner of %s depends on the value of its instance, which is gone once the instance is", d.Display).
			WithFix(`Use only the instance's key, or store the value in the object and read it with tf.expr "self.ATTRIBUTE".`)
	}
	for i, instance := range d.Instances {
		onCreate, _ := instance.Meta.Group(graph.ProvisionerBlock)
		onCreate.Bodies = slices.DeleteFunc(slices.Clone(onCreate.Bodies), graph.RunsOnDestroy)
		d.Instances[i].Meta = instance.Meta.Without(graph.ProvisionerBlock, graph.ConnectionBlock).Add(onCreate).Add(shared.Provisioners).Add(shared.Connection)
	}
	d.Guards.Provisioners, d.Guards.Connection = shared.Provisioners, shared.Connection
	return nil
}

// addNamesOf adds the names that a sample sets to the block's body, with no values.
func (d *draft) addNamesOf(set *eval.Attrs, described *schema.Block) {
	required := d.Body.Clone()
	dynamic, _ := required.Group(graph.DynamicBlock)
	for _, a := range without(set, append([]string{graph.DynamicBlock, "//"}, metaArguments[d.Address.Kind]...)...) {
		name, at := a.Name.String(), d.origin(a.Pos)
		v, _ := d.config.Plain(a.Value, a.Pos)
		switch {
		case v == (eval.Null{}), required.Argument(name) != nil, slices.ContainsFunc(dynamic.Bodies, func(b *graph.Body) bool { return b.Label == name }):
		case described != nil && described.Blocks[name] != nil:
			d.Body.Add(graph.Dynamic(name, graph.Null, requiredFields(described.Blocks[name]), at))
		case hclsyntax.ValidIdentifier(name):
			d.Body.Arguments = append(d.Body.Arguments, graph.Member{Name: name, Value: graph.Null, At: at})
		}
	}
}

// requiredBody has the names that the engine needs in any body of a schema, with no values.
func requiredBody(described *schema.Block) *graph.Body {
	if described == nil {
		return &graph.Body{}
	}
	return graph.Dynamic("", graph.Null, requiredFields(&schema.NestedBlock{Block: described}), graph.Origin{}).Bodies[0].First("content")
}
