package config

import (
	"maps"
	"slices"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// configView is the config argument.
func (s *Scope) configView() *eval.Namespace {
	c := s.config
	member := func(_ *eval.Evaluator, name string, pos syntax.Pos) (eval.Value, bool, error) {
		if !s.collected {
			return nil, false, errTooEarly
		}
		kind, isKey := kindOfKey[name]
		if kind.HasType() {
			return c.nodeView(s.root.child(name), 2), true, nil
		} else if isKey && !isList(kind) || name == "_module" {
			return c.nodeView(s.root.child(name), 1), true, nil
		} else if isKey {
			return c.memberView(s.root, name, pos)
		}
		options, err := s.optionNames()
		if _, declared := options[name]; !declared {
			return nil, false, err
		}
		return selectPath(s.options, pos, "config", name), true, nil
	}
	return namespace(member, func() ([]string, error) {
		options, err := s.optionNames()
		return slices.Concat(slices.Collect(maps.Keys(kindOfKey)), slices.Collect(maps.Keys(options))), err
	})
}

// nodeView shows what modules wrote at a node that has the given number of labels below it.
func (c *Config) nodeView(n *node, labels int) *eval.Namespace {
	return namespace(func(_ *eval.Evaluator, name string, pos syntax.Pos) (eval.Value, bool, error) {
		if labels == 1 {
			return c.memberView(n, name, pos)
		}
		sources, err := n.sources(name)
		return c.nodeView(n.child(name), labels-1), len(sources) > 0 || n.waiting() != nil, err
	}, n.allNames)
}

func (c *Config) memberView(n *node, name string, pos syntax.Pos) (eval.Value, bool, error) {
	sources, err := n.sources(name)
	if err != nil {
		return nil, false, err
	}
	if len(sources) == 0 {
		if w := n.waiting(); w != nil {
			return nil, false, c.stopOn("config."+n.path()+"."+name, w, pos)
		}
		return nil, false, nil
	}
	m := merger{Config: c, name: name, view: true}
	defs := definitionsOf(sources)
	// Sets whose conditions are open still merge by name, which lets a condition read its own block.
	if left, decided, err := c.symbolic().winners(defs); err == nil && !decided && c.mergeByName(left) {
		v, err := m.combineSets(left)
		return v, true, err
	}
	return m.mergePart(defs)
}

// allNames is names for a reader of the whole set, who must stop while any of them waits.
func (n *node) allNames() ([]string, error) {
	names, err := n.names()
	if w := n.waiting(); err == nil && w != nil {
		err = n.scope.config.stopOn(w.Display, w, w.Pos)
	}
	return names, err
}

type memberFunc = func(*eval.Evaluator, string, syntax.Pos) (eval.Value, bool, error)

// namespace makes a set from a way to find one member and a way to list the candidates.
func namespace(member memberFunc, names func() ([]string, error)) *eval.Namespace {
	return &eval.Namespace{Member: member, All: func(ev *eval.Evaluator) (eval.Value, error) {
		names, err := names()
		if err != nil {
			return nil, err
		}
		attrs := make([]eval.Attr, 0, len(names))
		for _, name := range names {
			v, found, err := member(ev, name, 0)
			if err != nil {
				return nil, err
			}
			if found {
				attrs = append(attrs, attr(name, 0, v))
			}
		}
		return eval.NewAttrs(attrs), nil
	}}
}
