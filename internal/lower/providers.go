package lower

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/graph"
)

// configurationOf is the NAME or NAME.ALIAS of a provider, without the key of an instance.
func configurationOf(provider string) string {
	configuration, _, _ := strings.Cut(provider, "[")
	return configuration
}

// useProvider records a provider that a block needs although it has no type of its own.
func (d *draft) useProvider(provider string, at site) {
	d.config.Need(configurationOf(provider), at.pos)
	d.Providers = append(d.Providers, configurationOf(provider))
}

// shareProviders gives all instances one provider argument, where theirs differ only in the instance
// of the provider that they name. OpenTofu takes an expression for that key.
func (d *draft) shareProviders() {
	switch first := d.Instances[0].Meta; {
	case first.Argument("provider") != nil:
		shared, ok := d.oneProvider(func(meta *graph.Body) string {
			word, _ := meta.Argument("provider").(graph.Keyword)
			return string(word)
		})
		if ok {
			d.setForAll("provider", graph.Keyword(shared))
		}
	case first.Argument("providers") != nil:
		mapOf := func(meta *graph.Body) graph.ProviderMap {
			given, _ := meta.Argument("providers").(graph.ProviderMap)
			return given
		}
		shared := maps.Clone(mapOf(first))
		for name := range shared {
			var ok bool
			if shared[name], ok = d.oneProvider(func(meta *graph.Body) string { return mapOf(meta)[name] }); !ok {
				return
			}
		}
		if !slices.ContainsFunc(d.Instances, func(i graph.Instance) bool { return len(mapOf(i.Meta)) != len(shared) }) {
			d.setForAll("providers", shared)
		}
	}
}

// oneProvider is one reference for the providers of all instances. ok is false if they differ in more than a key.
func (d *draft) oneProvider(of func(meta *graph.Body) string) (_ string, ok bool) {
	first := of(d.Instances[0].Meta)
	if !slices.ContainsFunc(d.Instances, func(i graph.Instance) bool { return of(i.Meta) != first }) {
		return first, true
	}
	var keys graph.Object
	for _, instance := range d.Instances {
		key, ok := strings.CutPrefix(of(instance.Meta), configurationOf(first)+"[")
		if !ok || !strings.HasSuffix(key, "]") {
			return "", false
		}
		name := graph.Format(instance.Key)
		if !d.Counted {
			name = instance.Key.AsString()
		}
		keys.Members = append(keys.Members, graph.Member{Name: name, Value: graph.Keyword(strings.TrimSuffix(key, "]"))})
	}
	return graph.Native(graph.Op("@[@[@]]", graph.Keyword(configurationOf(first)), keys, graph.InstanceKey{Counted: d.Counted})), true
}

func (d *draft) setForAll(name string, value graph.Expr) {
	lists := [][]graph.Member{d.Fixed}
	for _, instance := range d.Instances {
		lists = append(lists, instance.Meta.Arguments)
	}
	for _, members := range lists {
		if i := slices.IndexFunc(members, func(m graph.Member) bool { return m.Name == name }); i >= 0 {
			members[i].Value = value
		}
	}
}
