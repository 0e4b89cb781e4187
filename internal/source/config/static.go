package config

import (
	"fmt"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// Limit is the strictest maxTier of the scope and of those around it.
func (s *Scope) Limit() (strictest graph.Limit) {
	for ; s != nil; s = s.Parent {
		strictest = strictest.Stricter(s.limit)
	}
	return strictest
}

func (s *Scope) loadMaxTier() error {
	c := s.config
	defs, err := s.rule("maxTier")
	for _, d := range defs {
		if _, late := d.value.(*eval.Unknown); late || !d.certain() {
			if c.lateParts(eval.NewList(append(slices.Clip(d.guards), d.value))) == nil {
				continue
			}
			return c.Errorf(d.pos, "maxTier cannot depend on a value that is known after apply")
		}
		text, ok := d.value.(*eval.String)
		if !ok || !slices.Contains(graph.Tiers, graph.Tier(text.Text())) {
			return c.Errorf(d.pos, "%s is not a tier", eval.Show(d.value)).WithFix(`Set maxTier to "round", "callback", "native" or "none".`)
		}
		s.limit = s.limit.Stricter(graph.Limit{Max: graph.Tier(text.Text()), At: c.Ev.Range(d.pos)})
	}
	return err
}

// isUnsetVariable reports whether a leaf is late only because check has no value for a variable.
func (c *Config) isUnsetVariable(l *eval.Leaf) bool {
	if r, ok := l.Source.(*Reference); ok {
		return r.Block.Kind == addr.Variable && !r.Secret
	}
	// A pure function of such variables is known as soon as they are.
	return l.Compute != nil && len(c.leavesOf(eval.NewList(l.Args))) > 0 && c.lateParts(eval.NewList(l.Args)) == nil
}

func (c *Config) leavesOf(v eval.Value) []*eval.Leaf {
	leaves, _ := c.Ev.Leaves(v, nil)
	return leaves
}

// lateParts names what makes a value late in a real run.
func (c *Config) lateParts(v eval.Value) (names []string) {
	for _, l := range c.leavesOf(v) {
		if pending, ok := l.Source.(*Pending); c.isUnsetVariable(l) || ok && pending.Wait == nil {
			continue
		}
		if inner := c.lateParts(eval.NewList(l.Args)); len(inner) > 0 {
			names = union(names, inner)
		} else {
			names = union(names, []string{l.Source.String()})
		}
	}
	return names
}

// static is tf.static.
func (c *Config) static(pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return args[0], c.checkStatic(args[0], pos, "", 0)
}

func (c *Config) checkStatic(v eval.Value, pos syntax.Pos, path string, depth int) error {
	if depth > MaxDepth {
		return c.TooDeep(pos)
	}
	v, err := c.Ev.Peek(v)
	var late []string
	if ns, ok := v.(*eval.Namespace); ok {
		if object, ok := ns.Tag.(*Object); ok && object.Call == nil {
			late = []string{object.Instance}
		} else {
			v, err = c.Members(ns, pos)
		}
	}
	switch v := v.(type) {
	case *eval.Unknown:
		late = c.lateParts(v)
	case *eval.List:
		for i := 0; err == nil && i < len(v.Items()); i++ {
			err = c.checkStatic(v.Items()[i], pos, fmt.Sprintf("%s[%d]", path, i), depth+1)
		}
	case *eval.Attrs:
		if v.IsStringLike() {
			return c.checkStatic(AsString(v, pos), pos, path, depth+1)
		}
		for _, a := range v.Sorted() {
			if err == nil {
				err = c.checkStatic(a.Value, pos, path+"."+a.Name.String(), depth+1)
			}
		}
	}
	if len(late) == 0 {
		return err
	}
	part := "it"
	if path != "" {
		part = "its part " + strings.TrimPrefix(path, ".")
	}
	return c.Errorf(pos, "this value is not static: %s depends on %s", part, strings.Join(late, ", ")).
		WithFix("Take it from values that are known while evaluating, or remove tf.static.")
}
