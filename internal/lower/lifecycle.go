package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
)

// conditions lowers preconditions and their like.
func (d *draft) conditions(v eval.Value, name string, at site) (graph.Nested, error) {
	group, err := d.plainBlocks(v, name, at)
	for _, body := range group.Bodies {
		for i, m := range body.Arguments {
			// The engine refuses a condition that refers to nothing, as one that Nix has decided does.
			if _, decided := m.Value.(graph.Literal); decided && m.Name == "condition" {
				body.Arguments[i].Value = graph.Op("[path.module, @][1]", m.Value)
			}
		}
	}
	return group, err
}

// lifecycleOf gives the one lifecycle that v holds, or nil.
func (d *draft) lifecycleOf(v eval.Value, at site) (*eval.Attrs, error) {
	sets, err := d.sets(v, graph.LifecycleBlock, at)
	if len(sets) == 0 {
		return nil, err
	} else if len(sets) > 1 {
		return nil, d.errorf(at.pos, "a block has only one lifecycle").WithFix("Write it as one set.")
	}
	return sets[0], nil
}

func (d *draft) lifecycle(instance *config.Instance, v eval.Value, at site) (graph.Nested, error) {
	set, err := d.lifecycleOf(v, at)
	if set == nil {
		return graph.Nested{}, err
	}
	body := &graph.Body{At: d.origin(at.pos)}
	for _, a := range set.Sorted() {
		name := a.Name.String()
		inner := at.member(name, d.config.UserPos(a.Pos))
		var value graph.Expr
		var group graph.Nested
		switch name {
		case "postcondition":
			inner.self = instance.Address()
			fallthrough
		case "precondition":
			group, err = d.conditions(a.Value, name, inner)
		case "action_trigger":
			group, err = d.actionTriggers(a.Value, name, inner)
		case "ignore_changes":
			value, err = d.ignoreChanges(a.Value, inner)
		case triggersArgument:
			value, err = d.triggers(instance.Block.Scope, a.Value, inner)
		case "enabled":
			value, err = d.enabled(instance, a.Value, inner)
		default:
			if value, err = d.constant(a.Value, inner); err == nil {
				_, err = d.keyword(name, graph.LifecycleBlock, inner.pos)
			}
		}
		if err != nil {
			return graph.Nested{}, err
		}
		d.set(body.Add(group), name, value, inner)
	}
	return graph.One(graph.LifecycleBlock, body), nil
}

// enabled lowers the lifecycle.enabled of a block that Nix code has taken for enabled.
func (d *draft) enabled(instance *config.Instance, v eval.Value, at site) (graph.Expr, error) {
	value, err := d.constant(v, at)
	if value != nil && (d.Repeat != graph.Single || instance.SetsRepetition()) {
		return nil, d.errorf(at.pos, "%s has instances, and cannot have lifecycle.enabled too", d.Display).
			WithFix("Decide its instances by that condition. A body of tf.forEach that is null makes none.")
	}
	overridden := d.written != nil && d.written.Repeat == tffiles.Enabled
	if graph.Equal(value, graph.Bool(false)) && d.Repeat == graph.Single && d.Address.Kind != addr.Check && !overridden && !d.config.WholeObjects {
		return nil, d.errorf(at.pos, "cycle: whether %s is enabled depends on that same block", d.Display).WithFix("Decide it from other objects.")
	}
	return value, err
}

func (d *draft) ignoreChanges(v eval.Value, at site) (graph.Expr, error) {
	peeked, _ := d.config.Ev.Peek(v) // reading it as a list reports a mistake
	if text, ok := peeked.(*eval.String); ok && text.Text() == "all" {
		return graph.Keyword("all"), nil
	}
	return d.keywords(v, "ignore_changes", at)
}

func (d *draft) triggers(scope *config.Scope, v eval.Value, at site) (graph.Expr, error) {
	at.parts = true
	targets, err := d.targets(scope.Flatten, scope, v, at)
	var entries []string
	for _, t := range targets {
		if t.block.Kind != addr.Resource {
			return nil, d.errorf(at.pos, "replace_triggered_by takes only resources and their attributes").
				WithFix("Store the value in a terraform_data, and name that.")
		} else if t.unreachable != "" {
			return nil, d.errorf(at.pos, "replace_triggered_by cannot follow the name %q, which is no identifier, in a value that may not be a map", t.unreachable).
				WithFix("Store that part in a terraform_data of its own, and name that.")
		}
		d.read(graph.Read{Block: t.block, At: d.place(at.pos), ByName: true})
		if trigger := (graph.Trigger{Block: t.block, Expr: t.address}); !slices.Contains(d.Triggers, trigger) {
			d.Triggers = append(d.Triggers, trigger)
		}
		entries = append(entries, t.address)
	}
	if len(entries) == 0 {
		return nil, err
	}
	return graph.Keywords(entries...), err
}

// actionTriggers lowers Terraform's action_trigger blocks, whose events and actions are keywords.
func (d *draft) actionTriggers(v eval.Value, name string, at site) (graph.Nested, error) {
	group := graph.Nested{Type: name, At: d.origin(at.pos)}
	sets, err := d.sets(v, name, at)
	for i, set := range sets {
		body := d.body(without(set, "actions", "events"), nil, at.item(i))
		for _, list := range []string{"actions", "events"} {
			if a, ok := set.Get(list); ok {
				words, err := d.keywords(a.Value, list, at.item(i).member(list, a.Pos))
				d.fail(err)
				d.set(body, list, words, at)
			}
		}
		actions, _ := body.Argument("actions").(graph.List)
		for _, word := range actions.Items {
			if action := addr.BlockOf(string(word.(graph.Keyword))); !d.isReadByAction(action) {
				d.read(graph.Read{Block: action, At: d.place(at.pos)})
			}
		}
		group.Bodies = append(group.Bodies, body)
	}
	return group, err
}
