package builtins

import (
	"regexp"
	"sync"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// forgeReference matches the common form of a reference, which needs no Nix: a repository on a
// forge, perhaps with a branch or commit and a folder.
var forgeReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(github|gitlab|sourcehut):([\w~-]+)/(\w[\w.-]*)(?:/(?:([0-9a-f]{40})|(\w+(?:[.-]\w+)*)))?(?:\?dir=([\w-]+))?$`)
})

var forgeFields = []string{"type", "owner", "repo", "rev", "ref", "dir"}

func parseForgeReference(text string) *eval.Attrs {
	groups := forgeReference().FindStringSubmatch(text)
	if groups == nil {
		return nil
	}
	var members []eval.Attr
	for i, name := range forgeFields {
		if groups[i+1] != "" {
			members = append(members, member(name, eval.NewString(groups[i+1])))
		}
	}
	return eval.NewAttrs(members)
}

func parseFlakeRef(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	text, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	if parsed := parseForgeReference(text); parsed != nil {
		return parsed, nil
	}
	return askNix(ev, "parse the flake reference "+text, "builtins.parseFlakeRef", eval.NewString(text))
}

func flakeRefToString(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	spec, err := readTreeSpec(ev, pos, set)
	if err != nil {
		return nil, err
	}
	text := spec.describe()
	if version := spec.text("rev") + spec.text("ref"); version != "" {
		text += "/" + version
	}
	if dir := spec.text("dir"); dir != "" {
		text += "?dir=" + dir
	}
	if parsed := parseForgeReference(text); parsed != nil {
		if same, err := ev.Equal(parsed, set); same || err != nil {
			return eval.NewString(text), err
		}
	}
	return askNix(ev, "write a flake reference", "builtins.flakeRefToString", set)
}
