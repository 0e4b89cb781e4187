package builtins

import (
	"math"
	"slices"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// maxClosure is below the limit of a list, because each member is a set with a key of its own.
const maxClosure = 1_000_000

var symKey = eval.Intern("key")

func genericClosure(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	start, err := required(ev, pos, set, eval.Intern("startSet"))
	if err != nil {
		return nil, err
	}
	queue, err := ev.ForceList(pos, start)
	if err != nil || len(queue) == 0 {
		return start, err
	}
	operator, err := required(ev, pos, set, eval.Intern("operator"))
	if err == nil {
		operator, err = ev.ForceFunction(pos, operator)
	}
	if err != nil {
		return nil, err
	}
	var closure []eval.Value
	seen := keySet{scalars: map[scalarKey]bool{}}
	for queue = slices.Clone(queue); len(queue) > 0; queue = queue[1:] {
		isNew, err := seen.addKeyOf(ev, pos, queue[0])
		if err != nil {
			return nil, err
		}
		if !isNew {
			continue
		}
		closure = append(closure, queue[0])
		next, err := successors(ev, pos, operator, queue[0])
		if err != nil {
			return nil, err
		}
		queue = append(queue, next...)
		if len(closure) > maxClosure {
			return nil, ev.TooLarge(pos, "this closure is past the limit of %d members", maxClosure).
				WithFix("Look for an operator that makes new keys without end.")
		}
		if err := ev.CheckListLength(pos, int64(len(queue))); err != nil {
			return nil, err
		}
	}
	return eval.NewList(closure), nil
}

func successors(ev *eval.Evaluator, pos syntax.Pos, operator, item eval.Value) ([]eval.Value, error) {
	result, err := ev.Call(pos, operator, item)
	if err != nil {
		return nil, err
	}
	items, err := ev.ForceList(pos, result)
	for i := 0; i < len(items) && err == nil; i++ {
		err = ev.Seq(items[i])
	}
	return items, err
}

// keySet holds keys, which must all be comparable with each other.
type keySet struct {
	first   eval.Value
	scalars map[scalarKey]bool
	others  []eval.Value // in order
}

type scalarKey struct {
	text     string
	whole    int64
	fraction float64
}

func (s *keySet) addKeyOf(ev *eval.Evaluator, pos syntax.Pos, item eval.Value) (isNew bool, err error) {
	set, err := ev.ForceAttrs(pos, item)
	if err != nil {
		return false, err
	}
	key, err := required(ev, pos, set, symKey)
	if err == nil {
		key, err = ev.Force(key)
	}
	if err != nil {
		return false, err
	}
	if s.first == nil {
		s.first = key
	} else if _, err := ev.Less(pos, key, s.first); err != nil {
		return false, err
	}
	var scalar scalarKey
	switch key := key.(type) {
	case *eval.String:
		scalar.text = key.Text()
	case *eval.Path:
		scalar.text = key.Text()
	case eval.Int:
		scalar.whole = int64(key)
	case eval.Float:
		if f := float64(key); f == math.Trunc(f) && math.Abs(f) < 1<<63 {
			scalar.whole = int64(f)
		} else {
			scalar.fraction = f
		}
	default:
		return s.addOther(ev, pos, key)
	}
	isNew, s.scalars[scalar] = !s.scalars[scalar], true
	return isNew, nil
}

func (s *keySet) addOther(ev *eval.Evaluator, pos syntax.Pos, key eval.Value) (bool, error) {
	order := sorter{compare: func(a, b eval.Value) (bool, error) { return ev.Less(pos, a, b) }}
	at, found := slices.BinarySearchFunc(s.others, key, func(a, b eval.Value) int {
		switch {
		case order.less(a, b):
			return -1
		case order.less(b, a):
			return 1
		}
		return 0
	})
	if !found {
		s.others = slices.Insert(s.others, at, key)
	}
	return !found, order.err
}
