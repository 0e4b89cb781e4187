package builtins

import (
	"slices"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

func sortList(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, items, err := listAndFunction(ev, pos, args[0], args[1])
	if err != nil {
		return nil, err
	}
	items = slices.Clone(items)
	for i, item := range items {
		if err := ev.Seq(item); err != nil {
			return nil, err
		}
		if items[i], err = ev.Peek(item); err != nil {
			return nil, err
		}
	}
	s := sorter{compare: func(a, b eval.Value) (bool, error) { return holds(ev, pos, fn, a, b) }}
	if b, ok := fn.(*eval.Builtin); ok && b.Name() == "lessThan" && b.Arity() == 2 {
		s.compare = func(a, b eval.Value) (bool, error) { return ev.Less(pos, a, b) }
	}
	s.sort(items)
	return eval.NewList(items), s.err
}

// sorter is a stable merge sort that makes the comparisons of Nix's (C++'s stable_sort) in the same
// order. So even a comparison that is no strict order, such as <=, gives Nix's result.
type sorter struct {
	compare func(a, b eval.Value) (bool, error)
	err     error
}

const insertionRun = 7

func (s *sorter) less(a, b eval.Value) (less bool) {
	if s.err == nil {
		less, s.err = s.compare(a, b)
	}
	return less && s.err == nil
}

func (s *sorter) sort(items []eval.Value) {
	middle := (len(items) + 1) / 2
	left, right, buffer := items[:middle], items[middle:], make([]eval.Value, middle)
	s.sortHalf(left, buffer)
	s.sortHalf(right, buffer[:len(right)])
	if len(left) == len(right) {
		copy(buffer, left)
		s.merge(items, buffer, right)
		return
	}
	right = buffer[:copy(buffer, right)]
	for len(right) > 0 {
		l, r := len(left)-1, len(right)-1
		if l >= 0 && s.less(right[r], left[l]) {
			items[l+r+1], left = left[l], left[:l]
		} else {
			items[l+r+1], right = right[r], right[:r]
		}
	}
}

func (s *sorter) sortHalf(items, buffer []eval.Value) {
	for run := range slices.Chunk(items, insertionRun) {
		s.insertionSort(run)
	}
	for width := insertionRun; width < len(items); width *= 4 {
		s.mergeRuns(buffer, items, width)
		s.mergeRuns(items, buffer, 2*width)
	}
}

func (s *sorter) insertionSort(items []eval.Value) {
	for i := 1; i < len(items); i++ {
		item, at := items[i], 0
		if !s.less(item, items[0]) {
			for at = i; at > 0 && s.less(item, items[at-1]); {
				at--
			}
		}
		copy(items[at+1:i+1], items[at:i])
		items[at] = item
	}
}

func (s *sorter) mergeRuns(to, from []eval.Value, width int) {
	for start := 0; start < len(from); start += 2 * width {
		middle, end := min(start+width, len(from)), min(start+2*width, len(from))
		s.merge(to[start:end], from[start:middle], from[middle:end])
	}
}

func (s *sorter) merge(to, left, right []eval.Value) {
	for i := range to {
		if len(left) == 0 || len(right) > 0 && s.less(right[0], left[0]) {
			to[i], right = right[0], right[1:]
		} else {
			to[i], left = left[0], left[1:]
		}
	}
}
