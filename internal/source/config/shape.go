package config

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// Decision records the late values that a shape was resolved with, and those that it lacked.
type Decision struct {
	Used    []string     // the keys of its questions, answered or not
	Missing []string     // what it stopped on, as the user would write it
	After   []*Wait      // the waiting declarations that it read
	Ahead   []addr.Block // what it may go on to read
}

// IsLate reports whether any late value took part.
func (d Decision) IsLate() bool { return len(d.Used)+len(d.Missing) > 0 }

// With is the union of two decisions.
func (d Decision) With(other Decision) Decision {
	return Decision{Used: union(d.Used, other.Used), Missing: union(d.Missing, other.Missing), After: union(d.After, other.After), Ahead: union(d.Ahead, other.Ahead)}
}

// union adds to one list without repeats what another has. It changes neither.
func union[T comparable](have, more []T) []T {
	if len(have) == 0 {
		return more
	}
	have = slices.Clip(have)
	for _, item := range more {
		if !slices.Contains(have, item) {
			have = append(have, item)
		}
	}
	return have
}

// Wait is a declaration that cannot be evaluated yet.
type Wait struct {
	Pattern addr.Pattern // the blocks that it could declare
	Display string       // the same, as the user would write it
	Pos     syntax.Pos
	Decision

	templates *lazyTemplates
}

// Shape is a place whose shape depends on late values.
type Shape struct {
	Scope   *Scope
	Display string
	Pos     syntax.Pos
	// Patterns match the blocks whose existence it decides.
	Patterns []addr.Pattern
	Decision

	templates *lazyTemplates
}

// Decide gives v's outermost form with the facts at hand, or an *eval.Unknown if they are
// not enough. It adds what it read to why.
func (c *Config) Decide(v eval.Value, why *Decision) (eval.Value, error) {
	v, err := c.Ev.Peek(v)
	if _, late := v.(*eval.Unknown); err != nil || !late {
		return v, err
	}
	var read Decision
	used := map[string]bool{}
	knowledge := eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) {
		if pending, ok := l.Source.(*Pending); ok {
			read.Missing = []string{pending.Name}
			if pending.Wait != nil {
				read.After = []*Wait{pending.Wait}
			}
			return nil, nil
		}
		if c.Ev.IsSketching() { // what is only looked at is no reason to have the engine report a value
			read.Missing = []string{l.Source.String()}
			return nil, nil
		}
		value, name, err := c.answer(l)
		if err == nil && !used[name] {
			used[name] = true
			read.Used = append(read.Used, name)
		}
		if value == nil {
			read.Missing = []string{nameOf(l)}
		}
		return value, err
	})
	result, err := c.Ev.Resolve(v, knowledge)
	if err != nil {
		return nil, err
	}
	if u, late := result.(*eval.Unknown); late && u.IsMadeUp() {
		read.Missing = []string{"a value of a later round"}
	} else if late {
		read.Ahead = c.lookAhead(result)
	} else {
		read.Missing, read.After = nil, nil
	}
	*why = why.With(read)
	return result, nil
}

// lookAhead lists the blocks that a stopped shape may go on to read. It has the next plan observe the data
// sources and the parts of values among them, where it would otherwise take one plan for each.
func (c *Config) lookAhead(stopped eval.Value) (ahead []addr.Block) {
	if c.Ev.IsSketching() {
		return nil
	}
	leaves, _ := c.Ev.Leaves(stopped, nil)
	for _, l := range leaves {
		code, isCode := l.Source.(*Expression)
		if r, ok := l.Source.(*Reference); ok && r.Block.Kind == addr.Data && !r.Secret || isCode && code.isPart {
			_, _, _ = c.answer(l) // a mistake here counts only if the shape does read it
		}
		ahead = append(ahead, ReadBy(l)...)
	}
	return slices.Compact(slices.SortedFunc(slices.Values(ahead), addr.Compare))
}

// DecideAll is Decide at every depth. Objects stay as they are. It gives nil if any part is unknown.
func (c *Config) DecideAll(v eval.Value, pos syntax.Pos, why *Decision) (eval.Value, error) {
	return c.deeply(v, pos, Depth{}, func(v eval.Value) (eval.Value, error) {
		v, err := c.Decide(v, why)
		if ns, ok := v.(*eval.Namespace); ok && ns.Tag == nil {
			return c.Decide(members(ns, pos), why)
		}
		return v, err
	})
}

// deeply rebuilds v from what get gives for each of its parts, or gives nil if one is unknown.
func (c *Config) deeply(v eval.Value, pos syntax.Pos, depth Depth, get func(eval.Value) (eval.Value, error)) (eval.Value, error) {
	if depth.Exceeded() {
		return nil, c.TooDeep(pos)
	}
	v, err := get(v)
	if err != nil {
		return nil, err
	}
	known := true
	switch v := v.(type) {
	case *eval.Unknown:
		return nil, nil
	case *eval.List:
		items := slices.Clone(v.Items())
		for i := range items {
			if items[i], err = c.deeply(items[i], pos, depth.Next(), get); err != nil {
				return nil, err
			}
			known = known && items[i] != nil
		}
		if known {
			return eval.NewList(items), nil
		}
	case *eval.Attrs:
		if v.IsStringLike() {
			return c.deeply(AsString(v, pos), pos, depth.Next(), get)
		}
		attrs := slices.Clone(v.Sorted())
		for i := range attrs {
			if attrs[i].Value, err = c.deeply(attrs[i].Value, pos, depth.Next(), get); err != nil {
				return nil, err
			}
			known = known && attrs[i].Value != nil
		}
		if known {
			return eval.NewAttrs(attrs), nil
		}
	default:
		return v, nil
	}
	return nil, nil
}

// noteShape records a late shape, for the commands that list them.
func (s *Scope) noteShape(display string, pos syntax.Pos, why Decision, patterns ...addr.Pattern) {
	s.noteShapeOf(nil, display, pos, why, patterns...)
}

func (s *Scope) noteShapeOf(templates *lazyTemplates, display string, pos syntax.Pos, why Decision, patterns ...addr.Pattern) {
	if why.IsLate() {
		s.config.Shapes = append(s.config.Shapes, Shape{Scope: s, Display: display, Pos: pos, Patterns: patterns, Decision: why, templates: templates})
	}
}
