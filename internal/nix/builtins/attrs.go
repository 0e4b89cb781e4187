package builtins

import (
	"slices"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

var attrBuiltins = []definition{
	{"attrNames", 1, attrNames},
	{"attrValues", 1, attrValues},
	{"getAttr", 2, getAttr},
	{"hasAttr", 2, hasAttr},
	{"unsafeGetAttrPos", 2, unsafeGetAttrPos},
	{"removeAttrs", 2, removeAttrs},
	{"listToAttrs", 1, listToAttrs},
	{"intersectAttrs", 2, intersectAttrs},
	{"catAttrs", 2, catAttrs},
	{"mapAttrs", 2, mapAttrs},
	{"zipAttrsWith", 2, zipAttrsWith},
	{"functionArgs", 1, functionArgs},
}

var (
	symName  = eval.Intern("name")
	emptySet = newSet()
)

func attrNames(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return listMembers(ev, pos, args[0], func(attr *eval.Attr) eval.Value { return attr.Name.Value() })
}

func attrValues(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return listMembers(ev, pos, args[0], func(attr *eval.Attr) eval.Value { return attr.Value })
}

// listMembers lists one thing for each member of a set, in the order of their names.
func listMembers(ev *eval.Evaluator, pos syntax.Pos, v eval.Value, pick func(*eval.Attr) eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, v)
	if err != nil || set.Len() == 0 {
		return emptyList, err
	}
	list := ev.MakeList(set.Len())
	set.ByName(func(i int, attr *eval.Attr) { list.Items()[i] = pick(attr) })
	return list, nil
}

func getAttr(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := ev.ForceSymbol(pos, args[0])
	if err != nil {
		return nil, err
	}
	return ev.Select(pos, args[1], name)
}

func hasAttr(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := ev.ForceSymbol(pos, args[0])
	if err != nil {
		return nil, err
	}
	has, err := ev.Has(pos, args[1], name)
	return eval.Bool(has), err
}

func unsafeGetAttrPos(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := ev.ForceSymbol(pos, args[0])
	if err != nil {
		return nil, err
	}
	set, err := ev.ForceAttrs(pos, args[1])
	if err != nil {
		return nil, err
	}
	attr := set.Find(name)
	if attr == nil {
		return eval.Null{}, nil
	}
	at := ev.Range(attr.Pos)
	if !strings.HasPrefix(at.File, "/") { // as in Nix, only a file has positions
		return eval.Null{}, nil
	}
	return newSet(member("file", eval.NewString(at.File)), member("line", eval.Int(at.Line)), member("column", eval.Int(at.Column))), nil
}

func removeAttrs(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	names, err := ev.ForceList(pos, args[1])
	if err != nil {
		return nil, err
	}
	unwanted := make([]eval.Symbol, 0, fewItems)
	for _, item := range names {
		name, err := ev.ForceSymbol(pos, item)
		if err != nil {
			return nil, err
		}
		if set.Find(name) != nil {
			unwanted = append(unwanted, name)
		}
	}
	slices.Sort(unwanted)
	unwanted = slices.Compact(unwanted)
	if len(unwanted) == 0 {
		return eval.NewAttrs(set.Unordered()), nil // a new set, as «repeated» shows, on the same members
	}
	kept := make([]eval.Attr, 0, set.Len()-len(unwanted))
	for _, attr := range set.Unordered() {
		if len(unwanted) > 0 && unwanted[0] == attr.Name {
			unwanted = unwanted[1:]
		} else {
			kept = append(kept, attr)
		}
	}
	return eval.NewAttrs(kept), nil
}

