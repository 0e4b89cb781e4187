package config

import (
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/eval"
)

// source is a definition at a node, or of a block.
type source struct {
	definition
	rank   []int   // its place among all definitions, in the order of merging
	parent *source // the set that it is a member of
	node   *node
	why    Decision
	late   *source // the enclosing definition whose names were unknown, if any
	module bool    // a whole module, which could not be evaluated while modules were collected

	busy   bool
	failed error // why the last attempt to open it failed; a later one may succeed
}

// node is a place above the blocks: the root, a key such as resource, or resource.TYPE.
type node struct {
	scope   *Scope
	parent  *node
	name    string
	pattern addr.Pattern

	taken    int       // how many of the parent's members of this name are known here
	unopened []*source // each becomes further sources, a set or a wait
	sets     []*source
	waits    []*Wait
	members  map[string][]*source
	children map[string]*node
	mixed    bool // some set has a priority of its own
}

func newNode(scope *Scope, parent *node, name string, pattern addr.Pattern) *node {
	return &node{scope: scope, parent: parent, name: name, pattern: pattern, members: map[string][]*source{}, children: map[string]*node{}}
}

func (n *node) child(name string) *node {
	if n.children[name] == nil {
		pattern := n.pattern
		if n.parent == nil {
			pattern.Kind = kindOfKey[name]
		} else {
			pattern.Type = name
		}
		n.children[name] = newNode(n.scope, n, name, pattern)
	}
	return n.children[name]
}

// open opens every definition that can be opened now, here and above. The error is that of one that
// cannot: it is being evaluated, needs something that is, or has a mistake.
func (n *node) open(retry bool) error {
	var skipped error
	if n.parent != nil {
		skipped = n.parent.open(retry)
		for _, s := range n.parent.members[n.name][n.taken:] {
			s.node = n
			n.unopened = append(n.unopened, s)
			n.taken++
		}
	} else if !n.scope.collected {
		return errTooEarly
	}
	// Opening one definition may open others, so the list can change under the loop.
	tried := map[*source]bool{}
	for i := len(n.unopened) - 1; i >= 0; i = min(i, len(n.unopened)) - 1 {
		s := n.unopened[i]
		if s.busy || tried[s] || s.failed != nil && !retry {
			continue
		}
		s.busy = true
		inner, err := n.openOne(s)
		s.busy, s.failed = false, eval.Within(err, s.pos)
		if err != nil {
			tried[s] = true
			i = len(n.unopened)
			continue
		}
		for i = len(n.unopened) - 1; n.unopened[i] != s; i-- {
		}
		n.unopened = append(slices.Delete(n.unopened, i, i+1), inner...)
		i = len(n.unopened)
	}
	for _, s := range n.unopened {
		if lost, _ := s.lost(); lost {
			continue
		}
		if s.failed != nil {
			return s.failed
		}
		skipped = n.scope.config.Errorf(s.pos, "cycle: the names that this definition declares depend on one of its own blocks").
			WithFix("Put the blocks that it reads in a definition of their own: lib.mkMerge [ { a = …; } (lib.genAttrs …) ].")
	}
	return skipped
}

// openOne takes one wrapper off s, or files it as a set or as a wait.
func (n *node) openOne(s *source) ([]*source, error) {
	c := n.scope.config
	d, why, late := s.definition, s.why, s.late
	v, err := c.Plain(d.value, d.pos)
	if ns, ok := v.(*eval.Namespace); ok {
		v, err = c.Members(ns, d.pos)
	}
	// Conditions are pushed down unread, since they may read what this node declares. They are
	// needed here only if the content cannot do without them.
	if _, isSet := v.(*eval.Attrs); !isSet {
		o := c.deciding(&why)
		if applies, err := o.decideGuards(&d); err != nil || !applies {
			n.noteShape(s, why)
			return nil, err
		}
		if len(d.guards) > 0 {
			return nil, n.wait(s, why)
		}
		if _, unknown := v.(*eval.Unknown); unknown && late == nil {
			late = s
		}
		if err == nil {
			v, err = o.get(v, d.pos)
		}
	}
	if err != nil {
		return nil, err
	}
	d.value = v
	inner, wrapped, err := c.deciding(&why).unwrap(d, c.propertyOf(v))
	if _, unknown := v.(*eval.Unknown); unknown || len(inner) == 1 && inner[0].opaque {
		return nil, n.wait(s, why)
	}
	if err != nil {
		return nil, err
	}
	if len(why.Used) > len(s.why.Used) {
		n.noteShape(s, why)
		if late == nil && wrapped {
			late = s
		}
	}
	set, isSet := v.(*eval.Attrs)
	switch {
	case wrapped:
	case isSet && s.module:
		inner = c.moduleDefinitions(set, d)
	case isSet && c.propertyOf(v).repeats():
		return nil, c.Errorf(d.pos, "tf.forEach and tf.count make the instances of one block, so they need its name").
			WithFix("Write %s.NAME = tf.forEach …, or use lib.mapAttrs for separate blocks.", n.path())
	case isSet:
		s.definition, s.why, s.late = d, why, late
		n.file(s, set)
	case v != (eval.Null{}):
		return nil, eval.Mistyped(v, c.Errorf(d.pos, "%s must be a set, not %s", n.path(), eval.TypeName(v)))
	}
	sources := make([]*source, len(inner))
	for i, d := range inner {
		d.unopened = false
		sources[i] = &source{definition: d, rank: append(slices.Clip(s.rank), i), parent: s.parent, node: n, why: why, late: late}
	}
	return sources, nil
}

