package builtins

import (
	"slices"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
)

var contextBuiltins = []definition{
	{"hasContext", 1, hasContext},
	{"getContext", 1, getContext},
	{"appendContext", 2, appendContext},
	{"unsafeDiscardStringContext", 1, unsafeDiscardStringContext},
	{"unsafeDiscardOutputDependency", 1, unsafeDiscardOutputDependency},
	{"addDrvOutputDependencies", 1, addDrvOutputDependencies},
}

// storeString is a path that refers to the store path that it lies in.
func storeString(path string) *eval.String {
	storePath, _, _ := store.Split(path)
	return eval.NewStringWithContext(path, eval.Context{{Kind: eval.ContextPath, Path: storePath}})
}

func hasContext(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	s, err := ev.ForceString(pos, args[0])
	return eval.Bool(err == nil && s.Context() != nil), err
}

func getContext(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	s, err := ev.ForceString(pos, args[0])
	if err != nil {
		return nil, err
	}
	facts, outputs := map[string][]eval.Attr{}, map[string][]string{}
	for _, ref := range s.Context() {
		switch ref.Kind {
		case eval.ContextPath:
			facts[ref.Path] = append(facts[ref.Path], member("path", eval.Bool(true)))
		case eval.ContextAllOutputs:
			facts[ref.Path] = append(facts[ref.Path], member("allOutputs", eval.Bool(true)))
		case eval.ContextOutput:
			outputs[ref.Path] = append(outputs[ref.Path], ref.Output)
		}
	}
	for path, names := range outputs {
		facts[path] = append(facts[path], member("outputs", stringList(names)))
	}
	var members []eval.Attr
	for path, attrs := range facts {
		members = append(members, member(path, eval.NewAttrs(attrs)))
	}
	return eval.NewAttrs(members), nil
}

func appendContext(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	s, err := ev.ForceString(pos, args[0])
	if err != nil {
		return nil, err
	}
	additions, err := ev.ForceAttrs(pos, args[1])
	if err != nil {
		return nil, err
	}
	context := slices.Clone(s.Context())
	for _, attr := range additions.Sorted() {
		refs, err := describedContext(ev, pos, attr.Name.String(), attr.Value)
		if err != nil {
			return nil, err
		}
		context = append(context, refs...)
	}
	return eval.NewStringWithContext(s.Text(), eval.NewContext(context...)), nil
}

// describedContext reads one member of what getContext gives.
func describedContext(ev *eval.Evaluator, pos syntax.Pos, path string, description eval.Value) (refs []eval.ContextElem, err error) {
	if !store.IsPath(path) {
		return nil, ev.Errorf(pos, "context key '%s' is not a store path", path)
	}
	facts, err := ev.ForceAttrs(pos, description)
	if err != nil {
		return nil, err
	}
	for kind, name := range []string{eval.ContextPath: "path", eval.ContextAllOutputs: "allOutputs"} {
		if set, err := optionalBool(ev, pos, facts, name, false); err != nil {
			return nil, err
		} else if set {
			refs = append(refs, eval.ContextElem{Kind: eval.ContextKind(kind), Path: path})
		}
	}
	if attr, ok := facts.Get("outputs"); ok {
		outputs, err := forceTexts(ev, pos, attr.Value)
		if err != nil {
			return nil, err
		}
		for _, output := range outputs {
			refs = append(refs, eval.ContextElem{Kind: eval.ContextOutput, Path: path, Output: output})
		}
	}
	if len(refs) > 0 && refs[len(refs)-1].Kind != eval.ContextPath && !strings.HasSuffix(path, ".drv") {
		return nil, ev.Errorf(pos, "'%s' is not a derivation, so it has no outputs", path)
	}
	return refs, nil
}

// forceTexts forces a list of strings without context.
func forceTexts(ev *eval.Evaluator, pos syntax.Pos, list eval.Value) ([]string, error) {
	items, err := ev.ForceList(pos, list)
	texts := make([]string, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		texts[i], err = ev.ForceText(pos, items[i])
	}
	return texts, err
}

func unsafeDiscardStringContext(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	s, err := ev.CoerceString(pos, args[0])
	if err != nil || s.Context() == nil {
		return s, err
	}
	return eval.NewString(s.Text()), nil
}

func unsafeDiscardOutputDependency(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	s, err := ev.CoerceString(pos, args[0])
	if err != nil {
		return nil, err
	}
	context := slices.Clone(s.Context())
	for i, ref := range context {
		if ref.Kind == eval.ContextAllOutputs {
			context[i].Kind = eval.ContextPath
		}
	}
	return eval.NewStringWithContext(s.Text(), eval.NewContext(context...)), nil
}

func addDrvOutputDependencies(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	s, err := ev.CoerceString(pos, args[0])
	if err != nil {
		return nil, err
	}
	switch context := s.Context(); {
	case len(context) != 1:
		return nil, ev.Errorf(pos, "context of string '%s' must have exactly one element, but has %d", s.Text(), len(context))
	case context[0].Kind == eval.ContextOutput:
		return nil, ev.Errorf(pos, "addDrvOutputDependencies takes a derivation, not its output '%s'", context[0].Output)
	case !strings.HasSuffix(context[0].Path, ".drv"):
		return nil, ev.Errorf(pos, "path '%s' is not a derivation", context[0].Path)
	default:
		return eval.NewStringWithContext(s.Text(), eval.Context{{Kind: eval.ContextAllOutputs, Path: context[0].Path}}), nil
	}
}
