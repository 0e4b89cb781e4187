package eval

import (
	"fmt"

	"firn/internal/nix/syntax"
)

// Namespace is a set whose members the host finds one at a time. Selection, `or`, `?`, `with`,
// inherit and a pattern with an ellipsis call Member; everything else that needs the set calls All.
// The evaluator caches neither result. Both may return the stop error.
type Namespace struct {
	Member  func(ev *Evaluator, name string, pos syntax.Pos) (v Value, found bool, err error)
	All     func(ev *Evaluator) (Value, error)
	Missing func(ev *Evaluator, name string, pos syntax.Pos) error // optional: the error for selecting an absent member
	Sketch  func(name Pieces) Value                                // optional: a stand-in for a member whose name is late or on which Member stops, or nil if there can be none
	Tag     fmt.Stringer                                           // the host's own label
	Bounded bool                                                   // whether the look-ahead may go through All
}

func (ev *Evaluator) allMembers(namespace *Namespace) (Value, error) {
	if err := ev.Enter(0); err != nil {
		return nil, err
	}
	defer ev.Leave()
	all, err := namespace.All(ev)
	if err != nil {
		return nil, ev.adopt(err, 0)
	}
	return ev.Force(all)
}

// member finds a name in a value that known has given. The member is nil if there is none, also if
// the value is no set.
func (ev *Evaluator) member(pos syntax.Pos, set Value, name Symbol) (Value, error) {
	switch set := set.(type) {
	case *Attrs:
		if attr := set.Find(name); attr != nil {
			return attr.Value, nil
		}
	case *Namespace:
		if err := ev.Enter(pos); err != nil {
			return nil, err
		}
		v, found, err := set.Member(ev, name.String(), pos)
		ev.Leave()
		if err != nil {
			return nil, ev.adopt(err, pos)
		}
		if found {
			return v, nil
		}
	}
	return nil, nil
}

// noMember is the error for selecting a name that member did not find.
func (ev *Evaluator) noMember(pos syntax.Pos, set Value, name Symbol) error {
	switch set := set.(type) {
	case *Attrs:
		return ev.MissingAttr(pos, set, name.String())
	case *Namespace:
		if set.Missing != nil {
			if err := set.Missing(ev, name.String(), pos); err != nil {
				if FaultOf(err) == Unsure && StoppedOn(err) == nil {
					err = AsFault(Undeclared, err)
				}
				return ev.adopt(err, pos)
			}
		}
		return ev.MissingAttr(pos, emptyAttrs, name.String())
	}
	return ev.Expected(pos, "a set", set)
}

// knownSet is known for a value that must be a set or a namespace.
func (ev *Evaluator) knownSet(pos syntax.Pos, v Value) (Value, error) {
	v, err := ev.known(v)
	switch v.(type) {
	case *Attrs, *Namespace, nil:
		return v, err
	}
	return nil, ev.Expected(pos, "a set", v)
}

// Select is set.${name}, not yet forced, as builtins.getAttr gives it.
func (ev *Evaluator) Select(pos syntax.Pos, set Value, name Symbol) (Value, error) {
	set, err := ev.known(set)
	if err != nil {
		return nil, err
	}
	v, err := ev.member(pos, set, name)
	if v == nil && err == nil {
		err = ev.noMember(pos, set, name)
	}
	return v, err
}

// Has reports whether set, which must be one, has a member, as builtins.hasAttr does.
func (ev *Evaluator) Has(pos syntax.Pos, set Value, name Symbol) (bool, error) {
	set, err := ev.knownSet(pos, set)
	if err != nil {
		return false, err
	}
	v, err := ev.member(pos, set, name)
	return v != nil, err
}
