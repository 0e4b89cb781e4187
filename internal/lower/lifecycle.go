package lower

import (
	"strings"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// conditions lowers preconditions and their like.
func (p *Program) conditions(v eval.Value, name string, at site) (*node, error) {
	blocks, err := p.coreBlocks(v, name, at)
	if blocks == nil {
		return nil, err
	}
	for _, block := range blocks.items {
		// The engine refuses a condition that refers to nothing, as one that Nix has decided does.
		if condition := block.get("condition"); condition != nil && condition.kind == literalNode {
			*condition = *code("[path.module, " + condition.native() + "][1]")
		}
	}
	return blocks, err
}

func (p *Program) lifecycle(instance *config.Instance, v eval.Value, at site) (*node, error) {
	sets, err := p.sets(v, "lifecycle", at)
	if len(sets) == 0 {
		return nil, err
	} else if len(sets) > 1 {
		return nil, p.errorf(at.pos, "a block has only one lifecycle").WithFix("Write it as one set.")
	}
	lifecycle := newBody()
	for _, a := range sets[0].Sorted() {
		name := a.Name.String()
		inner := at.member(name, p.Config.UserPos(a.Pos))
		var n *node
		if p.sampling && name != "prevent_destroy" {
			continue
		}
		switch name {
		case "precondition":
			n, err = p.conditions(a.Value, name, inner)
		case "postcondition":
			inner.self = instance.Address()
			n, err = p.conditions(a.Value, name, inner)
		case "ignore_changes":
			n, err = p.ignoreChanges(a.Value, inner)
		case "replace_triggered_by":
			n, err = p.triggers(instance.Block.Scope, a.Value, inner)
		default:
			n, err = p.constant(a.Value, inner)
		}
		if err != nil {
			return nil, err
		} else if n != nil {
			lifecycle.add(name, n, inner.pos)
		}
	}
	return lifecycle, nil
}

func (p *Program) ignoreChanges(v eval.Value, at site) (*node, error) {
	if all, _ := p.ev.Peek(v); all != nil && eval.Show(all) == `"all"` {
		return raw("all"), nil
	}
	items, err := p.items(v, at)
	names := make([]string, len(items))
	for i := 0; err == nil && i < len(items); i++ {
		names[i], err = p.text(items[i], "ignore_changes", at)
	}
	if len(names) == 0 {
		return nil, err
	}
	return rawList(names), err
}

func (p *Program) triggers(scope *config.Scope, v eval.Value, at site) (*node, error) {
	targets, err := p.targets(scope, v, at)
	var addresses []string
	for _, t := range targets {
		if t.block.Kind != addr.Resource {
			return nil, p.errorf(at.pos, "replace_triggered_by takes only resources and their attributes").
				WithFix("Store the value in a terraform_data, and name that.")
		}
		at.unit.read(t.block, edge{pos: at.pos, byName: true})
		at.unit.Triggers = append(at.unit.Triggers, t.block)
		addresses = append(addresses, t.address)
	}
	if len(addresses) == 0 {
		return nil, err
	}
	return rawList(addresses), err
}

// provisioners gives a list of { TYPE = BODY }, in the order in which they run.
func (p *Program) provisioners(instance *config.Instance, v eval.Value, at site) (*node, error) {
	at.self = instance.Address()
	blocks := list()
	err := p.labelled(v, "provisioner", at, func(kind string, set *eval.Attrs, at site) error {
		if at.destroying = p.isForDestroy(set, at); p.sampling && !at.destroying {
			return nil
		}
		var args []eval.Attr
		keywords := newBody()
		for _, a := range set.Sorted() {
			name := a.Name.String()
			if name != "when" && name != "on_failure" && name != "connection" {
				args = append(args, a)
				continue
			}
			if n, err := p.meta(instance, a, at.member(name, a.Pos)); err != nil {
				return err
			} else if n != nil {
				keywords.add(name, n, a.Pos)
			}
		}
		block := p.body(args, nil, at).render(0)
		block.members = append(block.members, keywords.members...)
		blocks.items = append(blocks.items, newBody().add(kind, block, at.pos))
		return nil
	})
	if len(blocks.items) == 0 {
		return nil, err
	}
	return blocks, err
}

func (p *Program) isForDestroy(provisioner *eval.Attrs, at site) bool {
	when, ok := provisioner.Get("when")
	if !ok {
		return false
	}
	text, _ := p.text(when.Value, "when", at) // lowering it reports a mistake
	return text == "destroy"
}

func runsOnDestroy(provisioner *node) bool {
	when := provisioner.members[0].value.get("when")
	return when != nil && strings.Trim(when.text, `"`) == "destroy"
}
