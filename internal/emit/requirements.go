package emit

import (
	"fmt"

	"firn/internal/graph"
)

// requirements lists the entries of required_providers for the override file. An entry there replaces
// the one in a *.tf file as a whole, so a provider that only such a file states is left to it.
func requirements(project, own graph.Providers, kept []string) (required graph.Providers) {
	add := func(p graph.Provider) {
		if _, listed := required.Named(p.Name); !listed {
			required = append(required, p)
		}
	}
	for _, p := range project {
		if p.Stated || !p.Written {
			add(p)
		}
	}
	for _, p := range own {
		add(p)
	}
	for i, source := range kept {
		name := project.NameOf(source)
		p, known := project.Named(name)
		if !known {
			p = graph.Provider{Name: name, Source: "hashicorp/" + name}
		}
		if !p.Is(source) {
			add(graph.Provider{Name: fmt.Sprint("firn-kept-", i), Source: source})
		} else if !p.Written {
			add(p)
		}
	}
	return required
}

// require adds providers to a document's required_providers.
func (n *node) require(providers graph.Providers) {
	for _, p := range providers {
		entry := n.at("terraform", "required_providers", p.Name)
		entry.members["source"], entry.from = plain(p.Source), graph.Origin{Range: p.At}
		if p.Version != "" {
			entry.members["version"] = plain(p.Version)
		}
	}
}
