package rounds

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

// ForDestroy is the pass that makes a graph fit for destroying. stored gives a reference's value in the state.
func ForDestroy(g *graph.Graph, stored func(graph.Reference) (graph.Fact, bool)) *graph.Graph {
	// These destroy nothing, and could only make the plan fail.
	g = g.Without(func(b *graph.Block) bool {
		kind := b.Address.Kind
		return b.Written == nil && (kind == addr.Output || kind == addr.Check || kind == addr.Import || isBarrier(b))
	})
	served, before := map[string]graph.Fact{}, g
	maps.Copy(served, g.Served)
	g = g.Map(func(b *graph.Block) {
		switch {
		case b.Address.Kind == addr.Provider && b.InNix:
			configureFromState(b, stored, served)
		case b.Address.Kind == addr.Resource && b.InNix:
			// Its provider no longer refers to what it was configured from, which must still go last.
			for other := range upToResources(before, before.Block(b.Address)) {
				if other.Address.Kind == addr.Provider && other.InNix {
					b.DependsOn = slices.Concat(b.DependsOn, other.ReadBlocks())
				}
			}
		}
	})
	g.Served = served
	return g
}

// configureFromState has firn serve the attributes that a provider is configured from. The engine would
// take them from a plan in which their object may be about to be replaced, or made again.
func configureFromState(provider *graph.Block, stored func(graph.Reference) (graph.Fact, bool), served map[string]graph.Fact) {
	fromState := func(e graph.Expr) graph.Expr {
		r, ok := e.(graph.Reference)
		if !ok || r.Block.Kind != addr.Resource {
			return e
		}
		fact, ok := stored(r)
		if !ok {
			provider.Needs.Missing = append(slices.Clip(provider.Needs.Missing), r.String())
			return graph.Null
		}
		value := graph.Served{Key: cty.NormalizeString("state " + r.String())}
		if served[value.Key] = fact; fact.Secret {
			return graph.Op("sensitive(@)", value)
		}
		return value
	}
	provider.Instances = slices.Clone(provider.Instances)
	for i, instance := range provider.Instances {
		provider.Instances[i].Body, provider.Instances[i].Meta = instance.Body.Rewrite(fromState), instance.Meta.Rewrite(fromState)
	}
}

// SelectForDestroy makes the selection for destroying. A waiting block is written without instances, for
// its guards' sake. It gives the objects whose guards are not known.
func (a *Attempt) SelectForDestroy(state *engine.State) (unchecked []string, err error) {
	a.hold(state)
	s := a.Layout.newSelector()
	for _, object := range a.heldObjects() {
		if d := a.Layout.deferralOfProvider(object); d != nil {
			return nil, diag.Errorf(d.At, "%s cannot be destroyed: its provider %s is configured from %s, which the state no longer has",
				a.display(object.Address), providerOf(a.Layout.Graph, object).Name, strings.Join(a.Layout.Graph.DisplayAll(d.For), ", ")).
				WithFix("If the object went with that, forget it with `firn state rm`. Otherwise run `firn apply` first.")
		}
		address, code := addr.BlockOf(object.Address), a.codeOf(object)
		switch {
		case code.block == nil || s.has[address]:
		case s.isSelectedFrom(address) || code.block.OwnProviders:
			single := stub(code.block, true)
			single.Meta, s.Stubs = code.block.Guards.Meta(), append(s.Stubs, address)
			s.add(single)
		default:
			s.add(emptied(code.block))
		}
		if a.held[object.Address].matches(address) && (!code.guards.Known() || code.guards.MayPreventDestroy) {
			unchecked = append(unchecked, object.Address)
		}
	}
	a.held = nil // destroying holds nothing
	a.addFormer(s.addPlanned())
	a.useStoredProviders(s)
	a.Selection = s.finish()
	return unchecked, nil
}

// DestroyFlags gives the flags of the plan that destroys.
func (a *Attempt) DestroyFlags() engine.PlanOptions {
	options := engine.PlanOptions{Destroy: true, Targets: a.targetAddresses()}
	if len(a.Targets) > 0 && len(options.Targets) == 0 {
		options.Targets = []string{nothing}
	}
	return options
}

// UncheckedOnDestroy warns of those of the objects that the plan destroys.
func (a *Attempt) UncheckedOnDestroy(objects []string) diag.List {
	plan := effectsOf(a.Result)
	if objects = slices.DeleteFunc(slices.Clone(objects), func(address string) bool { return plan.action[address] == "" }); len(objects) == 0 {
		return nil
	}
	return diag.List{diag.Warnf(diag.Range{}, "prevent_destroy and destroy provisioners are unchecked for %s", a.summarize(objects)).
		WithDetail("The state no longer has the values that their declarations are made from.")}
}
