package cli

import (
	"slices"
	"strconv"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
)

// autoCall calls a function that has a pattern with those arguments that it takes.
func autoCall(ev *eval.Evaluator, v eval.Value, arguments *eval.Attrs) (eval.Value, error) {
	v, err := ev.Force(v)
	switch v := v.(type) {
	case *eval.Attrs:
		if functor, ok := v.Get("__functor"); ok {
			if err := ev.Enter(functor.Pos); err != nil {
				return nil, err
			}
			defer ev.Leave()
			return autoCall(ev, ev.Apply(functor.Value, v), arguments)
		}
	case *eval.Lambda:
		if names, ellipsis, isPattern := v.Formals(); isPattern {
			return ev.Call(v.Pos(), v, eval.NewAttrs(slices.DeleteFunc(arguments.Sorted(), func(attr eval.Attr) bool {
				return !ellipsis && !slices.Contains(names, attr.Name.String())
			})))
		}
	}
	return v, err
}

func selectAttrPath(ev *eval.Evaluator, v eval.Value, path string, arguments *eval.Attrs) (eval.Value, error) {
	if strings.Count(path, `"`)%2 == 1 {
		return nil, diag.Errorf(diag.Range{}, "the attribute path %s has an unclosed quote", path)
	}
	quoted := false
	for _, name := range strings.FieldsFunc(path, func(c rune) bool {
		quoted = quoted != (c == '"')
		return c == '.' && !quoted
	}) {
		container, err := autoCall(ev, v, arguments)
		if err != nil {
			return nil, err
		}
		if v, err = selectStep(container, strings.ReplaceAll(name, `"`, ""), path); err != nil {
			return nil, err
		}
	}
	if arguments.Len() == 0 {
		return v, nil
	}
	return autoCall(ev, v, arguments)
}

func selectStep(container eval.Value, name, path string) (eval.Value, error) {
	missing := diag.Errorf(diag.Range{}, "attribute '%s' in selection path '%s' not found", name, path)
	switch container := container.(type) {
	case *eval.Attrs:
		if attr, ok := container.Get(name); ok {
			return attr.Value, nil
		}
		return nil, missing.WithFix("%s", diag.DidYouMean(name, container.Names()))
	case *eval.List:
		if index, err := strconv.Atoi(name); err == nil && index >= 0 && index < len(container.Items()) {
			return container.Items()[index], nil
		}
		return nil, missing.WithDetail("The value before it is a list of %d elements.", len(container.Items()))
	}
	return nil, missing.WithDetail("The value before it is %s.", eval.TypeName(container))
}
