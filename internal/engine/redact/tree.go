package redact

// at is the object at a path of keys, or nil.
func at(tree map[string]any, path ...string) map[string]any {
	for _, key := range path {
		tree, _ = tree[key].(map[string]any)
	}
	return tree
}

// items are the objects in an array.
func items(array any) []map[string]any {
	list, _ := array.([]any)
	objects := make([]map[string]any, 0, len(list))
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func eachLeaf(tree any, visit func(any)) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			eachLeaf(item, visit)
		}
	case map[string]any:
		for _, member := range tree {
			eachLeaf(member, visit)
		}
	default:
		visit(tree)
	}
}

func eachString(tree any, visit func(string)) {
	eachLeaf(tree, func(leaf any) {
		if text, ok := leaf.(string); ok {
			visit(text)
		}
	})
}

func anyTrue(mask any) (found bool) {
	eachLeaf(mask, func(leaf any) { found = found || leaf == true })
	return found
}

// join is a mask that marks what either marks. It may change a, and shares nothing with b.
func join(a, b any) any {
	if a == true || !anyTrue(b) {
		return a
	}
	switch b := b.(type) {
	case []any:
		if joined, ok := a.([]any); ok || !anyTrue(a) {
			for i, item := range b {
				if i == len(joined) {
					joined = append(joined, nil)
				}
				joined[i] = join(joined[i], item)
			}
			return joined
		}
	case map[string]any:
		if joined, ok := a.(map[string]any); ok || !anyTrue(a) {
			if joined == nil {
				joined = map[string]any{}
			}
			for key, member := range b {
				joined[key] = join(joined[key], member)
			}
			return joined
		}
	}
	return true // b is true, or the two differ in shape
}

// overlay replaces, in place, each part of value that mask marks. Where the shapes differ, as after
// a change of type, the whole part is replaced.
func overlay(value, mask any, replace func(any) any) any {
	if !anyTrue(mask) {
		return value
	}
	switch value := value.(type) {
	case []any:
		if mask, ok := mask.([]any); ok {
			for i := range min(len(value), len(mask)) {
				value[i] = overlay(value[i], mask[i], replace)
			}
			return value
		}
	case map[string]any:
		if mask, ok := mask.(map[string]any); ok {
			for key := range value {
				value[key] = overlay(value[key], mask[key], replace)
			}
			return value
		}
	}
	return replace(value)
}

// flatten makes one boolean of each part of a mask that describes a secret, whose keys are secret
// too. The boolean is true if marked is set, or if the part had any true in it.
func flatten(shape, mask any, marked bool) any {
	return overlay(shape, mask, func(part any) any {
		if _, flat := part.(bool); flat {
			return part
		}
		return marked || anyTrue(part)
	})
}
