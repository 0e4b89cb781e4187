package nixarg

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
)

// public is one use of nix.public. Its result is a leaf, and not the filtered value itself, because
// the filter follows what each object reads, and must be able to notice that it has come back here
// without evaluating itself again. The job only hands the filtered value on.
type public struct {
	helpers
	pos      syntax.Pos
	input    eval.Value
	filtered *eval.Attrs // { value = …; }, once it is computed
	fullest  eval.Value  // the same value, with all that the engine may yet drop
	// undecided are the parts of fullest that the engine may drop.
	undecided map[*eval.Unknown]bool
	notes     []string
}

func (h helpers) public(pos syntax.Pos, input eval.Value) (eval.Value, error) {
	p := &public{helpers: h, pos: pos, input: input, undecided: map[*eval.Unknown]bool{}}
	// A namespace, since a thunk would be an infinite recursion to the filter's own look-ahead.
	arg := &eval.Namespace{
		Bounded: true,
		All:     func(*eval.Evaluator) (eval.Value, error) { return p.compute() },
		Member: func(_ *eval.Evaluator, name string, _ syntax.Pos) (eval.Value, bool, error) {
			set, err := p.compute()
			if err != nil {
				return nil, false, err
			}
			a, ok := set.Get(name)
			return a.Value, ok, nil
		},
	}
	return eval.NewLeaf(&eval.Leaf{Source: p, Args: []eval.Value{arg}, Pos: pos}), nil
}

func (p *public) compute() (*eval.Attrs, error) {
	if p.filtered != nil {
		return p.filtered, nil
	}
	// The filter looks ahead through code that may hold this very call. There the leaf is all it needs.
	if p.filtering[p.pos] {
		return eval.NewAttrs(nil), nil
	}
	p.filtering[p.pos] = true
	defer delete(p.filtering, p.pos)
	f := &filter{public: p, reach: newReach(p), secrecy: newSecrecy(p.Config)}
	left, err := f.keep(p.input, "", config.Depth{})
	if err != nil {
		return nil, err
	}
	p.filtered, p.notes = eval.NewAttrs([]eval.Attr{attr("value", p.pos, left.orNull(p.pos))}), f.notes
	p.fullest = left.atMost()
	return p.filtered, nil
}

func (p *public) String() string { return "nix.public" }

// Run implements config.Job.
func (p *public) Run(_ context.Context, args cty.Value) (cty.Value, error) {
	return args.Index(cty.Zero).GetAttr("value"), nil
}

// Notes says what was dropped and why, one line for each part.
func (p *public) Notes() []string {
	_, _ = p.compute() // A mistake in it is reported where the value is used.
	return p.notes
}

type filter struct {
	*public
	reach   *reach
	secrecy *secrecy
	notes   []string
}

// part is what is left of a value.
type part struct {
	value eval.Value // nil if it is dropped
	// marked is set where only the engine can tell whether the value is sensitive.
	marked eval.Value
	// fullest, if set, is the value with the parts that only the engine can drop.
	fullest eval.Value
}

func (p part) atMost() eval.Value { return cmp.Or[eval.Value](p.fullest, p.value, eval.Null{}) }

func (p part) isKept(ev *eval.Evaluator) (bool, error) {
	if p.marked == nil {
		return p.value != nil, nil
	}
	marked, err := ev.Force(p.marked)
	return marked == eval.Bool(false), err
}

func (p part) inputs() []eval.Value {
	return slices.DeleteFunc([]eval.Value{p.marked, p.value}, func(v eval.Value) bool { return v == nil })
}

func (p part) orNull(pos syntax.Pos) eval.Value {
	return eval.Suspend(pos, p.inputs(), func(ev *eval.Evaluator) (eval.Value, error) {
		if kept, err := p.isKept(ev); !kept {
			return eval.Null{}, err
		}
		return ev.Peek(p.value)
	})
}

func (f *filter) note(path, format string) {
	if path == "" {
		path = "the whole value"
	}
	f.notes = append(f.notes, fmt.Sprintf(format, path))
}