func (n *node) file(s *source, set *eval.Attrs) {
	n.sets = append(n.sets, s)
	n.mixed = n.mixed || n.parent != nil && s.priority != normalPriority
	for _, a := range set.Sorted() {
		member := &source{definition: n.scope.config.member(s.definition, a), rank: s.rank, parent: s, why: s.why, late: s.late}
		if n.parent == nil { // as in NixOS, a priority on a whole module is that of each key
			member.priority = s.priority
		}
		n.members[a.Name.String()] = append(n.members[a.Name.String()], member)
	}
}

func (n *node) wait(s *source, why Decision) error {
	c := n.scope.config
	if len(why.Missing) == 0 {
		return c.Errorf(s.pos, "cycle: the condition of this mkIf depends on what it guards")
	}
	w := &Wait{Pattern: n.pattern, Display: n.display(), Pos: s.pos, Decision: why.With(n.scope.why), templates: n.templatesOf(s, false)}
	n.waits = append(n.waits, w)
	c.Waits = append(c.Waits, w)
	n.noteShape(s, why)
	return nil
}

func (n *node) noteShape(s *source, why Decision) {
	if why.IsLate() {
		n.scope.noteShapeOf(n.templatesOf(s, true), n.display(), s.pos, why, n.pattern)
	}
}

// waiting is a definition here or above whose names are not known, or nil.
func (n *node) waiting() *Wait {
	for ; n != nil; n = n.parent {
		if len(n.waits) > 0 {
			return n.waits[0]
		}
	}
	return nil
}

// lost reports whether s, or a set that it lies in, gives way to one with a better priority.
func (s *source) lost() (bool, error) {
	for ; s != nil; s = s.parent {
		if s.node == nil || s.node.parent == nil || !s.node.mixed && s.priority == normalPriority {
			continue
		}
		for _, rival := range s.node.sets {
			if rival.priority >= s.priority {
				continue
			}
			c, d := s.node.scope.config, rival.definition
			applies, err := c.symbolic().decideGuards(&d)
			if err != nil {
				return false, err
			}
			if outer, _ := rival.parent.lost(); outer || !applies {
				continue
			}
			if len(d.guards) > 0 || rival.late != nil {
				return false, c.Errorf(rival.pos, "this late definition of %s would override another as a whole", s.node.path()).
					WithNote(c.Ev.Range(s.pos), "the other is here").
					WithFix("Put lib.mkForce or lib.mkDefault on the blocks or on their arguments.")
			}
			return true, nil
		}
	}
	return false, nil
}

// sources gives the definitions of one member, in order. Those that cannot be opened now are
// skipped, unless no other defines the member.
func (n *node) sources(name string) ([]*source, error) {
	if skipped := n.open(false); skipped != nil && len(n.members[name]) == 0 {
		if skipped = n.open(true); skipped != nil && len(n.members[name]) == 0 {
			return nil, skipped
		}
	}
	var alive []*source
	for _, s := range n.members[name] {
		if lost, err := s.parent.lost(); err != nil {
			return nil, err
		} else if !lost {
			alive = append(alive, s)
		}
	}
	slices.SortStableFunc(alive, func(a, b *source) int { return slices.Compare(a.rank, b.rank) })
	return alive, nil
}

// names opens all definitions and lists their members.
func (n *node) names() ([]string, error) {
	err := n.open(true)
	return slices.Sorted(maps.Keys(n.members)), err
}

func (n *node) path() string {
	switch {
	case n.parent == nil:
		return "a module"
	case n.parent.parent == nil:
		return n.name
	}
	return n.parent.name + "." + n.name
}

func (n *node) display() string {
	pattern := n.pattern
	pattern.Name = ""
	return n.scope.qualify(pattern.String())
}

func definitionsOf(sources []*source) []definition {
	defs := make([]definition, len(sources))
	for i, s := range sources {
		defs[i] = s.definition
	}
	return defs
}