func listToAttrs(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	pairs, err := ev.ForceList(pos, args[0])
	if err != nil {
		return nil, err
	}
	attrs := make([]eval.Attr, 0, len(pairs))
	// Only the first pair of a name needs a value. The names are indexed once a pair lacks one.
	var earlier map[eval.Symbol]bool
	for _, item := range pairs {
		pair, err := ev.ForceAttrs(pos, item)
		if err != nil {
			return nil, err
		}
		nameValue, err := required(ev, pos, pair, symName)
		if err != nil {
			return nil, err
		}
		name, err := ev.ForceSymbol(pos, nameValue)
		if err != nil {
			return nil, err
		}
		if value := pair.Find(symValue); value != nil {
			attrs = append(attrs, eval.Attr{Name: name, Pos: value.Pos, Value: value.Value})
			if earlier != nil {
				earlier[name] = true
			}
			continue
		}
		if earlier == nil {
			earlier = map[eval.Symbol]bool{}
			for _, attr := range attrs {
				earlier[attr.Name] = true
			}
		}
		if !earlier[name] {
			return nil, ev.MissingAttr(pos, pair, "value")
		}
	}
	return eval.NewAttrs(attrs), nil
}

func intersectAttrs(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	names, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	values, err := ev.ForceAttrs(pos, args[1])
	if err != nil {
		return nil, err
	}
	common := make([]eval.Attr, 0, min(names.MaxLen(), values.MaxLen()))
	if names.MaxLen() < values.MaxLen() {
		for _, attr := range names.Unordered() {
			if found := values.Find(attr.Name); found != nil {
				common = append(common, *found)
			}
		}
	} else {
		for _, attr := range values.Unordered() {
			if names.Find(attr.Name) != nil {
				common = append(common, attr)
			}
		}
	}
	return eval.NewAttrs(common), nil
}

func catAttrs(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := ev.ForceSymbol(pos, args[0])
	if err != nil {
		return nil, err
	}
	sets, err := ev.ForceList(pos, args[1])
	if err != nil {
		return nil, err
	}
	values := make([]eval.Value, 0, fewItems)
	for _, item := range sets {
		set, err := ev.ForceAttrs(pos, item)
		if err != nil {
			return nil, err
		}
		if attr := set.Find(name); attr != nil {
			values = append(values, attr.Value)
		}
	}
	return listOf(ev, values), nil
}

func mapAttrs(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, args[1])
	if err != nil || set.Len() == 0 {
		return emptySet, err
	}
	return ev.ApplyToMembers(args[0], set.Unordered()), nil
}

func zipAttrsWith(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, items, err := functionAndList(ev, pos, args[0], args[1])
	if err != nil {
		return nil, err
	}
	members := make([]eval.Attr, 0, fewItems)
	for _, item := range items {
		set, err := ev.ForceAttrs(pos, item)
		if err != nil {
			return nil, err
		}
		if err := ev.CheckListLength(pos, int64(len(members)+set.Len())); err != nil {
			return nil, err
		}
		members = append(members, set.Unordered()...)
	}
	return ev.ApplyToMembers(fn, groupByName(ev, members)), nil
}

// groupByName gives one member for each name: the list of its values, in their order.
func groupByName(ev *eval.Evaluator, members []eval.Attr) []eval.Attr {
	keys := make([]uint64, 0, fewItems) // the symbol, then the index
	if len(members) > fewItems {
		keys = make([]uint64, 0, len(members))
	}
	for i, attr := range members {
		keys = append(keys, uint64(attr.Name)<<32|uint64(i))
	}
	slices.Sort(keys)
	names := 0
	for i, key := range keys {
		if i == 0 || key>>32 != keys[i-1]>>32 {
			names++
		}
	}
	groups := make([]eval.Attr, 0, names)
	for len(keys) > 0 {
		n := 1
		for n < len(keys) && keys[n]>>32 == keys[0]>>32 {
			n++
		}
		list := ev.MakeList(n)
		for i, key := range keys[:n] {
			list.Items()[i] = members[uint32(key)].Value
		}
		groups, keys = append(groups, eval.Attr{Name: eval.Symbol(keys[0] >> 32), Value: list}), keys[n:]
	}
	return groups
}

func functionArgs(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	fn, err := ev.Force(args[0])
	if lambda, ok := fn.(*eval.Lambda); ok {
		return lambda.FunctionArgs(), nil
	}
	if err == nil && !eval.IsFunction(fn) {
		err = ev.Expected(pos, "a function", fn)
	}
	return emptySet, err
}