const dependsOnBuild = "dropped %s: it depends on this build"

func (f *filter) keep(v eval.Value, path string, depth config.Depth) (part, error) {
	if depth.Exceeded() {
		return part{}, f.TooDeep(f.pos)
	}
	v, err := f.Ev.Peek(v)
	if err != nil {
		return part{}, err
	}
	if ns, ok := v.(*eval.Namespace); ok {
		if object, ok := ns.Tag.(*config.Object); ok && object.Call == nil {
			switch {
			case object.Block.Kind == addr.Ephemeral:
				f.note(path, "dropped %s: it is ephemeral")
				return part{}, nil
			case f.reach.block(object.Block):
				f.note(path, dependsOnBuild)
				return part{}, nil
			}
		}
		if v, err = f.Ev.Force(ns); err != nil {
			return part{}, err
		}
	}
	switch v := v.(type) {
	case *eval.Unknown:
		return f.keepLate(v, path)
	case *eval.Path:
		return part{value: f.exactly(v, f.pos), fullest: v}, nil
	case *eval.List:
		return f.keepItems(v.Items(), path, depth)
	case *eval.Attrs:
		if v.IsStringLike() {
			return f.keep(config.AsString(v, f.pos), path, depth.Next())
		}
		return f.keepMembers(v.Sorted(), path, depth)
	}
	return part{value: v}, nil
}

func (f *filter) keepLate(u *eval.Unknown, path string) (part, error) {
	if f.reach.value(u) {
		f.note(path, dependsOnBuild)
		return part{}, nil
	}
	read := f.withoutWarning(u)
	switch f.secrecy.value(u) {
	case secret:
		f.note(path, "dropped %s: it is sensitive or ephemeral")
		return part{}, nil
	case undecided:
		f.note(path, "drops %s if the engine marks it sensitive")
		f.undecided[u] = true
		test := &config.Expression{Parts: []string{"issensitive(jsonencode(", "))"}}
		return part{value: read, fullest: u, marked: eval.NewLeaf(&eval.Leaf{Source: test, Args: []eval.Value{read}, Type: eval.BoolType, NotNull: true, Pos: f.pos})}, nil
	}
	return part{value: read, fullest: u}, nil
}

// keepItems leaves null for a dropped item, so that the others keep their places.
func (f *filter) keepItems(items []eval.Value, path string, depth config.Depth) (part, error) {
	kept, fullest, anyLeft := make([]eval.Value, len(items)), make([]eval.Value, len(items)), len(items) == 0
	for i, item := range items {
		left, err := f.keep(item, fmt.Sprintf("%s[%d]", path, i), depth.Next())
		if err != nil {
			return part{}, err
		}
		kept[i], fullest[i], anyLeft = left.orNull(f.pos), left.atMost(), anyLeft || left.value != nil
	}
	if !anyLeft {
		return part{}, nil
	}
	return part{value: eval.NewList(kept), fullest: eval.NewList(fullest)}, nil
}

func (f *filter) keepMembers(members []eval.Attr, path string, depth config.Depth) (part, error) {
	if path != "" {
		path += "."
	}
	parts := make([]part, len(members))
	var inputs []eval.Value
	var fullest []eval.Attr
	for i, member := range members {
		var err error
		if parts[i], err = f.keep(member.Value, path+member.Name.String(), depth.Next()); err != nil {
			return part{}, err
		}
		inputs = append(inputs, parts[i].inputs()...)
		if parts[i].value != nil {
			fullest = append(fullest, eval.Attr{Name: member.Name, Value: parts[i].atMost()})
		}
	}
	return part{fullest: eval.NewAttrs(fullest), value: eval.Suspend(f.pos, inputs, func(ev *eval.Evaluator) (eval.Value, error) {
		var kept []eval.Attr
		for i, member := range members {
			if isKept, err := parts[i].isKept(ev); err != nil {
				return nil, err
			} else if isKept {
				kept = append(kept, eval.Attr{Name: member.Name, Pos: member.Pos, Value: parts[i].value})
			}
		}
		return eval.NewAttrs(kept), nil
	})}, nil
}
