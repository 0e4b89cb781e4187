package lower

import (
	"errors"
	"slices"

	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// provisioners lowers those of an instance's provisioners that are wanted, in the order in which they run.
func (d *draft) provisioners(instance *config.Instance, v eval.Value, at site, wanted func(site) bool) (graph.Nested, error) {
	at.self = instance.Address()
	group := graph.Nested{Type: graph.ProvisionerBlock, At: d.origin(at.pos), Labelled: true}
	err := d.labelled(v, graph.ProvisionerBlock, at, func(kind string, set *eval.Attrs, at site) error {
		if at.destroying = d.runsOnDestroy(set, at); !wanted(at) {
			return nil
		}
		body := d.body(without(set, "when", "on_failure", graph.ConnectionBlock), nil, at)
		body.Label, group.Bodies = kind, append(group.Bodies, body)
		var mistakes []error
		for _, name := range []string{"on_failure", "when"} {
			if a, ok := set.Get(name); ok {
				mistakes = append(mistakes, d.setKeyword(body, a, at.member(name, a.Pos)))
			}
		}
		if a, ok := set.Get(graph.ConnectionBlock); ok {
			connection, err := d.connection(a.Value, at.member(graph.ConnectionBlock, a.Pos))
			body.Add(connection)
			mistakes = append(mistakes, err)
		}
		return errors.Join(mistakes...)
	})
	return group, err
}

func (d *draft) runsOnDestroy(provisioner *eval.Attrs, at site) bool {
	when, ok := provisioner.Get("when")
	if !ok {
		return false
	}
	text, _ := d.text(when.Value, "when", at) // lowering it reports a mistake
	return text == "destroy"
}

// sharedConnection lowers the connection that all provisioners of an instance use.
func (d *draft) sharedConnection(instance *config.Instance, v eval.Value, at site) (graph.Nested, error) {
	at.self = instance.Address()
	if provisioners, ok := instance.Arg(graph.ProvisionerBlock); ok {
		// Lowering the provisioners reports their mistakes.
		_ = d.labelled(provisioners.Value, graph.ProvisionerBlock, at, func(_ string, body *eval.Attrs, _ site) error {
			at.destroying = at.destroying || d.runsOnDestroy(body, at)
			return nil
		})
	}
	return d.connection(v, at)
}

// credentials are the arguments of a connection that are secrets, though no schema says so.
var credentials = []string{"password", "private_key", "bastion_password", "bastion_private_key", "proxy_user_password"}

func (d *draft) connection(v eval.Value, at site) (graph.Nested, error) {
	group, err := d.plainBlocks(v, graph.ConnectionBlock, at)
	if at.destroying { // the engine does not ask firn for a secret while it destroys
		return group, err
	}
	for _, body := range group.Bodies {
		for i, a := range body.Arguments {
			if slices.Contains(credentials, a.Name) {
				body.Arguments[i].Value = asSecret(a.Value)
			}
		}
	}
	return group, err
}
