package config

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// presence says whether a merge leaves anything.
type presence uint8

const (
	absent presence = iota
	present
	perhaps // an unknown mkIf decides; the value is null if it does not hold
)

// merger merges the definitions of one place at or below a block's arguments.
type merger struct {
	*Config
	name string
	// nullable says that null means unset here, as it does for an argument.
	nullable bool
	// view makes sets namespaces, so that one member can be read while another is being computed.
	view bool
}

func (m merger) below(name string) merger { return merger{Config: m.Config, name: name, view: m.view} }

// merge never fails: a mistake is in the value, for whoever forces it.
func (m merger) merge(defs []definition) (eval.Value, presence) {
	pos := defs[0].pos
	left, decided, err := m.symbolic().winners(defs)
	switch {
	case err == nil && decided && len(left) == 0:
		return eval.Null{}, absent
	case err == nil && decided && len(left) == 1 && isAtom(left[0].value):
		return left[0].value, present
	case err == nil && decided:
		combine := func(*eval.Evaluator) (eval.Value, error) { return m.combine(left) }
		return eval.SuspendSketched(pos, inputsOf(left), combine, m.sketchOf(left, false)), present
	}
	there := present
	if err == nil && !slices.ContainsFunc(left, func(d definition) bool { return len(d.guards) == 0 }) {
		there = perhaps
	}
	return eval.SuspendSketched(pos, inputsOf(defs), func(*eval.Evaluator) (eval.Value, error) {
		left, decided, err := m.forcing().winners(defs)
		switch {
		case err != nil:
			return nil, err
		case !decided:
			return nil, m.Errorf(pos, "cycle: the condition of the mkIf around %q depends on that same value", m.name)
		case len(left) > 0:
			return m.combine(left)
		case there == perhaps || m.nullable:
			return eval.Null{}, nil
		}
		return nil, m.Errorf(pos, "%q turned out to be a mkIf that does not hold, after it was taken to be set", m.name).
			WithFix("Make mkIf the outermost call, and put the whole condition in it.")
	}, m.sketchOf(defs, true)), there
}

// isAtom reports whether v has no parts that could be wrappers.
func isAtom(v eval.Value) bool {
	switch v := v.(type) {
	case *eval.List:
		return false
	case *eval.Attrs:
		_, callable := v.Get("__functor")
		return callable || v.IsStringLike()
	}
	return true
}

func inputsOf(defs []definition) []eval.Value {
	var inputs []eval.Value
	for _, d := range defs {
		inputs = append(append(inputs, d.guards...), d.value)
	}
	return inputs
}

// combine merges definitions that all count: sets by name, lists end to end, the rest if equal.
func (m merger) combine(defs []definition) (eval.Value, error) {
	if _, typed := m.Typed(defs[0].value); len(defs) == 1 && (typed || isAtom(defs[0].value)) {
		return defs[0].value, nil
	}
	defs = slices.Clone(defs)
	sets, lists := 0, 0
	for i := range defs {
		v, err := m.Ev.Force(defs[i].value)
		if err != nil {
			return nil, err
		}
		defs[i].value = v
		if _, ok := v.(*eval.List); ok {
			lists++
		} else if !isAtom(v) {
			sets++
		}
	}
	switch len(defs) {
	case sets:
		return m.combineSets(defs)
	case lists:
		return m.combineLists(defs)
	}
	for _, d := range defs[1:] {
		if same, err := m.Ev.Equal(defs[0].value, d.value); err != nil {
			return nil, err
		} else if !same {
			return nil, m.Errorf(d.pos, "%q is defined more than once, with different values", m.name).
				WithNote(m.Ev.Range(defs[0].pos), "it is also defined here").
				WithFix("Remove one, or say which wins with lib.mkForce or lib.mkDefault.")
		}
	}
	return defs[0].value, nil
}

func (m merger) combineLists(defs []definition) (eval.Value, error) {
	var items []eval.Value
	for _, d := range defs {
		for _, item := range d.value.(*eval.List).Items() {
			v, there, err := m.below(m.name).mergePart([]definition{define(item, d.pos)})
			if err != nil {
				return nil, err
			}
			if there {
				items = append(items, v)
			}
		}
	}
	return eval.NewList(items), nil
}

// mergePart merges a member or an element, whose presence its container cannot leave open.
func (m merger) mergePart(defs []definition) (eval.Value, bool, error) {
	v, there := m.merge(defs)
	if there != perhaps {
		return v, there == present, nil
	}
	for _, d := range defs {
		left, err := m.forcing().flatten(nil, d, Depth{})
		if err != nil || len(left) > 0 {
			return v, err == nil, err
		}
	}
	return nil, false, nil
}

// byName groups the members of definitions that are sets.
func (c *Config) byName(defs []definition) map[string][]definition {
	members := map[string][]definition{}
	for _, d := range defs {
		for _, a := range d.value.(*eval.Attrs).Sorted() {
			name := a.Name.String()
			members[name] = append(members[name], c.member(d, a))
		}
	}
	return members
}

func (m merger) combineSets(defs []definition) (eval.Value, error) {
	members := m.byName(defs)
	all := func(*eval.Evaluator) (eval.Value, error) {
		attrs := make([]eval.Attr, 0, len(members))
		for _, name := range slices.Sorted(maps.Keys(members)) {
			v, there, err := m.below(name).mergePart(members[name])
			if err != nil {
				return nil, err
			}
			if there {
				attrs = append(attrs, attr(name, m.winningPos(members[name]), v))
			}
		}
		return eval.NewAttrs(attrs), nil
	}
	if !m.view {
		return all(m.Ev)
	}
	return &eval.Namespace{Bounded: true, All: all, Member: func(_ *eval.Evaluator, name string, _ syntax.Pos) (eval.Value, bool, error) {
		if members[name] == nil {
			return nil, false, nil
		}
		return m.below(name).mergePart(members[name])
	}}, nil
}

// winningPos is the place of the definition that a message about the merged value should show.
func (c *Config) winningPos(defs []definition) syntax.Pos {
	if len(defs) > 1 {
		if left, _, _ := c.symbolic().winners(defs); len(left) > 0 {
			return cmp.Or(left[len(left)-1].pos, defs[0].pos)
		}
	}
	return defs[0].pos
}
