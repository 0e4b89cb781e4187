package builtins

import (
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

var listBuiltins = []definition{
	{"length", 1, length},
	{"head", 1, head},
	{"tail", 1, tail},
	{"elemAt", 2, elemAt},
	{"elem", 2, elem},
	{"map", 2, mapList},
	{"genList", 2, genList},
	{"filter", 2, filter},
	{"partition", 2, partition},
	{"any", 2, quantifier(true)},
	{"all", 2, quantifier(false)},
	{"foldl'", 3, foldl},
	{"concatLists", 1, concatLists},
	{"concatMap", 2, concatMap},
	{"groupBy", 2, groupBy},
	{"sort", 2, sortList},
	{"genericClosure", 1, genericClosure},
}

var emptyList = eval.NewList(nil)

// functionAndList forces a function, and then a list.
func functionAndList(ev *eval.Evaluator, pos syntax.Pos, fn, list eval.Value) (eval.Value, []eval.Value, error) {
	fn, err := ev.ForceFunction(pos, fn)
	if err != nil {
		return nil, nil, err
	}
	items, err := ev.ForceList(pos, list)
	return fn, items, err
}

// listAndFunction forces a list, and then a function unless the list is empty.
func listAndFunction(ev *eval.Evaluator, pos syntax.Pos, fn, list eval.Value) (eval.Value, []eval.Value, error) {
	items, err := ev.ForceList(pos, list)
	if err != nil || len(items) == 0 {
		return nil, nil, err
	}
	fn, err = ev.ForceFunction(pos, fn)
	return fn, items, err
}

// holds calls a predicate.
func holds(ev *eval.Evaluator, pos syntax.Pos, predicate eval.Value, args ...eval.Value) (bool, error) {
	result, err := ev.Call(pos, predicate, args...)
	if err != nil {
		return false, err
	}
	return ev.ForceBool(pos, result)
}

func length(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	items, err := ev.ForceList(pos, args[0])
	return eval.NewInt(int64(len(items))), err
}

func nonEmpty(ev *eval.Evaluator, pos syntax.Pos, list eval.Value, function string) ([]eval.Value, error) {
	items, err := ev.ForceList(pos, list)
	if err == nil && len(items) == 0 {
		err = ev.Errorf(pos, "'builtins.%s' called on an empty list", function)
	}
	return items, err
}

func head(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	items, err := nonEmpty(ev, pos, args[0], "head")
	if err != nil {
		return nil, err
	}
	return items[0], nil
}

func tail(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	items, err := nonEmpty(ev, pos, args[0], "tail")
	if err != nil {
		return nil, err
	}
	return ev.NewList(items[1:]), nil
}

func elemAt(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	index, err := ev.ForceInt(pos, args[1])
	if err != nil {
		return nil, err
	}
	items, err := ev.ForceList(pos, args[0])
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= int64(len(items)) {
		return nil, ev.Errorf(pos, "'builtins.elemAt' called with index %d on a list of size %d", index, len(items))
	}
	return items[index], nil
}

func elem(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	items, err := ev.ForceList(pos, args[1])
	for _, item := range items {
		if equal, err := ev.Equal(args[0], item); equal || err != nil {
			return eval.Bool(true), err
		}
	}
	return eval.Bool(false), err
}

func mapList(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, items, err := listAndFunction(ev, pos, args[0], args[1])
	if err != nil || len(items) == 0 {
		return emptyList, err
	}
	result := ev.MakeList(len(items))
	copy(result.Items(), items)
	ev.ApplyEach(fn, result.Items())
	return result, nil
}

func genList(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	n, err := ev.ForceInt(pos, args[1])
	if err != nil {
		return nil, err
	}
	if n < 0 {
		return nil, ev.Errorf(pos, "cannot create list of size %d", n)
	}
	if err := ev.CheckListLength(pos, n); err != nil {
		return nil, err
	}
	fn, err := ev.ForceFunction(pos, args[0])
	if err != nil {
		return nil, err
	}
	result := ev.MakeList(int(n))
	items := result.Items()
	for i := range items {
		items[i] = eval.NewInt(int64(i))
	}
	ev.ApplyEach(fn, items)
	return result, nil
}

// fewItems is how many results a builtin gathers on the stack before it allocates.
const fewItems = 16

func listOf(ev *eval.Evaluator, items []eval.Value) *eval.List {
	if len(items) == 0 {
		return emptyList
	}
	list := ev.MakeList(len(items))
	copy(list.Items(), items)
	return list
}

func filter(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, items, err := listAndFunction(ev, pos, args[0], args[1])
	if err != nil {
		return nil, err
	}
	kept := make([]eval.Value, 0, fewItems)
	if len(items) > fewItems {
		kept = make([]eval.Value, 0, len(items))
	}
	for _, item := range items {
		keep, err := holds(ev, pos, fn, item)
		if err != nil {
			return nil, err
		}
		if keep {
			kept = append(kept, item)
		}
	}
	if len(kept) == len(items) {
		return ev.NewList(items), nil
	}
	return listOf(ev, kept), nil
}

func partition(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, items, err := functionAndList(ev, pos, args[0], args[1])
	if err != nil {
		return nil, err
	}
	var right, wrong []eval.Value
	for _, item := range items {
		if err := ev.Seq(item); err != nil {
			return nil, err
		}
		switch isRight, err := holds(ev, pos, fn, item); {
		case err != nil:
			return nil, err
		case isRight:
			right = append(right, item)
		default:
			wrong = append(wrong, item)
		}
	}
	return newSet(member("right", eval.NewList(right)), member("wrong", eval.NewList(wrong))), nil
}

// quantifier is any or all: it stops at the first item that gives the decisive answer.
func quantifier(decisive bool) eval.Func {
	return func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		fn, items, err := functionAndList(ev, pos, args[0], args[1])
		for _, item := range items {
			if answer, err := holds(ev, pos, fn, item); answer == decisive || err != nil {
				return eval.Bool(decisive), err
			}
		}
		return eval.Bool(!decisive), err
	}
}

func foldl(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, items, err := functionAndList(ev, pos, args[0], args[2])
	result := args[1]
	for i := 0; i < len(items) && err == nil; i++ {
		result, err = ev.CallSeq(pos, fn, result, items[i])
	}
	return result, err
}

func concatLists(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	lists, err := ev.ForceList(pos, args[0])
	if err != nil {
		return nil, err
	}
	return concatenate(ev, pos, nil, lists)
}

func concatMap(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, items, err := functionAndList(ev, pos, args[0], args[1])
	if err != nil {
		return nil, err
	}
	return concatenate(ev, pos, fn, items)
}

// concatenate joins the lists that fn gives for the items, or the items themselves if fn is nil.
func concatenate(ev *eval.Evaluator, pos syntax.Pos, fn eval.Value, items []eval.Value) (_ eval.Value, err error) {
	parts, total := make([][]eval.Value, 0, fewItems), 0
	for _, list := range items {
		if fn != nil {
			if list, err = ev.Call(pos, fn, list); err != nil {
				return nil, err
			}
		}
		part, err := ev.ForceList(pos, list)
		if err != nil {
			return nil, err
		}
		if len(part) > 0 {
			parts, total = append(parts, part), total+len(part)
		}
		if err := ev.CheckListLength(pos, int64(total)); err != nil {
			return nil, err
		}
	}
	switch len(parts) {
	case 0:
		return emptyList, nil
	case 1:
		return ev.NewList(parts[0]), nil
	}
	result := ev.MakeList(total)
	filled := result.Items()[:0]
	for _, part := range parts {
		filled = append(filled, part...)
	}
	return result, nil
}

func groupBy(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, items, err := functionAndList(ev, pos, args[0], args[1])
	if err != nil {
		return nil, err
	}
	keyed := make([]eval.Attr, len(items))
	for i, item := range items {
		key, err := ev.Call(pos, fn, item)
		if err != nil {
			return nil, err
		}
		name, err := ev.ForceSymbol(pos, key)
		if err != nil {
			return nil, err
		}
		keyed[i] = eval.Attr{Name: name, Value: item}
	}
	return eval.NewAttrs(groupByName(ev, keyed)), nil
}
